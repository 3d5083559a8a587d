package passmgr_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

func counting(name string, required bool) passmgr.Pass[*ir.Func] {
	p := pass(name, func(m *manager, _ *ir.Func) preserved {
		m.Count(name, 1)
		return passmgr.Unchanged()
	})
	p.Required = required
	return p
}

func TestBisectTimerAndPrinter(t *testing.T) {
	module := calls(t, "f", "g")
	var log, printed strings.Builder
	var timer passmgr.Timer
	m := passmgr.New(t.Context(), module, timer.Hooks(), passmgr.Bisect(&log, 1), passmgr.PrintAfter(&printed, "optional"))
	apply(t, m, passmgr.ForEachFunc(passmgr.Sequence(counting("optional<x>", false), counting("needed", true))), module)

	assert.Equal(t, map[string]int{"optional<x>": 1, "needed": 2}, m.Counts())
	assert.Equal(t, "BISECT: running pass (1) optional<x> on @f\nBISECT: NOT running pass (2) optional<x> on @g\n", log.String())
	assert.Regexp(t, `^; \*\*\* IR after optional<x> on @f \*\*\*\ndefine void @f[^@]*$`, printed.String())
	assert.Regexp(t, `(?s) 2  needed\n.* 3  total\n$`, timer.String())
}

func TestOptnoneFunctionsGetOnlyRequiredPasses(t *testing.T) {
	module := parse(t, "define void @f() noinline optnone {\n  ret void\n}")
	m := passmgr.New(t.Context(), module)
	apply(t, m, passmgr.ForEachFunc(passmgr.Sequence(counting("optional", false), counting("needed", true))), module)
	assert.Equal(t, map[string]int{"needed": 1}, m.Counts())
}

func TestVerifyEachCatchesFalseClaims(t *testing.T) {
	for want, lie := range map[string]func(*ir.Func) preserved{
		"after liar on @f: the cached dominator tree of @f is stale": func(f *ir.Func) preserved {
			f.Entry().SplitBefore(f.Entry().Term(), "tail")
			return passmgr.Keep(passmgr.CFG)
		},
		"after liar on @f: the call graph's edges from @f are stale": func(f *ir.Func) preserved {
			f.Entry().First().Erase()
			return passmgr.Keep(passmgr.CallGraph)
		},
		"terminator": func(f *ir.Func) preserved {
			f.Entry().Term().Erase()
			return passmgr.Keep()
		},
	} {
		module := calls(t, "f g", "g")
		m, f := passmgr.New(t.Context(), module, passmgr.VerifyEach()), module.Func("f")
		passmgr.Dominators.Must(m, f)
		m.Graph().Node(f).Edges()
		_, err := pass("liar", func(_ *manager, f *ir.Func) preserved { return lie(f) }).Apply(m, f)
		require.ErrorContains(t, err, want)
	}
}
