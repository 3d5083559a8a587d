package gosrc

import (
	"maps"
	"slices"

	"github.com/facet/facet/codegen/internal/machine/amd64"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// A region is a set of blocks that becomes one assembly function. Control enters it only at its entry, and no vector
// value enters or leaves it.
type region struct {
	entry  *ir.Block
	blocks map[*ir.Block]bool
}

func touchesVectors(in *ir.Instr) bool {
	return in.Type().IsVector() || slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return v.Type().IsVector() })
}

// sinkSplats copies each vector that is computed from scalars alone into the blocks that use it. However far it was
// hoisted, it then ties no blocks together; the assembly back end hoists it again within its region.
func sinkSplats(f *ir.Func) {
	cheap := map[ir.Value]bool{}
	for _, b := range dom.New(f).Order() {
		copies := map[ir.Value]*ir.Instr{}
		var local func(v ir.Value, before *ir.Instr) ir.Value
		local = func(v ir.Value, before *ir.Instr) ir.Value {
			if !cheap[v] || v.(*ir.Instr).Block() == b {
				return v
			}
			if copies[v] == nil {
				clone := v.(*ir.Instr).Clone()
				for i, arg := range clone.Args() {
					clone.SetArg(i, local(arg, before))
				}
				clone.InsertBefore(before)
				copies[v] = clone
				cheap[clone] = true
			}
			return copies[v]
		}
		for in := range b.Instrs() {
			if in.Op == ir.OpPhi {
				continue
			}
			cheap[in] = in.Type().IsVector() && in.IsSpeculatable()
			for i, arg := range in.Args() {
				if _, isConst := arg.(*ir.Const); arg.Type().IsVector() && !isConst {
					cheap[in] = cheap[in] && cheap[arg]
					in.SetArg(i, local(arg, in))
				}
			}
		}
		for _, next := range b.Succs() {
			for phi := range next.Phis() {
				for i, pred := range phi.IncomingBlocks() {
					if pred == b {
						phi.SetArg(i, local(phi.Arg(i), b.Term()))
					}
				}
			}
		}
	}
	for _, b := range slices.Backward(dom.New(f).Order()) {
		for _, in := range slices.Backward(slices.Collect(b.Instrs())) {
			if len(in.Uses()) == 0 && !in.HasSideEffects() && !in.IsTerminator() {
				in.Erase()
			}
		}
	}
}

// isolateCalls splits the blocks with vector code around what cannot be assembly, such as calls and returns.
func isolateCalls(f *ir.Func) {
	for _, b := range f.Blocks() {
		instrs := slices.Collect(b.Instrs())
		feedsPhi := slices.ContainsFunc(b.Succs(), func(next *ir.Block) bool {
			return slices.ContainsFunc(slices.Collect(next.Phis()), touchesVectors)
		})
		if !feedsPhi && !slices.ContainsFunc(instrs, touchesVectors) {
			continue
		}
		for i, in := range instrs[1:] {
			if in.Op != ir.OpPhi && amd64.Supports(in) != amd64.Supports(instrs[i]) {
				start := in
				for start.Prev() != nil && start.Prev().Op == ir.OpGEP {
					start = start.Prev()
				}
				start.Block().SplitBefore(start, "")
			}
		}
	}
}

type regionFinder struct {
	tree    *dom.Tree
	forest  *loops.Forest
	regions []*region // disjoint
}

// findRegions returns the regions that hold the vector code of f and can be compiled. Each is first as small as its
// vector values and innermost loops allow, and then takes in the loop around it if that holds little else.
func findRegions(f *ir.Func) ([]*region, *dom.Tree, *loops.Forest) {
	r := regionFinder{tree: dom.New(f)}
	r.forest = loops.New(f, r.tree)
	if len(r.forest.Irreducible()) > 0 {
		return nil, r.tree, r.forest
	}
	for _, b := range r.tree.Order() {
		if tied := tiedBlocks(b); len(tied) > 0 {
			if l := r.forest.Of(b); l != nil && len(l.Children) == 0 && !slices.ContainsFunc(l.Blocks(), hasUnsupported) {
				tied = append(tied, l.Blocks()...)
			}
			r.join(tied)
		}
	}
	var wider []*loops.Loop
	for _, inner := range r.regions {
		if l := r.loopAround(inner); l != nil && r.holdsOnlyRegions(l) {
			wider = append(wider, l)
		}
	}
	for _, l := range wider {
		r.join(l.Blocks())
	}
	return slices.DeleteFunc(r.regions, func(r *region) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(r.blocks)), hasUnsupported)
	}), r.tree, r.forest
}

// tiedBlocks returns b, if it has vector code, with the blocks that its vector operands come from.
func tiedBlocks(b *ir.Block) []*ir.Block {
	var tied []*ir.Block
	for in := range b.Instrs() {
		if !touchesVectors(in) {
			continue
		}
		tied = append(tied, b)
		if in.Op == ir.OpPhi {
			tied = append(tied, in.IncomingBlocks()...)
		}
		for _, arg := range in.Args() {
			if def, ok := arg.(*ir.Instr); ok && def.Type().IsVector() {
				tied = append(tied, def.Block())
			}
		}
	}
	return tied
}

func hasUnsupported(b *ir.Block) bool {
	for in := range b.Instrs() {
		// Vectors cannot be passed to assembly.
		if !amd64.Supports(in) || slices.ContainsFunc(in.Args(), func(v ir.Value) bool {
			_, isParam := v.(*ir.Param)
			return isParam && v.Type().IsVector()
		}) {
			return true
		}
	}
	return false
}

// join makes one region of blocks, of all that lies between them and their dominator, and of the regions that this meets.
func (r *regionFinder) join(blocks []*ir.Block) {
	joined := &region{entry: blocks[0], blocks: map[*ir.Block]bool{}}
	for _, b := range blocks {
		joined.entry = r.tree.Common(joined.entry, b)
	}
	var include func(b *ir.Block)
	include = func(b *ir.Block) {
		if joined.blocks[b] {
			return
		}
		if joined.blocks[b] = true; b != joined.entry {
			for _, pred := range b.Preds() {
				include(pred)
			}
		}
	}
	for _, b := range blocks {
		include(b)
	}
	for i, other := range r.regions {
		if others := slices.Collect(maps.Keys(other.blocks)); slices.ContainsFunc(others, func(b *ir.Block) bool { return joined.blocks[b] }) {
			r.regions = slices.Delete(r.regions, i, i+1)
			r.join(slices.AppendSeq(others, maps.Keys(joined.blocks)))
			return
		}
	}
	r.regions = append(r.regions, joined)
}

// loopAround returns the loop that calls a region, or nil if the region already repeats a loop of its own.
func (r *regionFinder) loopAround(inner *region) *loops.Loop {
	l := r.forest.Of(inner.entry)
	if l == nil || l.Header != inner.entry || !slices.ContainsFunc(l.Latches, func(b *ir.Block) bool { return inner.blocks[b] }) {
		return l
	}
	if len(l.Children) == 0 {
		return l.Parent
	}
	return nil
}

// holdsOnlyRegions reports whether l can be assembly without bringing in another loop, whose length nothing would bound.
func (r *regionFinder) holdsOnlyRegions(l *loops.Loop) bool {
	return !slices.ContainsFunc(l.Blocks(), func(b *ir.Block) bool {
		covered := slices.ContainsFunc(r.regions, func(r *region) bool { return r.blocks[b] })
		return hasUnsupported(b) || !covered && r.forest.Of(b) != l
	})
}
