package nestgen_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/nestgen"
)

func TestOutputIsDeterministic(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range uint64(setting(t, "FACET_NESTS", 20)) {
		text, options := nestgen.Generate(seed).LLVM("kernel"), configOf(seed).options(t)
		var first string
		for _, threads := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(threads)
			module := parse(t, text)
			report, err := facet.Optimize(t.Context(), module, options)
			require.NoError(t, err)
			var all strings.Builder
			require.NoError(t, report.WriteJSON(&all))
			if all.WriteString(module.String()); threads == 1 {
				first = all.String()
			}
			require.Equal(t, first, all.String(), "seed %d", seed)
		}
	}
}
