package ir_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
)

func parse(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := llvm.Parse("in.ll", []byte(text))
	require.NoError(t, err)
	return m
}

func named(f *ir.Func, name string) *ir.Instr {
	for in := range f.Instrs() {
		if in.Name == name {
			return in
		}
	}
	return nil
}

// Two edges join entry to loop, and loop is its own predecessor.
const tangle = `
define i32 @f(i32 %n) {
entry:
  switch i32 %n, label %other [ i32 1, label %loop  i32 2, label %loop ]
other:
  br label %loop
loop:
  %i = phi i32 [ 10, %entry ], [ 10, %entry ], [ %n, %other ], [ %next, %loop ]
  %next = add i32 %i, 7
  %more = icmp slt i32 %next, 30
  br i1 %more, label %loop, label %done
done:
  %last = phi i32 [ %next, %loop ]
  ret i32 %last
}`

func TestEditsKeepMeaning(t *testing.T) {
	for name, edit := range map[string]func(f *ir.Func, entry, other, loop, done *ir.Block){
		"split one of two edges":  func(_ *ir.Func, entry, _, _, _ *ir.Block) { entry.SplitEdge(1, "") },
		"split the back edge":     func(_ *ir.Func, _, _, loop, _ *ir.Block) { loop.SplitEdge(0, "") },
		"split predecessors":      func(_ *ir.Func, entry, other, loop, _ *ir.Block) { loop.SplitPreds([]*ir.Block{entry, other}, "") },
		"split like predecessors": func(_ *ir.Func, entry, _, loop, _ *ir.Block) { loop.SplitPreds([]*ir.Block{entry}, "") },
		"split and absorb": func(f *ir.Func, _, _, loop, _ *ir.Block) {
			tail := loop.SplitBefore(named(f, "more"), "")
			require.NoError(t, ir.VerifyFunc(f))
			loop.Absorb(tail)
		},
		"move blocks": func(f *ir.Func, _, other, _, done *ir.Block) { done.MoveBefore(other); f.Renumber() },
		"restore a snapshot": func(f *ir.Func, _, _, loop, _ *ir.Block) {
			saved := f.Snapshot()
			loop.Erase()
			f.SwapBody(saved)
			saved.DropBody()
		},
		"call a clone": func(f *ir.Func, _, _, _, _ *ir.Block) {
			clone := f.Module().NewFunc("f", f.Sig())
			var copies ir.CloneMap
			copies.Set(f.Params[0], clone.Params[0])
			ir.CloneBlocks(clone, f.Blocks(), &copies)
			f.DropBody()
			b := ir.NewBuilder(f.NewBlock(""))
			b.Ret(b.Call(clone, b.Param(0)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := parse(t, tangle)
			f := m.Func("f")
			blocks, edits := f.Blocks(), f.Edits()
			edit(f, blocks[0], blocks[1], blocks[2], blocks[3])
			assert.Greater(t, f.Edits(), edits)
			require.NoError(t, ir.Verify(m))
			machine, err := interp.New(parse(t, m.String()), interp.Options{})
			require.NoError(t, err)
			for n, want := range []int64{35, 31, 31, 31, 32} {
				got, err := machine.Call("f", interp.Int(int64(n)))
				require.NoError(t, err)
				assert.Equal(t, want, got.Int())
			}
		})
	}
}

func TestUseListsFollowOperands(t *testing.T) {
	f := parse(t, tangle).Func("f")
	i, next, n := named(f, "i"), named(f, "next"), f.Params[0]
	assert.Len(t, next.Uses(), 3)
	i.RemoveIncoming(0)
	assert.Contains(t, next.Uses(), ir.Use{User: i, Index: 0})
	next.ReplaceAllUsesWith(n)
	assert.Empty(t, next.Uses())
	assert.Len(t, n.Uses(), 5)
	for _, use := range n.Uses() {
		assert.Same(t, n, use.User.Arg(use.Index))
	}
	i.Erase()
	assert.Len(t, n.Uses(), 3)
	assert.Equal(t, "%next = add i32 poison, 7", next.String())
}

func TestRemoveFunc(t *testing.T) {
	m := parse(t, "declare void @g()\ndefine void @f() {\n call void @g()\n ret void\n}")
	before := m.Funcs()
	m.RemoveFunc(m.Func("f"))
	assert.Len(t, before, 2)
	assert.Equal(t, before[:1], m.Funcs())
	assert.Empty(t, m.Func("g").Uses())
	assert.Equal(t, "f", m.NewFunc("f", ir.FuncType(ir.Void)).Name())
	assert.Equal(t, "f.1", m.NewFunc("f", ir.FuncType(ir.Void)).Name())
}

func TestInterposition(t *testing.T) {
	const symbols = "@a = global i8 0\n@b = dso_local global i8 0\n@c = hidden global i8 0\n@d = internal global i8 0\n@e = weak global i8 0\n"
	for flags, want := range map[string][]string{"": {"e"}, `!llvm.module.flags = !{!{i32 1, !"SemanticInterposition", i32 1}}`: {"a", "e"}} {
		var got []string
		for _, g := range parse(t, symbols+flags).Globals() {
			if g.IsInterposable() {
				got = append(got, g.Name())
			}
		}
		assert.Equal(t, want, got)
	}
}

func TestAddParamKeepsVarargs(t *testing.T) {
	f := parse(t, "declare void @f(i8, ...)").Func("f")
	f.AddParam("p", ir.Ptr)
	assert.Equal(t, "void (i8, ptr, ...)", f.Sig().String())
}

func TestDebugRecordsSurviveEdits(t *testing.T) {
	m := parse(t, `
define i32 @f(i32 %x) !dbg !0 {
  %same = add i32 %x, 0
  %dead = mul i32 %x, 3
    #dbg_value(i32 %same, !1, !DIExpression(), !2)
    #dbg_value(i32 %dead, !1, !DIExpression(), !2)
  %unused = sub i32 %x, 1
  ret i32 %same
}
!0 = distinct !DISubprogram(name: "f")
!1 = !DILocalVariable(name: "v", scope: !0)
!2 = !DILocation(line: 1, scope: !0)`)
	f := m.Func("f")
	same := named(f, "same")
	assert.Empty(t, named(f, "dead").Uses())
	named(f, "dead").ReplaceAllUsesWith(named(f, "unused"))
	named(f, "unused").ReplaceAllUsesWith(named(f, "dead")) // following replacements must still end
	same.ReplaceAllUsesWith(same.Fold())
	same.Erase()
	named(f, "dead").Erase()
	named(f, "unused").Erase()
	assert.Contains(t, m.String(), `{
    #dbg_value(i32 %x, !1, !DIExpression(), !2)
    #dbg_value(i32 poison, !1, !DIExpression(), !2)
  ret i32 %x
}`)
}

func TestEffects(t *testing.T) {
	f := parse(t, `
declare void @unknown(ptr)
declare void @reader(ptr) nounwind willreturn memory(argmem: read)
declare void @old(ptr) argmemonly writeonly
declare double @sqrt(double) nounwind willreturn memory(errnomem: write)
declare double @llvm.sqrt.f64(double)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memset.p0i8.i64(ptr, i8, i64, i32, i1)
define void @f(ptr %p) {
  call void @unknown(ptr %p)
  call void @unknown(ptr %p) memory(read)
  call void @reader(ptr %p)
  call void @old(ptr %p)
  call double @sqrt(double 2.0)
  call double @llvm.sqrt.f64(double 2.0)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  call void @llvm.memset.p0i8.i64(ptr %p, i8 0, i64 8, i32 1, i1 true)
  ret void
}`).Func("f")
	var got []string
	for in := range f.Instrs() {
		got = append(got, fmt.Sprint(in.Effects(), in.HasSideEffects(), in.IsSpeculatable()))
		assert.Equal(t, in.Effects().Any()&ir.Reads != 0, in.MayRead())
	}
	assert.Equal(t, []string{
		"{3 3 3 3} true false", "{1 1 1 1} true false", "{1 0 0 0} false false", "{2 0 0 0} true false", "{0 0 2 0} true false",
		"{0 0 0 0} false true", "{2 0 0 0} true false", "{3 3 3 3} true false", "{3 3 3 3} true false", "{0 0 0 0} true false",
	}, got)
}
