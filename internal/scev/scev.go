// Package scev says how the integers, pointers and conditions of a region evolve, as polynomials in the dimensions of
// its loops and in values that are fixed while it runs. In
//
//	for (i = 0; i < n; i++, p += m)
//	  for (j = i; j < n; j++) p[j] = 0;
//
// the dimensions are i and j, the inner loop starts at i and stops at n, and the address of p[j] is p + 4·m·i + 4·j.
//
// A description may have needs, such as that an unsigned sum does not wrap. Detection has them checked at run time,
// and [BackedgeCount] gives up unless it can prove them.
package scev

import (
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// Options say what an evaluator looks through.
type Options struct {
	// NoUnsigned leaves unsigned comparisons, divisions and extensions undescribed.
	NoUnsigned bool
	// Copies has phis that are known to equal another value.
	Copies map[*ir.Instr]ir.Value
	// Data has the integers that are taken for unknowns of their own.
	Data map[*ir.Instr]bool
	// Ragged has the headers of the loops whose exit tests may compare with those.
	Ragged map[*ir.Block]bool
	// Opaque and Hidden have instructions and blocks before the region whose values are taken as they are.
	Opaque map[*ir.Instr]bool
	Hidden map[*ir.Block]bool
	// Guesses has fixed integers that are described as positive constants, with the need that they are.
	Guesses map[ir.Value]int64
}

// An Evaluator describes the values of one region, on demand. Once its algebra has failed, it soon answers that it
// knows nothing, and keeps none of those answers.
type Evaluator struct {
	*sym.Algebra
	*flow.Graph

	options  Options
	fixed    map[*ir.Instr]*ir.Instr
	resolved map[*ir.Instr]ir.Value
	standIns map[Comparison]*ir.Instr
	cases    map[*ir.Instr]Comparison
	data     map[*ir.Instr]*sym.Atom
	followed []*ir.Block
	memo
}

// memo holds lazy results. Those found while a recurrence is being solved are provisional.
type memo struct {
	values    map[ir.Value]*Value
	tests     map[*flow.Edge]Test
	locals    map[*flow.Node]*sym.Cond
	starts    map[*flow.Loop]sym.Poly
	summaries map[*flow.Loop]*Summary

	solving []*flow.Loop // those of the recurrences under way
	undo    []func()     // forgets the provisional results
	depth   int          // of the recursion through operands
}

// maxDepth bounds the recursion through operands.
const maxDepth = 200

// New returns an evaluator for which only the values from before the region are fixed.
func New(algebra *sym.Algebra, graph *flow.Graph, options Options) *Evaluator {
	ev := &Evaluator{
		Algebra: algebra, Graph: graph, options: options,
		fixed: map[*ir.Instr]*ir.Instr{}, resolved: map[*ir.Instr]ir.Value{},
		standIns: map[Comparison]*ir.Instr{}, cases: map[*ir.Instr]Comparison{}, data: map[*ir.Instr]*sym.Atom{},
	}
	ev.Forget()
	return ev
}

// Fix declares that an instruction of the region always yields the same as first, which may be the instruction itself.
// Descriptions that were made before do not know that, until Forget.
func (ev *Evaluator) Fix(in, first *ir.Instr) { ev.fixed[in] = first }

// Forget drops all descriptions.
func (ev *Evaluator) Forget() {
	ev.memo = memo{
		values: map[ir.Value]*Value{}, tests: map[*flow.Edge]Test{}, locals: map[*flow.Node]*sym.Cond{},
		starts: map[*flow.Loop]sym.Poly{}, summaries: map[*flow.Loop]*Summary{},
	}
}

// remember returns table[key], computing it if need be. Every cycle ends at the unknown of a recurrence.
func remember[K comparable, V any](ev *Evaluator, table map[K]V, key K, compute func() V) V {
	if known, ok := table[key]; ok {
		return known
	}
	result := compute()
	if ev.Err() != nil {
		delete(table, key)
		return result
	}
	table[key] = result
	if len(ev.solving) > 0 {
		ev.undo = append(ev.undo, func() { delete(table, key) })
	}
	return result
}

// Resolve looks through phis that can have only one value.
func (ev *Evaluator) Resolve(v ir.Value) ir.Value {
	phi := ir.AsInstr(v, ir.OpPhi)
	if phi == nil || !ev.isVisible(phi) {
		return v
	}
	if original := ev.options.Copies[phi]; original != nil {
		return original
	}
	if known, ok := ev.resolved[phi]; ok {
		return known
	}
	ev.resolved[phi] = phi
	var only ir.Value
	for _, e := range ev.NodeOf(phi).Incoming() {
		switch arg := ev.Resolve(e.Value(phi)); {
		case arg == v:
		case only == nil:
			only = arg
		case only != arg:
			return phi
		}
	}
	ev.resolved[phi] = only
	return only
}

// isVisible reports whether an instruction runs in the region, outside boxes.
func (ev *Evaluator) isVisible(in *ir.Instr) bool {
	node := ev.NodeOf(in)
	return node != nil && node.Box == nil
}

// StripOffsets returns the pointer from which another is derived by getelementptr alone.
func (ev *Evaluator) StripOffsets(pointer ir.Value) ir.Value {
	for {
		pointer = ev.Resolve(pointer)
		gep := ir.AsInstr(pointer, ir.OpGEP)
		if gep == nil {
			return pointer
		}
		pointer = gep.Arg(0)
	}
}

// Invariant returns the value that stands for v ahead of the region, or nil if v may change in it.
func (ev *Evaluator) Invariant(v ir.Value) ir.Value {
	v = ev.Resolve(v)
	switch in := ev.Defines(v); {
	case in == nil:
		return v
	case ev.fixed[in] != nil:
		return ev.fixed[in]
	}
	return nil
}

// mayFollow reports whether an invariant may be described by its operands.
func (ev *Evaluator) mayFollow(in *ir.Instr) bool {
	if ev.Defines(in) != nil {
		return true
	}
	if ev.options.Hidden[in.Block()] {
		return false
	}
	ev.followed = append(ev.followed, in.Block())
	return true
}

func (ev *Evaluator) layout() ir.Layout { return ev.Region.Entry.Func().Module().Layout }

// Followed lists the blocks before the region with instructions that were described by their operands.
func (ev *Evaluator) Followed() []*ir.Block { return ev.followed }
