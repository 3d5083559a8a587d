package optimize

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/formula"
)

// An extent says how large a statement's domain is, as formulas in the parameters.
//
// It goes by the domain's centre: the middle of the outermost loop, then the middle of the next for that
// value, and so on. For 0 <= j < i < n the centre is (n/2, n/4), and the loops have n and n/2 trips there.
// A line through the centre along i runs from n/4 to n, so its chord is 3n/4.
type extent struct {
	// rank is the number of iterators that no equality fixes.
	rank int
	// trips and chords have an entry for each iterator. They are the same formula if no inner bound uses it.
	trips, chords []*formula.Expr
	// rough is trips without the care for empty loops.
	rough []*formula.Expr
	// present is the share of the box that is there: 0 if a condition on the parameters fails.
	present *formula.Expr
	// isBorder says that the domain is only what another leaves of the box.
	isBorder bool
	// slants lists the iterators' coefficients in each bound that has several.
	slants [][]int64
	// piece is the domain, or nil if that has several.
	piece *polytope
}

// measure gives each statement its extent.
func (p *planner) measure() {
	pieces := make([][]iset.Conjunction, len(p.ordered))
	for i, s := range p.ordered {
		pieces[i] = bail.Must(s.Domain.RawConjunctions(p.scop.Params))
	}
	if p.opts.samples == nil {
		p.opts.samples = p.sampleParams(pieces)
	}
	params := p.opts.samples
	for i, s := range p.ordered {
		twin := slices.IndexFunc(pieces[:i], func(other []iset.Conjunction) bool { return reflect.DeepEqual(other, pieces[i]) })
		switch {
		case twin >= 0 && p.ordered[twin].Domain.Dims() == s.Domain.Dims():
			s.extent = p.ordered[twin].extent
		case len(pieces[i]) == 1:
			s.extent = p.extentOf(s.Domain, params)
		default:
			s.extent = p.extentOf(bail.Must(s.Domain.SimpleHull(p.budget)), params)
			s.piece = nil
			if s.part && i > 0 {
				s.makeBorderOf(p.ordered[i-1].extent)
			} else if isEdges(pieces[i], s.Domain.Dims(), s.rank) {
				s.makeBorderOf(s.extent)
				s.rank--
			}
		}
		p.deepest = max(p.deepest, s.rank)
	}
	for _, probe := range p.scop.Probes {
		s := &stmt{Stmt: probe.Stmt, extent: p.extentOf(bail.Must(probe.Domain.SimpleHull(p.budget)), params)}
		s.body = newProfile(s, p.opts.Target)
		p.probes = append(p.probes, s)
	}
}

// isEdges reports whether an equality fixes some iterator in each piece, and none in their hull, as where i = 0 or j = 0.
func isEdges(pieces []iset.Conjunction, dims, hullRank int) bool {
	return len(pieces) > 0 && dims > 1 && hullRank == dims && !slices.ContainsFunc(pieces, func(piece iset.Conjunction) bool {
		return len(piece.Divs) > 0 || !slices.ContainsFunc(piece.Eqs, func(row []int64) bool { return num.View(row).Last() >= len(row)-dims })
	})
}

// A polytope is the inequalities of a convex domain, with a value for each column that has one so far.
type polytope struct {
	rows        [][]int64
	values      []*formula.Expr
	first, dims int // where the iterators' columns are
}

func (p *planner) polytopeOf(domain iset.Set, params []*formula.Expr) polytope {
	t := polytope{first: 1 + len(params), dims: domain.Dims()}
	t.values = slices.Concat([]*formula.Expr{formula.One}, params, make([]*formula.Expr, t.dims))
	pieces := bail.Must(domain.RawConjunctions(p.scop.Params))
	if len(pieces) == 0 {
		t.rows = [][]int64{append([]int64{-1}, make([]int64, len(t.values)-1)...)}
		return t
	}
	for _, div := range pieces[0].Divs {
		var value *formula.Expr // stays nil unless it is of the parameters alone
		if numerator := t.eval(div.Num, -1); div.Den != 0 && numerator != nil {
			value = numerator.FloorDiv(div.Den)
		}
		t.values = append(t.values, value)
	}
	t.rows = slices.Concat(pieces[0].Ineqs, pieces[0].Eqs)
	for _, row := range pieces[0].Eqs {
		t.rows = append(t.rows, num.View(row).Neg().Clamped())
	}
	return t
}

