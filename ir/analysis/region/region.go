// Package region finds the single-entry, single-exit regions of a function.
//
// It finds them as chains: from a block, the smallest region that starts there, then the smallest that starts at
// its exit, and so on. Any run of a chain is a region too. Three loops in a row are a chain of three pieces, which
// make six regions; a tree of regions would hold only the three.
package region

import (
	"iter"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Region is entered only at Entry, and left only for Exit or along an error path.
type Region struct {
	Entry  *ir.Block
	Exit   *ir.Block   // the first block after the region; nil for a whole function
	Blocks []*ir.Block // in the order of loops.Forest.Order
}

// Join returns the region that a run of a chain makes up.
func Join(run []Region) Region {
	r := Region{Entry: run[0].Entry, Exit: run[len(run)-1].Exit}
	for _, piece := range run {
		r.Blocks = append(r.Blocks, piece.Blocks...)
	}
	return r
}

// A Finder finds the regions of one function, which must not change meanwhile.
type Finder struct {
	loops  *loops.Forest
	places []int  // by block ID: one more than the index in loops.Order
	doomed []bool // by block ID
}

// New returns a finder for f, whose loops are given. With ignoreErrorPaths, it does not see the blocks that reach
// neither a loop nor a return. They would give every loop with a bounds check many exits.
func New(f *ir.Func, forest *loops.Forest, ignoreErrorPaths bool) *Finder {
	finder := &Finder{loops: forest, places: make([]int, f.NumBlocks()), doomed: make([]bool, f.NumBlocks())}
	for i, b := range forest.Order() {
		finder.places[b.ID()] = i + 1
	}
	if ignoreErrorPaths {
		finder.findErrorPaths()
	}
	return finder
}

func (f *Finder) findErrorPaths() {
	for _, b := range slices.Backward(f.loops.Order()[1:]) {
		f.doomed[b.ID()] = f.loops.Of(b) == nil && b.Term().Op != ir.OpRet && !slices.ContainsFunc(b.Succs(), f.lives)
	}
	// A loop that is followed by a call of exit still ends in the ordinary way.
	for _, l := range f.loops.Top {
		if slices.ContainsFunc(l.Exits(), f.lives) {
			continue
		}
		for _, b := range append(slices.Clone(l.Latches), l.Header) {
			if i := slices.IndexFunc(b.Succs(), f.OnErrorPath); i >= 0 {
				f.doomed[b.Succs()[i].ID()] = false
				break
			}
		}
	}
}

// OnErrorPath reports whether b is one of the blocks that are ignored.
func (f *Finder) OnErrorPath(b *ir.Block) bool { return f.doomed[b.ID()] }

func (f *Finder) lives(b *ir.Block) bool { return !f.doomed[b.ID()] }

// Place returns the index of b in loops.Forest.Order, or -1 if it is unreachable.
func (f *Finder) Place(b *ir.Block) int { return f.places[b.ID()] - 1 }

// Whole returns the region that is the whole function.
func (f *Finder) Whole() Region {
	blocks := slices.DeleteFunc(slices.Clone(f.loops.Order()), f.OnErrorPath)
	return Region{Entry: blocks[0], Blocks: blocks}
}

// Between returns the region from entry up to exit, if they bound one.
func (f *Finder) Between(entry, exit *ir.Block) (Region, bool) {
	if exit == nil {
		whole := f.Whole()
		return whole, entry == whole.Entry
	}
	if f.Place(entry) < 0 {
		return Region{}, false
	}
	var run []Region
	for piece := range f.chain(entry, wear{}) {
		run = append(run, piece)
		if piece.Exit == exit {
			return Join(run), true
		}
	}
	return Region{}, false
}

// Chains yields the chains that start among some blocks, each before those inside its pieces. No two pieces have the
// same entry, and none starts where skip says, which is asked as the search gets there.
func (f *Finder) Chains(blocks []*ir.Block, skip func(*ir.Block) bool) iter.Seq[[]Region] {
	return func(yield func([]Region) bool) {
		passes := wear{}
		started := map[*ir.Block]bool{}
		for _, b := range blocks {
			if started[b] || f.OnErrorPath(b) || skip(b) {
				continue
			}
			var chain []Region
			for piece := range f.chain(b, passes) {
				if started[piece.Entry] || skip(piece.Entry) {
					break
				}
				started[piece.Entry] = true
				chain = append(chain, piece)
			}
			if len(chain) > 0 && !yield(chain) {
				return
			}
		}
	}
}

// wear counts the chains of one search that have gone over each block. Each of n early returns
// starts a region that holds all the later ones, so a search without it would take n² steps.
type wear map[*ir.Block]int

const (
	maxPasses = 32 // after which a block is worn
	maxWorn   = 64 // blocks in a region, besides those of the loop at which it starts
)

// chain takes blocks from entry on, in order. Wherever all edges out of those taken lead to one block, a piece ends.
func (f *Finder) chain(entry *ir.Block, passes wear) iter.Seq[Region] {
	return func(yield func(Region) bool) {
		level := f.around(entry)
		piece := Region{Entry: entry}
		worn := 0
		taken := map[*ir.Block]bool{}
		nearer := func(x, y *ir.Block) int { return f.distance(entry, x) - f.distance(entry, y) }
		for pending := []*ir.Block{entry}; len(pending) > 0; {
			b := pending[0]
			pending = pending[1:]
			if b != entry && !f.follows(b, level, taken) {
				return
			}
			passes[b]++
			if passes[b] > maxPasses && (!f.loops.IsHeader(piece.Entry) || !f.loops.Of(piece.Entry).Contains(b)) {
				worn++
			}
			if worn > maxWorn || !slices.ContainsFunc(b.Succs(), f.lives) {
				return
			}
			taken[b] = true
			piece.Blocks = append(piece.Blocks, b)
			for _, next := range b.Succs() {
				if i, found := slices.BinarySearchFunc(pending, next, nearer); !found && f.lives(next) && !taken[next] {
					pending = slices.Insert(pending, i, next)
				}
			}
			if len(pending) != 1 || f.withinLoopOf(pending[0], taken) {
				continue
			}
			piece.Exit = pending[0]
			if !yield(piece) {
				return
			}
			piece = Region{Entry: piece.Exit}
			worn = 0
		}
	}
}

// around returns the innermost loop around a region that starts at b.
func (f *Finder) around(b *ir.Block) *loops.Loop {
	if f.loops.IsHeader(b) {
		return f.loops.Of(b).Parent
	}
	return f.loops.Of(b)
}

// distance orders the blocks from entry on, with the headers of the loops around it last.
func (f *Finder) distance(entry, b *ir.Block) int {
	return (f.Place(b) - f.Place(entry) + len(f.places)) % len(f.places)
}

// withinLoopOf reports whether b is in a loop whose header is among the blocks taken.
func (f *Finder) withinLoopOf(b *ir.Block, taken map[*ir.Block]bool) bool {
	l := f.around(b)
	return l != nil && taken[l.Header]
}

// follows reports whether b is at the same level as the blocks taken, and entered from them alone.
func (f *Finder) follows(b *ir.Block, level *loops.Loop, taken map[*ir.Block]bool) bool {
	if level != nil && (b == level.Header || !level.Contains(b)) {
		return false
	}
	for _, p := range b.Preds() {
		isLatch := f.loops.IsHeader(b) && f.loops.Of(b).Contains(p)
		if !taken[p] && f.Place(p) >= 0 && !isLatch {
			return false
		}
	}
	return true
}
