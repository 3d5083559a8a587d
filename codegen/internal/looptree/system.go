package looptree

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/poly"
)

func both(a, b poly.System) poly.System {
	return poly.System{Vars: a.Vars, Eqs: slices.Concat(a.Eqs, b.Eqs), Ineqs: slices.Concat(a.Ineqs, b.Ineqs)}
}

func mapRows(s poly.System, vars int, f func(poly.Row) poly.Row) poly.System {
	apply := func(rows []poly.Row) (out []poly.Row) {
		for _, row := range rows {
			if row = f(row); row != nil {
				out = append(out, row)
			}
		}
		return out
	}
	return poly.System{Vars: vars, Eqs: apply(s.Eqs), Ineqs: apply(s.Ineqs)}
}

func rowsWhere(s poly.System, keep func(poly.Row) bool) poly.System {
	return mapRows(s, s.Vars, func(row poly.Row) poly.Row {
		if keep(row) {
			return row
		}
		return nil
	})
}

// resized adds variables, or drops unused ones, at the end.
func resized(s poly.System, vars int) poly.System {
	return mapRows(s, vars, func(row poly.Row) poly.Row {
		out := make(poly.Row, 1+vars)
		copy(out, row)
		return out
	})
}

// before keeps the rows in which only variables below v occur.
func before(s poly.System, v int) poly.System {
	return rowsWhere(s, func(row poly.Row) bool { return linear.IsZero(row[1+v:]) })
}

// endingAt keeps the rows whose last variable is v.
func endingAt(s poly.System, v int) poly.System {
	return rowsWhere(s, func(row poly.Row) bool { return linear.Last(row) == 1+v })
}

// inequalities writes each equality as two inequalities.
func inequalities(s poly.System) []poly.Row {
	rows := slices.Clone(s.Ineqs)
	for _, row := range s.Eqs {
		rows = append(rows, row, linear.Negate(row))
	}
	return rows
}

func conds(s poly.System) []Cond {
	var out []Cond
	for _, row := range s.Eqs {
		out = append(out, Cond{fromRow(row), true})
	}
	for _, row := range s.Ineqs {
		out = append(out, Cond{Expr: fromRow(row)})
	}
	return out
}

// span reads rows that end at v as bounds on it.
func span(s poly.System, v int) Span {
	var out Span
	for _, c := range conds(s) {
		out.bound(v, c)
	}
	return out
}

// plainlyImplies reports whether one of the rows differs from row only by a constant, and is as strong.
func plainlyImplies(rows []poly.Row, row poly.Row) bool {
	return slices.ContainsFunc(rows, func(r poly.Row) bool { return r[0] <= row[0] && slices.Equal(r[1:], row[1:]) })
}

// gist drops the rows that the context and the remaining rows imply, and changes no other.
func (g *generator) gist(s, context poly.System) poly.System {
	known := inequalities(context)
	rows := slices.DeleteFunc(inequalities(s), func(row poly.Row) bool { return plainlyImplies(known, row) })
	for i := len(rows) - 1; i >= 0; i-- {
		rest := poly.System{Vars: s.Vars, Eqs: context.Eqs, Ineqs: slices.Concat(context.Ineqs, rows[:i], rows[i+1:])}
		if g.implies(rest, rows[i]) {
			rows = slices.Delete(rows, i, i+1)
		}
	}
	return poly.System{Vars: s.Vars, Ineqs: rows}
}

func (g *generator) implies(s poly.System, row poly.Row) bool {
	if plainlyImplies(s.Ineqs, row) {
		return true
	}
	// Nothing implies a row unless each of its variables is bounded on the same side.
	for column := 1; column < len(row); column++ {
		if row[column] != 0 && !slices.ContainsFunc(s.Eqs, func(r poly.Row) bool { return r[column] != 0 }) &&
			!slices.ContainsFunc(s.Ineqs, func(r poly.Row) bool { return r[column] != 0 && r[column] > 0 == (row[column] > 0) }) {
			return false
		}
	}
	opposite := linear.Negate(row)
	opposite[0] = bail.Add(opposite[0], -1)
	s.Ineqs = append(slices.Clip(s.Ineqs), opposite)
	return bail.Must(s.IsEmpty(g.budget))
}
