package nest

import (
	"iter"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Region is entered only at Entry, and left only for Exit or along an error path.
type Region struct {
	Entry, Exit *ir.Block   // Exit is nil for a whole function
	Blocks      []*ir.Block // in the order of Loops.Order
}

// Whole returns the region that is the whole function.
func (f *Function) Whole() Region {
	return Region{Entry: f.IR.Entry(), Blocks: slices.DeleteFunc(slices.Clone(f.Loops.Order()), f.Doomed)}
}

// Wear counts the chains of one search that have gone over each block. Each of n early returns
// starts a region that holds all the later ones, so a search without it would take n² steps.
type Wear map[*ir.Block]int

// A block is worn after maxPasses chains. A region holds at most maxWorn such blocks, besides the loop at which it starts.
const maxPasses, maxWorn = 32, 64

// Chain returns the smallest regions that follow one another from entry on. Any run of them is a
// region too, whether or not a region tree would hold it.
func (f *Function) Chain(entry *ir.Block, wear Wear) iter.Seq[Region] {
	return func(yield func(Region) bool) { f.follow(entry, wear, yield) }
}

func (f *Function) follow(entry *ir.Block, wear Wear, yield func(Region) bool) {
	level := f.around(entry)
	piece, worn := Region{Entry: entry}, 0
	taken := map[*ir.Block]bool{}
	nearer := func(x, y *ir.Block) int { return f.distance(entry, x) - f.distance(entry, y) }
	for pending := []*ir.Block{entry}; len(pending) > 0; {
		b := pending[0]
		if pending = pending[1:]; b != entry && !f.follows(b, level, taken) {
			return
		}
		if wear[b]++; wear[b] > maxPasses && (!f.Loops.IsHeader(piece.Entry) || !f.Loops.Of(piece.Entry).Contains(b)) {
			worn++
		}
		taken[b], piece.Blocks = true, append(piece.Blocks, b)
		if worn > maxWorn || !slices.ContainsFunc(b.Succs(), f.lives) {
			return
		}
		for _, next := range b.Succs() {
			if i, found := slices.BinarySearchFunc(pending, next, nearer); !found && f.lives(next) && !taken[next] {
				pending = slices.Insert(pending, i, next)
			}
		}
		if len(pending) == 1 && !f.withinLoopOf(pending[0], taken) {
			if piece.Exit = pending[0]; !yield(piece) {
				return
			}
			piece, worn = Region{Entry: piece.Exit}, 0
		}
	}
}

// distance orders the blocks from entry on, with the headers of the loops around it last.
func (f *Function) distance(entry, b *ir.Block) int {
	return (f.Place(b) - f.Place(entry) + len(f.places)) % len(f.places)
}

// withinLoopOf reports whether b is in a loop whose header is among the blocks taken.
func (f *Function) withinLoopOf(b *ir.Block, taken map[*ir.Block]bool) bool {
	l := f.around(b)
	return l != nil && taken[l.Header]
}

// follows reports whether b is at the same level as the blocks taken, and entered from them alone.
func (f *Function) follows(b *ir.Block, level *loops.Loop, taken map[*ir.Block]bool) bool {
	if level != nil && (b == level.Header || !level.Contains(b)) {
		return false
	}
	l := f.Loops.Of(b)
	for _, p := range b.Preds() {
		if !taken[p] && f.Place(p) >= 0 && (l == nil || l.Header != b || !l.Contains(p)) {
			return false
		}
	}
	return true
}

// Join returns the region that a run of a chain makes up.
func Join(run []Region) Region {
	r := Region{Entry: run[0].Entry, Exit: run[len(run)-1].Exit}
	for _, piece := range run {
		r.Blocks = append(r.Blocks, piece.Blocks...)
	}
	return r
}

// CanStart reports whether a region may start at b: no value there depends on where control came from.
func (f *Function) CanStart(b *ir.Block) bool {
	for phi := range b.Phis() {
		if !f.Loops.IsHeader(b) {
			return false
		}
		var first ir.Value
		for i, from := range phi.IncomingBlocks() {
			if f.Loops.Of(b).Contains(from) {
				continue
			}
			if first != nil && first != phi.Arg(i) {
				return false
			}
			first = phi.Arg(i)
		}
	}
	return !b.IsPad()
}
