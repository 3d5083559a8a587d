package deps

import (
	"slices"

	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop/iset"
)

// A projection removes the columns from first on, as far as that is exact over the integers:
// by substitution, and by Fourier-Motzkin elimination where the real shadow equals the dark one
// (Pugh, "The Omega test", 1991). The result need only be right within context.
type projection struct {
	*solver
	context      *system
	first, width int
	eqs, ineqs   []row // owned, and all of the full width
	overflow     bool
}

func (p *projection) isHidden(r row) bool { return !linear.IsZero(r[p.first:]) }

// isComplete reports whether all the columns went.
func (p *projection) isComplete() bool {
	return !slices.ContainsFunc(p.eqs, p.isHidden) && !slices.ContainsFunc(p.ineqs, p.isHidden)
}

func (p *projection) run() error {
	p.substitute()
	for pruned := false; !p.overflow; pruned = true {
		for p.eliminateOne() {
			if err := p.budget.Spend(10 * len(p.ineqs)); err != nil {
				return err
			}
		}
		if pruned || !slices.ContainsFunc(p.ineqs, p.isHidden) {
			break
		}
		if err := p.prune(); err != nil {
			return err
		}
	}
	if p.overflow {
		return iset.ErrOverflow
	}
	return nil
}

// substitute uses up every equality that gives a hidden column an integer value.
func (p *projection) substitute() {
	var strides []row
	for len(p.eqs) > 0 && !p.overflow {
		eq := p.eqs[0]
		if whole := p.copyRow(eq, p.width); normalize(whole) {
			copy(eq, whole)
		}
		col := p.isolate(eq, strides)
		p.eqs = p.eqs[1:]
		if col == 0 || num.Abs(eq[col]) != 1 {
			strides = append(strides, eq)
			continue
		}
		for _, rows := range [][]row{p.eqs, p.ineqs, strides} {
			for _, r := range rows {
				if r[col] != 0 && !addMultiple(r, -r[col]*eq[col], eq) {
					p.overflow = true
				}
			}
		}
	}
	p.eqs = slices.DeleteFunc(strides, func(r row) bool { return linear.IsZero(r) })
	p.tidy()
}

// isolate changes the hidden variables unimodularly until eq has a unit coefficient for one of
// them or mentions only one, and returns its column, or 0 if it mentions none.
func (p *projection) isolate(eq row, more []row) int {
	for !p.overflow {
		least, other := 0, 0
		for col := p.first; col < p.width; col++ {
			switch {
			case eq[col] == 0:
			case least == 0 || num.Abs(eq[col]) <= num.Abs(eq[least]):
				least, other = col, least
			default:
				other = col
			}
		}
		if other == 0 || num.Abs(eq[least]) == 1 {
			return least
		}
		quotient := eq[other] / eq[least]
		for _, rows := range [][]row{p.eqs, p.ineqs, more} {
			for _, r := range rows {
				if !addMultiple(r[other:other+1], -quotient, r[least:least+1]) {
					p.overflow = true
				}
			}
		}
	}
	return 0
}

// tidy tightens the inequalities, and drops those that are trivial or have a stronger twin.
func (p *projection) tidy() {
	kept := p.ineqs[:0]
	for _, r := range p.ineqs {
		if linear.IsZero(r[1:]) && r[0] >= 0 {
			continue
		}
		normalize(r)
		if twin := slices.IndexFunc(kept, func(k row) bool { return slices.Equal(k[1:], r[1:]) }); twin >= 0 {
			kept[twin][0] = min(kept[twin][0], r[0])
		} else {
			kept = append(kept, r)
		}
	}
	p.ineqs = kept
}

func (p *projection) eliminateOne() bool {
	for col := p.width - 1; col >= p.first; col-- {
		mentions := func(r row) bool { return r[col] != 0 }
		if slices.ContainsFunc(p.eqs, mentions) || !slices.ContainsFunc(p.ineqs, mentions) {
			continue
		}
		if shadow, ok := p.exactShadow(col); ok {
			p.ineqs = append(slices.DeleteFunc(p.ineqs, mentions), shadow...)
			p.tidy()
			return true
		}
	}
	return false
}

