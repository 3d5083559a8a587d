package scop

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A Scop models one single-entry, single-exit region of a function. The model is exact
// whenever its assumptions hold.
type Scop struct {
	Func        *ir.Func
	Entry, Exit *ir.Block // Exit is the first block after the region; nil for a whole function
	// Blocks lists the region's blocks, Entry first. Error blocks, which the model assumes never
	// run, are among them only if nothing but the region leads to them.
	Blocks []*ir.Block
	// Depth is that of the deepest loop nest, and BoxedLoops counts the loops hidden in statements.
	Depth, BoxedLoops int

	// Params names the integers that are fixed while the region runs. Every set of the model
	// uses these names.
	Params []string
	// ParamValues defines each of Params. They can be evaluated once Setup has run.
	ParamValues []*Expr
	// Context holds for the parameters whenever generated code runs: it is known or checked.
	Context iset.Set

	Arrays   []*Array
	Stmts    []*Stmt        // in source order
	Schedule *schedule.Tree // the original order

	// Setup lists what to hoist and what to check. A step is safe only if all before it passed.
	Setup []Step
	// Probes lists the conditions on data that are tested after Setup. Only Open adds any.
	Probes []Probe
	// LiveOuts lists the values that are used after the region.
	LiveOuts []LiveOut

	source []record
	// ordinary holds if the loops around one of the deepest statements all have several trips.
	ordinary *Expr
	// origin is the model as it was built, if this one has openings, private scalars or splits.
	origin *Scop
}

// ArrayKind says where an array lives.
type ArrayKind uint8

const (
	// Memory is the program's own memory.
	Memory ArrayKind = iota
	// Scalar is an SSA value, or a web of phis, that crosses statements. It has no dimensions.
	Scalar
	// Temp is scratch space that generated code allocates, large enough for its accesses.
	Temp
	// Errno stands for the C library's errno. No operation loads or stores it; it only orders calls.
	// Calls that can set only one value, such as sqrt, need no order and do not access it.
	Errno
)

// An Array is a set of elements that overlaps no other array, unless both are only read.
// If it is written, different subscripts name different elements.
//
// An element of Memory is found like this: start at Base; for each dimension k add subscript k
// times Strides[k]; after each of the first Indirect dimensions, also add RowOffsets[k] and go on
// from the pointer stored there. Subscripts may be negative.
type Array struct {
	Name string
	// Source is what the array or scalar is called in the source.
	Source string
	Kind   ArrayKind
	Dims   int
	// Elem is the type of an element; neighbours in the last dimension lie side by side.
	Elem ir.Type
	// Indirect counts the leading dimensions that index tables of row pointers.
	Indirect int
	// LiveOut reports that the last value of a Scalar is used after the region.
	LiveOut bool

	// Local reports that Memory is an alloca or a block from malloc, which nothing touches but whole-element loads and stores
	// of the model. See [Scop.Forward] and [Scop.Shrink].
	Local bool
	// lasts reports that a Local array keeps its contents from one run of the region to the next.
	lasts bool

	// Loops counts the source's loops around all users of a Temp. No value passes between their iterations.
	Loops int
	// Shrunk reports that a Temp stands for a Local array, and has its subscripts. Those of any other are loop counters.
	Shrunk bool
	// OwnDims counts the dimensions that follow those counters, if a Temp holds copies of an array.
	OwnDims int

	// Base is the pointer at which Memory starts, defined before the region or by a Hoist.
	Base ir.Value
	// Strides gives the bytes between neighbours in each dimension of Memory. They can be
	// evaluated once Setup has run. The last, and those of row tables, are constants.
	Strides []*Expr
	// RowOffsets gives the place of the pointer within an entry of each row table, in bytes.
	RowOffsets []int64
	// InPlace lists the arrays that may be this very array, against the rule above. One instance
	// alone then touches each element, and the value that it writes depends on all that it reads
	// there, so any order of instances is right. The back end must not be told that they are apart.
	InPlace []*Array
}