// eval returns the value of a row without one column, or nil if another has no value.
func (t polytope) eval(row []int64, skip int) *formula.Expr {
	value := formula.Zero
	for column, coefficient := range row {
		switch {
		case coefficient == 0 || column == skip:
		case t.values[column] == nil:
			return nil
		default:
			value = value.Plus(t.values[column].Scale(float64(coefficient)))
		}
	}
	return value
}

// bounds returns the ends of an iterator, by the rows whose other columns have values. Either may be nil.
func (t polytope) bounds(dim int) (lower, upper *formula.Expr) {
	column := t.first + dim
	for _, row := range t.rows {
		if row[column] == 0 {
			continue
		}
		switch rest := t.eval(row, column); {
		case rest == nil:
		case row[column] > 0:
			bound := rest.Scale(-1).CeilDiv(row[column])
			lower = cmp.Or(lower, bound).Max(bound)
		default:
			bound := rest.FloorDiv(-row[column])
			upper = cmp.Or(upper, bound).Min(bound)
		}
	}
	return lower, upper
}

// isFixed reports whether an equality gives an iterator its value from the outer ones.
func (t polytope) isFixed(dim int) bool {
	return slices.ContainsFunc(t.rows, func(row []int64) bool {
		opposite := func(other []int64) bool { return num.View(other).Matches(num.View(row), 0, -1) }
		return num.View(row).Last() == t.first+dim && slices.ContainsFunc(t.rows, opposite)
	})
}

// isWellInside reports whether the centre meets some inequalities with room to spare, at the first sample.
func (t polytope) isWellInside(rows [][]int64) bool {
	const room = 8
	return !slices.ContainsFunc(rows, func(row []int64) bool {
		value := t.eval(row, -1)
		return value == nil || value.Values()[0] < room
	})
}

// isPlain reports whether an iterator takes every value of a range, whatever the others.
func (t polytope) isPlain(dim int) bool {
	return !t.isFixed(dim) && !slices.Contains(t.values[t.first+t.dims:], nil)
}

// width returns the trips of an iterator by those of its bounds that move by slide with each step of another, and with no third.
// It returns nil if such bounds do not close both ends.
func (t polytope) width(dim, other int, slide int64) *formula.Expr {
	own := polytope{first: t.first, dims: t.dims, values: slices.Clone(t.values)}
	clear(own.values[t.first:][:t.dims])
	own.values[t.first+other] = formula.Zero
	for _, row := range t.rows {
		if row[t.first+other]+slide*row[t.first+dim] == 0 {
			own.rows = append(own.rows, row)
		}
	}
	lower, upper := own.bounds(dim)
	if lower == nil || upper == nil {
		return nil
	}
	return upper.Minus(lower).Add(1)
}

// offsets returns the least and the greatest that a row's constant and its iterators from first on can add up to, if
// these have constant bounds.
func (e *extent) offsets(row []int64, first int) (least, greatest int64, ok bool) {
	least, greatest = row[0], row[0]
	for column := first; column < len(row); column++ {
		if row[column] == 0 {
			continue
		}
		if e.piece == nil {
			return 0, 0, false
		}
		alone := *e.piece
		alone.values = make([]*formula.Expr, len(alone.values))
		alone.values[0] = formula.One
		lower, upper := alone.bounds(column - alone.first)
		if lower == nil || upper == nil {
			return 0, 0, false
		}
		const largest = 1 << 20 // keeps the sums exact
		ends := []float64{lower.Values()[0] * float64(row[column]), upper.Values()[0] * float64(row[column])}
		if max(math.Abs(ends[0]), math.Abs(ends[1])) > largest {
			return 0, 0, false
		}
		least += int64(slices.Min(ends))
		greatest += int64(slices.Max(ends))
	}
	return least, greatest, true
}

