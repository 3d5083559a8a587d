package rules

// Kind names what is in the way. The names are Polly's where it has one.
type Kind string

// The kinds of rejection.
const (
	FuncCall                  Kind = "FuncCall"                  // a call may have side effects
	NonSimpleMemoryAccess     Kind = "NonSimpleMemoryAccess"     // an access is volatile or atomic
	Alloca                    Kind = "Alloca"                    // a variable is allocated
	UnknownInst               Kind = "UnknownInst"               // an instruction or type is not modelled
	Rounding                  Kind = "Rounding"                  // any change to the function might change how it rounds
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
	NeverRuns                 Kind = "NeverRuns"                 // new code would never run
	Skipped                   Kind = "Skipped"                   // an option or attribute leaves the code out
	Unverified                Kind = "Unverified"                // detecting the region again gave another outcome
)
