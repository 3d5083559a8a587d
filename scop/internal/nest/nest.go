// Package nest describes a region of a function symbolically: its loops, the conditions under which
// its blocks run, the shapes of its arrays, and what must hold for all that to be true.
//
// Detection asks only whether a description exists. The model is built from it.
//
// A description is made in phases, which attempt lists. Each takes the results of earlier ones, changes none of them,
// and returns its own with a verdict. Some choices can be judged only by a late phase, such as whether a load may be
// hoisted. Such a phase gives advice, and [Describe] starts again with it.
package nest

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/scop/rules"
)

// A Nest describes one region.
type Nest struct {
	Func *Function
	*scev.Evaluator
	*Invariants
	*Domains
	*Memory

	Hoists       []*Hoist // in program order
	Data         Data
	Overlaps     []Overlap
	Requirements Requirements
	LiveOuts     []*ir.Instr
	// Version has the values that are taken for constants.
	Version Version
	// OrdersErrno reports that calls may set errno to different values.
	OrdersErrno bool
}

// Describe returns the description of a region, or else why it has none.
func Describe(f *Function, r region.Region) (*Nest, []Refusal) { return Version{}.Describe(f, r) }

// Describe is the function [Describe] for the version's values.
func (version Version) Describe(f *Function, r region.Region) (*Nest, []Refusal) {
	screened, v := screen(f, r)
	if len(v.refusals) > 0 {
		return nil, v.refusals
	}
	steps := budget.New(f.steps())
	chosen := newChoices()
	chosen.guesses = version.Guesses
	for {
		algebra := sym.New(steps)
		var last verdict
		var revised bool
		n := attempt(f, screened, chosen, algebra, func(v verdict) bool {
			last = v
			revised = chosen.adopt(v.advice)
			return algebra.Err() != nil || revised || len(v.refusals) > 0
		})
		switch {
		case algebra.Err() != nil:
			return nil, []Refusal{GaveUp(algebra.Err())}
		case n != nil:
			n.Version = version
			return n, nil
		case !revised:
			return nil, last.refusals
		}
	}
}

// attempt runs the phases under some choices. It returns nil as soon as stops says so of a verdict.
func attempt(f *Function, screened *screening, chosen *choices, algebra *sym.Algebra, stops func(verdict) bool) *Nest {
	values, v := buildGraph(f, screened, chosen, algebra)
	if stops(v) {
		return nil
	}
	invariants := findInvariants(f, values, screened.errno, chosen)
	if stops(findCopies(values, invariants)) {
		return nil
	}
	data := findData(values, chosen)
	refs, v := findReferences(f, values, invariants, data, screened.errno)
	if stops(v) || stops(findOverwritten(f, invariants, refs)) {
		return nil
	}
	domains, branching, v := findDomains(f, values, invariants, refs, data)
	if stops(v) {
		return nil
	}
	ahead := lookahead{f, values, invariants, refs, domains, data}
	if stops(checkData(ahead)) {
		return nil
	}
	hoists, hoisting, v := placeHoists(ahead)
	if stops(v) {
		return nil
	}
	addressing, v := checkReferences(ahead, screened.errno)
	if stops(v) {
		return nil
	}
	passing, v := assumeNoErrors(ahead, screened.rareCalls)
	if stops(v) {
		return nil
	}
	memory, identifying, v := findArrays(ahead, hoists)
	if stops(v) {
		return nil
	}
	overlaps, v := findOverlaps(f, algebra, memory.Arrays)
	if stops(v) || stops(checkSteering(ahead, overlaps)) {
		return nil
	}
	liveOuts, v := findLiveOuts(f, values)
	if stops(v) {
		return nil
	}
	return &Nest{
		Func: f, Evaluator: values, Invariants: invariants, Domains: domains, Memory: memory,
		Data: data, Hoists: hoists, Overlaps: overlaps, LiveOuts: liveOuts, OrdersErrno: screened.errno.needsOrder,
		Requirements: data.cover(algebra, slices.Concat(branching, hoisting, addressing, passing, identifying)),
	}
}

// buildGraph returns an evaluator on the graph of the blocks that run.
func buildGraph(f *Function, screened *screening, chosen *choices, algebra *sym.Algebra) (*scev.Evaluator, verdict) {
	var v verdict
	graph, endless := flow.Build(algebra, f.Loops, screened.region, flow.Options{Skipped: screened.skipped, Boxed: chosen.boxed})
	if endless != nil {
		v.refuse(rules.LoopHasNoExit, endless.Header.Term(), "the loop never ends")
		return nil, v
	}
	algebra.Charge(20 * graph.Size())
	return scev.New(algebra, graph, scev.Options{
		NoUnsigned: f.Options.NoUnsignedOperations, Copies: chosen.copies, Data: chosen.scanned, Opaque: chosen.carved, Hidden: f.claimed,
		Guesses: chosen.guesses, Ragged: chosen.ragged,
	}), v
}

// GaveUp words an error of the algebra or of the integer sets.
func GaveUp(err error) Refusal {
	if errors.Is(err, budget.ErrSpent) {
		const message = "describing these loops takes too many steps; split the nest, simplify its conditions, or raise Options.Budget"
		return Refusal{Kind: rules.Budget, Message: message}
	}
	const message = "the bounds and conditions of these loops have too many cases or too large constants"
	return Refusal{Kind: rules.ComplexControl, Message: message}
}

// Trespasses reports whether the description relies on the inside of a region claimed since.
func (n *Nest) Trespasses() bool {
	return slices.ContainsFunc(n.Followed(), func(b *ir.Block) bool { return n.Func.claimed[b] })
}
