package intrinsic

// The intrinsics that facet knows. LLVM's language reference says what each does.
const (
	// None is the ID of an ordinary function.
	None ID = iota
	// Other is the ID of every intrinsic that is not listed here.
	Other

	// Functions of floating-point numbers.

	Sqrt
	FAbs
	Floor
	Ceil
	Trunc
	RInt
	NearbyInt
	RoundEven
	Round
	CopySign
	Minimum
	Maximum
	MinNum
	MaxNum
	MinimumNum
	MaximumNum
	FMulAdd
	FMA
	LdExp
	PowI
	LRound
	LLRound
	LRInt
	LLRInt
	FPToSISat
	FPToUISat
	IsFPClass

	// Functions of the mathematical library.

	Sin
	Cos
	Tan
	ASin
	ACos
	ATan
	SinH
	CosH
	TanH
	Exp
	Exp2
	Exp10
	Log
	Log2
	Log10
	ATan2
	Pow

	// Functions of integers.

	SMin
	SMax
	UMin
	UMax
	Abs
	SAddSat
	UAddSat
	SSubSat
	USubSat
	FShl
	FShr
	CtPop
	CtLZ
	CtTZ
	BSwap
	BitReverse
	SCmp
	UCmp
	SAddOverflow
	UAddOverflow
	SSubOverflow
	USubOverflow
	SMulOverflow
	UMulOverflow

	// Reductions of a vector.

	ReduceAdd
	ReduceMul
	ReduceAnd
	ReduceOr
	ReduceXor
	ReduceSMin
	ReduceSMax
	ReduceUMin
	ReduceUMax
	ReduceFMin
	ReduceFMax
	ReduceFMinimum
	ReduceFMaximum
	ReduceFAdd
	ReduceFMul

	// Memory.

	MemSet
	MemCpy
	MemMove
	MemSetInline
	MemCpyInline
	MaskedLoad
	MaskedStore
	StackSave
	StackRestore
	ThreadLocalAddress

	// Hints.

	Expect
	ExpectWithProbability
	LifetimeStart
	LifetimeEnd
	Assume
	NoAliasScope
	DoNothing
	Prefetch
	VarAnnotation
	PseudoProbe
	DbgValue
	DbgDeclare
	DbgLabel
	DbgAssign
	SideEffect
	InvariantStart
	InvariantEnd
	IsConstant

	// Control.

	Trap
	UBSanTrap
	DebugTrap
	ReturnAddress
	AddressOfReturnAddress
	FrameAddress
	LocalEscape
	BranchFunnel
	Deoptimize
)

