// Package looptree turns a schedule into loops that visit each statement instance once, in order.
//
// Each statement is cut into convex pieces, written in terms of the loop counters. Projecting a
// piece onto ever fewer counters (Fourier-Motzkin) gives its bounds at each depth. Pieces that
// never interleave at some depth get a loop each; the others share a loop over their hull and are
// guarded inside it. No piece is ever emitted twice, so code size is linear in the input.
package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// A Tree is the loops of one SCoP under one schedule.
type Tree struct {
	// Params names the first variables; the counter of a loop at depth d is variable len(Params)+d.
	Params []string
	Body   []Node
	// Private lists the scratch arrays that are private to vector loops, and need no memory.
	Private []*scop.Array
	// Windows has an entry for each other scratch array. The subscripts of Body are relative to them.
	Windows map[*scop.Array][]scop.Window
	// ParamLimit bounds the magnitude of parameters for which no bound or condition overflows.
	ParamLimit int64
}

// A Node is a *For, an *If or a *Run.
type Node interface{ node() }

// A Span is the values from the greatest of Lower to the least of Upper, inclusive.
type Span struct {
	Lower, Upper []Expr
}

// A Range is a span that is empty unless its conditions hold.
type Range struct {
	When []Cond
	Span
}

// A For runs its body for each value of a counter, upwards.
type For struct {
	Var int
	Span
	// Hull, if not empty, narrows the span to the smallest that covers all these ranges. Either all
	// of them have lower bounds or none has, and so for upper bounds.
	Hull []Range
	// Step is at least 1; the counter takes only values equal to Phase modulo Step.
	Step  int64
	Phase Expr

	Kind          schedule.LoopKind
	Lanes         int
	MinThreadWork int64
	// Of a vector loop: Private lists the scratch arrays that are one scalar for each iteration, and Packs asks for panels.
	// Lockstep is nil if its iterations take different ways through the body.
	Private  []*scop.Array
	Packs    bool
	Lockstep *Lockstep
	// InOrder says that its sums of floats must keep their order.
	InOrder bool
	// Tiles are faster ways to run stretches of the loop.
	Tiles []*Tile
	Body  []Node
}

// An If runs its body if all its conditions hold.
type If struct {
	When []Cond
	Body []Node
}

// A Run runs one instance of a statement.
type Run struct {
	Stmt       *scop.Stmt
	Instance   []Expr
	Subscripts map[*scop.Access][]Piecewise // of the loads and stores that are not approximate
	Values     map[*scop.Op]Piecewise       // of the Affine operations
}

// Moves reports whether the element that an access touches may change with v.
func (r *Run) Moves(a *scop.Access, v int) bool {
	return slices.ContainsFunc(r.Subscripts[a], func(p Piecewise) bool { return p.Uses(v) })
}

// Varies reports whether the element that an operation accesses, or its affine value, may change with v.
func (r *Run) Varies(op *scop.Op, v int) bool {
	if value, isAffine := r.Values[op]; isAffine {
		return value.Uses(v)
	}
	return r.Moves(op.Access, v)
}

// Runs lists the statements among some nodes and inside them.
func Runs(nodes []Node) (runs []*Run) {
	Walk(nodes, func(n Node) {
		if run, ok := n.(*Run); ok {
			runs = append(runs, run)
		}
	})
	return runs
}

// A Tile says where a register tile can stand in for the body of its loop.
type Tile struct {
	schedule.RegisterTile
	// Var is the variable of the tile's loop.
	Var int
	// Row and Column, where not nil, span the rectangle. They have no body.
	Row, Column *For
	// Stretch is where the whole rectangle lies in the statement's domain. In it the variable of
	// Row or Column stands for its first value, and the variable FarCorner later for its last.
	Stretch Range
	// Others are where other code runs in the loop. The stretch must be cut to avoid them.
	Others []Range
	// Inner are the loops between the tile's own and the rectangle, without bodies.
	Inner []*For
	Run   *Run
	// Factors, in a tile that packs, are computed from data that the SCoP does not write, and are the same in all strips of
	// columns. Such is alpha*a[i][k] in a product.
	Factors []*scop.Op
	// With rows in lanes, Sweep describes Run, and Lags has its loads of recent results.
	Sweep simd.Sweep
	Lags  map[*scop.Op]simd.Lag
	// ByRows, with rows in lanes, is the whole loop with the rows outermost: Var counts those, and the next variable the steps.
	// It runs what lies before the stretch and after it, as fast as the source would.
	ByRows []Node
}

// FarCorner is the distance from the variable for a tile's first row or column to that for its last.
const FarCorner = 2

func (*For) node() {}
func (*If) node()  {}
func (*Run) node() {}

// Once reports whether the loop has exactly one trip.
func (f *For) Once() bool {
	return f.Step == 1 && len(f.Hull) == 0 && len(f.Lower) == 1 && len(f.Upper) == 1 && f.Lower[0].Equal(f.Upper[0])
}

// Walk calls visit on each node, parents first.
func Walk(nodes []Node, visit func(Node)) {
	for _, n := range nodes {
		visit(n)
		switch n := n.(type) {
		case *For:
			Walk(n.Body, visit)
		case *If:
			Walk(n.Body, visit)
		}
	}
}

// bound adds what c says about v, which occurs in c outside the floors only.
func (s *Span) bound(v int, c Cond) {
	a := c.Expr.coef(v)
	rest := c.Expr.plus(a.Neg(), variable(v))
	if a.Sign() > 0 { // v is at least -rest/a rounded up
		roundUp := fromRow(num.Vec{}.With(0, a.Plus(-1)))
		s.Lower = append(s.Lower, roundUp.plus(num.Of(-1), rest).floorDiv(a))
	} else {
		s.Upper = append(s.Upper, rest.floorDiv(a.Neg()))
	}
	if c.Equal {
		s.bound(v, Cond{Expr: c.Expr.neg()})
	}
}
