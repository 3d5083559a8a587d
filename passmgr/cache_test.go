package passmgr_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/passmgr"
)

type (
	manager   = passmgr.Manager
	preserved = passmgr.Preserved
	scc       = callgraph.SCC
)

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	module, err := llvm.Parse("test.ll", []byte(text))
	require.NoError(t, err)
	return module
}

// calls returns a module from lines such as "f g &h": f calls g and takes the address of h.
func calls(t testing.TB, lines ...string) *ir.Module {
	t.Helper()
	text := ""
	for _, line := range lines {
		words := strings.Fields(line)
		text += "define void @" + words[0] + "(ptr %p) {\n"
		for _, word := range words[1:] {
			if name, isRef := strings.CutPrefix(word, "&"); isRef {
				text += "  store ptr @" + name + ", ptr %p\n"
			} else {
				text += "  call void @" + name + "(ptr %p)\n"
			}
		}
		text += "  ret void\n}\n"
	}
	return parse(t, text)
}

const nest = `
define void @nest(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %exit
exit:
  ret void
}`

func constant[U comparable](name string, group passmgr.Group) *passmgr.Analysis[U, string] {
	return &passmgr.Analysis[U, string]{Name: name, Group: group, Run: func(*manager, U) (string, error) { return name, nil }}
}

func cached[U comparable, R any](m *manager, a *passmgr.Analysis[U, R], unit U) bool {
	_, ok := a.Cached(m, unit)
	return ok
}

func pass[U comparable](name string, run func(*manager, U) preserved) passmgr.Pass[U] {
	return passmgr.Pass[U]{Name: name, Run: func(m *manager, unit U) (preserved, error) { return run(m, unit), nil }}
}

func keeping[U comparable](kept preserved) passmgr.Pass[U] {
	return pass("keeping", func(*manager, U) preserved { return kept })
}

func apply[U comparable](t testing.TB, m *manager, p passmgr.Pass[U], unit U) bool {
	t.Helper()
	changed, err := p.Apply(m, unit)
	require.NoError(t, err)
	return changed
}

func TestPreservedSets(t *testing.T) {
	plain, shape := constant[*ir.Func]("plain", ""), constant[*ir.Func]("shape", passmgr.CFG)
	derived := &passmgr.Analysis[*ir.Func, string]{Name: "derived", Group: passmgr.CFG, Run: plain.Get}
	for name, test := range map[string]struct {
		kept preserved
		want []bool
	}{
		"all":                  {passmgr.Unchanged(), []bool{true, true, true}},
		"none":                 {preserved{}, []bool{false, false, false}},
		"named":                {passmgr.Keep(plain), []bool{true, false, false}},
		"group, without input": {passmgr.Keep(passmgr.CFG), []bool{false, true, false}},
		"group and input":      {passmgr.Keep(passmgr.CFG, plain), []bool{true, true, true}},
	} {
		module := calls(t, "f")
		m, f := passmgr.New(t.Context(), module), module.Func("f")
		shape.Must(m, f)
		require.Equal(t, "plain", derived.Must(m, f))
		assert.Equal(t, name != "all", apply(t, m, keeping[*ir.Func](test.kept), f))
		assert.Equal(t, test.want, []bool{cached(m, plain, f), cached(m, shape, f), cached(m, derived, f)}, name)
	}
}

func TestInvalidationCrossesLevels(t *testing.T) {
	module := parse(t, nest+"\ndefine void @other() {\n  ret void\n}\ndefine void @reader() {\n  ret void\n}")
	f, other, reader := module.Func("nest"), module.Func("other"), module.Func("reader")
	loop := passmgr.Loop{Func: f, Header: f.Blocks()[1]}
	onModule, onSCC := constant[*ir.Module]("module", ""), constant[*scc]("scc", "")
	onFunc, onLoop := constant[*ir.Func]("function", ""), constant[passmgr.Loop]("loop", "")
	readsF := &passmgr.Analysis[*ir.Func, string]{Run: func(m *manager, _ *ir.Func) (string, error) { return onFunc.Get(m, f) }}

	for level, change := range map[string]func(*manager, *scc){
		"loop":     func(m *manager, _ *scc) { apply(t, m, keeping[passmgr.Loop](passmgr.Keep()), loop) },
		"function": func(m *manager, _ *scc) { apply(t, m, keeping[*ir.Func](passmgr.Keep()), f) },
		"scc":      func(m *manager, c *scc) { apply(t, m, keeping[*scc](passmgr.Keep()), c) },
		"module":   func(m *manager, _ *scc) { apply(t, m, keeping[*ir.Module](passmgr.Keep()), module) },
	} {
		m := passmgr.New(t.Context(), module)
		c := m.Graph().Node(f).SCC()
		_ = onModule.Must(m, module) + onSCC.Must(m, c) + onLoop.Must(m, loop) + onFunc.Must(m, other) + readsF.Must(m, reader)
		change(m, c)
		assert.NotContains(t, []bool{
			cached(m, onModule, module), cached(m, onSCC, c), cached(m, onFunc, f), cached(m, onLoop, loop), cached(m, readsF, reader),
		}, true, level)
		assert.Equal(t, level != "module", cached(m, onFunc, other), level)
	}
}

