package nest

import (
	"fmt"
	"maps"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/rules"
)

// A Refusal says why a region has no description.
type Refusal struct {
	Kind    rules.Kind
	Instr   *ir.Instr // may be nil
	Message string
}

// A verdict is what a phase has to say besides its result. Its refusals stand unless its advice has something new.
type verdict struct {
	refusals []Refusal
	advice
}

func (v *verdict) refuse(kind rules.Kind, in *ir.Instr, format string, args ...any) {
	v.refusals = append(v.refusals, Refusal{kind, in, fmt.Sprintf(format, args...)})
}

// advice lists choices under which another attempt may do better.
type advice struct {
	pin, unify, carve, scan []*ir.Instr
	box, ragged             []*ir.Block
	copies                  map[*ir.Instr]ir.Value
}

// choices are the advice taken so far. Attempts end because all but the copies only grow, and so do those between
// one other choice and the next.
type choices struct {
	// guesses are the caller's, and no advice changes them.
	guesses map[ir.Value]int64
	pinned  map[*ir.Instr]bool     // looks invariant, but must stay where it is
	uniform map[*ir.Instr]bool     // a row's length, assumed to be that of the first row
	carved  map[*ir.Instr]bool     // a pointer into a block that is taken for an array of its own
	scanned map[*ir.Instr]bool     // an integer in a subscript that the check scans
	ragged  map[*ir.Block]bool     // the header of a loop whose trips come from those
	boxed   map[*ir.Block]bool     // the header of a loop that becomes part of a statement
	copies  map[*ir.Instr]ir.Value // a phi that only joins copies of one invariant
}

func newChoices() *choices {
	return &choices{
		pinned: map[*ir.Instr]bool{}, uniform: map[*ir.Instr]bool{}, carved: map[*ir.Instr]bool{},
		scanned: map[*ir.Instr]bool{}, ragged: map[*ir.Block]bool{}, boxed: map[*ir.Block]bool{}, copies: map[*ir.Instr]ir.Value{},
	}
}

// adopt takes advice, and reports whether any of it was new.
func (c *choices) adopt(a advice) bool {
	added := addAll(c.pinned, a.pin) + addAll(c.uniform, a.unify) + addAll(c.carved, a.carve)
	if added == 0 {
		added = addAll(c.scanned, a.scan) + addAll(c.ragged, a.ragged)
	}
	if added == 0 {
		added = addAll(c.boxed, a.box) // the last resort
	}
	if added > 0 {
		clear(c.copies) // what is invariant may have changed
		return true
	}
	known := len(c.copies)
	maps.Copy(c.copies, a.copies)
	return len(c.copies) > known
}

// addAll adds elements to a set, and counts those that are new.
func addAll[T comparable](set map[T]bool, elements []T) int {
	known := len(set)
	for _, e := range elements {
		set[e] = true
	}
	return len(set) - known
}
