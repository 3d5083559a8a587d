package scop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/rules"
)

// assumeRowsApart checks all the rows of some tables, and the arrays that they may overlap, at once.
func (m *builder) assumeRowsApart(arrays []*nest.Array) error {
	if len(arrays) == 0 {
		return nil
	}
	a := &Assumption{Kind: NoAlias, Pos: m.region.Pos()}
	var names []string
	for _, array := range arrays {
		span, ok := m.span(array)
		if !ok {
			return m.reject(rules.Alias, array.Accesses[0].Instr, array.Name()+" do not form a range that can be checked for overlap")
		}
		a.Apart = append(a.Apart, span)
		if !slices.Contains(names, array.Name()) {
			names = append(names, array.Name())
		}
	}
	if err := m.protectTables(arrays, a.Apart); err != nil {
		return err
	}
	a.Text = "nothing written overlaps anything else among " + strings.Join(names, ", ")
	flat := func(pair nest.Overlap) bool { return len(pair.Written.Tables)+len(pair.Other.Tables) == 0 }
	m.checks = append(m.checks, check{position: afterAll, assumption: a, overlaps: slices.DeleteFunc(slices.Clone(m.nest.Overlaps), flat)})
	return nil
}

// protectTables sees to it that the check reads only entries that are there. In
//
//	for (i = 0; i < *count; i++) rows[i][0] = 0;
//
// a row may hold *count itself. The loop then ends early, and the table need have no further entries. So the rows
// that could do that are first compared with the hoisted values, from entry 0 upwards, until one of them overlaps:
// the loops do reach the entry of the first row that overwrites a value, and so all before it are there.
func (m *builder) protectTables(arrays []*nest.Array, spans []Span) error {
	mayEndEarly := func(c check) bool { return len(c.errorPaths) > 0 }
	isHoisted := func(span Span) bool {
		return slices.ContainsFunc(span.Over, func(r Range) bool { return m.exprs.rank(span.Base, r.Lo, r.Hi) > 0 })
	}
	m.rowsDependOnHoists = !m.nest.Func.Checked &&
		(slices.ContainsFunc(spans, isHoisted) || slices.ContainsFunc(m.checks, mayEndEarly))
	if !m.rowsDependOnHoists {
		return nil
	}
	var leader *nest.Array
	var spared *Expr
	for _, pair := range m.nest.Overlaps {
		if !pair.Other.Hoisted || len(pair.Written.Tables) == 0 {
			continue
		}
		leader = cmp.Or(leader, pair.Written)
		if len(pair.Written.Tables) > 1 || pair.Written != leader && !m.goInStep(leader, pair.Written) {
			return m.rejectOverwritten(pair)
		}
		row := spans[slices.Index(arrays, pair.Written)]
		value := spans[slices.Index(arrays, pair.Other)]
		spared = m.exprs.fold(ExprAnd, spared, m.exprs.apart(row, value))
	}
	if leader == nil {
		return nil
	}
	rows := spans[slices.Index(arrays, leader)].Over
	add := func(a *Assumption) {
		a.Pos = m.region.Pos()
		m.checks = append(m.checks, check{position: afterAll, assumption: a})
	}
	if first := rows[0].Lo; first.Op != ExprConst || first.Int < 0 {
		upwards := m.exprs.node(ExprLE, 0, m.exprs.constant(0), first)
		add(&Assumption{Kind: InBounds, Text: fmt.Sprintf("no row comes before its table: %v", upwards), Holds: upwards})
	}
	add(&Assumption{Kind: NoAlias, Text: "no row overwrites a value that is loaded ahead", Over: rows, Holds: spared})
	return nil
}

// goInStep reports whether the loops read an entry of one table if and only if they read that of the other.
func (m *builder) goInStep(a, b *nest.Array) bool {
	follows := func(a, b *nest.Array) bool {
		return !slices.ContainsFunc(a.Accesses, func(x *nest.Access) bool {
			return !slices.ContainsFunc(b.Accesses, func(y *nest.Access) bool {
				return x.Node == y.Node && x.Subscripts[0].Equal(y.Subscripts[0])
			})
		})
	}
	// A row of one might overwrite the pointer to the other.
	mayMove := slices.ContainsFunc(m.nest.Overlaps, func(pair nest.Overlap) bool {
		return pair.Other.Hoisted && slices.ContainsFunc(pair.Other.Accesses, func(load *nest.Access) bool {
			return load.Instr.Type().IsPtr()
		})
	})
	return follows(a, b) && follows(b, a) && (!mayMove || m.nest.Rank(a.Root)+m.nest.Rank(b.Root) == 0)
}

func (m *builder) rejectOverwritten(pair nest.Overlap) error {
	return m.reject(rules.Alias, pair.Other.Accesses[0].Instr,
		"a table cannot be read ahead, since "+pair.Other.Name()+" may be overwritten through "+pair.Written.Name())
}

// apart returns the condition that two spans do not overlap.
func (x *exprs) apart(a, b Span) *Expr {
	gap := x.node(ExprDistance, 0, a.Base, b.Base)
	before := x.node(ExprLE, 0, x.node(ExprAdd, 0, gap, a.Hi), b.Lo)
	after := x.node(ExprLE, 0, b.Hi, x.node(ExprAdd, 0, gap, a.Lo))
	return x.node(ExprOr, 0, before, after)
}

func (m *builder) span(array *nest.Array) (Span, bool) {
	n := m.nest
	base := array.Root
	span := Span{Written: array.Written}
	var indices []*sym.Atom
	domains := make([]*sym.Cond, len(array.Accesses))
	for i, a := range array.Accesses {
		domains[i] = n.WithData(a)
	}
	for k, table := range array.Tables {
		var stretches []sym.Stretch
		for i, a := range array.Accesses {
			stretches = append(stretches, n.Stretches(domains[i], a.Subscripts[k], indices...)...)
			domains[i] = n.And(domains[i], n.EQ(a.Subscripts[k].Sub(n.Index(k).Poly())))
		}
		rows, ok := m.cover(stretches)
		if !ok {
			return span, false
		}
		span.Over = append(span.Over, rows)
		indices = append(indices, n.Index(k))
		base = n.Load(base, n.Index(k).Poly().Scale(table.Stride).Plus(table.Field), base.Type)
	}
	extents := slices.Clone(array.Extents)
	if last := len(extents) - 1; len(indices) > 0 {
		// The rows of a triangle may lie end to end, so each has its own length.
		var parts []sym.Bounds
		for i, a := range array.Accesses {
			b := n.Bound(domains[i], a.Subscripts[len(indices)+last], indices...)
			end := n.Bound(domains[i], a.Subscripts[len(indices)+last].Add(a.Count).Plus(-1), indices...)
			parts = append(parts, sym.Bounds{Lo: b.Lo, Hi: end.Hi, HasLo: b.HasLo, HasHi: end.HasHi})
		}
		if hull := n.Hull(parts); hull.HasLo && hull.HasHi {
			extents[last] = hull
		}
	}
	lo, hi := m.byteRange(array.Strides, extents)
	if len(indices) > 0 {
		lo, hi = n.InOwnRow(array, lo, indices[0]), n.InOwnRow(array, hi, indices[0])
	}
	span.Base = m.exprs.atom(base)
	span.Lo = m.exprs.poly(lo)
	span.Hi = m.exprs.poly(hi)
	return span, true
}
