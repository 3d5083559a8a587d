package simd

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
)

// A Lag says that a load reads what its statement stored so many steps before, so many rows further up.
//
// A table in which d[i][j] needs d[i][j-1], d[i-1][j] and d[i-1][j-1] can be filled with a row in each lane, if each runs
// one step behind the one above it: row i is at j = t - i in step t. The three loads then have the lags (1, 0), (1, 1)
// and (2, 1). So they are the results of the last two steps, moved over by no lane or by one, and need no memory.
type Lag struct{ Steps, Rows int }

// maxLag bounds the results that are kept in registers. It is no less than the steps for which a store waits.
const maxLag = 4

// A Sweep is a statement that runs with a row in each lane.
type Sweep struct {
	Stmt *scop.Stmt
	// Subscripts returns a row for each dimension of an access: a constant, and then coefficients. It is nil if not linear.
	Subscripts func(*scop.Op) [][]int64
	// Along and Across are how the variables of those rows change from step to step, and from lane to lane.
	Along, Across []int64
	Rows          int
}

// Store returns the statement's only store, or nil unless that is its last access and has no guard.
func (s Sweep) Store() (store *scop.Op) {
	for _, op := range s.Stmt.Body {
		switch {
		case op.Access == nil:
		case store != nil:
			return nil
		case op.Kind == scop.Store:
			store = op
		}
	}
	if store == nil || store.Guard != nil || len(store.Access.Array.InPlace) > 0 {
		return nil
	}
	return store
}

// Lags returns those of the loads that read recent results. It fails unless each instance stores an element of its own, which
// no other instance of the same step reads.
func (s Sweep) Lags() (map[*scop.Op]Lag, bool) {
	store := s.Store()
	if store == nil {
		return nil, false
	}
	lags := map[*scop.Op]Lag{}
	for _, op := range s.Stmt.Body {
		if op.Access == nil || op.Access.Array != store.Access.Array {
			continue
		}
		gap, ok := s.gap(op, store)
		if !ok {
			return nil, false
		}
		lag, meets, ok := s.solve(store, gap)
		switch {
		case !ok, meets && lag.Steps == 0 && lag.Rows != 0:
			return nil, false
		case meets && lag.Steps > 0 && lag.Steps <= maxLag:
			lags[op] = lag
		}
	}
	return lags, true
}

// gap returns the subscripts of the store less those of another access to its array, if these are small constants.
func (s Sweep) gap(op, store *scop.Op) (gap []int64, ok bool) {
	const largest = 1 << 20
	isLarge := func(x int64) bool { return num.Abs(x) > largest }
	if op.Access.Approximate || op.Type != op.Access.Array.Elem {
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

// solve finds the steps and rows in which the store moves by gap, by Cramer's rule. They do not meet if there are no such
// integers, or if the rows are further apart than any two lanes. It fails if several instances store one element.
func (s Sweep) solve(store *scop.Op, gap []int64) (lag Lag, meets, ok bool) {
	along := s.motion(store, s.Along)
	across := s.motion(store, s.Across)
	for i := range gap {
		for j := range i {
			determinant := along[i]*across[j] - along[j]*across[i]
			if determinant == 0 {
				continue
			}
			steps := (gap[i]*across[j] - gap[j]*across[i]) / determinant
			rows := (along[i]*gap[j] - along[j]*gap[i]) / determinant
			for dim := range gap {
				if steps*along[dim]+rows*across[dim] != gap[dim] {
					return lag, false, true
				}
			}
			return Lag{int(max(min(steps, maxLag+1), -1)), int(rows)}, num.Abs(rows) < int64(s.Rows), true
		}
	}
	return lag, false, false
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
