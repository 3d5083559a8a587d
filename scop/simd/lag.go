package simd

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
)

// A Lag says that a load reads what a store wrote so many steps before, so many rows further up.
//
// A table in which d[i][j] needs d[i][j-1], d[i-1][j] and d[i-1][j-1] can be filled with a row in each lane, if each runs
// one step behind the one above it: row i is at j = t - i in step t. The three loads then have the lags (1, 0), (1, 1)
// and (2, 1). So they are the results of the last two steps, moved over by no lane or by one, and need no memory.
//
// The same goes for one row that is written over and over. There d[j-1] has the lag (1, 0), and d[j] has (1, 1).
type Lag struct {
	Store       *scop.Op
	Steps, Rows int
}

// maxLag bounds the results that are kept in registers. It is no less than the steps for which a store waits.
const maxLag = 4

// A Sweep is the body of a loop that runs with a row in each lane.
type Sweep struct {
	// Body has the operations of its statements, in their order.
	Body []*scop.Op
	// Subscripts returns a row for each dimension of an access: a constant, and then coefficients. It is nil if not linear.
	Subscripts func(*scop.Op) [][]int64
	// Along and Across are how the variables of those rows change from step to step, and from lane to lane.
	Along, Across []int64
	Rows          int
}

// Lags returns those of the loads that read recent results. It fails unless each array has one store at the most, and the
// rows of a step may run side by side: no two store one element, and none reads what another has stored in that step.
func (s Sweep) Lags() (map[*scop.Op]Lag, bool) {
	lags := map[*scop.Op]Lag{}
	for _, store := range s.Body {
		if store.Kind != scop.Store {
			continue
		}
		if len(store.Access.Array.InPlace) > 0 {
			return nil, false
		}
		for _, op := range s.Body {
			if op.Access != nil && op.Access.Array == store.Access.Array && !s.relate(op, store, lags) {
				return nil, false
			}
		}
	}
	return lags, true
}

// relate notes the lag of an access to the array of a store, if it has one, and reports whether the two may run in lanes.
func (s Sweep) relate(op, store *scop.Op, lags map[*scop.Op]Lag) bool {
	gap, ok := s.gap(op, store)
	if !ok || op != store && (op.Kind == scop.Store || store.Guard != nil) {
		return false
	}
	along, across := s.motion(store, s.Along), s.motion(store, s.Across)
	isEarlier := slices.Index(s.Body, op) < slices.Index(s.Body, store)
	// The first store that is met on the way back is the one that counts.
	for steps := range maxLag + 1 {
		for rows := 1 - s.Rows; rows < s.Rows; rows++ {
			moved := num.Combine(num.Of(int64(steps)), num.View(along), num.Of(int64(rows)), num.View(across))
			switch {
			case !moved.Equal(num.View(gap)):
			case steps == 0 && (rows == 0 && op == store || rows <= 0 && isEarlier): // it is stored afterwards
			case steps == 0 && rows != 0:
				return false
			case op == store:
				return true
			default:
				lags[op] = Lag{store, steps, rows}
				return true
			}
		}
	}
	return true
}

// gap returns the subscripts of the store less those of another access to its array, if these are small constants.
func (s Sweep) gap(op, store *scop.Op) (gap []int64, ok bool) {
	const largest = 1 << 20
	isLarge := func(x int64) bool { return num.Abs(x) > largest }
	if op.Access.Approximate || store.Access.Approximate || op.Type != op.Access.Array.Elem {
		return nil, false
	}
	theirs := s.Subscripts(op)
	for dim, row := range s.Subscripts(store) {
		if row == nil || theirs[dim] == nil || !slices.Equal(row[1:], theirs[dim][1:]) || slices.ContainsFunc(row, isLarge) || isLarge(theirs[dim][0]) {
			return nil, false
		}
		gap = append(gap, row[0]-theirs[dim][0])
	}
	return gap, true
}

// motion returns by how much each subscript of an access changes in a direction, or nil if one is not linear.
func (s Sweep) motion(op *scop.Op, direction []int64) (changes []int64) {
	for _, row := range s.Subscripts(op) {
		if row == nil {
			return nil
		}
		changes = append(changes, num.View(row[1:]).Dot(num.View(direction)).Clamped())
	}
	return changes
}

// Walk returns 1 or -1 if each of so many lanes goes that way along a row of its own, so that RowBytes of each can be accessed
// at once and transposed. Otherwise it returns 0.
func (s Sweep) Walk(op *scop.Op, lanes int) int {
	if op.Access == nil || op.Guard != nil || op.Access.Approximate || op.Type != op.Access.Array.Elem || !fitsBlocks(op, lanes) {
		return 0
	}
	along := s.motion(op, s.Along)
	last := len(along) - 1
	if last < op.Access.Array.Indirect || num.View(along).HasAny(0, last) || num.Abs(along[last]) != 1 ||
		!num.View(s.motion(op, s.Across)).HasAny(0, last) {
		return 0
	}
	return int(along[last])
}
