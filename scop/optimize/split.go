package optimize

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// Each part of a statement is a copy of its code.
const (
	maxBorderPieces = 8
	maxSplits       = 4
)

// splitDomains cuts statements into parts, of which the largest can then run in vectors.
func (m *rewrite) splitDomains() {
	splits := 0
	for _, stmt := range slices.Clone(m.Stmts) {
		if splits == maxSplits {
			return
		}
		domains := m.interior(stmt)
		if domains == nil {
			domains = m.aroundPivot(stmt)
		}
		if domains == nil {
			continue
		}
		parts := make([]*scop.Stmt, len(domains))
		for i, domain := range domains {
			parts[i] = copyStmt(stmt, fmt.Sprintf("%s_part%d", stmt.Name, i), domain)
		}
		m.straighten(parts[0])
		m.replace(stmt, parts...)
		m.done |= split
		splits++
	}
}

// mainForm returns the piece of a function that varies with the most iterators: for a clamp, the
// one that is not clamped.
func (m *rewrite) mainForm(f iset.PwAff, dims int) iset.Form {
	varying := func(form iset.Form) (count int) {
		for _, c := range form.Row[1+len(m.Params):][:dims] {
			count += int(min(num.Abs(c), 1))
		}
		return 2*count - len(form.Where.Eqs)
	}
	return slices.MaxFunc(bail.Must(f.Forms(m.budget, m.Params)), func(a, b iset.Form) int { return varying(a) - varying(b) })
}

// interior parts the instances at which every piecewise subscript has its main form from the rest.
func (m *rewrite) interior(stmt *scop.Stmt) []iset.Set {
	inside, piecewise := stmt.Domain, false
	space := iset.SetSpace(m.Params, stmt.Name, stmt.Domain.Dims())
	for _, a := range stmt.Accesses {
		for _, subscript := range a.Subscripts {
			if !a.Approximate && subscript.Pieces() > 1 {
				where := m.mainForm(subscript, stmt.Domain.Dims()).Where
				if len(where.Divs) > 0 || len(where.Eqs) > 0 {
					return nil
				}
				inside, piecewise = inside.Intersect(iset.FromConjunctions(space, where)), true
			}
		}
	}
	if !piecewise || bail.Must(inside.IsEmpty(m.budget)) {
		return nil
	}
	inside = bail.Must(inside.Coalesce(m.budget))
	border := bail.Must(bail.Must(stmt.Domain.Subtract(m.budget, inside)).Coalesce(m.budget))
	switch {
	case border.IsObviouslyEmpty():
		return []iset.Set{inside}
	case border.Disjuncts() > maxBorderPieces:
		return nil
	}
	return []iset.Set{inside, border}
}

// straighten gives each piecewise subscript its main form, if that holds on the whole domain.
func (m *rewrite) straighten(stmt *scop.Stmt) {
	space := iset.SetSpace(m.Params, stmt.Name, stmt.Domain.Dims())
	for _, a := range stmt.Accesses {
		changed := false
		for i, subscript := range a.Subscripts {
			if a.Approximate || subscript.Pieces() == 1 {
				continue
			}
			form := m.mainForm(subscript, stmt.Domain.Dims())
			if len(form.Where.Divs) == 0 && bail.Must(stmt.Domain.IsSubset(m.budget, iset.FromConjunctions(space, form.Where))) {
				a.Subscripts[i], changed = iset.Linear(space, form.Row), true
			}
		}
		if op := opOf(a); changed && op != nil && op.Type == a.Array.Elem {
			a.Relation = iset.MapFromPwAffs(space, a.Relation.Out().Name, a.Subscripts...)
		}
	}
}

// opOf returns the load or store that makes an access, or nil if a call does.
func opOf(a *scop.Access) *scop.Op {
	if i := slices.IndexFunc(a.Stmt.Body, func(op *scop.Op) bool { return op.Access == a }); i >= 0 {
		return a.Stmt.Body[i]
	}
	return nil
}

// aroundPivot handles a statement whose innermost loop writes a row and keeps reading one element
// of it. Only the instance that writes that element ties the loop's iterations together, so it
// returns the instances before it, that one, and those after.
func (m *rewrite) aroundPivot(stmt *scop.Stmt) []iset.Set {
	innermost := stmt.Domain.Dims() - 1
	moves := func(f iset.PwAff) bool { return f.InvolvesDim(innermost) }
	for _, write := range stmt.Accesses {
		last := len(write.Subscripts) - 1
		if write.Kind == scop.Read || write.Approximate || innermost < 0 || last < 0 || !moves(write.Subscripts[last]) {
			continue
		}
		for _, read := range accessesTo(stmt, write.Array) {
			if read.Kind != scop.Read || read.Approximate || slices.ContainsFunc(read.Subscripts, moves) {
				continue
			}
			written, pivot := write.Subscripts[last], read.Subscripts[last]
			if bail.Must(write.Relation.Intersect(read.Relation).IntersectDomain(stmt.Domain).IsEmpty(m.budget)) {
				continue
			}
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
