package transform_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/transform"
)

func TestSpeculatedCallsPromiseNothing(t *testing.T) {
	const abs = "declare i64 @llvm.abs.i64(i64, i1)\n"
	chosen := irtest.Parse(abs + `
define i64 @f(i1 %c, i64 %maybePoison) {
entry:
  br i1 %c, label %then, label %done
then:
  %x = call i64 @llvm.abs.i64(i64 noundef %maybePoison, i1 false)
  br label %done
done:
  %r = phi i64 [ 0, %entry ], [ %x, %then ]
  ret i64 %r
}`)
	transform.SimplifyCFG(chosen)
	hoisted := inLoop("", "%x = call i64 @llvm.abs.i64(i64 noundef %n, i1 false); store i64 %x, ptr %qi", "")
	transform.LICM(hoisted, transform.LICMOptions{})
	for _, f := range []*ir.Func{chosen, hoisted} {
		assert.Equal(t, 1, irtest.Count(f, true)["entry:abs"])
		assert.NotContains(t, f.String(), "noundef")
	}
}

func TestMergedValuesKeepTheWeakerMetadata(t *testing.T) {
	f := irtest.Parse(`
define float @f(float %x, ptr %p) {
  %first = load float, ptr %p, !nofpclass !1
  %second = load float, ptr %p
  %rough = fdiv float %x, %first, !fpmath !0
  %exact = fdiv float %x, %second
  ret float %exact
}
!0 = !{float 2.5}
!1 = !{i32 3}`)
	transform.CSE(f)
	assert.Equal(t, map[string]int{"load": 1, "fdiv": 1, "ret": 1}, irtest.Count(f, false))
	assert.NotContains(t, f.String(), "!")
}

// The outer loop may run for ever, so it must not inherit mustprogress.
func TestLoopMetadataStaysWithItsLoop(t *testing.T) {
	for repeats, want := range map[string]bool{"false": false, "true": true} {
		f := irtest.Parse(`
define void @f() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 ` + repeats + `, label %inner, label %outer, !llvm.loop !0
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}`)
		require.True(t, transform.SimplifyCFG(f))
		latch := f.Blocks()[len(f.Blocks())-1]
		assert.Equal(t, want, latch.Term().Metadata.Get("llvm.loop") != nil, "%v", f)
	}
}

// The scope holds for one iteration of the outer loop too, in which the store may feed the next load.
func TestUnrollingKeepsScopesDeclared(t *testing.T) {
	f := irtest.Parse(`
declare void @llvm.experimental.noalias.scope.decl(metadata)
define void @f(ptr %p, ptr %q, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i1, %after ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j1, %inner ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %j1 = add i64 %j, 1
  %again = icmp slt i64 %j1, 3
  br i1 %again, label %inner, label %after
after:
  %x = load i64, ptr %p, !alias.scope !2
  %y = add i64 %x, 1
  %qi = getelementptr i64, ptr %q, i64 %i
  store i64 %y, ptr %qi, !noalias !2
  %i1 = add i64 %i, 1
  %more = icmp slt i64 %i1, %n
  br i1 %more, label %outer, label %exit
exit:
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}`)
	require.Len(t, transform.UnrollSmallLoops(f), 1)
	transform.LICM(f, transform.LICMOptions{})
	assert.Subset(t, irtest.Count(f, true), map[string]int{"outer:load": 1, "outer:experimental.noalias.scope.decl": 1})
}
