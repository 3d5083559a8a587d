package cli

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
)

func parsed(t *testing.T, args ...string) facet.Options {
	t.Helper()
	flags := NewFlags("test")
	options := flags.Optimizer()
	rest, err := flags.Parse(args)
	require.NoError(t, err)
	require.Empty(t, rest)
	return *options
}

func TestEachFlagSetsAnOptionOfItsOwn(t *testing.T) {
	assert.Equal(t, facet.Options{Budget: 1}, parsed(t))
	values := map[string]string{"target": "neon", "passes": "verify"}
	seen := map[string]string{fmt.Sprint(parsed(t)): "the default"}
	flags := NewFlags("test")
	flags.Optimizer()
	flags.VisitAll(func(f *flag.Flag) {
		value, special := values[f.Name]
		if isSwitch(f) {
			value = fmt.Sprint(f.DefValue == "false")
		} else if !special {
			value = "64"
		}
		options := fmt.Sprint(parsed(t, "-polly-"+f.Name+"="+value))
		assert.Empty(t, seen[options], "-%s does the same", f.Name)
		seen[options] = f.Name
	})
}

func TestValues(t *testing.T) {
	o := parsed(t, "-target-1st-cache-level-size", "48k", "--target-2nd-cache-level-size=2M", "-only-func=^a,b$", "-only-func=c", "-tile-sizes=4,8")
	assert.Equal(t, []any{48 << 10, 2 << 20, 3, []int{4, 8}}, []any{o.L1, o.L2, len(o.Detect.OnlyFuncs), o.TileSizes})
}

func TestWhereFlagsEnd(t *testing.T) {
	args := []string{"-x", "build", "-x", "-", "--", "-y"}
	flags := NewFlags("test")
	flags.Bool("x", false, "")
	rest, err := flags.Parse(args)
	require.NoError(t, err)
	assert.Equal(t, args[1:], rest)
	rest, err = flags.ParseMixed(args)
	require.NoError(t, err)
	assert.Equal(t, []string{"build", "-", "-y"}, rest)
}
