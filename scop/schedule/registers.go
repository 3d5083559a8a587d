package schedule

import (
	"errors"
	"fmt"
	"slices"
)

// A RegisterTile runs a rectangle of a statement's instances side by side, along the loop that has it.
//
// The statement's innermost loops, one over rows and then one over columns, span the rectangle. Over
// the stretch of the tile's loop in which they cover at most Rows by Vectors*Lanes instances, all in the
// statement's domain, and no other statement runs, those two loops become straight-line code. Everywhere
// else the loops run as they are written. A matrix product has the loops
//
//	floor(k/256), floor(i/6), floor(j/8), k, i, j
//
// and on k a tile of 6 rows by 2 vectors of 4 lanes, which holds c[i][j] and packs b[k][j].
//
// A tile without columns may put its rows in the lanes of vectors, as a wavefront does with the loops
//
//	floor(i/8), i + j, i
//
// It runs only if the rows of a step store different elements, which no other row reads in that step. Several such tiles of one
// size on one loop run together. What lies outside their stretch runs row by row, so that order must be legal too.
type RegisterTile struct {
	Stmt    string
	Rows    int // zero if there is no row loop
	Vectors int // zero if there is no column loop
	Lanes   int // a power of two; above 1 with Hold if there are columns, and otherwise without
	// Hold keeps the elements that the statement writes in registers. They must differ from one
	// instance of the rectangle to the next, stay the same along the stretch, and be touched under
	// no other subscripts during it.
	Hold bool
	// Pack, if not nil, copies operands to where the tile reads them in order. It needs Hold.
	Pack *Packing
}

// A Packing is a cache of panels, each holding some operands' values for one strip of columns.
// A panel is filled when a tile first needs it, so nothing is read that the program would not read.
type Packing struct {
	// Accesses indexes the statement's accesses: loads without a guard.
	Accesses []int
	// Loops is the number of loops around the tile's own, counted outwards, over which the panels are kept.
	// None may be parallel. In one run of them each operand must depend only on the column and the
	// tile's loop, and must not be overwritten between two reads.
	Loops int
	// Panels is the number of strips that are kept, a power of two.
	Panels int
	// Depth is the length of a panel, a power of two. A loop further out than Loops must cut the tile's
	// loop into blocks of that size.
	Depth int
}

// Sides returns the number of loops that span the rectangle.
func (t RegisterTile) Sides() int { return min(t.Rows, 1) + min(t.Vectors, 1) }

// HasRowsInLanes reports whether the lanes of the tile's vectors take rows, and not columns.
func (t RegisterTile) HasRowsInLanes() bool { return t.Vectors == 0 && t.Lanes > 1 }

// String gives the tile's size, and what it holds and packs.
func (t RegisterTile) String() string {
	text := fmt.Sprintf("registers(%s: %d x %d x %d", t.Stmt, t.Rows, t.Vectors, t.Lanes)
	if t.Hold {
		text += ", held"
	}
	if p := t.Pack; p != nil {
		text += fmt.Sprintf(", accesses %v packed in %d panels of %d over %d loops", p.Accesses, p.Panels, p.Depth, p.Loops)
	}
	return text + ")"
}

const (
	maxTileLanes = 64
	// maxPanelLines bounds Panels times Depth.
	maxPanelLines = 1 << 18
)

func isPowerOfTwo(n int) bool { return n > 0 && n&(n-1) == 0 }

// validate checks the tile's numbers, given the loops around its statement and the depth of its own.
func (t RegisterTile) validate(around []Loop, depth int) error {
	inside := len(around) - 1 - depth
	switch {
	case around[depth].Kind != Sequential:
		return fmt.Errorf("a %s loop cannot have a register tile", around[depth].Kind)
	case min(t.Rows, t.Vectors) < 0 || t.Sides() == 0 || max(t.Rows, t.Vectors) > maxLanes || t.Rows*t.Vectors > maxLanes:
		return fmt.Errorf("a register tile of %d rows by %d vectors does not have between 1 and %d registers", t.Rows, t.Vectors, maxLanes)
	case !isPowerOfTwo(t.Lanes) || t.Lanes > maxTileLanes:
		return fmt.Errorf("%d lanes are not a power of two up to %d", t.Lanes, maxTileLanes)
	case t.Lanes > 1 && t.Vectors > 0 && !t.Hold:
		return errors.New("a register tile with columns in several lanes must hold its results")
	case t.HasRowsInLanes() && (t.Hold || t.Rows%t.Lanes != 0 || inside != 1):
		return errors.New("a register tile with rows in lanes must fill its vectors, hold nothing, and have no loop inside but its rows")
	case inside < t.Sides():
		return fmt.Errorf("the register tile needs %d loops inside its own, and has %d", t.Sides(), inside)
	case t.Pack == nil:
		return nil
	case !t.Hold || t.Vectors == 0 || inside > t.Sides():
		return errors.New("a register tile that packs must hold its results, have columns, and have no loops inside but its sides")
	}
	return t.Pack.validate(around[:depth])
}

func (p *Packing) validate(outer []Loop) error {
	switch {
	case len(p.Accesses) == 0:
		return errors.New("the packing lists no access")
	case !isPowerOfTwo(p.Panels) || !isPowerOfTwo(p.Depth) || p.Panels > maxPanelLines/p.Depth:
		return fmt.Errorf("%d panels of %d are not powers of two with a product of at most %d", p.Panels, p.Depth, maxPanelLines)
	case p.Loops < 1 || p.Loops >= len(outer):
		return fmt.Errorf("panels cannot be kept over %d of the %d loops around the tile", p.Loops, len(outer))
	case slices.ContainsFunc(outer[len(outer)-p.Loops:], func(l Loop) bool { return l.Kind == Parallel }):
		return errors.New("panels cannot be kept over a parallel loop")
	}
	return nil
}