func (p *planner) extentOf(domain iset.Set, params []*formula.Expr) *extent {
	t := p.polytopeOf(domain, params)
	e := &extent{present: formula.One, piece: &t}
	slanted := make([]bool, t.dims) // whether an inner bound uses the iterator
	for _, row := range t.rows {
		slopes := row[t.first:][:t.dims]
		last := num.View(slopes).Last()
		if last < 0 {
			if value := t.eval(row, -1); value != nil {
				e.present = e.present.Times(value.Exceeds(-1).Assumed())
			}
		} else if isSlanted(slopes) {
			e.slants = append(e.slants, slopes)
			for dim, slope := range slopes[:last] {
				slanted[dim] = slanted[dim] || slope != 0 && !t.isFixed(last)
			}
		}
	}
	for dim := range t.dims {
		lower, upper := t.bounds(dim)
		if lower == nil || upper == nil { // the bound follows from those of inner loops
			shadow := p.polytopeOf(bail.Must(domain.Project(dim+1, t.dims-dim-1).SimpleHull(p.budget)), params)
			copy(shadow.values[t.first:], t.values[t.first:][:dim])
			lower, upper = shadow.bounds(dim)
		}
		lower = cmp.Or(lower, formula.Zero)
		upper = cmp.Or(upper, lower)
		rough := formula.One
		if !t.isFixed(dim) {
			rough = upper.Minus(lower).Add(1)
			e.rank++
		}
		e.rough = append(e.rough, rough)
		e.trips = append(e.trips, rough.AtLeast(0))
		t.values[t.first+dim] = lower.Plus(upper).FloorDiv(2)
	}
	e.chords = slices.Clone(e.trips)
	for dim := range t.dims {
		if lower, upper := t.bounds(dim); slanted[dim] && lower != nil && upper != nil {
			e.chords[dim] = upper.Minus(lower).Add(1).AtLeast(1)
		}
	}
	return e
}

// makeBorderOf turns the extent of a hull into that of what an interior leaves of it. That is at least the two ends
// of each long line.
func (e *extent) makeBorderOf(interior *extent) {
	if len(e.trips) != len(interior.trips) {
		return
	}
	longest := formula.One
	inner := formula.One
	for dim, trips := range e.trips {
		longest = longest.Max(trips)
		inner = inner.Times(interior.trips[dim].Over(trips))
	}
	e.isBorder = true
	const ends = 4 // in two dimensions
	e.present = formula.One.Minus(inner).Max(formula.Const(ends).Over(longest)).AtMost(1)
}

// isSlanted reports whether a linear function has several iterators.
func isSlanted(slopes []int64) bool {
	row := num.View(slopes)
	return row.HasAny(0, max(row.Last(), 0))
}

// loopOf returns the iterator that stands for a direction, or -1. A skewed loop goes by its outermost one.
func loopOf(d motion.Direction) int {
	return slices.IndexFunc(d, func(step int64) bool { return step != 0 })
}

// instances counts the points of the domain.
func (e *extent) instances() *formula.Expr { return e.across() }

// across is the product of the trips of all loops but those along the given directions.
func (e *extent) across(directions ...motion.Direction) *formula.Expr {
	product := e.present
	for dim, trips := range e.trips {
		if !slices.ContainsFunc(directions, func(d motion.Direction) bool { return loopOf(d) == dim }) {
			product = product.Times(trips)
		}
	}
	return product
}

func (e *extent) tripsAlong(d motion.Direction) *formula.Expr {
	if d == nil {
		return formula.One
	}
	return e.trips[loopOf(d)]
}

// chord is the length of a run along d when all other loops are further out.
func (e *extent) chord(d motion.Direction) *formula.Expr {
	if d == nil {
		return formula.One
	}
	return e.chords[loopOf(d)]
}

// pieces counts the runs into which the loop along d falls, if none is longer than size. Zero means no limit.
func (e *extent) pieces(d motion.Direction, size int) *formula.Expr {
	trips := e.tripsAlong(d)
	count := trips.AtMost(1)
	if size > 0 {
		count = trips.CeilDiv(int64(size))
	}
	if chord := e.chord(d); chord != trips {
		count = count.Max(trips.Over(chord))
	}
	return count
}

// diagonals counts the further runs along d that there are because it moves inner loops too, and so ends at their bounds.
// A box of n by m has n + m diagonals, and not m.
func (e *extent) diagonals(d motion.Direction) *formula.Expr {
	count := formula.Zero
	for dim, step := range d {
		if step != 0 && dim != loopOf(d) {
			inner := make(motion.Direction, len(d))
			inner[dim] = 1
			count = count.Plus(e.across(inner).Scale(float64(num.Abs(step))))
		}
	}
	return count
}

// slantsAlong counts the bounds that cut both directions.
func (e *extent) slantsAlong(a, b motion.Direction) (count int) {
	for _, slopes := range e.slants {
		if a.Step(slopes) != 0 && b.Step(slopes) != 0 {
			count++
		}
	}
	return count
}

// isEven reports whether all runs along d have one length.
func (e *extent) isEven(d motion.Direction) bool {
	return !slices.ContainsFunc(e.slants, func(slopes []int64) bool { return d.Step(slopes) != 0 })
}
