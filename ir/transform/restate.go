package transform

import (
	"slices"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Restatement is another way to write a loop, in which its subscripts are affine. It gains little by itself, so it is
// meant to be tried on a copy of the function.
type Restatement struct {
	// Loop is the loop as it is written.
	Loop *loops.Loop
	// Splits says that a counter which is divided becomes a nest of loops. Otherwise the loop is unrolled until the
	// buffers that it exchanges are back in place.
	Splits bool

	// After [Restate], Header is that of the loop which holds the body. Scaffold has the headers of the loops that only
	// lead to it, and Spare those of the original loops, which still run for unusual sizes.
	Header          *ir.Block
	Scaffold, Spare []*ir.Block
	// Divides says that the bounds of the new loops come from dividing the old ones. With Assume, those may have to be multiples.
	Divides bool

	// start is the branch that is taken if the second index is below the end.
	start *ir.Instr
}

// Range returns two values that differ by about the trips of a loop that has been split, or nil.
func (r *Restatement) Range() (first, end ir.Value) {
	if r.start == nil || r.start.Block() == nil {
		return nil, nil
	}
	switch test := ir.AsInstr(r.start.Arg(0), ir.OpICmp); {
	case test == nil:
	case test.Pred == ir.SLT:
		return test.Arg(0), test.Arg(1)
	case test.Pred == ir.SGT:
		return test.Arg(1), test.Arg(0)
	}
	return nil, nil
}

// RestateOptions configure [FindRestatements] and [Restate].
type RestateOptions struct {
	// Assume is for a function that only describes loops, and never runs itself. Where the usual way of a restated loop
	// does not hold, the function traps, and so needs no scaffold and no spare loops.
	Assume bool
	// AnySize runs the new loops also where they are too short to gain.
	AnySize bool
}

const (
	maxRestatedSize = 2000 // instructions
	maxRestatements = 16
)

// FindRestatements lists the loops that [Restate] could rewrite, inner ones first. It expects the output of Cleanup.
func FindRestatements(f *ir.Func, options RestateOptions) (found []*Restatement) {
	apply(f, func(f *ir.Func) {
		d := dom.New(f)
		forest := loops.New(f, d)
		for _, l := range slices.Backward(forest.All) {
			switch {
			case len(found) == maxRestatements || len(forest.Irreducible()) > 0:
				return
			case l.Preheader() == nil || l.Latch() == nil || hasOrders(l):
			case (rotationOf(l, forest).period > 1 || findCells(l, forest) != nil) && canRestate(l):
				found = append(found, &Restatement{Loop: l})
			case findCounter(l, d, forest, options) != nil && canRestate(l):
				found = append(found, &Restatement{Loop: l, Splits: true})
			}
		}
	})
	return found
}

// hasOrders reports whether a pragma speaks of l. Flags forbid unrolling in the same way, and detection tells them apart.
func hasOrders(l *loops.Loop) bool {
	return slices.ContainsFunc(pragma.Of(l), func(name string) bool { return name != pragma.NoUnroll })
}

func canRestate(l *loops.Loop) bool {
	size, ok := copyCost(l)
	return ok && size <= maxRestatedSize && !slices.ContainsFunc(l.Exits(), (*ir.Block).IsPad)
}

// Restate rewrites some of the loops that [FindRestatements] has listed, and restores the form that Cleanup gives. It leaves
// Header nil where an earlier rewrite has got in the way.
func Restate(f *ir.Func, chosen []*Restatement, options RestateOptions) bool {
	return apply(f, func(f *ir.Func) {
		for _, r := range chosen {
			if r.Splits {
				r.split(f, options)
			} else {
				r.unroll(f)
			}
			removeUnreachable(f)
			mem2reg(f)
		}
		cleanup(f)
	})
}

// find returns the loop as it is now, closed, or nil if it is gone.
func (r *Restatement) find(f *ir.Func) (*loops.Loop, *dom.Tree, *loops.Forest) {
	closeLoops(f)
	d := dom.New(f)
	forest := loops.New(f, d)
	header := r.Loop.Header
	if header.Func() != f || !forest.IsHeader(header) || forest.Of(header).Preheader() == nil || forest.Of(header).Latch() == nil {
		return nil, d, forest
	}
	return forest.Of(header), d, forest
}

func (r *Restatement) split(f *ir.Func, options RestateOptions) {
	if l, d, forest := r.find(f); l != nil {
		if c := findCounter(l, d, forest, options); c != nil {
			c.split(r)
		}
	}
}

func (r *Restatement) unroll(f *ir.Func) {
	l, _, forest := r.find(f)
	if l == nil {
		return
	}
	if cells := findCells(l, forest); cells != nil {
		holdInVariables(l, cells)
		mem2reg(f)
		l, _, forest = r.find(f)
	}
	if rotation := rotationOf(l, forest); rotation.period > 1 {
		rotation.unroll()
		r.Header = l.Header
	}
}

// copyLoop adds a copy of l before it, which leaves by the same exits. Nothing enters it yet, and l must be closed.
func copyLoop(l *loops.Loop, copies *ir.CloneMap) {
	for _, b := range ir.CloneBlocks(l.Header.Func(), l.Blocks(), copies) {
		b.MoveBefore(l.Header)
	}
	for _, b := range l.Blocks() {
		for _, exit := range b.Succs() {
			if !l.Contains(exit) {
				for phi := range exit.Phis() {
					phi.AddIncoming(copies.Value(phi.IncomingFor(b)), copies.Block(b))
				}
			}
		}
	}
}
