// Package schedule holds schedule trees, which say in which order statement instances run.
package schedule

import (
	"github.com/facet/facet/internal/tuning"
	"github.com/facet/facet/scop/iset"
)

// A Tree orders the instances of some statements. Trees are immutable: edits return copies. One that
// is written as a literal should pass Validate before its other methods are used.
type Tree struct {
	// Domain has a set of instances for each statement, under its name.
	Domain iset.UnionSet
	Root   Node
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
	// Tuning is set by the optimizer alone.
	Tuning Tuning
}

// Tuning is opaque: it holds the optimizer's decisions about a loop, such as its register tiles, and
// the zero value holds none. They rest on facts about the optimizer's whole tree, so edits drop
// them, and a loop that is copied into another tree must not keep them.
type Tuning = tuning.Sealed

// LoopKind says how a loop is run.
type LoopKind uint8

const (
	// Sequential runs one iteration after another.
	Sequential LoopKind = iota
	// Parallel spreads the iterations over threads. The loop must carry no dependence.
	Parallel
	// Vector runs neighbouring iterations of an innermost loop in the lanes of vectors. The loop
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
