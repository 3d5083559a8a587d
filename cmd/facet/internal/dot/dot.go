// Package dot draws call graphs and control-flow graphs in Graphviz's language.
package dot

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/scop/detect"
)

type drawing struct {
	strings.Builder
	clusters int
}

func (d *drawing) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

// cluster opens a box, which a line "}" closes.
func (d *drawing) cluster(label, style string) {
	d.clusters++
	d.line("subgraph cluster_%d { label=%s; %s", d.clusters, quote(label), style)
}

// quote returns text as a string in which no character is special and lines are flush left.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\l`).Replace(strings.ToValidUTF8(text, "?")) + `"`
}

// CallGraph draws the defined functions. Calls are solid and references dashed, and so are the boxes
// around the SCCs and reference SCCs that have several members.
func CallGraph(w io.Writer, module *ir.Module) error {
	var d, edges drawing
	d.line("digraph calls { node [shape=box, fontname=monospace];")
	for c := range callgraph.New(module).PostOrder() {
		siblings := c.RefSCC().SCCs()
		if len(siblings) > 1 && c == siblings[0] {
			d.cluster("", "style=dashed;")
		}
		if len(c.Nodes()) > 1 {
			d.cluster("", "style=solid;")
		}
		for _, n := range c.Nodes() {
			d.line("%s;", quote(n.String()))
			for _, e := range n.Edges() {
				style := "solid"
				if e.Kind == callgraph.Ref {
					style = "dashed"
				}
				edges.line("%s -> %s [style=%s];", quote(n.String()), quote(e.To.String()), style)
			}
		}
		if len(c.Nodes()) > 1 {
			d.line("}")
		}
		if len(siblings) > 1 && c == siblings[len(siblings)-1] {
			d.line("}")
		}
	}
	_, err := io.WriteString(w, d.String()+edges.String()+"}\n")
	return err
}

// CFG draws one graph for each defined function. Boxes are regions, and the blocks of SCoPs are green.
func CFG(w io.Writer, module *ir.Module, options detect.Options) error {
	for _, f := range module.Funcs() {
		if f.IsDecl() {
			continue
		}
		if _, err := io.WriteString(w, flowGraph(f, options)); err != nil {
			return err
		}
	}
	return nil
}

// A box is a region of several blocks.
type box struct {
	label    string
	blocks   []*ir.Block // those that are in no box inside it
	children []*box
}

// boxes nests the pieces of a function's chains, in a box for the whole function.
func boxes(f *ir.Func, forest *loops.Forest, options detect.Options) *box {
	root := &box{}
	innermost := map[*ir.Block]*box{}
	never := func(*ir.Block) bool { return false }
	for chain := range region.New(f, forest, !options.NoErrorBlocks).Chains(forest.Order(), never) {
		for _, piece := range chain {
			if len(piece.Blocks) == 1 {
				continue
			}
			inner := &box{label: fmt.Sprintf("%v => %v", piece.Entry, piece.Exit)}
			outer := cmp.Or(innermost[piece.Entry], root)
			outer.children = append(outer.children, inner)
			for _, b := range piece.Blocks {
				innermost[b] = inner
			}
		}
	}
	for _, b := range forest.Order() {
		home := cmp.Or(innermost[b], root)
		home.blocks = append(home.blocks, b)
	}
	return root
}

func flowGraph(f *ir.Func, options detect.Options) string {
	tree := dom.New(f)
	forest := loops.New(f, tree)
	scops := map[*ir.Block]*detect.Region{}
	for _, r := range detect.Find(f, detect.Analyses{Loops: forest}, options).Regions {
		for _, b := range r.Blocks {
			scops[b] = r
		}
	}

	var d drawing
	d.line("digraph %s { label=%[1]s; labelloc=t; node [shape=box, style=filled, fontname=monospace, fontsize=10];", quote(f.Name()))
	var draw func(outer *box)
	draw = func(outer *box) {
		for _, b := range outer.blocks {
			d.block(b, scops[b])
		}
		for _, inner := range outer.children {
			d.cluster(inner.label, "color=gray;")
			draw(inner)
			d.line("}")
		}
	}
	draw(boxes(f, forest, options))
	for _, b := range tree.Order() {
		for _, next := range b.Succs() {
			d.line("b%d -> b%d [constraint=%t];", b.ID(), next.ID(), !tree.Dominates(next, b))
		}
	}
	return d.String() + "}\n"
}

func (d *drawing) block(b *ir.Block, scop *detect.Region) {
	var label strings.Builder
	color := "white"
	if scop != nil {
		color = "palegreen"
		if b == scop.Entry {
			label.WriteString("SCoP " + scop.String() + "\n")
		}
	}
	label.WriteString(b.String() + ":\n")
	for in := range b.Instrs() {
		label.WriteString("  " + in.String() + "\n")
	}
	d.line("b%d [fillcolor=%s, label=%s];", b.ID(), color, quote(label.String()))
}
