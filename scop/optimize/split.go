package optimize

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
)

// Each part of a statement is a copy of its code.
const (
	maxBorderPieces = 8
	maxSplits       = 4
)

// splitDomains cuts statements into parts, of which the largest can then run in vectors.
func splitDomains(b *iset.Budget, s *scop.Scop, opts Options) (_ *scop.Scop, _ Options, err error) {
	defer bail.Catch(&err)
	whole := s
	cutter := splitter{b, s.Params, sync.OnceValue(func() *planner { return newPlanner(b, whole, opts) })}
	for _, stmt := range s.Stmts {
		if len(s.Schedule.Splits) == maxSplits {
			break
		}
		parts := cutter.interior(stmt)
		if parts == nil {
			parts = cutter.unpadded(stmt)
		}
		if parts == nil {
			parts = cutter.aroundPivot(stmt)
		}
		if parts == nil {
			continue
		}
		for i, part := range parts {
			parts[i] = part.WithName(fmt.Sprintf("%s_part%d", stmt.Name, i))
		}
		s = bail.Must(s.Split(b, stmt.Name, parts...))
	}
	if s != whole {
		opts.samples = cutter.measured().opts.samples
	}
	return s, opts, nil
}

type splitter struct {
	budget *iset.Budget
	params []string
	// measured is made only if there may be something to cut.
	measured func() *planner
}

// mainForm returns the piece of a function that holds in the middle of a statement's domain: for a clamp, the one that is
// not clamped. Failing that, it takes the one that varies with the most iterators.
func (m splitter) mainForm(f iset.PwAff, stmt *scop.Stmt) iset.Form {
	middle := m.measured().stmts[stmt.Name].piece
	merit := func(form iset.Form) (count int) {
		for _, c := range form.Row[1+len(m.params):][:stmt.Domain.Dims()] {
			count += int(min(num.Abs(c), 1))
		}
		if middle != nil && len(form.Where.Divs) == 0 && middle.isWellInside(form.Where.Ineqs) {
			count += stmt.Domain.Dims() + 1
		}
		return 2*count - len(form.Where.Eqs)
	}
	return slices.MaxFunc(bail.Must(f.Forms(m.budget, m.params)), func(a, b iset.Form) int { return merit(a) - merit(b) })
}

// interior parts the instances at which every piecewise subscript has its main form from the rest.
func (m splitter) interior(stmt *scop.Stmt) []iset.Set {
	inside := stmt.Domain
	piecewise := false
	space := iset.SetSpace(m.params, stmt.Name, stmt.Domain.Dims())
	for _, a := range stmt.Accesses {
		for _, subscript := range a.Subscripts {
			if a.Approximate || subscript.Pieces() == 1 {
				continue
			}
			where := m.mainForm(subscript, stmt).Where
			if len(where.Divs) > 0 || len(where.Eqs) > 0 {
				return nil
			}
			inside = inside.Intersect(iset.FromConjunctions(space, where))
			piecewise = true
		}
	}
	if !piecewise {
		return nil
	}
	return m.withBorder(stmt, inside)
}

// unpadded parts the columns of a padded convolution whose windows lie whole in the image from the rest. In those the
// window's loops do not depend on the column, so they can run in register tiles. In
//
//	for o, x in [0, n), u in [0, 3): if 0 <= x + u - 1 < n { y[o][x] += w[o][u] * in[x + u - 1] }
//
// the tie x + u - 1 >= 0 holds for all u if it does at u = 0, and the other if it does at u = 2.
func (m splitter) unpadded(model *scop.Stmt) []iset.Set {
	const leastLoops, widestWindow = 4, 16
	pieces := bail.Must(model.Domain.RawConjunctions(m.params))
	first := 1 + len(m.params)
	isTie := func(row []int64) bool { return isSlanted(row[first:]) }
	if model.Domain.Dims() < leastLoops || len(pieces) != 1 || len(pieces[0].Divs) > 0 || !slices.ContainsFunc(pieces[0].Ineqs, isTie) {
		return nil
	}
	s := m.measured().stmts[model.Name]
	column := s.sharedColumn()
	if column < 0 {
		return nil
	}
	var whole iset.Conjunction
	for _, tie := range pieces[0].Ineqs {
		if !isTie(tie) || tie[first+column] == 0 {
			continue
		}
		others := slices.Clone(tie[first:])
		others[column] = 0
		window := num.View(others).Last()
		end := slices.IndexFunc(pieces[0].Ineqs, func(row []int64) bool { return !isTie(row) && row[first+window] == others[window] })
		if isSlanted(others) || end < 0 || !s.accesses.Accumulate(s.unit(window)) || s.trips[window].Values()[0] > widestWindow {
			return nil
		}
		atEnd := num.View(slices.Clone(tie))
		atEnd.Combine(num.Of(1), num.Of(-1), num.View(pieces[0].Ineqs[end]))
		whole.Ineqs = append(whole.Ineqs, atEnd.Clamped())
	}
	if len(whole.Ineqs) == 0 {
		return nil
	}
	parts := m.withBorder(model, model.Domain.Intersect(iset.FromConjunctions(s.space, whole)))
	if len(parts) < 2 || parts[1].Disjuncts() > 2 {
		return parts
	}
	// Each side by itself is convex, and so is known to be narrow.
	border := bail.Must(parts[1].Conjunctions(m.budget, m.params))
	parts = parts[:1]
	for _, side := range border {
		parts = append(parts, iset.FromConjunctions(s.space, side))
	}
	return parts
}

