package scop

import (
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/body"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/iset"
)

// A stmtBuilder turns the tasks of one part into operations and accesses.
type stmtBuilder struct {
	*builder
	stmt    *Stmt
	part    *body.Part
	columns columns
}

func (m *builder) addStatement(part *body.Part) error {
	stmt := &Stmt{Name: m.statementName(part), Pos: part.Pos, Loops: m.sourceLoops(part.Loop)}
	if !stmt.Pos.IsValid() {
		stmt.Pos = m.region.Pos()
	}
	s := stmtBuilder{m, stmt, part, m.columns(stmt.Name, part.Loop.Dims())}
	var err error
	if stmt.Domain, err = s.domain(); err != nil {
		return err
	}
	ops := make(map[*body.Task]*Op, len(part.Tasks))
	for _, t := range part.Tasks {
		op := &Op{Type: t.Type, Guard: ops[t.Guard], Instr: t.Instr, Ends: t.Ends}
		for _, arg := range t.Args {
			op.Args = append(op.Args, ops[arg])
		}
		s.fill(op, t)
		ops[t] = op
		stmt.Body = append(stmt.Body, op)
	}
	m.scop.Stmts = append(m.scop.Stmts, stmt)
	return nil
}

func (s stmtBuilder) domain() (iset.Set, error) {
	set, known := s.domains[s.part.Domain]
	if !known {
		var err error
		if set, err = s.columns.set(s.part.Domain).Coalesce(s.budget); err == nil && set.Disjuncts() > 1 {
			set, err = set.IntersectParams(s.scop.Context).Coalesce(s.budget)
		}
		if err != nil {
			return set, err
		}
		s.domains[s.part.Domain] = set
	}
	return set.WithName(s.stmt.Name), nil
}

func (s stmtBuilder) fill(op *Op, t *body.Task) {
	switch t.Kind {
	case body.Invariant:
		op.Kind = Invariant
		op.Value = t.Value
		s.invariants = append(s.invariants, t.Value)
	case body.Affine:
		op.Kind = Affine
		op.Affine = s.columns.function(s.part.Domain, t.Poly)
	case body.Compute:
		op.Kind = Compute
		s.addCallAccesses(t)
	case body.Load:
		op.Kind = Load
		op.Access = s.target(Read, t)
	case body.Store:
		op.Kind = Store
		op.Access = s.target(MustWrite, t)
		if t.Guard != nil {
			op.Access.Kind = MayWrite
		}
	}
}

// target adds the access of a load or store.
func (s stmtBuilder) target(kind AccessKind, t *body.Task) *Access {
	if t.Scalar != nil {
		return s.whole(kind, s.scalar(t.Scalar))
	}
	return s.access(kind, t.Accesses[0])
}

func (s stmtBuilder) addCallAccesses(t *body.Task) {
	if t.ReadsAll {
		for _, array := range s.nest.Arrays {
			if array.Written {
				s.whole(Read, s.array(array)).Approximate = true
			}
		}
	}
	for _, a := range t.Accesses {
		kind := Read
		if a.Write {
			kind = MayWrite
		}
		s.access(kind, a).Approximate = true
	}
	if t.SetsErrno && s.nest.OrdersErrno {
		if s.errno == nil {
			s.errno = &Array{Name: s.name("MemRef_errno"), Source: "errno", Kind: Errno, Elem: ir.I32}
			s.scop.Arrays = append(s.scop.Arrays, s.errno)
		}
		s.whole(MayWrite, s.errno).Approximate = true
	}
}

// whole adds an access to every element of an array.
func (s stmtBuilder) whole(kind AccessKind, array *Array) *Access {
	space := iset.MapSpace(s.scop.Params, s.columns.space.Out, iset.Tuple{Name: array.Name, Dims: array.Dims})
	access := &Access{Stmt: s.stmt, Kind: kind, Array: array, Relation: iset.UniverseMap(space)}
	s.stmt.Accesses = append(s.stmt.Accesses, access)
	return access
}

func (s stmtBuilder) access(kind AccessKind, a *nest.Access) *Access {
	if a.Approximate && kind == MustWrite {
		kind = MayWrite
	}
	access := s.whole(kind, s.array(a.Array))
	access.Approximate = a.Approximate
	if a.Unbounded {
		return access
	}
	if a.Loose {
		s.loosen(access, a)
		return access
	}
	for _, subscript := range a.Subscripts {
		access.Subscripts = append(access.Subscripts, s.columns.function(s.part.Domain, subscript))
	}
	if a.Count.Is(1) {
		access.Relation = iset.MapFromPwAffs(s.columns.space, access.Array.Name, access.Subscripts...)
		return access
	}
	both := s.columns
	touched := sym.True
	for i, subscript := range a.Subscripts {
		element := s.nest.NewUnknown()
		count := sym.Const(1)
		if i == len(a.Subscripts)-1 {
			count = a.Count
		}
		both = both.with(element)
		touched = s.nest.And(touched, s.nest.LE(subscript, element.Poly()), s.nest.LE(element.Poly().Plus(1), subscript.Add(count)))
	}
	access.Relation = iset.MapFromConjunctions(access.Relation.Space(), both.conjunctions(touched)...)
	return access
}

func (m *builder) scalar(s *body.Scalar) *Array {
	if m.scalars[s] == nil {
		m.scalars[s] = &Array{
			Name: m.name("MemRef_" + m.nest.Func.Label(s.Value)), Source: m.scalarName(s.Value),
			Kind: Scalar, Elem: s.Type, LiveOut: s.LiveOut,
		}
		m.scop.Arrays = append(m.scop.Arrays, m.scalars[s])
	}
	return m.scalars[s]
}

func (m *builder) array(a *nest.Array) *Array {
	if m.memory[a] != nil {
		return m.memory[a]
	}
	array := &Array{
		Name: m.name("MemRef_" + a.Label), Source: m.nest.Func.InSource(a.Root.Value).Text,
		Dims: len(a.Tables) + len(a.Strides), Elem: a.Elem, Indirect: len(a.Tables), Base: a.Root.Value,
	}
	for _, table := range a.Tables {
		array.Strides = append(array.Strides, m.exprs.constant(table.Stride))
		array.RowOffsets = append(array.RowOffsets, table.Field)
	}
	for _, stride := range a.Strides {
		array.Strides = append(array.Strides, m.exprs.poly(stride))
	}
	m.memory[a] = array
	m.scop.Arrays = append(m.scop.Arrays, array)
	m.invariants = append(m.invariants, array.Base)
	return array
}
