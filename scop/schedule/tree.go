// Package schedule holds schedule trees, which say in which order statement instances run.
package schedule

import (
	"github.com/facet/facet/scop/iset"
)

// A Tree orders the instances of some statements. Trees are immutable: edits return copies. One that
// is written as a literal should pass Validate before its other methods are used.
type Tree struct {
	// Domain has a set of instances for each statement, under its name.
	Domain iset.UnionSet
	Root   Node
	// These reshape the model, in this order, before Root orders its statements. Forwarded names temporaries of the
	// program's whose elements are computed where they are read, and Shrunk those that become scratch memory.
	Forwarded []string
	Detached  []Detachment
	Cuts      []Cut
	Openings  []Opening
	Private   []Private
	Splits    []Split
	Shrunk    []string
	// Otherwise, if not nil, is tried on data for which an opening fails. It has no openings itself.
	Otherwise *Tree
}

// WithRoot returns a tree that orders the same statements in another way.
func (t *Tree) WithRoot(root Node) *Tree {
	other := *t
	other.Root = root
	return &other
}

// A Node is a *Band, a *Sequence or a *Leaf.
type Node interface {
	// Stmts names the statements below the node.
	Stmts() []string
	node()
}

// A Leaf runs one statement. Instances that the loops above it do not tell apart run in
// lexicographic order.
type Leaf struct{ Stmt string }

// A Sequence runs its children one after another. No statement is below two of them.
type Sequence struct{ Children []Node }

// A Band is a perfect nest of loops around its child.
type Band struct {
	Loops []Loop
	// Permutable reports that the loops may be put in any order, and so may be tiled. It is a
	// remark: no check trusts it.
	Permutable bool
	Child      Node
}

// A Loop runs instances in the order of an integer function of them.
type Loop struct {
	// At gives, for each statement below the loop, a function with all of its dimensions.
	At   map[string]iset.PwAff
	Kind LoopKind
	// Lanes is how many iterations an Unrolled or Vector loop runs at once. For a Vector loop,
	// zero leaves the choice to the code generator.
	Lanes int
	// Packs lets a Vector loop keep the operands that its lanes gather in a panel, if a loop inside it reads them again.
	Packs bool
	// InOrder makes a Vector loop add up floats lane by lane, so that it may carry sums whose order must stay.
	InOrder bool
	// MinWork is the number of operations below which a Parallel loop stays on one thread.
	MinWork int64
	// Registers lists the statements that run in register tiles along this loop.
	Registers []RegisterTile
}

// IsPlain reports whether each iteration of the loop ends before the next begins.
func (l Loop) IsPlain() bool { return l.Kind != Parallel && l.Kind != Vector && len(l.Registers) == 0 }

// LoopKind says how a loop is run.
type LoopKind uint8

const (
	// Sequential runs one iteration after another.
	Sequential LoopKind = iota
	// Parallel spreads the iterations over threads. The loop must carry no dependence.
	Parallel
	// Vector runs neighbouring iterations in the lanes of vectors, with all the loops inside, which must be plain. The loop
	// must carry no dependence, but for reductions.
	Vector
	// Unrolled repeats the body, keeping the order of the iterations.
	Unrolled
)

// String returns the kind's name in lower case.
func (k LoopKind) String() string {
	if k > Unrolled {
		return "unknown"
	}
	return [...]string{"sequential", "parallel", "vector", "unrolled"}[k]
}

func (*Leaf) node()     {}
func (*Sequence) node() {}
func (*Band) node()     {}

// Stmts names the leaf's statement.
func (l *Leaf) Stmts() []string { return []string{l.Stmt} }

// Stmts names the statements inside the band.
func (b *Band) Stmts() []string { return b.Child.Stmts() }

// Stmts names the statements of all children, in order.
func (s *Sequence) Stmts() []string {
	var names []string
	for _, child := range s.Children {
		names = append(names, child.Stmts()...)
	}
	return names
}
