package nest

import (
	"iter"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Function is what all regions of one function share. Its control flow is seen without the
// error paths, which would otherwise give every checked loop many exits.
type Function struct {
	IR      *ir.Func
	Loops   *loops.Forest
	Options Options
	// Checked reports that every load and division is safe once the explicit checks before it have passed.
	Checked bool

	claimed map[*ir.Block]bool
	places  []int // by block ID: one more than the index in Loops.Order
	doomed  []bool
	alias   *alias.Analysis
}

// A Region is entered only at Entry, and left only for Exit or along an error path.
type Region struct {
	Entry, Exit *ir.Block   // Exit is nil for a whole function
	Blocks      []*ir.Block // in the order of Loops.Order
}

// NewFunction prepares to describe regions of f.
func NewFunction(f *ir.Func, forest *loops.Forest, checked bool, options Options) *Function {
	fn := &Function{
		IR: f, Loops: forest, Options: options, Checked: checked,
		places: make([]int, f.NumBlocks()), doomed: make([]bool, f.NumBlocks()),
	}
	for i, b := range forest.Order() {
		fn.places[b.ID()] = i + 1
	}
	if !options.NoErrorBlocks {
		fn.findDoomed()
	}
	return fn
}

// Alias returns the function's alias analysis.
func (f *Function) Alias() *alias.Analysis {
	if f.alias == nil {
		f.alias = alias.New(f.IR)
	}
	return f.alias
}

// Claim notes that a region's code may be replaced. Later descriptions of other regions then take
// its results as they are, since the values behind them may never be computed.
func (f *Function) Claim(r Region) {
	if f.claimed == nil {
		f.claimed = map[*ir.Block]bool{}
	}
	for _, b := range r.Blocks {
		f.claimed[b] = true
	}
}

// Layout returns the sizes of types.
func (f *Function) Layout() ir.Layout { return f.IR.Module().Layout }

// Place returns the index of b in Loops.Order, or -1 if it is unreachable.
func (f *Function) Place(b *ir.Block) int { return f.places[b.ID()] - 1 }

// Doomed reports whether b is on an error path: one that reaches neither a loop nor a return.
func (f *Function) Doomed(b *ir.Block) bool { return f.doomed[b.ID()] }

func (f *Function) lives(b *ir.Block) bool { return !f.doomed[b.ID()] }

func (f *Function) findDoomed() {
	for _, b := range slices.Backward(f.Loops.Order()[1:]) {
		f.doomed[b.ID()] = f.Loops.Of(b) == nil && b.Term().Op != ir.OpRet && !slices.ContainsFunc(b.Succs(), f.lives)
	}
	// A loop that is followed by a call of exit still ends in the ordinary way.
	for _, l := range f.Loops.Top {
		if slices.ContainsFunc(l.Exits(), f.lives) {
			continue
		}
		for _, b := range append(slices.Clone(l.Latches), l.Header) {
			if i := slices.IndexFunc(b.Succs(), f.Doomed); i >= 0 {
				f.doomed[b.Succs()[i].ID()] = false
				break
			}
		}
	}
}

// errorPathTo reports whether an error path leads from one of some blocks to b.
func (f *Function) errorPathTo(b *ir.Block, from map[*ir.Block]bool) bool {
	for seen, i := []*ir.Block{b}, 0; i < len(seen); i++ {
		for _, p := range seen[i].Preds() {
			if from[p] {
				return true
			}
			if f.Doomed(p) && !slices.Contains(seen, p) {
				seen = append(seen, p)
			}
		}
	}
	return false
}

// Whole returns the region that is the whole function.
func (f *Function) Whole() Region {
	return Region{Entry: f.IR.Entry(), Blocks: slices.DeleteFunc(slices.Clone(f.Loops.Order()), f.Doomed)}
}

// around returns the innermost loop around a region that starts at b.
func (f *Function) around(b *ir.Block) *loops.Loop {
	l := f.Loops.Of(b)
	if l != nil && l.Header == b {
		return l.Parent
	}
	return l
}

// Chain returns the smallest regions that follow one another from entry on. Any run of them is a
// region too, whether or not a region tree would hold it.
func (f *Function) Chain(entry *ir.Block) iter.Seq[Region] {
	return func(yield func(Region) bool) { f.follow(entry, yield) }
}

func (f *Function) follow(entry *ir.Block, yield func(Region) bool) {
	level := f.around(entry)
	piece := Region{Entry: entry}
	taken := map[*ir.Block]bool{}
	for pending := []*ir.Block{entry}; len(pending) > 0; {
		b := pending[0]
		if pending = pending[1:]; b != entry && !f.follows(b, level, taken) {
			break
		}
		taken[b], piece.Blocks = true, append(piece.Blocks, b)
		if !slices.ContainsFunc(b.Succs(), f.lives) {
			break
		}
		for _, next := range b.Succs() {
			if f.lives(next) && !taken[next] && !slices.Contains(pending, next) {
				pending = append(pending, next)
			}
		}
		slices.SortFunc(pending, func(x, y *ir.Block) int { return f.distance(entry, x) - f.distance(entry, y) })
		if len(pending) == 1 && !f.withinLoopOf(pending[0], taken) {
			if piece.Exit = pending[0]; !yield(piece) {
				return
			}
			piece = Region{Entry: piece.Exit}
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
