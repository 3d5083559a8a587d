package passmgr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

func logging(log *[]string, prefix string) passmgr.Pass[*scc] {
	return pass("log", func(_ *manager, c *scc) preserved {
		*log = append(*log, prefix+c.String())
		return passmgr.Unchanged()
	})
}

func walk(t *testing.T, module *ir.Module, passes ...passmgr.Pass[*scc]) {
	t.Helper()
	apply(t, passmgr.New(t.Context(), module, passmgr.VerifyEach()), passmgr.ForEachSCC(passmgr.Sequence(passes...)), module)
}

// dropFirst erases the first instruction of the named function, if that is not its last.
func dropFirst(name string) passmgr.Pass[*scc] {
	return passmgr.ForEachMember(pass("drop", func(_ *manager, f *ir.Func) preserved {
		first := f.Entry().First()
		if f.Name() != name || first.IsTerminator() {
			return passmgr.Unchanged()
		}
		first.Erase()
		return passmgr.Keep()
	}))
}

func TestPiecesOfASplitSCCGetTheWholePipeline(t *testing.T) {
	var log []string
	walk(t, calls(t, "top a", "a b", "b c", "c a"), logging(&log, "before "), dropFirst("c"), logging(&log, "after "))
	assert.Equal(t, []string{
		"before (a, b, c)", "before (c)", "after (c)", "before (b)", "after (b)", "before (a)", "after (a)", "before (top)", "after (top)",
	}, log)
}

func TestSCCsThatMoveToAnotherRefSCCAreVisitedOnce(t *testing.T) {
	var log []string
	walk(t, calls(t, "a &b", "b &c", "c &a"), logging(&log, ""), dropFirst("a"))
	assert.Equal(t, []string{"(a)", "(c)", "(b)"}, log)
}

func TestMergedSCCIsVisitedAndItsDeadPartsAreNot(t *testing.T) {
	var log []string
	promote := passmgr.ForEachMember(pass("promote", func(_ *manager, f *ir.Func) preserved {
		store := f.Entry().First()
		if store.Op != ir.OpStore {
			return passmgr.Unchanged()
		}
		ir.BuilderBefore(store).Call(store.Arg(0).(*ir.Func), f.Params[0])
		store.Erase()
		return passmgr.Keep()
	}))
	walk(t, calls(t, "a &b", "b a"), logging(&log, ""), promote)
	assert.Equal(t, []string{"(a)", "(a, b)"}, log)
}

func TestAncestorsNeverSeeStaleResults(t *testing.T) {
	size := &passmgr.Analysis[*ir.Func, int]{Name: "size", Equal: func(a, b int) bool { return a == b }}
	size.Run = func(_ *manager, f *ir.Func) (n int, _ error) {
		for range f.Instrs() {
			n++
		}
		return n, nil
	}
	module := calls(t, "done", "top done a b", "a", "b")
	top, seen := module.Func("top"), []int{}
	// It looks at its caller, and then deletes the caller's call of itself and itself with it.
	walk(t, module, pass("unlink", func(m *manager, c *scc) preserved {
		f := c.Funcs()[0]
		seen = append(seen, size.Must(m, top))
		if f.Name() == "done" {
			size.Must(m, f)
			return passmgr.Unchanged()
		}
		assert.True(t, cached(m, size, module.Func("done")), "what the walk has passed stays cached")
		if f == top {
			return passmgr.Unchanged()
		}
		f.Uses()[0].User.Erase()
		m.Graph().Update(top)
		require.NoError(t, m.Graph().Remove(f))
		return passmgr.Keep()
	}))
	assert.Equal(t, []int{4, 4, 3, 2}, seen)
}

func TestHistoryStopsEndlessInlining(t *testing.T) {
	// Inlining apply into f turns the reference into a call of step, and inlining that brings it back.
	module := parse(t, `
define void @apply(ptr %g) {
  call void %g()
  ret void
}
define void @step() noinline {
  call void @f()
  ret void
}
define void @again() {
  call void @apply(ptr @again)
  call void @step()
  ret void
}
define void @f() {
  call void @apply(ptr @again)
  ret void
}`)
	inlined := 0
	greedy := passmgr.ForEachMember(pass("greedy", func(m *manager, f *ir.Func) preserved {
		for in := range f.Instrs() {
			if callee := in.CalledFunc(); f.Name() == "f" && callee != nil && !in.HasAttr("noinline") && m.FirstInlining(f, callee) {
				require.NoError(t, inliner.Call(in))
				inlined++
				require.Less(t, inlined, 100)
				return passmgr.Keep()
			}
		}
		return passmgr.Unchanged()
	}))
	untilDone := passmgr.Compose("repeat", func(m *manager, c *scc) (bool, error) {
		for apply(t, m, greedy, c) && !c.Dead() { //nolint:revive // the condition does the work
		}
		return true, nil
	})
	walk(t, module, untilDone)
	assert.Equal(t, 3, inlined, "apply, again and apply")
}

func TestDevirtRepeatsWhileCallsTurnDirect(t *testing.T) {
	for limit, wantRuns := range map[int]int{0: 1, 1: 2, 9: 4} {
		module := parse(t, `
declare void @known()
define void @f(ptr %p) {
  call void %p()
  call void %p()
  call void %p()
  ret void
}`)
		runs := 0
		resolveOne := passmgr.ForEachMember(pass("resolve", func(_ *manager, f *ir.Func) preserved {
			runs++
			if uses := f.Params[0].Uses(); len(uses) > 0 {
				uses[0].User.SetArg(uses[0].Index, module.Func("known"))
			}
			return passmgr.Keep()
		}))
		walk(t, module, passmgr.Devirt(limit, resolveOne))
		assert.Equal(t, wantRuns, runs, "limit %d", limit)
	}
}
