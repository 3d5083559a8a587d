package scop

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/rules"
)

func (m *builder) assume(kind AssumptionKind, holds *sym.Cond, text string, overlaps ...nest.Overlap) *Assumption {
	if holds == sym.True {
		return &Assumption{}
	}
	e := m.exprs.cond(holds)
	i := slices.IndexFunc(m.checks, func(c check) bool {
		return c.assumption != nil && c.assumption.Holds == e && len(c.assumption.Over) == 0
	})
	if i < 0 {
		i = len(m.checks)
		m.checks = append(m.checks, check{position: afterAll, assumption: &Assumption{Kind: kind, Text: text, Pos: m.region.Pos(), Holds: e}})
	}
	m.checks[i].overlaps = append(m.checks[i].overlaps, overlaps...)
	return m.checks[i].assumption
}

// checkArrays adds the checks that subscripts stay in their rows and that arrays are apart.
func (m *builder) checkArrays() error {
	n := m.nest
	for _, array := range n.Arrays {
		if few := n.FewPicked(array); few != sym.True {
			// It comes right after its scans, and so before any check goes through the rows.
			holds := m.exprs.cond(few)
			text := fmt.Sprintf("the picks from %s lie close together", array.Name())
			m.checks = slices.Insert(m.checks, 0, check{assumption: &Assumption{Kind: Shape, Text: text, Pos: m.region.Pos(), Holds: holds}})
		}
		if array.Injective != sym.True {
			m.assume(InBounds, array.Injective, fmt.Sprintf("subscripts of %s stay within their rows: %v", array.Name(), m.exprs.cond(array.Injective)))
		}
	}
	var sorted []*nest.Array
	for _, pair := range n.Overlaps {
		for _, array := range [...]*nest.Array{pair.Written, pair.Other} {
			// The ends of an array are at the ends of its subscripts only if its strides lead upwards.
			for _, stride := range array.Strides {
				if forwards := n.Or(n.Not(array.Used), n.GE(stride)); !array.Written && forwards != sym.True {
					m.assume(InBounds, forwards, fmt.Sprintf("a stride is not negative: %v", m.exprs.cond(forwards)))
				}
			}
			if len(pair.Written.Tables)+len(pair.Other.Tables) > 0 && !slices.Contains(sorted, array) {
				sorted = append(sorted, array)
			}
		}
		if len(pair.Written.Tables)+len(pair.Other.Tables) == 0 {
			if err := m.assumeApart(pair.Written, pair.Other); err != nil {
				return err
			}
		}
	}
	return m.assumeRowsApart(sorted)
}

// byteRange returns the offsets of the first byte of a box of elements, and of the one after its last.
func (m *builder) byteRange(strides []sym.Poly, extents []sym.Bounds) (lo, hi sym.Poly) {
	hi = strides[len(strides)-1]
	for k, stride := range strides {
		lo = lo.Add(m.nest.Mul(stride, extents[k].Lo))
		hi = hi.Add(m.nest.Mul(stride, extents[k].Hi))
	}
	return lo, hi
}

