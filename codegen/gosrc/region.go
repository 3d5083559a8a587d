package gosrc

import (
	"slices"

	"github.com/facet/facet/codegen/internal/prepare"
	"github.com/facet/facet/internal/irquery"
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

// isolateCalls splits the blocks with vector code around what cannot be assembly, such as calls and returns.
func isolateCalls(f *ir.Func, supports func(*ir.Instr) bool) {
	for _, b := range f.Blocks() {
		instrs := slices.Collect(b.Instrs())
		feedsPhi := slices.ContainsFunc(b.Succs(), func(next *ir.Block) bool {
			return slices.ContainsFunc(slices.Collect(next.Phis()), prepare.TouchesVectors)
		})
		if !feedsPhi && !prepare.HasVectors(b) {
			continue
		}
		for i, in := range instrs[1:] {
			if in.Op != ir.OpPhi && supports(in) != supports(instrs[i]) {
				start := in
				for start.Prev() != nil && start.Prev().Op == ir.OpGEP {
					start = start.Prev()
				}
				start.Block().SplitBefore(start, "")
			}
		}
	}
}

// maxRegionSize is the number of instructions above which a region is cut, where that parts no vectors. It bounds the
// time and memory that allocating registers takes.
const maxRegionSize = 3000

type regionFinder struct {
	tree   *dom.Tree
	forest *loops.Forest
	inGo   map[*ir.Block]bool // the blocks that cannot be assembly
	// groups leads from each other block to the first of the largest set with one entry that it could be compiled with.
	groups map[*ir.Block]*ir.Block
}

// findRegions returns the regions that hold the loops and the vector code of f, as far as those can be compiled.
// Each is as large as it can be, but has no straight code at its ends.
func findRegions(f *ir.Func, tree *dom.Tree, supports func(*ir.Instr) bool) []*region {
	r := regionFinder{tree: tree, forest: loops.New(f, tree), inGo: map[*ir.Block]bool{}}
	if len(r.forest.Irreducible()) > 0 {
		return nil
	}
	for _, b := range r.forest.Order() {
		r.inGo[b] = hasUnsupported(b, supports)
	}
	for r.group(); r.giveUpPartedVectors(); {
		r.group()
	}
	wanted := map[*ir.Block][]*ir.Block{} // by group
	for _, b := range r.forest.Order() {
		group := r.groups[b]
		wanted[group] = append(wanted[group], tiedBlocks(b)...)
		if r.forest.IsHeader(b) && r.fits(r.forest.Of(b)) {
			wanted[group] = append(wanted[group], r.forest.Of(b).Blocks()...)
		}
	}
	var regions []*region
	for _, b := range r.forest.Order() {
		if len(wanted[b]) > 0 {
			regions = append(regions, r.enclose(wanted[b]))
		}
	}
	return regions
}

// group lets each block join the group of its predecessors, if they have the same one. A loop joins whole or not at all.
func (r *regionFinder) group() {
	r.groups = map[*ir.Block]*ir.Block{}
	sizes := map[*ir.Block]int{}
	for _, b := range r.forest.Order() {
		if r.inGo[b] || r.groups[b] != nil {
			continue
		}
		blocks := []*ir.Block{b}
		preds := b.Preds()
		if l := r.forest.Of(b); r.forest.IsHeader(b) && r.fits(l) {
			blocks = l.Blocks()
			preds = slices.DeleteFunc(slices.Clone(preds), l.Contains)
		}
		group := r.commonGroup(preds)
		if group == nil || r.forest.IsHeader(b) && sizes[group]+irquery.Size(blocks) > maxRegionSize && isSealed(r.forest.Of(b)) {
			group = b
		}
		sizes[group] += irquery.Size(blocks)
		for _, member := range blocks {
			r.groups[member] = group
		}
	}
}

// commonGroup returns the group that all of blocks are in, or nil.
func (r *regionFinder) commonGroup(blocks []*ir.Block) *ir.Block {
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b *ir.Block) bool { return r.groups[b] != r.groups[blocks[0]] }) {
		return nil
	}
	return r.groups[blocks[0]]
}

// fits reports whether all of l can be in one region.
func (r *regionFinder) fits(l *loops.Loop) bool {
	if slices.ContainsFunc(l.Blocks(), func(b *ir.Block) bool { return r.inGo[b] }) {
		return false
	}
	return len(l.Children) == 0 || irquery.Size(l.Blocks()) <= maxRegionSize || !isSealed(l)
}

// isSealed reports whether no vector enters l.
func isSealed(l *loops.Loop) bool {
	return !slices.ContainsFunc(l.Blocks(), func(b *ir.Block) bool {
		return slices.ContainsFunc(tiedBlocks(b), func(tied *ir.Block) bool { return !l.Contains(tied) })
	})
}

// giveUpPartedVectors leaves to Go the blocks between which a vector would enter or leave assembly. It reports whether
// there were any.
func (r *regionFinder) giveUpPartedVectors() (found bool) {
	for _, b := range r.forest.Order() {
		tied := tiedBlocks(b)
		if r.commonGroup(tied) != nil {
			continue
		}
		for _, other := range tied {
			found = found || !r.inGo[other]
			r.inGo[other] = true
		}
	}
	return found
}

// enclose returns the region of some blocks of one group, and of all that lies between them and their dominator.
func (r *regionFinder) enclose(blocks []*ir.Block) *region {
	enclosed := &region{entry: blocks[0], blocks: map[*ir.Block]bool{}}
	for _, b := range blocks {
		enclosed.entry = r.tree.Common(enclosed.entry, b)
	}
	for work := slices.Clone(blocks); len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if !enclosed.blocks[b] && b != enclosed.entry {
			work = append(work, b.Preds()...)
		}
		enclosed.blocks[b] = true
	}
	return enclosed
}

// tiedBlocks returns b, if it has vector code, with the blocks that its vector operands come from.
func tiedBlocks(b *ir.Block) []*ir.Block {
	var tied []*ir.Block
	for in := range b.Instrs() {
		if !prepare.TouchesVectors(in) {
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

func hasUnsupported(b *ir.Block, supports func(*ir.Instr) bool) bool {
	for in := range b.Instrs() {
		// Vectors cannot be passed to assembly.
		if !supports(in) || slices.ContainsFunc(in.Args(), func(v ir.Value) bool {
			_, isParam := v.(*ir.Param)
			return isParam && v.Type().IsVector()
		}) {
			return true
		}
	}
	return false
}
