package detect

import (
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/rules"
)

// A Rejection says why some loops are not part of a region, or why a region has no model.
type Rejection struct {
	Kind rules.Kind
	// Instr is the instruction in the way, if one is to blame.
	Instr *ir.Instr
	Pos   ir.Pos
	// Message is a sentence for the programmer.
	Message string
	// Loops lists the loops that it keeps from being optimized.
	Loops []*loops.Loop
}

// Error returns the position, if known, and the message.
func (r *Rejection) Error() string {
	if r.Pos.IsValid() {
		return r.Pos.String() + ": " + r.Message
	}
	return r.Message
}

// Unwrap returns iset.ErrBudget for a rejection of kind Budget.
func (r *Rejection) Unwrap() error {
	if r.Kind == rules.Budget {
		return budget.ErrSpent
	}
	return nil
}