func (m *builder) assumeApart(a, b *nest.Array) error {
	n := m.nest
	distance := n.Distance(a.Root, b.Root)
	aLo, aHi := m.byteRange(a.Strides, a.Extents)
	bLo, bHi := m.byteRange(b.Strides, b.Extents)
	apart := n.Or(n.LE(aHi.Add(distance), bLo), n.LE(bHi, aLo.Add(distance)))
	text := fmt.Sprintf("%s and %s do not overlap", a.Name(), b.Name())
	other := b.Name()
	sameStrides := sym.Bool(len(a.Strides) == len(b.Strides))
	for k := 0; k < len(a.Strides) && sameStrides != sym.False; k++ {
		sameStrides = n.And(sameStrides, n.EQ(a.Strides[k].Sub(b.Strides[k])))
	}
	if stride := a.Strides[0]; len(a.Strides) == 2 && sameStrides != sym.False && !m.fillsRows(a) && !m.fillsRows(b) {
		// Two blocks of one matrix interleave, but are apart if their columns are.
		shift := aLo.Add(distance).Sub(bLo)
		column := shift.Sub(n.Mul(stride, n.Quotient(shift, stride)))
		apart = n.Or(apart, n.And(sameStrides, n.GE(stride.Plus(-1)), n.LE(m.rowBytes(b), column), n.LE(column.Add(m.rowBytes(a)), stride)))
	}
	if sameStrides != sym.False {
		inPlace, err := m.worksInPlace(a, b)
		if err != nil {
			return err
		}
		if inPlace {
			apart = n.Or(apart, n.And(sameStrides, n.EQ(distance)))
			text += ", or are the same"
			other += " (unless they are the same)"
			m.memory[a].InPlace = append(m.memory[a].InPlace, m.memory[b])
			m.memory[b].InPlace = append(m.memory[b].InPlace, m.memory[a])
		}
	}
	if apart == sym.False {
		return m.reject(rules.Alias, b.Accesses[0].Instr, "the loops overwrite a value that they would have to take as fixed")
	}
	assumption := m.assume(NoAlias, n.Or(n.Not(a.Used), n.Not(b.Used), apart), text, nest.Overlap{Written: a, Other: b})
	assumption.written = a.Name()
	assumption.other = other
	return nil
}

// rowBytes returns the width of what is accessed in each row.
func (m *builder) rowBytes(a *nest.Array) sym.Poly {
	lo, hi := m.byteRange(a.Strides[1:], a.Extents[1:])
	return hi.Sub(lo)
}

// fillsRows reports whether an array takes up its rows, but for a few elements at most.
func (m *builder) fillsRows(a *nest.Array) bool { return m.rowBytes(a).Parallel(a.Strides[0]) }

// worksInPlace reports whether the order of instances is free even if an array that is only read
// is the very one that is written. See Array.InPlace.
func (m *builder) worksInPlace(written, read *nest.Array) (bool, error) {
	to, from := m.memory[written], m.memory[read]
	if to == nil || from == nil || read.Written {
		return false, nil
	}
	first := written.Accesses[0]
	firstWrite := written.Accesses[slices.IndexFunc(written.Accesses, func(a *nest.Access) bool { return a.Write })]
	for _, a := range slices.Concat(written.Accesses, read.Accesses) {
		// Merging the arms of a branch may have moved a later read ahead of the write, taking the arrays to be apart.
		if !a.Write && m.nest.Position(a.Instr) > m.nest.Position(firstWrite.Instr) {
			return false, nil
		}
		if a.Approximate || !a.Count.Equal(first.Count) || !a.Count.Is(1) || !slices.EqualFunc(a.Subscripts, first.Subscripts, sym.Poly.Equal) {
			return false, nil
		}
	}
	var store *Op
	accesses := 0
	for _, stmt := range m.scop.Stmts {
		for _, a := range stmt.Accesses {
			if a.Array == to || a.Array == from {
				accesses++
			}
		}
		if i := slices.IndexFunc(stmt.Body, func(op *Op) bool { return op.Kind == Store && op.Access.Array == to }); i >= 0 {
			store = stmt.Body[i]
		}
	}
	if store == nil {
		return false, nil
	}
	for seen, i := []*Op{store}, 0; i < len(seen); i++ {
		if a := seen[i].Access; a != nil && (a.Array == to || a.Array == from) {
			accesses--
		}
		for _, op := range append(slices.Clone(seen[i].Args), seen[i].Guard) {
			if op != nil && !slices.Contains(seen, op) {
				seen = append(seen, op)
			}
		}
	}
	if accesses != 0 {
		return false, nil
	}
	return store.Access.Relation.IntersectDomain(store.Access.Stmt.Domain).IsInjective(m.budget)
}