var table = [...]entry{
	Other: {name: "other"},

	Sqrt:       {"sqrt", "f:f", Pure | Lanewise},
	FAbs:       {"fabs", "f:f", Pure | Lanewise},
	Floor:      {"floor", "f:f", Pure | Lanewise},
	Ceil:       {"ceil", "f:f", Pure | Lanewise},
	Trunc:      {"trunc", "f:f", Pure | Lanewise},
	RInt:       {"rint", "f:f", Pure | Lanewise},
	NearbyInt:  {"nearbyint", "f:f", Pure | Lanewise},
	RoundEven:  {"roundeven", "f:f", Pure | Lanewise},
	Round:      {"round", "f:f", Pure | Lanewise},
	CopySign:   {"copysign", "f:ff", Pure | Lanewise},
	Minimum:    {"minimum", "f:ff", Pure | Lanewise},
	Maximum:    {"maximum", "f:ff", Pure | Lanewise},
	MinNum:     {"minnum", "f:ff", Pure},
	MaxNum:     {"maxnum", "f:ff", Pure},
	MinimumNum: {"minimumnum", "f:ff", Pure},
	MaximumNum: {"maximumnum", "f:ff", Pure},
	FMulAdd:    {"fmuladd", "f:fff", Pure | Lanewise},
	FMA:        {"fma", "f:fff", Pure | Lanewise},
	LdExp:      {"ldexp", "f:fn", Pure},
	PowI:       {"powi", "f:fn", Pure},
	LRound:     {"lround", "n:?", Pure},
	LLRound:    {"llround", "n:?", Pure},
	LRInt:      {"lrint", "n:?", Pure},
	LLRInt:     {"llrint", "n:?", Pure},
	FPToSISat:  {"fptosi.sat", "n:?", Pure},
	FPToUISat:  {"fptoui.sat", "n:?", Pure},
	IsFPClass:  {"is.fpclass", "n:?n", Pure},

	Sin:   {"sin", "f:f", Pure},
	Cos:   {"cos", "f:f", Pure},
	Tan:   {"tan", "f:f", Pure},
	ASin:  {"asin", "f:f", Pure},
	ACos:  {"acos", "f:f", Pure},
	ATan:  {"atan", "f:f", Pure},
	SinH:  {"sinh", "f:f", Pure},
	CosH:  {"cosh", "f:f", Pure},
	TanH:  {"tanh", "f:f", Pure},
	Exp:   {"exp", "f:f", Pure},
	Exp2:  {"exp2", "f:f", Pure},
	Exp10: {"exp10", "f:f", Pure},
	Log:   {"log", "f:f", Pure},
	Log2:  {"log2", "f:f", Pure},
	Log10: {"log10", "f:f", Pure},
	ATan2: {"atan2", "f:ff", Pure},
	Pow:   {"pow", "f:ff", Pure},

	SMin:         {"smin", "i:ii", Pure | Lanewise},
	SMax:         {"smax", "i:ii", Pure | Lanewise},
	UMin:         {"umin", "i:ii", Pure | Lanewise},
	UMax:         {"umax", "i:ii", Pure | Lanewise},
	Abs:          {"abs", "i:in", Pure | Lanewise},
	SAddSat:      {"sadd.sat", "i:ii", Pure | Lanewise},
	UAddSat:      {"uadd.sat", "i:ii", Pure | Lanewise},
	SSubSat:      {"ssub.sat", "i:ii", Pure | Lanewise},
	USubSat:      {"usub.sat", "i:ii", Pure | Lanewise},
	FShl:         {"fshl", "i:iii", Pure | Lanewise},
	FShr:         {"fshr", "i:iii", Pure | Lanewise},
	CtPop:        {"ctpop", "i:i", Pure},
	CtLZ:         {"ctlz", "i:in", Pure},
	CtTZ:         {"cttz", "i:in", Pure},
	BSwap:        {"bswap", "i:i", Pure},
	BitReverse:   {"bitreverse", "i:i", Pure},
	SCmp:         {"scmp", "n:?n", Pure},
	UCmp:         {"ucmp", "n:?n", Pure},
	SAddOverflow: {"sadd.with.overflow", "?:nn", Pure},
	UAddOverflow: {"uadd.with.overflow", "?:nn", Pure},
	SSubOverflow: {"ssub.with.overflow", "?:nn", Pure},
	USubOverflow: {"usub.with.overflow", "?:nn", Pure},
	SMulOverflow: {"smul.with.overflow", "?:nn", Pure},
	UMulOverflow: {"umul.with.overflow", "?:nn", Pure},

	ReduceAdd:      {"vector.reduce.add", "?:?", Pure},
	ReduceMul:      {"vector.reduce.mul", "?:?", Pure},
	ReduceAnd:      {"vector.reduce.and", "?:?", Pure},
	ReduceOr:       {"vector.reduce.or", "?:?", Pure},
	ReduceXor:      {"vector.reduce.xor", "?:?", Pure},
	ReduceSMin:     {"vector.reduce.smin", "?:?", Pure},
	ReduceSMax:     {"vector.reduce.smax", "?:?", Pure},
	ReduceUMin:     {"vector.reduce.umin", "?:?", Pure},
	ReduceUMax:     {"vector.reduce.umax", "?:?", Pure},
	ReduceFMin:     {"vector.reduce.fmin", "?:?", Pure},
	ReduceFMax:     {"vector.reduce.fmax", "?:?", Pure},
	ReduceFMinimum: {"vector.reduce.fminimum", "?:?", Pure},
	ReduceFMaximum: {"vector.reduce.fmaximum", "?:?", Pure},
	ReduceFAdd:     {"vector.reduce.fadd", "f:f?", Pure},
	ReduceFMul:     {"vector.reduce.fmul", "f:f?", Pure},

	MemSet:             {"memset", "?:pnnn ?:pnnnn", Writes | Transfer},
	MemCpy:             {"memcpy", "?:ppnn ?:ppnnn", Reads | Writes | Transfer},
	MemMove:            {"memmove", "?:ppnn ?:ppnnn", Reads | Writes | Transfer},
	MemSetInline:       {"memset.inline", "?:pnnn", Writes | Transfer},
	MemCpyInline:       {"memcpy.inline", "?:ppnn", Reads | Writes | Transfer},
	MaskedLoad:         {"masked.load", "?:pn? ?:pnn?", Reads},
	MaskedStore:        {"masked.store", "?:?pn ?:?pnn", Writes},
	StackSave:          {"stacksave", "", 0},
	StackRestore:       {"stackrestore", "", 0},
	ThreadLocalAddress: {"threadlocal.address", "", 0},

	Expect:                {"expect", "i:ii", Pure},
	ExpectWithProbability: {"expect.with.probability", "i:ii?", Pure},
	LifetimeStart:         {"lifetime.start", "?:p ?:np", Reads | Writes | Marker},
	LifetimeEnd:           {"lifetime.end", "?:p ?:np", Reads | Writes | Marker},
	Assume:                {"assume", "?:?", Anchored | Marker},
	NoAliasScope:          {"experimental.noalias.scope.decl", "?:?", Anchored | Marker},
	DoNothing:             {"donothing", "", Marker},
	Prefetch:              {"prefetch", "", Marker},
	VarAnnotation:         {"var.annotation", "", Marker},
	PseudoProbe:           {"pseudoprobe", "", Marker},
	DbgValue:              {"dbg.value", "", Marker},
	DbgDeclare:            {"dbg.declare", "", Marker},
	DbgLabel:              {"dbg.label", "", Marker},
	DbgAssign:             {"dbg.assign", "", Marker},
	SideEffect:            {"sideeffect", "", 0},
	InvariantStart:        {"invariant.start", "", 0},
	InvariantEnd:          {"invariant.end", "", 0},
	IsConstant:            {"is.constant", "", 0},

	Trap:                   {"trap", "", 0},
	UBSanTrap:              {"ubsantrap", "", 0},
	DebugTrap:              {"debugtrap", "", 0},
	ReturnAddress:          {"returnaddress", "", NeedsFrame},
	AddressOfReturnAddress: {"addressofreturnaddress", "", NeedsFrame},
	FrameAddress:           {"frameaddress", "", NeedsFrame},
	LocalEscape:            {"localescape", "", NeedsFrame},
	BranchFunnel:           {"icall.branch.funnel", "", NeedsFrame},
	Deoptimize:             {"experimental.deoptimize", "", NeedsFrame},
}
