package detect

import (
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// Kind names what is in the way. The names are Polly's where it has one.
type Kind string

// The kinds of rejection.
const (
	FuncCall                  Kind = "FuncCall"                  // a call may have side effects
	NonSimpleMemoryAccess     Kind = "NonSimpleMemoryAccess"     // an access is volatile or atomic
	Alloca                    Kind = "Alloca"                    // a variable is allocated
	UnknownInst               Kind = "UnknownInst"               // an instruction or type is not modelled
	InvalidTerminator         Kind = "InvalidTerminator"         // a jump cannot be followed
	IrreducibleRegion         Kind = "IrreducibleRegion"         // a loop has several entries
	UnreachableInExit         Kind = "UnreachableInExit"         // the program ends inside the region
	ErrorBlock                Kind = "ErrorBlock"                // an error path is shared with later code
	NonAffBranch              Kind = "NonAffBranch"              // a branch or a check depends on data
	LoopBound                 Kind = "LoopBound"                 // a loop's trip count is not affine
	LoopHasNoExit             Kind = "LoopHasNoExit"             // a loop never ends
	LoopHasMultipleExits      Kind = "LoopHasMultipleExits"      // a loop's exits lead to different places
	NonAffineAccess           Kind = "NonAffineAccess"           // a subscript is not affine
	VariantBasePtr            Kind = "VariantBasePtr"            // the array changes between iterations
	IntToPtr                  Kind = "IntToPtr"                  // an address is made from an integer
	DifferentArrayElementSize Kind = "DifferentArrayElementSize" // an array is accessed with several types
	Alias                     Kind = "Alias"                     // an overlap cannot be ruled out or checked
	Assumption                Kind = "Assumption"                // an assumption cannot be checked, or cannot hold
	ComplexControl            Kind = "ComplexControl"            // the conditions have too many cases
	Budget                    Kind = "Budget"                    // the step budget is spent
	Entry                     Kind = "Entry"                     // no region can start or end at these blocks
	Unprofitable              Kind = "Unprofitable"              // too little is to be gained
	Skipped                   Kind = "Skipped"                   // an option or attribute leaves the code out
	Unverified                Kind = "Unverified"                // detecting the region again gave another outcome
)

// A Rejection says why some loops are not part of a region, or why a region has no model.
type Rejection struct {
	Kind Kind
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
	if r.Kind == Budget {
		return budget.ErrSpent
	}
	return nil
}
