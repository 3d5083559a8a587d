package nest

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// Reason says why something is required.
type Reason uint8

// The reasons.
const (
	Wrap      Reason = iota // an integer must stay in range
	ErrorPath               // an error path must not be taken
	Shape                   // a loop must end or start as expected, or rows must be alike
)

// A Requirement must be met at every point of a domain for the description to be right.
type Requirement struct {
	Reason Reason
	Instr  *ir.Instr
	Domain *sym.Cond
	// Either Holds is set, or Need.
	Holds *sym.Cond
	Need  *Need
}

func (n *Nest) require(why Reason, in *ir.Instr, domain, holds *sym.Cond) {
	if holds != sym.True {
		n.Requirements = append(n.Requirements, Requirement{Reason: why, Instr: in, Domain: domain, Holds: holds})
	}
}

// Require records the needs of a value that an instruction of the region uses.
func (n *Nest) Require(needs []*Need, user *ir.Instr) { n.RequireAt(needs, user, n.NodeOf(user)) }

// RequireAt records the needs of a value that is used at a node.
func (n *Nest) RequireAt(needs []*Need, user *ir.Instr, node *Node) {
	for _, need := range needs {
		at := node
		if need.at != nil {
			at = need.at
		}
		n.Requirements = append(n.Requirements, Requirement{Reason: Wrap, Instr: user, Domain: at.Domain, Need: need})
	}
}
