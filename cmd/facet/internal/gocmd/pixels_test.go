package gocmd

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChannelsFailAsTheOriginalDoes(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("channels are put into vectors on amd64 only")
	}
	const dir = "testdata/pixels"
	got := succeed(t, Go(), "-codegen-perf-monitoring", "run", "-C", dir, ".")
	assert.Equal(t, plainGo(t, dir, nil, "run", "."), got.stdout)
	assert.Contains(t, got.stdout, "index out of range")
	assert.Regexp(t, `facet: premultiplied line33 optimized=256 original=[1-9]`, got.stderr)
	assert.Regexp(t, `facet: spans line56 optimized=128 original=[1-9]`, got.stderr)
	assert.Contains(t, got.stdout, "changes inside 1 outside 0")
	assert.Regexp(t, `facet: watched \S+ optimized=1 original=1`, got.stderr)
	assert.Contains(t, got.stdout, "tinted [1 2 3 4]")
	assert.Regexp(t, `facet: tinted \S+ optimized=1 original=0`, got.stderr)
}
