package body

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/nest"
)

// An index is a polynomial in data, with the task that computes it.
type index struct {
	poly sym.Poly
	task *Task
}

// indices returns a task for the part that comes from data of each subscript that has one.
func (m *maker) indices(a *nest.Access, at *flow.Node) (tasks []*Task) {
	for _, d := range m.Data {
		if !d.IsSum() && (m.Data.Needs(a.Offset, d) || m.Data.Needs(a.Base.Poly(), d)) {
			m.task(d.Instr, at) // each node must be seen to use it
		}
	}
	for _, subscript := range a.Subscripts {
		if data, _ := subscript.Split(m.Data.Involve); !data.IsConst() {
			tasks = append(tasks, m.index(data, at))
		}
	}
	return tasks
}

// index computes a polynomial in data as an i64. Accesses with the same one share the task, and so are seen to be neighbours.
func (m *maker) index(p sym.Poly, at *flow.Node) *Task {
	s := m.site(at).segment
	if i := slices.IndexFunc(s.indices, func(known index) bool { return known.poly.Equal(p) }); i >= 0 {
		return s.indices[i].task
	}
	data, affine := p.Split(m.Data.Involve)
	var sum *Task
	if !affine.Is(0) || data.IsConst() {
		sum = &Task{Kind: Affine, Type: ir.I64, Poly: affine}
	}
	for _, term := range data.Terms {
		product := m.indexAtom(term.Atom, at)
		if term.Coef != 1 {
			product = pattern(ir.OpMul, ir.I64, product, invariant(ir.Int(ir.I64, term.Coef)))
		}
		if sum != nil {
			product = pattern(ir.OpAdd, ir.I64, sum, product)
		}
		sum = product
	}
	s.indices = append(s.indices, index{p, sum})
	return sum
}

func (m *maker) indexAtom(a *sym.Atom, at *flow.Node) *Task {
	switch a.Kind {
	case sym.Dim:
		d := m.Data.Of(a)
		if d.IsSum() {
			return m.index(m.Data.Bound(m.Algebra, d.Value), at)
		}
		datum := m.task(d.Instr, at)
		switch datum.Type {
		case ir.I64:
			return datum
		case ir.Ptr:
			return pattern(ir.OpPtrToInt, ir.I64, datum)
		}
		return pattern(ir.OpSExt, ir.I64, datum)
	case sym.Min, sym.Max, sym.Select:
		x := m.index(a.X, at)
		y := m.index(a.Y, at)
		choice := compare(ir.SLE, x, y)
		switch a.Kind {
		case sym.Max:
			choice = compare(ir.SGE, x, y)
		case sym.Select:
			choice = m.indexTest(a.Cond, at)
		}
		return pattern(ir.OpSelect, ir.I64, choice, x, y)
	case sym.Div:
		if a.Den&(a.Den-1) == 0 {
			return pattern(ir.OpAShr, ir.I64, m.index(a.X, at), invariant(ir.Int(ir.I64, int64(bits.TrailingZeros64(uint64(a.Den))))))
		}
		// The instruction rounds towards zero.
		x := m.index(a.X, at)
		rounded := pattern(ir.OpSelect, ir.I64, compare(ir.SLT, x, invariant(ir.Int(ir.I64, 0))), m.index(a.X.Plus(1-a.Den), at), x)
		quotient := pattern(ir.OpSDiv, ir.I64, rounded, invariant(ir.Int(ir.I64, a.Den)))
		quotient.Instr.SetArg(1, ir.Int(ir.I64, a.Den)) // which shows that it cannot trap
		return quotient
	}
	bail.Out(sym.ErrTooComplex)
	return nil
}

func (m *maker) indexTest(c *sym.Cond, at *flow.Node) *Task {
	pred, isComparison := predicates[c.Kind]
	if !isComparison {
		bail.Out(sym.ErrTooComplex)
	}
	return compare(pred, m.index(c.Poly, at), invariant(ir.Int(ir.I64, 0)))
}

// boundTest computes a condition on the bounds of a ragged loop.
func (m *maker) boundTest(c *sym.Cond, at *flow.Node) *Task {
	r := m.Data.RaggedOf(at.Loop)
	if r == nil || c != r.Runs {
		return compare(predicates[c.Kind], m.index(m.Data.Bound(m.Algebra, c.Poly), at), invariant(ir.Int(ir.I64, 0)))
	}
	counter := r.Loop.Dim.Poly()
	t := compare(ir.SLE, &Task{Kind: Affine, Type: ir.I64, Poly: counter}, m.index(m.Data.Bound(m.Algebra, r.Last), at))
	t.Ends = true
	return t
}

// endsOf returns the part of a node's guard that ends a ragged loop.
func (m *maker) endsOf(at *flow.Node) *sym.Cond {
	return m.And(slices.DeleteFunc(slices.Clone(m.Guard(at).Conjuncts()), func(c *sym.Cond) bool { return c.Traits&sym.Unresolved == 0 })...)
}

var predicates = map[sym.CondKind]ir.Pred{sym.GE: ir.SGE, sym.EQ: ir.EQ, sym.NE: ir.NE}

func compare(pred ir.Pred, x, y *Task) *Task {
	t := pattern(ir.OpICmp, ir.I1, x, y)
	t.Instr.Pred = pred
	return t
}
