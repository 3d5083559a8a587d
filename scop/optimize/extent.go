package optimize

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A reach says that a plan pays only if one of its loops has some trips. Otherwise all the work
// would fall to the slow code for edges, as when one side of a matrix product is a single column.
type reach struct {
	stmt  *stmt
	along direction
	trips int
}

// longEnough returns the assumptions that each of the deepest statements' reaches is met.
func (p *planner) longEnough(reaches []reach) (steps []scop.Step) {
	var seen []string
	reaches = append(reaches, p.temporaryReaches()...)
	for _, r := range reaches {
		if r.stmt.extent < p.deepest || r.stmt.part || r.along == nil || r.trips < 2 {
			continue
		}
		ahead := make([]iset.PwAff, len(r.along))
		for dim, step := range r.along {
			ahead[dim] = iset.Var(r.stmt.space, dim).AddConstant(step * int64(r.trips-1))
		}
		sizes := r.stmt.Domain.Intersect(r.stmt.Domain.Pullback(r.stmt.space, ahead)).Params()
		if bail.Must(sizes.IsEmpty(p.budget)) {
			bail.Out(&Declined{"a loop has too few iterations for the faster order to gain"})
		}
		sizes = bail.Must(bail.Must(sizes.SimpleHull(p.budget)).Gist(p.budget, r.stmt.Domain.Params()))
		for _, c := range bail.Must(sizes.RawConjunctions(p.scop.Params)) {
			for _, row := range c.Ineqs {
				if holds := p.atLeastZero(row); len(c.Divs) == 0 && !slices.Contains(seen, holds.String()) {
					seen = append(seen, holds.String())
					steps = append(steps, scop.Step{Assumption: &scop.Assumption{
						Kind: scop.Shape, Pos: r.stmt.Pos, Holds: holds,
						Text: fmt.Sprintf("the loops are long enough to gain: %v", holds),
					}})
				}
			}
		}
	}
	return steps
}

// temporaryReaches asks that a large temporary array be used often enough to repay its fresh pages.
func (p *planner) temporaryReaches() (reaches []reach) {
	for _, model := range p.scop.Stmts {
		s := p.stmts[model.Name]
		if slices.ContainsFunc(s.Accesses, func(a *scop.Access) bool {
			return a.Array.Kind == scop.Temp && a.Array.Dims > 1 && a.Array.Dims == s.Domain.Dims()-1
		}) {
			reaches = append(reaches, reach{s, s.original, 16})
		}
	}
	return reaches
}

// atLeastZero writes an inequality over the parameters as a run-time condition.
func (p *planner) atLeastZero(row []int64) *scop.Expr {
	binary := func(op scop.ExprOp, x, y *scop.Expr) *scop.Expr { return &scop.Expr{Op: op, Args: []*scop.Expr{x, y}} }
	var sum *scop.Expr
	for i, term := range p.scop.ParamValues {
		switch coef := row[1+i]; {
		case coef == 0:
			continue
		case coef != 1:
			term = binary(scop.ExprMul, &scop.Expr{Op: scop.ExprConst, Int: coef}, term)
		}
		if sum != nil {
			term = binary(scop.ExprAdd, sum, term)
		}
		sum = term
	}
	if sum == nil {
		sum = &scop.Expr{Op: scop.ExprConst}
	}
	return binary(scop.ExprLE, &scop.Expr{Op: scop.ExprConst, Int: -row[0]}, sum)
}