func TestFailingAnalyses(t *testing.T) {
	module := calls(t, "f")
	m, runs := passmgr.New(t.Context(), module), 0
	a := &passmgr.Analysis[*ir.Module, error]{Name: "a"}

	a.Run = a.Get
	_, err := a.Get(m, module)
	require.EqualError(t, err, "analysis a depends on itself")

	m.Forget(module)
	a.Run = func(*manager, *ir.Module) (error, error) { panic("bug") }
	require.Panics(t, func() { _, _ = a.Get(m, module) })

	a.Run = func(*manager, *ir.Module) (error, error) { runs++; return nil, errors.ErrUnsupported }
	for range 2 {
		_, err = a.Get(m, module)
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
	assert.Equal(t, 1, runs)
}

func TestErrorsAndCancellationEndThePipeline(t *testing.T) {
	module := calls(t, "f", "g")
	failing := passmgr.Pass[*ir.Func]{Name: "failing", Run: func(*manager, *ir.Func) (preserved, error) {
		return preserved{}, errors.ErrUnsupported
	}}
	_, err := passmgr.ForEachFunc(failing).Apply(passmgr.New(t.Context(), module), module)
	require.EqualError(t, err, "failing on @f: unsupported operation")

	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	_, err = passmgr.ForEachFunc(pass("cancel", func(*manager, *ir.Func) preserved {
		runs++
		cancel()
		return passmgr.Unchanged()
	})).Apply(passmgr.New(ctx, module), module)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, runs)
}

func TestPanicsComeBackAsErrors(t *testing.T) {
	module := parse(t, nest)
	broken := pass("broken", func(*manager, passmgr.Loop) preserved { panic("bug") })
	pipeline := passmgr.ForEachSCC(passmgr.ForEachMember(passmgr.ForEachLoop(broken)))
	_, err := pipeline.Apply(passmgr.New(t.Context(), module), module)
	require.EqualError(t, err, "broken on loop inner of @nest: panic: bug")
	var panicked *passmgr.PanicError
	require.ErrorAs(t, err, &panicked)
	assert.Contains(t, panicked.Stack, t.Name())
}

func TestStandardAnalyses(t *testing.T) {
	module := parse(t, nest)
	m, f := passmgr.New(t.Context(), module, passmgr.VerifyEach()), module.Func("nest")
	assert.Len(t, passmgr.Loops.Must(m, f).All, 2)
	passmgr.Aliases.Must(m, f)

	apply(t, m, keeping[*ir.Func](passmgr.Keep(passmgr.CFG)), f)
	assert.Equal(t, []bool{true, true, false}, []bool{
		cached(m, passmgr.Dominators, f), cached(m, passmgr.Loops, f), cached(m, passmgr.Aliases, f),
	})
}

func TestLoopAdaptorReportsErasedCalls(t *testing.T) {
	module := parse(t, nest+"\ndefine void @f() {\n ret void\ndead:\n call void @nest(i1 true)\n ret void\n}")
	m, f := passmgr.New(t.Context(), module, passmgr.VerifyEach()), module.Func("f")
	require.Len(t, m.Graph().Node(f).Edges(), 1)
	apply(t, m, passmgr.ForEachLoop(keeping[passmgr.Loop](passmgr.Unchanged())), f)
	assert.Empty(t, m.Graph().Node(f).Edges())
}

func TestLoopsRunInnerFirstAndDeadOnesAreSkipped(t *testing.T) {
	module := parse(t, nest)
	var log []string
	note := func(name string) passmgr.Pass[passmgr.Loop] {
		return pass(name, func(_ *manager, l passmgr.Loop) preserved {
			log = append(log, name+" "+l.Header.Name)
			return passmgr.Unchanged()
		})
	}
	straighten := pass("straighten", func(_ *manager, l passmgr.Loop) preserved {
		if l.Header.Name != "inner" {
			return passmgr.Unchanged()
		}
		back := l.Header.Term()
		ir.BuilderBefore(back).Br(back.Succs()[1])
		back.Erase()
		return passmgr.Keep()
	})
	dead := passmgr.Hooks{Invalidated: func(e passmgr.Event) error {
		log = append(log, "dead: "+e.String())
		return nil
	}}
	m := passmgr.New(t.Context(), module, dead, passmgr.VerifyEach())
	apply(t, m, passmgr.ForEachFunc(passmgr.ForEachLoop(passmgr.Sequence(note("first"), straighten, note("last")))), module)
	assert.Equal(t, []string{"first inner", "dead: straighten on loop inner of @nest", "first outer", "last outer"}, log)
}
