package nest

import (
	"cmp"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// Reason says why something is required.
type Reason uint8

// The reasons.
const (
	Wrap      Reason = iota // an integer must stay in range
	ErrorPath               // an error path must not be taken
	Shape                   // a loop must end or start as expected, or rows must be alike
	SameField               // a pointer that is loaded twice must not have changed
)

// A Requirement must be met at every point of a domain for the description to be right.
type Requirement struct {
	Reason Reason
	Instr  *ir.Instr
	Domain *sym.Cond
	// Either Holds is set, or Need.
	Holds *sym.Cond
	Need  *scev.Need
}

// Requirements is a list to which a phase adds.
type Requirements []Requirement

func (list *Requirements) require(why Reason, in *ir.Instr, domain, holds *sym.Cond) {
	if holds != sym.True {
		*list = append(*list, Requirement{Reason: why, Instr: in, Domain: domain, Holds: holds})
	}
}

// Meet adds the needs of a value that an instruction uses at a node.
func (list *Requirements) Meet(needs []*scev.Need, user *ir.Instr, at *flow.Node, domains *Domains) {
	for _, need := range needs {
		why := Wrap
		if need.IsExact() {
			why = Shape
		}
		*list = append(*list, Requirement{Reason: why, Instr: user, Domain: domains.Domain(cmp.Or(need.At, at)), Need: need})
	}
}