// exactShadow combines each lower bound of col with each upper bound, unless some pair may have
// room for a fraction but not for an integer.
func (p *projection) exactShadow(col int) (shadow []row, ok bool) {
	for _, lower := range p.ineqs {
		if lower[col] <= 0 {
			continue
		}
		for _, upper := range p.ineqs {
			if upper[col] >= 0 {
				continue
			}
			a, b := lower[col], -upper[col]
			sum := p.newRow(p.width)
			if !addMultiple(sum, b, lower) || !addMultiple(sum, a, upper) {
				return nil, false
			}
			if a != 1 && b != 1 && (!linear.IsZero(sum[1:]) || sum[0] < (a-1)*(b-1)) {
				return nil, false
			}
			shadow = append(shadow, sum)
		}
	}
	return shadow, true
}

// prune drops the redundant bounds of hidden columns, which may be all that is in the way.
func (p *projection) prune() error {
	for i := len(p.ineqs) - 1; i >= 0; i-- {
		if !p.isHidden(p.ineqs[i]) {
			continue
		}
		others := p.context.fork(p.width - p.context.width)
		p.addAll(others, p.eqs, p.ineqs[:i])
		p.addAll(others, nil, p.ineqs[i+1:])
		redundant, err := p.implies(others, p.ineqs[i])
		if err != nil {
			return err
		}
		if redundant {
			p.ineqs = slices.Delete(p.ineqs, i, i+1)
		}
	}
	return nil
}

// project returns what remains of the rows when the columns from first on are hidden.
func (sv *solver) project(context *system, eqs, ineqs []row, first, width int) (*projection, error) {
	p := &projection{solver: sv, context: context, first: first, width: width}
	own := func(rows []row) []row {
		owned := make([]row, len(rows))
		for i, r := range rows {
			owned[i] = sv.reduce(context, sv.copyRow(r, width))
		}
		return owned
	}
	p.eqs, p.ineqs = own(eqs), own(ineqs)
	p.overflow = context.overflow
	return p, p.run()
}

// conjunctions returns the projection with every remaining hidden column turned into a div.
func (p *projection) conjunctions() ([]iset.Conjunction, error) {
	rest := p.compact(p.eqs, p.ineqs, p.first, p.width)
	c := conjunction(rest, p.first-1)
	if p.isComplete() {
		return []iset.Conjunction{c}, nil
	}
	return iset.FromConjunctions(iset.SetSpace(nil, "", p.first-1), c).Conjunctions(p.budget, nil)
}

// subtract returns disjoint, non-empty systems that cover the points of s outside c, whose divs
// follow the first visible columns of s.
func (sv *solver) subtract(s *system, c iset.Conjunction, visible int) ([]*system, error) {
	divs, width := span{len(c.Divs), s.width}, s.width+len(c.Divs)
	inside := s.fork(len(c.Divs))
	for i, div := range c.Divs {
		lower, upper := sv.divBounds(div, visible+i, visible+len(c.Divs))
		if !inRange(lower, upper) {
			return nil, iset.ErrOverflow
		}
		sv.addIneq(inside, sv.place(lower, width, visible, divs))
		sv.addIneq(inside, sv.place(upper, width, visible, divs))
	}
	var conditions []row
	for _, r := range c.Eqs {
		placed := sv.place(r, width, visible, divs)
		conditions = append(conditions, placed, sv.negated(placed))
	}
	for _, r := range c.Ineqs {
		conditions = append(conditions, sv.place(r, width, visible, divs))
	}
	if !inRange(conditions...) {
		return nil, iset.ErrOverflow
	}
	conditions, err := sv.gist(inside, conditions)
	if err != nil {
		return nil, err
	}
	var outside []*system
	for _, r := range conditions {
		outside = append(outside, sv.with(inside, sv.opposite(r)))
		sv.addIneq(inside, r)
	}
	return outside, nil
}

// gist drops each inequality that s and the others imply.
func (sv *solver) gist(s *system, ineqs []row) ([]row, error) {
	var needed []row
	for _, r := range ineqs {
		if implied, err := sv.implies(s, r); err != nil {
			return nil, err
		} else if !implied {
			needed = append(needed, r)
		}
	}
	for i := len(needed) - 1; i >= 0 && len(needed) > 1; i-- {
		others := s.fork(0)
		sv.addAll(others, nil, needed[:i])
		sv.addAll(others, nil, needed[i+1:])
		if implied, err := sv.implies(others, needed[i]); err != nil {
			return nil, err
		} else if implied {
			needed = slices.Delete(needed, i, i+1)
		}
	}
	return needed, nil
}
