package codegen

import (
	"reflect"
	"slices"

	"github.com/facet/facet/ir"
)

// Merge makes installed results with the same code, such as those for several inlined copies of a loop, call one function,
// and removes the others. It returns the functions whose calls it changed.
func Merge(results []*Result) (changed []*ir.Func) {
	distinct := map[ir.Pos][]*ir.Func{}
	for _, r := range results {
		if r == nil {
			continue
		}
		for _, f := range r.calleesFirst() {
			if f.Module() == nil || !f.IsLocal() || comdatOf(f) != "" {
				continue
			}
			i := slices.IndexFunc(distinct[f.Pos], func(earlier *ir.Func) bool { return areTwins(earlier, f) })
			if i < 0 {
				distinct[f.Pos] = append(distinct[f.Pos], f)
				continue
			}
			for _, use := range slices.Clone(f.Uses()) {
				changed = append(changed, use.User.Func())
				use.User.SetArg(use.Index, distinct[f.Pos][i])
			}
			f.Module().RemoveFunc(f)
		}
	}
	return slices.DeleteFunc(changed, func(f *ir.Func) bool { return f.Module() == nil })
}

// calleesFirst lists the new functions, each after those that it names.
func (r *Result) calleesFirst() (order []*ir.Func) {
	waiting := map[*ir.Func]bool{}
	for _, f := range r.funcs() {
		waiting[f] = f != nil
	}
	var visit func(f *ir.Func)
	visit = func(f *ir.Func) {
		if !waiting[f] {
			return
		}
		waiting[f] = false
		for in := range f.Instrs() {
			for _, arg := range in.Args() {
				named, _ := arg.(*ir.Func)
				visit(named)
			}
		}
		order = append(order, f)
	}
	visit(r.Func)
	return order
}

// A pairing takes the parts of one function to those of another that may be its twin.
type pairing struct {
	ir.CloneMap
	nodes map[*ir.Node]*ir.Node
	taken map[*ir.Node]bool
}

// areTwins reports whether two generated functions differ only in names.
func areTwins(f, g *ir.Func) bool {
	sameAttrs := func(p, q *ir.Param) bool { return slices.Equal(p.Attrs, q.Attrs) }
	if f == g || f.Module() != g.Module() || f.Sig() != g.Sig() || !slices.Equal(f.Attrs, g.Attrs) || f.Trailer.Template != g.Trailer.Template ||
		!slices.EqualFunc(f.Params, g.Params, sameAttrs) || len(f.Blocks()) != len(g.Blocks()) {
		return false
	}
	ours := slices.Collect(f.Instrs())
	theirs := slices.Collect(g.Instrs())
	if len(ours) != len(theirs) {
		return false
	}
	p := pairing{nodes: map[*ir.Node]*ir.Node{}, taken: map[*ir.Node]bool{}}
	p.Blocks = map[*ir.Block]*ir.Block{}
	for i, b := range f.Blocks() {
		p.Blocks[b] = g.Blocks()[i]
	}
	for i, param := range f.Params {
		p.Set(param, g.Params[i])
	}
	for i, in := range ours {
		p.Set(in, theirs[i])
	}
	return slices.EqualFunc(ours, theirs, p.sameInstr)
}

func (p *pairing) sameInstr(a, b *ir.Instr) bool {
	sameValue := func(x, y ir.Value) bool { return p.Value(x) == y }
	sameBlock := func(x, y *ir.Block) bool { return p.Block(x) == y }
	sameAttachment := func(x, y ir.Attachment) bool { return x.Kind == y.Kind && p.sameNode(x.Node, y.Node) }
	switch {
	case a.Op != b.Op, a.Pred != b.Pred, a.Flags != b.Flags, a.Align != b.Align, a.Type() != b.Type(), a.ElemType != b.ElemType,
		a.Pos != b.Pos, a.Template() != b.Template(), !slices.Equal(a.Indices(), b.Indices()):
		return false
	case a.IsCall() && !reflect.DeepEqual(a.Call(), b.Call()):
		return false
	case a.Op == ir.OpPhi && !slices.EqualFunc(a.IncomingBlocks(), b.IncomingBlocks(), sameBlock):
		return false
	case a.IsTerminator() && !slices.EqualFunc(a.Block().Succs(), b.Block().Succs(), sameBlock):
		return false
	}
	return slices.EqualFunc(a.Args(), b.Args(), sameValue) && slices.EqualFunc(a.Metadata, b.Metadata, sameAttachment)
}

// sameNode pairs distinct nodes, such as alias scopes, one to one. Their text is only a name.
func (p *pairing) sameNode(a, b *ir.Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || a.Distinct != b.Distinct:
		return false
	case p.nodes[a] != nil:
		return p.nodes[a] == b
	case a.Distinct && p.taken[b]:
		return false
	case a.Distinct:
		p.nodes[a] = b
		p.taken[b] = true
	}
	return slices.EqualFunc(a.Fields, b.Fields, func(x, y ir.Field) bool {
		return x.Key == y.Key && x.Value == y.Value && (x.Text == y.Text || a.Distinct) && p.sameNode(x.Node, y.Node)
	})
}
