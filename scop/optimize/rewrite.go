package optimize

import (
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A rewrite edits a private copy of a model.
type rewrite struct {
	budget *iset.Budget
	*scop.Scop
	// parts gives, for the name of each original statement, the statements that it has become.
	parts map[string][]*scop.Stmt
	done  transformations
}

func newRewrite(b *iset.Budget, s *scop.Scop) *rewrite {
	private := *s
	m := &rewrite{budget: b, Scop: &private, parts: map[string][]*scop.Stmt{}}
	m.Arrays, m.Stmts = slices.Clone(s.Arrays), nil
	for _, stmt := range s.Stmts {
		m.Stmts = append(m.Stmts, copyStmt(stmt, stmt.Name, stmt.Domain))
		m.parts[stmt.Name] = []*scop.Stmt{m.Stmts[len(m.Stmts)-1]}
	}
	return m
}

// copyStmt copies a statement, with its operations and accesses, under a new name and domain.
func copyStmt(stmt *scop.Stmt, name string, domain iset.Set) *scop.Stmt {
	c := *stmt
	c.Name, c.Domain, c.Body, c.Accesses = name, domain.WithName(name), nil, nil
	accesses := map[*scop.Access]*scop.Access{}
	for _, old := range stmt.Accesses {
		a := *old
		a.Stmt, a.Relation, a.Subscripts = &c, a.Relation.WithInName(name), slices.Clone(a.Subscripts)
		for i := range a.Subscripts {
			a.Subscripts[i] = a.Subscripts[i].WithName(name)
		}
		accesses[old], c.Accesses = &a, append(c.Accesses, &a)
	}
	ops := map[*scop.Op]*scop.Op{}
	for _, old := range stmt.Body {
		op := *old
		op.Guard, op.Access, op.Args = ops[op.Guard], accesses[op.Access], slices.Clone(op.Args)
		for i, arg := range op.Args {
			op.Args[i] = ops[arg]
		}
		if op.Kind == scop.Affine {
			op.Affine = op.Affine.WithName(name)
		}
		ops[old], c.Body = &op, append(c.Body, &op)
	}
	return &c
}

// replace puts parts, of which there may be none, in the place of a statement.
func (m *rewrite) replace(stmt *scop.Stmt, parts ...*scop.Stmt) {
	i := slices.Index(m.Stmts, stmt)
	m.Stmts = slices.Replace(m.Stmts, i, i+1, parts...)
	m.parts[stmt.Name] = parts
}

// finish brings the original schedule up to date with the statements, and returns the model.
func (m *rewrite) finish() *scop.Scop {
	domains := make([]iset.Set, len(m.Stmts))
	for i, stmt := range m.Stmts {
		domains[i] = stmt.Domain
	}
	root := m.withParts(m.Schedule.Root)
	if root == nil {
		root = &schedule.Sequence{}
	}
	m.Schedule = &schedule.Tree{Domain: iset.NewUnionSet(domains...), Root: root}
	return m.Scop
}

// withParts gives each statement's place in a tree to its parts. It returns nil if none is left.
func (m *rewrite) withParts(n schedule.Node) schedule.Node {
	var children []schedule.Node
	switch n := n.(type) {
	case *schedule.Leaf:
		for _, part := range m.parts[n.Stmt] {
			children = append(children, &schedule.Leaf{Stmt: part.Name})
		}
	case *schedule.Sequence:
		for _, child := range n.Children {
			children = append(children, m.withParts(child))
		}
	case *schedule.Band:
		band := &schedule.Band{Loops: slices.Clone(n.Loops), Permutable: n.Permutable, Child: m.withParts(n.Child)}
		if band.Child == nil {
			return nil
		}
		names := n.Stmts()
		for i, loop := range n.Loops {
			band.Loops[i].At = map[string]iset.PwAff{}
			for _, name := range names {
				for _, part := range m.parts[name] {
					band.Loops[i].At[part.Name] = loop.At[name].WithName(part.Name)
				}
			}
		}
		return band
	}
	return sequence(children)
}

// sequence runs the nodes that are not nil in turn. It returns nil if there are none.
func sequence(nodes []schedule.Node) schedule.Node {
	var children []schedule.Node
	for _, n := range nodes {
		if inner, ok := n.(*schedule.Sequence); ok {
			children = append(children, inner.Children...)
		} else if n != nil {
			children = append(children, n)
		}
	}
	switch len(children) {
	case 0:
		return nil
	case 1:
		return children[0]
	}
	return &schedule.Sequence{Children: children}
}
