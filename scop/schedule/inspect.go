package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/scop/iset"
)

// Validate reports whether the tree is well formed: no node is missing, no statement appears
// twice, and every loop has a function for each statement inside it.
func (t *Tree) Validate() error {
	if t == nil {
		return errors.New("there is no schedule")
	}
	seen := map[string]bool{}
	var visit func(Node, []*Band) error
	visit = func(node Node, around []*Band) error {
		switch node := node.(type) {
		case *Band:
			if node != nil {
				return visit(node.Child, append(around, node))
			}
		case *Sequence:
			if node != nil {
				for _, child := range node.Children {
					if err := visit(child, around); err != nil {
						return err
					}
				}
				return nil
			}
		case *Leaf:
			if node != nil {
				if seen[node.Stmt] {
					return fmt.Errorf("the schedule runs %s twice", node.Stmt)
				}
				seen[node.Stmt] = true
				return validateLoops(node.Stmt, around)
			}
		}
		return errors.New("the schedule has a nil node")
	}
	return visit(t.Root, nil)
}

func validateLoops(stmt string, around []*Band) error {
	depth := 0
	for _, band := range around {
		for _, loop := range band.Loops {
			if _, ok := loop.At[stmt]; !ok {
				return fmt.Errorf("loop %d around %s has no function for it", depth, stmt)
			}
			if loop.Kind > Unrolled || loop.Lanes < 0 {
				return fmt.Errorf("loop %d around %s is %s, with %d lanes", depth, stmt, loop.Kind, loop.Lanes)
			}
			depth++
		}
	}
	return nil
}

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
		return nil, 0, fmt.Errorf("there is no statement %s; the schedule has %s", stmt, strings.Join(t.Root.Stmts(), ", "))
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
	l.At, l.Tuning = at, nil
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

// String prints the tree as nested loops, each with its function of the statements inside it.
func (t *Tree) String() string {
	var text strings.Builder
	printNode(&text, t.Root, "")
	return text.String()
}

func printNode(text *strings.Builder, node Node, indent string) {
	switch node := node.(type) {
	case *Leaf:
		text.WriteString(indent + node.Stmt + "\n")
	case *Sequence:
		for _, child := range node.Children {
			printNode(text, child, indent)
		}
	case *Band:
		for i, loop := range node.Loops {
			var functions []string
			for _, stmt := range node.Stmts() {
				f := loop.At[stmt].String()
				f = f[strings.IndexByte(f, '{')+1:]
				functions = append(functions, strings.Trim(f, " }"))
			}
			fmt.Fprintf(text, "%sfor { %s }%s\n", indent, strings.Join(functions, "; "), node.remarks(i))
			indent += "  "
		}
		printNode(text, node.Child, indent)
	}
}

func (b *Band) remarks(i int) (text string) {
	loop := b.Loops[i]
	if loop.Kind != Sequential {
		text += " " + loop.Kind.String()
	}
	if loop.Lanes > 0 {
		text += fmt.Sprintf("(%d)", loop.Lanes)
	}
	if loop.Coincident {
		text += " coincident"
	}
	if i == 0 && b.Permutable && len(b.Loops) > 1 {
		text += fmt.Sprintf(" permutable(%d)", len(b.Loops))
	}
	return text
}
