package optimize

import (
	"slices"

	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// detachTables parts the filling of a table from a search for its best cell, whose order would keep the rows from running side
// by side.
func detachTables(s *scop.Scop, t target.Target) *scop.Scop {
	for _, stmt := range s.Stmts {
		isTotal := func(a *scop.Access) bool {
			return a.Kind != scop.Read && len(a.Subscripts) == 0 && len(stmt.AccessesTo(a.Array)) > 1
		}
		if t.VectorBits == 0 || stmt.Domain.Dims() < 2 || !slices.ContainsFunc(stmt.Accesses, isTotal) {
			continue
		}
		if i := slices.IndexFunc(stmt.Accesses, fillsTable); i >= 0 {
			if detached, err := s.Detach(schedule.Detachment{Stmt: stmt.Name, Access: i}); err == nil {
				s = detached
			}
		}
	}
	return s
}

// fillsTable reports whether a store goes along the rows of a table, and needs an earlier cell of its row.
func fillsTable(w *scop.Access) bool {
	return len(w.Subscripts) > 1 && needsEarlierCell(w) && movesAlongRow(w)
}

// needsEarlierCell reports whether an access is a store whose statement reads another element of the same row.
func needsEarlierCell(w *scop.Access) bool {
	last := len(w.Subscripts) - 1
	return w.Kind == scop.MustWrite && last >= 0 && slices.ContainsFunc(w.Stmt.AccessesTo(w.Array), func(r *scop.Access) bool {
		return r.Kind == scop.Read && !r.Approximate && !r.IsObviouslyAt(w) && slices.EqualFunc(r.Subscripts[:last], w.Subscripts[:last], iset.PwAff.IsObviouslyEqual)
	})
}
