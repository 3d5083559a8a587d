package memssa_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/memssa"
	"github.com/facet/facet/ir/internal/irtest"
)

const shift = `
define void @f(ptr noalias %a, ptr %b) {
entry:
  store i8 1, ptr %a
  br label %loop
loop:
  %p = phi ptr [ %b, %entry ], [ %next, %loop ]
  %fixed = load i8, ptr %a
  %moving = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 %fixed, ptr %next
  %more = icmp ne i8 %moving, 0
  br i1 %more, label %loop, label %spin
spin:
  %late = load i8, ptr %next
  br label %spin
}`

func TestVersions(t *testing.T) {
	f := irtest.Parse(shift)
	d := dom.New(f)
	g := memssa.New(d, alias.New(f))
	require.Len(t, g.Accesses(), 5)

	moving := g.Of(irtest.Find(f, "moving"))
	require.Equal(t, memssa.Phi, moving.Defining.Kind)
	require.Same(t, moving.Defining, g.Clobber(moving), "the previous iteration wrote it")
	require.Equal(t, memssa.Def, g.Of(irtest.Find(f, "late")).Defining.Kind, "a loop without writes needs no phi")

	require.Same(t, f.Entry().First(), g.Clobber(g.Of(irtest.Find(f, "fixed"))).Instr)

	inLoop := memssa.NewInLoop(loops.New(f, d).All[0], d, alias.New(f))
	require.Len(t, inLoop.Accesses(), 3)
	require.Equal(t, memssa.LiveOnEntry, inLoop.Clobber(inLoop.Of(irtest.Find(f, "fixed"))).Kind)
}