// sharedColumn returns the loop that goes along the rows of a statement's results, if what it reads along there serves several
// such rows. Otherwise it returns -1.
func (s *stmt) sharedColumn() int {
	units := s.units()
	write := slices.IndexFunc(s.accesses, (*motion.Access).Writes)
	if write < 0 {
		return -1
	}
	column := contiguousStep(s.accesses[write], units)
	isShared := func(a *motion.Access) bool {
		return a.Along(units[column]) == motion.Contiguous && slices.ContainsFunc(units, func(d motion.Direction) bool {
			return a.Along(d) == motion.Still && s.accesses[write].Along(d) != motion.Still
		})
	}
	if column < 0 || !s.accesses.Any(isShared) {
		return -1
	}
	return column
}

// withBorder returns a subset of a statement's domain and what that leaves, or nil if they make no good parts.
func (m splitter) withBorder(stmt *scop.Stmt, inside iset.Set) []iset.Set {
	if bail.Must(inside.IsEmpty(m.budget)) {
		return nil
	}
	inside = bail.Must(inside.Coalesce(m.budget))
	if m.equalities(inside) > m.equalities(stmt.Domain) {
		return nil // the main forms meet only along a seam
	}
	border := bail.Must(bail.Must(stmt.Domain.Subtract(m.budget, inside)).Coalesce(m.budget))
	switch {
	case border.IsObviouslyEmpty():
		return []iset.Set{inside}
	case border.Disjuncts() > maxBorderPieces:
		return nil
	}
	return []iset.Set{inside, border}
}

// equalities counts those that hold in every piece of a set, as far as the pieces show.
func (m splitter) equalities(set iset.Set) int {
	fewest := math.MaxInt
	for _, piece := range bail.Must(set.RawConjunctions(m.params)) {
		fewest = min(fewest, len(piece.Eqs))
	}
	return fewest
}

// aroundPivot handles a statement whose innermost loop writes a row and keeps reading one element
// of it. Only the instance that writes that element ties the loop's iterations together, so it
// returns the instances before it, that one, and those after.
func (m splitter) aroundPivot(stmt *scop.Stmt) []iset.Set {
	innermost := stmt.Domain.Dims() - 1
	moves := func(f iset.PwAff) bool { return f.InvolvesDim(innermost) }
	for _, write := range stmt.Accesses {
		last := len(write.Subscripts) - 1
		if write.Kind == scop.Read || write.Approximate || innermost < 0 || last < 0 || !moves(write.Subscripts[last]) {
			continue
		}
		for _, read := range stmt.AccessesTo(write.Array) {
			if read.Kind != scop.Read || read.Approximate || slices.ContainsFunc(read.Subscripts, moves) {
				continue
			}
			if bail.Must(write.Relation.Intersect(read.Relation).IntersectDomain(stmt.Domain).IsEmpty(m.budget)) {
				continue
			}
			written := write.Subscripts[last]
			pivot := read.Subscripts[last]
			var parts []iset.Set
			for _, side := range []iset.Set{written.Lt(pivot), written.Eq(pivot), written.Gt(pivot)} {
				if part := bail.Must(stmt.Domain.Intersect(side).Coalesce(m.budget)); !part.IsObviouslyEmpty() {
					parts = append(parts, part)
				}
			}
			if len(parts) > 1 {
				return parts
			}
		}
	}
	return nil
}
