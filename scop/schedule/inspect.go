package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/scop/iset"
)

// Around returns the bands around a statement, outermost first, and whether the tree has it.
func (t *Tree) Around(stmt string) (bands []*Band, ok bool) {
	for node := t.Root; ; {
		switch n := node.(type) {
		case *Band:
			bands, node = append(bands, n), n.Child
		case *Sequence:
			i := slices.IndexFunc(n.Children, func(child Node) bool { return slices.Contains(child.Stmts(), stmt) })
			if i < 0 {
				return nil, false
			}
			node = n.Children[i]
		case *Leaf:
			if n.Stmt != stmt {
				return nil, false
			}
			return bands, true
		default:
			return nil, false
		}
	}
}

// Find returns the loop at the given depth around a statement, as a band and an index into its
// loops. The outermost loop has depth 0.
func (t *Tree) Find(stmt string, depth int) (band *Band, index int, err error) {
	bands, ok := t.Around(stmt)
	if !ok {
		others := "none"
		if t.Root != nil {
			others = strings.Join(t.Root.Stmts(), ", ")
		}
		return nil, 0, fmt.Errorf("there is no statement %s; the schedule has %s", stmt, others)
	}
	loops := 0
	for _, band := range bands {
		if index := depth - loops; index >= 0 && index < len(band.Loops) {
			return band, index, nil
		}
		loops += len(band.Loops)
	}
	return nil, 0, fmt.Errorf("there is no loop %d around %s, which is in %d loops", depth, stmt, loops)
}

// Only returns the tree without the other statements.
func (t *Tree) Only(stmts ...string) *Tree {
	var domain []iset.Set
	for _, set := range t.Domain.Sets() {
		if slices.Contains(stmts, set.Name()) {
			domain = append(domain, set)
		}
	}
	root := only(t.Root, stmts)
	if root == nil {
		root = &Sequence{}
	}
	return &Tree{Domain: iset.NewUnionSet(domain...), Root: root}
}

func only(node Node, stmts []string) Node {
	switch node := node.(type) {
	case *Leaf:
		if slices.Contains(stmts, node.Stmt) {
			return node
		}
	case *Band:
		if child := only(node.Child, stmts); child != nil {
			band, inside := &Band{Permutable: node.Permutable, Child: child}, child.Stmts()
			for _, loop := range node.Loops {
				band.Loops = append(band.Loops, loop.only(inside))
			}
			return band
		}
	case *Sequence:
		var children []Node
		for _, child := range node.Children {
			if child := only(child, stmts); child != nil {
				children = append(children, child)
			}
		}
		if len(children) > 0 {
			return sequence(children)
		}
	}
	return nil
}

// only returns a copy of the loop, without its tuning, for some of its statements.
func (l Loop) only(stmts []string) Loop {
	at := make(map[string]iset.PwAff, len(stmts))
	for _, stmt := range stmts {
		at[stmt] = l.At[stmt]
	}
	l.At, l.Tuning = at, Tuning{}
	return l
}

// sequence returns a node that runs the given ones in turn, with no sequence directly in another.
func sequence(nodes []Node) Node {
	var children []Node
	for _, node := range nodes {
		if inner, ok := node.(*Sequence); ok {
			children = append(children, inner.Children...)
		} else {
			children = append(children, node)
		}
	}
	if len(children) == 1 {
		return children[0]
	}
	return &Sequence{children}
}
