package nest

import (
	"slices"

	"github.com/facet/facet/internal/rounding"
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
	// fragile is set if any change to the function might change how something in it is rounded.
	fragile *Refusal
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
	if in, why := rounding.Obstacle(f); in != nil {
		fn.fragile = &Refusal{"UnknownInst", in, why}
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

// around returns the innermost loop around a region that starts at b.
func (f *Function) around(b *ir.Block) *loops.Loop {
	l := f.Loops.Of(b)
	if l != nil && l.Header == b {
		return l.Parent
	}
	return l
}