// A Stmt is straight-line code that runs once for each point of its domain.
type Stmt struct {
	Name   string   // also the name of its domain's tuple
	Domain iset.Set // one dimension for each surrounding loop, outermost first
	// Body lists the operations in the order in which they run, operands first.
	Body []*Op
	// Accesses lists all that the body reads and writes, in order, also through calls.
	Accesses []*Access
	Pos      ir.Pos
	// Loops has the source's loop for each dimension of Domain. A model that is written by hand need not have it.
	Loops []SourceLoop
}

// A SourceLoop is a loop as it is written.
type SourceLoop struct {
	Header *ir.Block
	// Counter is the variable whose value the loop's dimension has, or empty if there is none.
	Counter string
	// HasFixedLength says that its trips are a constant.
	HasFixedLength bool
	// SparedDivisions counts those by a variable, in each iteration, that the model does without or makes by a constant.
	SparedDivisions int
}

// AccessKind says whether an access reads or writes.
type AccessKind uint8

const (
	// Read may read the elements.
	Read AccessKind = iota
	// MustWrite overwrites every element that it names.
	MustWrite
	// MayWrite is under a guard, or names more elements than it writes.
	MayWrite
)

// An Access relates each instance of a statement to the elements that it touches.
type Access struct {
	Stmt  *Stmt
	Kind  AccessKind
	Array *Array
	// Relation maps the statement's space to the array's. It need not repeat the domain.
	Relation iset.Map
	// Subscripts locate the first element touched, one for each dimension. They are meaningless
	// if Approximate, unless some are Loose.
	Subscripts []iset.PwAff
	// Approximate reports that Relation only bounds the access, whose operation computes its
	// own address.
	Approximate bool
	// Loose lists the dimensions in which the operation adds a value from data to the subscript; see [Op.Indices]. If there
	// are any, the access is approximate in those alone.
	Loose []int
}

// HasSubscripts reports whether Subscripts mean anything.
func (a *Access) HasSubscripts() bool { return !a.Approximate || len(a.Loose) > 0 }

// OpKind says what an operation does.
type OpKind uint8

const (
	// Invariant yields Value, which is fixed while the region runs.
	Invariant OpKind = iota
	// Affine yields Affine at the current instance, truncated to Type.
	Affine
	// Load reads Access. If that has no subscripts, Args[0] is the address.
	Load
	// Store writes Args[0] to Access. If that has no subscripts, Args[1] is the address.
	Store
	// Compute does what Instr does, with Args in place of all its operands, the callee included.
	// A boxed loop is a call of a function in a module of its own, which generated code must copy.
	Compute
)

// An Op is one operation of a statement. Branches on data have become guards and selects.
type Op struct {
	Kind OpKind
	Type ir.Type // of the result; for a Store, of the value stored
	Args []*Op
	// Guard, if not nil, is an i1 that must be true for the operation to run; otherwise the result
	// is arbitrary. Only operations that touch memory or may trap have one.
	Guard *Op

	Value  ir.Value
	Affine iset.PwAff
	Access *Access
	// Instr is the pattern of a Compute, which may belong to no block. For a Load or Store of
	// Memory it is the original instruction, which gives alignment and position.
	Instr *ir.Instr
	// Ends marks the test Args[0] <= Args[1] of a loop whose trips come from data; see [Stmt.End].
	Ends bool
}

// Indices returns the last arguments of a load or store, which are i64 values to add to its loose subscripts.
func (op *Op) Indices() []*Op {
	if op.Access == nil {
		return nil
	}
	return op.Args[len(op.Args)-len(op.Access.Loose):]
}

// Operands returns the operation's arguments, and its guard if it has one.
func (op *Op) Operands() []*Op {
	if op.Guard != nil {
		return append(slices.Clip(op.Args), op.Guard)
	}
	return op.Args
}

// Needs reports whether op is other, or is computed from it.
func (op *Op) Needs(other *Op) bool {
	seen := []*Op{op}
	for i := 0; i < len(seen); i++ {
		for _, operand := range seen[i].Operands() {
			if !slices.Contains(seen, operand) {
				seen = append(seen, operand)
			}
		}
	}
	return slices.Contains(seen, other)
}
