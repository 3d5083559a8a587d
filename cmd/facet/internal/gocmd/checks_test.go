package gocmd

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

func TestKernelsRunOnOrdinaryArguments(t *testing.T) {
	t.Parallel()
	dir, names := casesModule(t, "go-checks")
	plain, fast := filepath.Join(dir, "plain.exe"), filepath.Join(dir, "fast.exe")
	plainGo(t, dir, nil, "build", "-o", plain, ".")
	succeed(t, Go(), "-codegen-perf-monitoring", "build", "-C", dir, "-o", fast, ".")
	for _, name := range names {
		var counts strings.Builder
		cmd := exec.Command(fast, name)
		cmd.Stderr = &counts
		got, err := cmd.Output()
		require.NoError(t, err, name)
		assert.Equal(t, testkit.Run(t, "", plain, name), string(got), name)
		assert.NotEmpty(t, ranFast(counts.String()), name)
		assert.NotRegexp(t, `original=[1-9]`, counts.String(), name)
	}
}
