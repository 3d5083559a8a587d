package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/llvm"
)

const nested = `
define void @f(i1 %c) {
entry:
  br label %outer
outer:
  br i1 %c, label %inner, label %end
inner:
  br i1 %c, label %inner, label %if
if:
  br i1 %c, label %then, label %latch
then:
  br label %latch
latch:
  br label %outer
end:
  ret void
}`

// build returns the graph of a function, with the named block skipped or boxed.
func build(t *testing.T, text, skipped, boxed string) (*flow.Graph, *loops.Loop) {
	t.Helper()
	module, err := llvm.Parse("f.ll", []byte(text))
	require.NoError(t, err)
	f := module.Func("f")
	options := flow.Options{Skipped: map[*ir.Block]bool{}, Boxed: map[*ir.Block]bool{}}
	for _, b := range f.Blocks() {
		options.Skipped[b] = b.Name == skipped
		options.Boxed[b] = b.Name == boxed
	}
	forest := loops.New(f, dom.New(f))
	return flow.Build(sym.New(nil), forest, region.New(f, forest, false).Whole(), options)
}

// outline lists the blocks of an iteration, each with the block or loop that dominates it.
func outline(l *flow.Loop) string {
	name := func(node *flow.Node) string {
		switch {
		case node.Box != nil:
			return "box"
		case node.Block != nil:
			return node.Block.Name
		}
		return "."
	}
	var parts []string
	for _, node := range l.Nodes[1:] {
		if node.Block != nil || node.Box != nil {
			parts = append(parts, fmt.Sprint(name(node), "<", name(node.Idom), strings.Repeat("!", len(node.Errors))))
		}
	}
	return strings.Join(parts, " ")
}

func TestEachLoopIsAnAcyclicGraph(t *testing.T) {
	g, _ := build(t, nested, "", "")
	require.Len(t, g.Loops, 2)
	assert.Equal(t, 2, g.Depth())
	assert.Equal(t, "if<. then<if latch<if", outline(g.Loops[0]))
	assert.True(t, g.CanBox(g.Loops[1]))
	assert.False(t, g.CanBox(g.Loops[0]), "it is outermost")
	for _, node := range g.Nodes {
		for _, e := range node.Succs {
			assert.Same(t, node.Loop, e.To.Loop)
			assert.Less(t, node.Number, e.To.Number)
		}
	}
}

func TestSkippedBlocksAndBoxes(t *testing.T) {
	g, _ := build(t, nested, "then", "inner")
	require.Len(t, g.Loops, 1)
	assert.Equal(t, "box<outer if<box! latch<if", outline(g.Loops[0]))
}

func TestEndlessLoopHasNoGraph(t *testing.T) {
	g, endless := build(t, strings.Replace(nested, "br i1 %c, label %inner, label %end", "br label %inner", 1), "", "")
	assert.Nil(t, g)
	assert.Equal(t, "outer", endless.Header.Name)
}
