package scop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// Under returns the model whose statements tree orders: s, reshaped as the tree says.
// It returns s itself if that has the shape already, and an error if a step is not legal.
func (s *Scop) Under(b *iset.Budget, tree *schedule.Tree) (_ *Scop, err error) {
	if err := cmp.Or(s.Validate(), tree.Validate()); err != nil {
		return nil, err
	}
	if s.hasShapeOf(tree) {
		return s, nil
	}
	if s.origin != nil {
		return s.origin.Under(b, tree)
	}
	for _, name := range tree.Forwarded {
		if s, err = s.Forward(b, name); err != nil {
			return nil, err
		}
	}
	for _, d := range tree.Detached {
		if s, err = s.Detach(d); err != nil {
			return nil, err
		}
	}
	for _, c := range tree.Cuts {
		if s, err = s.Cut(c); err != nil {
			return nil, err
		}
	}
	for _, o := range tree.Openings {
		if s, err = s.Open(o); err != nil {
			return nil, err
		}
	}
	for _, p := range tree.Private {
		if s, err = s.Privatize(b, p); err != nil {
			return nil, err
		}
	}
	for _, split := range tree.Splits {
		parts := make([]iset.Set, len(split.Parts))
		for i, name := range split.Parts {
			at := slices.IndexFunc(tree.Domain.Sets(), func(set iset.Set) bool { return set.Name() == name })
			if at < 0 {
				return nil, fmt.Errorf("%v, but the schedule has no instances of %s", split, name)
			}
			parts[i] = tree.Domain.Sets()[at]
		}
		if s, err = s.Split(b, split.Stmt, parts...); err != nil {
			return nil, err
		}
	}
	for _, name := range tree.Shrunk {
		if s, err = s.Shrink(b, name); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Scop) hasShapeOf(tree *schedule.Tree) bool {
	own := s.Schedule
	sameCut := func(a, b schedule.Cut) bool { return a.Stmt == b.Stmt && slices.Equal(a.Ops, b.Ops) }
	sameSplit := func(a, b schedule.Split) bool { return a.Stmt == b.Stmt && slices.Equal(a.Parts, b.Parts) }
	return slices.Equal(own.Forwarded, tree.Forwarded) && slices.Equal(own.Detached, tree.Detached) &&
		slices.EqualFunc(own.Cuts, tree.Cuts, sameCut) &&
		slices.Equal(own.Openings, tree.Openings) && slices.Equal(own.Private, tree.Private) &&
		slices.EqualFunc(own.Splits, tree.Splits, sameSplit) && slices.Equal(own.Shrunk, tree.Shrunk)
}

// derive returns a copy of s whose lists, and the fields of whose schedule, may be changed.
func (s *Scop) derive() *Scop {
	derived := *s
	tree := *s.Schedule
	derived.Schedule = &tree
	derived.Arrays = slices.Clone(s.Arrays)
	derived.Stmts = slices.Clone(s.Stmts)
	derived.origin = cmp.Or(s.origin, s)
	return &derived
}

// Stmt returns the statement of the given name, or nil.
func (s *Scop) Stmt(name string) *Stmt {
	if i := slices.IndexFunc(s.Stmts, func(stmt *Stmt) bool { return stmt.Name == name }); i >= 0 {
		return s.Stmts[i]
	}
	return nil
}

// Users returns the statements that access an array, in source order, and their names.
func (s *Scop) Users(array *Array) (stmts []*Stmt, names []string) {
	for _, stmt := range s.Stmts {
		if slices.ContainsFunc(stmt.Accesses, func(a *Access) bool { return a.Array == array }) {
			stmts = append(stmts, stmt)
			names = append(names, stmt.Name)
		}
	}
	return stmts, names
}

// AccessesTo lists the statement's accesses to one array, in order.
func (stmt *Stmt) AccessesTo(array *Array) []*Access {
	return slices.DeleteFunc(slices.Clone(stmt.Accesses), func(a *Access) bool { return a.Array != array })
}

// Op returns the load or store that makes the access, or nil if a call does.
func (a *Access) Op() *Op {
	if i := slices.IndexFunc(a.Stmt.Body, func(op *Op) bool { return op.Access == a }); i >= 0 {
		return a.Stmt.Body[i]
	}
	return nil
}

// Split returns a copy of s in which parts, under their own names, take the place of a statement.
// A piecewise subscript becomes linear in a part that lies within one of its pieces.
func (s *Scop) Split(b *iset.Budget, name string, parts ...iset.Set) (*Scop, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	whole := s.Stmt(name)
	if whole == nil {
		return nil, fmt.Errorf("there is no statement %s to split", name)
	}
	if err := s.checkPartition(b, whole, parts); err != nil {
		return nil, fmt.Errorf("splitting %s: %w", name, err)
	}
	split := schedule.Split{Stmt: name}
	stmts := make([]*Stmt, len(parts))
	for i, part := range parts {
		split.Parts = append(split.Parts, part.Name())
		stmts[i] = whole.copyWith(part)
		if err := s.straighten(b, stmts[i]); err != nil {
			return nil, err
		}
	}
	derived := s.derive()
	derived.replace(whole, stmts...)
	derived.Schedule.Splits = append(slices.Clip(s.Schedule.Splits), split)
	return derived, nil
}

func (s *Scop) checkPartition(b *iset.Budget, whole *Stmt, parts []iset.Set) error {
	covered := iset.Empty(whole.Domain.Space())
	for i, part := range parts {
		sameName := func(other iset.Set) bool { return other.Name() == part.Name() }
		if part.Name() == "" || s.Stmt(part.Name()) != nil || slices.ContainsFunc(parts[:i], sameName) {
			return fmt.Errorf("the name %q is empty or taken", part.Name())
		}
		if part.Dims() != whole.Domain.Dims() {
			return fmt.Errorf("%s has %d dimensions, not %d", part.Name(), part.Dims(), whole.Domain.Dims())
		}
		instances := part.WithName(whole.Name)
		if apart, err := covered.IsDisjoint(b, instances); err != nil || !apart {
			return cmp.Or(err, fmt.Errorf("%s overlaps an earlier part", part.Name()))
		}
		covered = covered.Union(instances)
	}
	if same, err := covered.IsEqual(b, whole.Domain); err != nil || !same {
		return cmp.Or(err, errors.New("its parts have other instances than it has"))
	}
	return nil
}

// straighten replaces each piecewise subscript by its piece that holds on the whole domain, if one does.
func (s *Scop) straighten(b *iset.Budget, stmt *Stmt) error {
	space := iset.SetSpace(s.Params, stmt.Name, stmt.Domain.Dims())
	for _, a := range stmt.Accesses {
		changed := false
		for i, subscript := range a.Subscripts {
			if a.Approximate || subscript.Pieces() == 1 {
				continue
			}
			forms, err := subscript.Forms(b, s.Params)
			if err != nil {
				return err
			}
			for _, form := range forms {
				if len(form.Where.Divs) > 0 {
					continue
				}
				always, err := stmt.Domain.IsSubset(b, iset.FromConjunctions(space, form.Where))
				if err != nil {
					return err
				}
				if always {
					a.Subscripts[i] = iset.Linear(space, form.Row)
					changed = true
					break
				}
			}
		}
		if op := a.Op(); changed && op != nil && op.Type == a.Array.Elem {
			a.Relation = iset.MapFromPwAffs(space, a.Relation.Out().Name, a.Subscripts...)
		}
	}
	return nil
}

// copyWith copies a statement, with its operations and accesses, for a new domain and under its name.
func (stmt *Stmt) copyWith(domain iset.Set) *Stmt {
	name := domain.Name()
	copied := &Stmt{Name: name, Domain: domain, Pos: stmt.Pos, Loops: stmt.Loops}
	accesses := map[*Access]*Access{}
	for _, old := range stmt.Accesses {
		a := *old
		a.Stmt = copied
		a.Relation = old.Relation.WithInName(name)
		a.Subscripts = make([]iset.PwAff, len(old.Subscripts))
		for i, subscript := range old.Subscripts {
			a.Subscripts[i] = subscript.WithName(name)
		}
		accesses[old] = &a
		copied.Accesses = append(copied.Accesses, &a)
	}
	ops := map[*Op]*Op{}
	for _, old := range stmt.Body {
		op := *old
		op.Guard = ops[old.Guard]
		op.Access = accesses[old.Access]
		op.Args = make([]*Op, len(old.Args))
		for i, arg := range old.Args {
			op.Args[i] = ops[arg]
		}
		if op.Kind == Affine {
			op.Affine = old.Affine.WithName(name)
		}
		ops[old] = &op
		copied.Body = append(copied.Body, &op)
	}
	return copied
}

// replace puts parts, of which there may be none, in the place of a statement of a derived model.
func (s *Scop) replace(whole *Stmt, parts ...*Stmt) {
	i := slices.Index(s.Stmts, whole)
	s.Stmts = slices.Replace(s.Stmts, i, i+1, parts...)
	domains := make([]iset.Set, len(s.Stmts))
	for i, stmt := range s.Stmts {
		domains[i] = stmt.Domain
	}
	s.Schedule.Domain = iset.NewUnionSet(domains...)
	s.Schedule.Root = withParts(s.Schedule.Root, whole.Name, parts)
	if s.Schedule.Root == nil {
		s.Schedule.Root = &schedule.Sequence{}
	}
}

// withParts gives a statement's place in a tree to its parts. It returns nil if nothing is left.
func withParts(n schedule.Node, name string, parts []*Stmt) schedule.Node {
	if !slices.Contains(n.Stmts(), name) {
		return n
	}
	var children []schedule.Node
	switch n := n.(type) {
	case *schedule.Leaf:
		for _, part := range parts {
			children = append(children, &schedule.Leaf{Stmt: part.Name})
		}
	case *schedule.Sequence:
		for _, child := range n.Children {
			children = append(children, withParts(child, name, parts))
		}
	case *schedule.Band:
		child := withParts(n.Child, name, parts)
		if child == nil {
			return nil
		}
		band := &schedule.Band{Permutable: n.Permutable, Child: child}
		for _, loop := range n.Loops {
			at := maps.Clone(loop.At)
			delete(at, name)
			for _, part := range parts {
				at[part.Name] = loop.At[name].WithName(part.Name)
			}
			band.Loops = append(band.Loops, schedule.Loop{At: at})
		}
		return band
	}
	return schedule.InTurn(children...)
}
