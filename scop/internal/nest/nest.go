// Package nest describes a region of a function symbolically: its loops, the conditions under which
// its blocks run, the shapes of its arrays, and what must hold for all that to be true.
//
// Detection asks only whether a description exists. The model is built from it.
package nest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// A Refusal says why a region has no description.
type Refusal struct {
	Kind    string // one of detect's kinds
	Instr   *ir.Instr
	Message string
}

// Blame returns where to report a refusal: at the instruction, if there is one and the programmer
// can find it, and otherwise at the region.
func Blame(in *ir.Instr, region ir.Pos) ir.Pos {
	if in != nil && in.Pos.IsValid() && (in.Loc != nil || in.Pos.File == region.File || !region.IsValid()) {
		return in.Pos
	}
	return region
}

// A Nest describes one region.
type Nest struct {
	*sym.Algebra
	Func   *Function
	Region Region

	Root  *Loop   // the region itself, as a loop that runs once
	Loops []*Loop // outer before inner
	Nodes []*Node // in program order
	Boxes []*Box

	Hoists       []*Hoist // in program order
	Arrays       []*Array
	Overlaps     []Overlap
	Requirements []Requirement
	LiveOuts     []*ir.Instr
	// OrdersErrno reports that calls may set errno to different values.
	OrdersErrno bool

	*decisions
	memo
	refusals  []Refusal
	revised   bool
	setsErrno bool
	inside    map[*ir.Block]*Node // nil for a block that is assumed not to run
	position  map[*ir.Instr]int
	accesses  map[*ir.Instr][]*Access
	all       []*Access
	resolved  map[*ir.Instr]ir.Value
	invariant map[*ir.Instr]*ir.Instr // to the first that computes the same
	hoists    map[*ir.Instr]*Hoist
	classes   map[*sym.Atom]*Hoist
	ranks     map[*ir.Instr]int
	rareCalls map[*ir.Block]*ir.Instr
	cases     map[*ir.Instr]Comparison
	peeked    []*ir.Block // before the region, with instructions whose operands were followed
	strides   []sym.Poly  // the factors by which the source multiplies counters
}

// decisions are what one attempt at a description learns for the next. Attempts end because all but
// the copies only grow, and so do those between one other decision and the next.
type decisions struct {
	pinned  map[*ir.Instr]bool     // looks invariant, but must stay where it is
	uniform map[*ir.Instr]bool     // a row's length, assumed to be that of the first row
	copies  map[*ir.Instr]ir.Value // a phi that only joins copies of one invariant
	carved  map[*ir.Instr]bool     // a pointer into a block that is taken for an array of its own
	boxed   map[*ir.Block]bool     // the header of a loop that becomes part of a statement
}

// Analyze describes a region, or says why it cannot.
func Analyze(f *Function, r Region) (*Nest, []Refusal) {
	if f.fragile != nil {
		return nil, []Refusal{*f.fragile}
	}
	b := budget.New(f.Options.steps())
	d := &decisions{map[*ir.Instr]bool{}, map[*ir.Instr]bool{}, map[*ir.Instr]ir.Value{}, map[*ir.Instr]bool{}, map[*ir.Block]bool{}}
	for {
		n := &Nest{Func: f, Region: r, decisions: d}
		if err := n.analyze(b); err != nil {
			return nil, []Refusal{GaveUp(err)}
		}
		switch {
		case n.revised:
		case len(n.refusals) > 0:
			return nil, n.refusals
		default:
			return n, nil
		}
	}
}

// GaveUp words an error of the algebra or of the integer sets.
func GaveUp(err error) Refusal {
	if errors.Is(err, budget.ErrSpent) {
		return Refusal{Kind: "Budget", Message: "describing these loops takes too many steps; split the nest, simplify its conditions, or raise -budget"}
	}
	return Refusal{Kind: "ComplexControl", Message: "the bounds and conditions of these loops have too many cases or too large constants"}
}

func (n *Nest) analyze(b *budget.Budget) (err error) {
	defer bail.Catch(&err)
	if n.screen(); len(n.refusals) > 0 {
		return nil
	}
	n.Algebra, n.memo = sym.New(b), newMemo()
	n.Spend(20 * len(n.position))
	n.accesses, n.resolved, n.invariant = map[*ir.Instr][]*Access{}, map[*ir.Instr]ir.Value{}, map[*ir.Instr]*ir.Instr{}
	n.hoists, n.classes, n.ranks = map[*ir.Instr]*Hoist{}, map[*sym.Atom]*Hoist{}, map[*ir.Instr]int{}
	for _, phase := range []func(){
		n.buildGraph, n.findInvariants, n.findCopies, n.findAccesses, n.pinOverwritten, n.findDomains, n.placeHoists, n.checkAccesses,
		n.assumeNoErrors, n.findArrays, n.checkAliasing, n.findLiveOuts,
	} {
		if phase(); n.Err() != nil || n.revised || len(n.refusals) > 0 {
			break
		}
	}
	return n.Err()
}

// Spend charges the budget, and gives up if the algebra has failed.
func (n *Nest) Spend(steps int) { bail.Out(n.Algebra.Spend(steps)) }

// revise asks for another attempt. What is invariant may change, so the copies must be found again.
func (n *Nest) revise() {
	clear(n.copies)
	n.revised = true
}

func (n *Nest) refuse(kind string, in *ir.Instr, format string, args ...any) {
	n.refusals = append(n.refusals, Refusal{kind, in, fmt.Sprintf(format, args...)})
}

// Defines returns v if it is an instruction of the region.
func (n *Nest) Defines(v ir.Value) *ir.Instr {
	if in, ok := v.(*ir.Instr); ok {
		if _, inside := n.inside[in.Block()]; inside {
			return in
		}
	}
	return nil
}

// mayFollow reports whether an invariant may be described by its operands.
func (n *Nest) mayFollow(in *ir.Instr) bool {
	if n.Defines(in) != nil {
		return true
	}
	if n.Func.claimed[in.Block()] {
		return false
	}
	n.peeked = append(n.peeked, in.Block())
	return true
}

// Trespasses reports whether the description relies on the inside of a region claimed since.
func (n *Nest) Trespasses() bool {
	return slices.ContainsFunc(n.peeked, func(b *ir.Block) bool { return n.Func.claimed[b] })
}

// NodeOf returns the node that runs an instruction of the region.
func (n *Nest) NodeOf(in *ir.Instr) *Node { return n.inside[in.Block()] }

// Position numbers the region's instructions in program order.
func (n *Nest) Position(in *ir.Instr) int { return n.position[in] }

// Depth returns the depth of the deepest loop.
func (n *Nest) Depth() int {
	depth := 0
	for _, l := range n.Loops {
		depth = max(depth, l.Depth)
	}
	return depth
}

// instrs calls visit for each instruction that runs, outside boxes, in program order.
func (n *Nest) instrs(visit func(*ir.Instr, *Node)) {
	for _, node := range n.Nodes {
		if node.Block != nil {
			for in := range node.Block.Instrs() {
				visit(in, node)
			}
		}
	}
}
