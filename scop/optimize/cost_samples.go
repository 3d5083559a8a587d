package optimize

import (
	"cmp"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/formula"
)

// The values of a parameter in the samples. The first is too large for the caches in two dimensions, the second
// fits them, and the third is too large in one. None is a multiple of a vector's lanes, as real sizes seldom are.
var (
	largeSize = formula.Values{603, 67, 30003}
	smallSize = formula.Values{8, 16, 5000}
	// The outermost loop of a deep nest counts time steps or a batch, of which there may be few.
	outerSize = formula.Values{603, 10, 30003}
	// Where five loops nest, none can be as long.
	layerSize = formula.Values{99, 35, 603}
	// How far a band or a sliding window reaches.
	reachSize = formula.Values{9, 4, 40}
	// The side of a window, and the channels of a pixel.
	tinySize = formula.Values{3, 3, 4}
	// The padding of a window.
	paddingSize = formula.Values{1, 1, 2}
)

// usualTrips is what a loop counts as whose trips come from data. The greatest number says little of the others, and to find it
// takes a scan, which must not come before the test of gain.
const usualTrips = 6

// A role is the part that a parameter has in the bounds.
type role struct {
	// widens counts the bounds that it moves outwards, less those that it moves inwards.
	widens int
	// inner says that it bounds more than the outermost loop, and long that it bounds one that may well be long.
	inner, long bool
	// slides says that it is added to an outer counter in some bound, and spans that it bounds a loop that has no such bound.
	slides, spans bool
	// shifts says that it moves both ends of a slanted loop the same way, and sides that it is the side of a window.
	shifts, sides bool
	// reaches says that it moves both ends of an inner loop outwards, as the r of -r <= d <= r does.
	reaches bool
}

// sampleParams gives each parameter sample values by its role. One that widens more loops than it narrows is a size.
// One that does as much of both, like the radius of a window, is small. The rest are zero.
func (p *planner) sampleParams(pieces [][]iset.Conjunction) []*formula.Expr {
	roles := make([]role, len(p.scop.Params))
	depth := 0
	for i, s := range p.ordered {
		depth = max(depth, s.Domain.Dims())
		for _, piece := range pieces[i] {
			p.noteRoles(roles, s, piece)
		}
	}
	params := make([]*formula.Expr, len(roles))
	for i, r := range roles {
		var values formula.Values
		switch {
		case r.shifts:
			values = paddingSize
		case (r.widens > 0 || r.sides) && !r.long:
			values = tinySize
		case r.widens > 0 && (r.reaches || r.slides && !r.spans):
			values = reachSize
		case r.widens > 0 && depth > 4:
			values = layerSize
		case r.widens > 0 && depth > 2 && !r.inner:
			values = outerSize
		case r.widens > 0:
			values = largeSize
		case r.widens == 0 && depth > 4:
			values = paddingSize
		case r.widens == 0:
			values = smallSize
		}
		params[i] = formula.Param(i, values)
		if i < len(p.scop.ParamValues) && p.scop.ParamValues[i].Op == scop.ExprGreatest {
			params[i] = formula.Const(usualTrips)
		}
	}
	return params
}

func (p *planner) noteRoles(roles []role, s *stmt, piece iset.Conjunction) {
	first := 1 + len(roles)
	divs := first + s.Domain.Dims()
	for _, row := range piece.Ineqs {
		loop := num.View(row[first:divs]).Last()
		if loop < 0 {
			continue
		}
		for param := range roles {
			slope := row[1+param]
			for d, div := range piece.Divs {
				if div.Den != 0 {
					slope += int64(cmp.Compare(row[divs+d], 0) * cmp.Compare(div.Num[1+param], 0))
				}
			}
			if r := &roles[param]; slope != 0 {
				r.widens += cmp.Compare(slope, 0)
				r.slides = r.slides || isDifference(row[first:divs])
				slants := slantingSigns(piece, 1+param, first, divs, loop)
				r.spans = r.spans || len(slants) == 0
				r.inner = r.inner || loop > 0
				r.shifts = r.shifts || isSlanted(row[first:divs]) && slices.Contains(slants, -cmp.Compare(slope, 0))
				r.reaches = r.reaches || loop > 0 && slope > 0 && slices.ContainsFunc(piece.Ineqs, func(other []int64) bool {
					return num.View(other[first:divs]).Last() == loop && other[first+loop]*row[first+loop] < 0 && other[1+param] > 0
				})
				isSide := s.isWindowSide(piece, 1+param, loop)
				r.sides = r.sides || isSide && slope > 0
				r.long = r.long || slope > 0 && !p.isChannel(s, loop) && !isSide
			}
		}
	}
}

// slantingSigns returns the sign that a column has in each bound of a loop that has it and another counter. The counters' columns
// go from first up to end.
func slantingSigns(piece iset.Conjunction, column, first, end, loop int) (signs []int) {
	for _, row := range piece.Ineqs {
		if slopes := row[first:end]; num.View(slopes).Last() == loop && isSlanted(slopes) && row[column] != 0 {
			signs = append(signs, cmp.Compare(row[column], 0))
		}
	}
	return signs
}

// isDifference reports whether a bound is on the distance of counters, as j < i + w is, and not on their sum, as j < n - i is.
func isDifference(slopes []int64) bool { return slices.Min(slopes) < 0 && slices.Max(slopes) > 0 }

// isWindowSide reports whether the parameter in a column bounds some loop and its neighbour alike, both inside two others.
// In a sum, the loops over its results are no window.
func (s *stmt) isWindowSide(piece iset.Conjunction, column, loop int) bool {
	first := len(s.space.Params) + 1
	bounds := func(loop int) bool {
		return loop >= 2 && loop < s.Domain.Dims() && slices.ContainsFunc(piece.Ineqs, func(row []int64) bool {
			slopes := row[first:][:s.Domain.Dims()]
			return row[column] != 0 && num.View(slopes).Last() == loop && (!isSlanted(slopes) || isDifference(slopes))
		})
	}
	isOutput := slices.ContainsFunc(s.units(), s.accesses.Accumulate) && !s.accesses.Accumulate(s.unit(loop))
	return bounds(loop) && (bounds(loop-1) || bounds(loop+1)) && !isOutput
}

// isChannel reports whether one of a statement's loops goes only along the last of three or more dimensions of bytes.
func (p *planner) isChannel(s *stmt, loop int) bool {
	if loop < 2 || !slices.ContainsFunc(p.scop.Arrays, func(a *scop.Array) bool { return a.Elem == ir.I8 && a.Dims > 2 }) {
		return false
	}
	isChannel := false
	for _, other := range p.ordered {
		if shared, _ := p.scop.Schedule.Shared(s.Name, other.Name); len(shared) <= loop {
			continue
		}
		for _, a := range other.accesses {
			for dim := range a.Slopes {
				if !a.Uses(dim, loop) || a.Array().Kind != scop.Memory {
					continue
				}
				if dim < 2 || dim < len(a.Slopes)-1 || a.Bytes() > 1 {
					return false
				}
				isChannel = true
			}
		}
	}
	return isChannel
}
