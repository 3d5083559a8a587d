package gossa

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
)

// A function is an ir.Func under construction.
type function struct {
	*module
	ssa *ssa.Function
	ir  *ir.Func
	b   *ir.Builder

	values  map[ssa.Value][]ir.Value // the leaves of each
	results []*ir.Param              // where each leaf of the results goes; nil drops it
	endings []ending
	// first and last give the IR blocks of each SSA block that is lowered, by index.
	first, last []*ir.Block
	current     *ssa.BasicBlock
	nonNil      map[ssa.Value][]*ssa.BasicBlock // the blocks that check each pointer
	operators   map[token.Pos]operator

	callee      callee
	boxed       map[ssa.Value]types.Type // see [function.concrete]
	boxedResult types.Type
	expected    []ir.Value // for each guess
	isCallee    bool

	done   bool
	writes bool // to memory that is not its own
	size   int  // in SSA instructions, once its callees are inlined
}

// maxSize keeps calls from multiplying a loop's body beyond what a polyhedral model can take.
const maxSize = 4000

func (m *module) newFunction(c callee) *function {
	f := &function{
		module: m, ssa: c.fn, callee: c,
		values: map[ssa.Value][]ir.Value{}, nonNil: map[ssa.Value][]*ssa.BasicBlock{}, boxed: map[ssa.Value]types.Type{},
		first: make([]*ir.Block, len(c.fn.Blocks)), last: make([]*ir.Block, len(c.fn.Blocks)),
	}
	for i, t := range c.boxed {
		f.boxed[c.fn.Params[i]] = t
	}
	m.functions[c.fn] = append(m.functions[c.fn], f)
	return f
}

func (f *function) define(name string, result ir.Type) {
	f.ir = f.module.ir.NewFunc(name, ir.FuncType(result))
	f.ir.Pos = f.irPos(f.ssa.Pos())
	f.ir.Attrs = checkedAttrs()
}

func checkedAttrs() ir.Attrs {
	return ir.Attrs{{Key: "nounwind"}, {Key: "facet-checked-memory", Quoted: true}}
}

// lowerFunction gives the IR function these parameters: what is expected, captured variables, arguments, results.
func (m *module) lowerFunction(c callee, name, linkage string) *function {
	if len(c.fn.Blocks) == 0 {
		m.refuse("Call", "%s has no Go body to inline", m.funcName(c.fn))
	}
	f := m.newFunction(c)
	f.isCallee = linkage != ""
	if f.isCallee {
		f.boxedResult = f.findBoxedResult()
	}
	results := f.resultLeaves()
	returned := ir.Void
	if len(results) == 1 {
		returned, results = results[0].typ, nil
	}
	f.define(name, returned)
	f.ir.Linkage = linkage
	f.declareExpected()
	for _, free := range c.fn.FreeVars {
		f.declareParam(free)
	}
	for _, param := range c.fn.Params {
		f.declareParam(param)
	}
	for _, part := range results {
		f.declareResult("result", part)
	}
	f.lowerBody()
	return f
}

func (f *function) resultLeaves() []leaf {
	if f.boxedResult != nil {
		return f.leaves(f.boxedResult)
	}
	return f.leaves(f.ssa.Signature.Results())
}

func (f *function) declareExpected() {
	for range f.guesses {
		f.expected = append(f.expected, f.ir.AddParam("expected", ir.Ptr))
	}
}

func (f *function) declareParam(v ssa.Value) {
	values := []ir.Value{}
	for _, part := range f.leaves(f.leafType(v)) {
		param := f.ir.AddParam(v.Name()+part.suffix, part.typ)
		param.Source = f.sourceOfPart(v, part.offset)
		if part.role == extent {
			param.Attrs = ir.Attrs{{Key: "range", Value: fmt.Sprintf("%s 0, %d", part.typ, minInt(part.typ).Int())}}
		}
		values = append(values, param)
	}
	f.values[v] = values
}

func (f *function) declareResult(name string, part leaf) {
	f.results = append(f.results, f.addOutput(name+part.suffix, part.stored()))
}

func (f *function) addOutput(name string, t ir.Type) *ir.Param {
	param := f.ir.AddParam(name+".out", ir.Ptr)
	param.Attrs = f.validPointer(f.module.ir.Layout.SizeOf(t)).With(ir.Attr{Key: "noalias"})
	return param
}

func (m *module) irPos(pos token.Pos) ir.Pos {
	at := m.prog.ssa.Fset.Position(pos)
	return ir.Pos{File: at.Filename, Line: at.Line, Col: at.Column}
}

func (f *function) moveTo(pos token.Pos) {
	if pos.IsValid() {
		f.pos, f.b.Pos = pos, f.irPos(pos)
	}
}

func (f *function) lowerBody() {
	f.checkConversions()
	f.checkHeaders()
	live := f.liveBlocks()
	if !live[0] {
		f.refuse("EarlyExit", "it ends only by panicking, or never")
	}
	f.b = ir.NewBuilder(f.ir.NewBlock("entry"))
	f.moveTo(f.ssa.Pos())
	order := slices.DeleteFunc(f.ssa.DomPreorder(), func(b *ssa.BasicBlock) bool { return !live[b.Index] })
	for _, block := range order {
		f.first[block.Index] = f.ir.NewBlock(block.Comment)
	}
	f.b.Br(f.first[0])
	for _, block := range order {
		f.current = block
		f.b.SetBlock(f.first[block.Index])
		f.moveTo(blockPos(block))
		for _, instr := range block.Instrs {
			if _, isPhi := instr.(*ssa.Phi); !isPhi { // its position is the variable's declaration
				f.moveTo(instr.Pos())
			}
			if f.lowerInstr(instr); f.b.Block().Term() != nil {
				break
			}
		}
		f.last[block.Index] = f.b.Block()
		if f.size += len(block.Instrs); f.size > maxSize {
			f.refuse("TooLarge", "the loop has more than %d operations once its calls are inlined", maxSize)
		}
	}
	for _, block := range order {
		f.fillPhis(block)
	}
	if err := f.b.Err(); err != nil {
		panic(err)
	}
	f.done = true
}

// blockPos stands in for the instructions at the start of a block that have no position.
func blockPos(block *ssa.BasicBlock) token.Pos {
	for _, instr := range block.Instrs {
		if _, isPhi := instr.(*ssa.Phi); !isPhi && instr.Pos().IsValid() {
			return instr.Pos()
		}
	}
	return token.NoPos
}

func (f *function) fillPhis(block *ssa.BasicBlock) {
	for _, instr := range block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			return
		}
		for i, pred := range block.Preds {
			if from := f.last[pred.Index]; from != nil && slices.Contains(f.takenSuccs(pred), block) {
				for j, v := range choose(f.concrete(phi) != nil, f.contents, f.value)(phi.Edges[i]) {
					f.values[phi][j].(*ir.Instr).AddIncoming(v, from)
				}
			}
		}
	}
}

// target returns the IR block that an edge to block leads to.
func (f *function) target(block *ssa.BasicBlock) *ir.Block {
	if lowered := f.first[block.Index]; lowered != nil {
		return lowered
	}
	return f.panicBlock(f.b)
}

// panicBlock makes a block for each check, so that every loop and branch keeps a single exit of its own.
func (m *module) panicBlock(from *ir.Builder) *ir.Block {
	b := ir.NewBuilder(from.NewBlock("panic"))
	b.Pos = from.Pos
	b.Call(m.panicFunc())
	b.Unreachable()
	return b.Block()
}

// require panics unless cond holds.
func (f *function) require(cond ir.Value) {
	if cond == ir.Value(ir.Bool(true)) {
		return
	}
	next := f.ir.NewBlock("ok")
	next.MoveAfter(f.b.Block())
	f.b.CondBr(cond, next, f.panicBlock(f.b))
	f.b.SetBlock(next)
}

func (f *function) lowerInstr(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.DebugRef, *ssa.RunDefers: // a defer itself is refused
	case *ssa.Jump, *ssa.If:
		if succs := f.takenSuccs(f.current); len(succs) == 1 {
			f.b.Br(f.target(succs[0]))
		} else {
			f.b.CondBr(f.scalar(instr.(*ssa.If).Cond), f.target(succs[0]), f.target(succs[1]))
		}
	case *ssa.Return:
		f.lowerReturn(instr.Results)
	case *ssa.Call:
		if f.ssa == f.root && instr.Pos() == f.ssa.Pos() { // the outliner's mark
			f.lowerReturn(instr.Call.Args)
		} else {
			f.values[instr] = f.call(instr)
		}
	case *ssa.Store:
		f.lowerStore(instr)
	case ssa.Value:
		f.values[instr] = f.compute(instr)
	default:
		f.refuseInstr(instr)
	}
}

func (f *function) lowerReturn(results []ssa.Value) {
	var values []ir.Value
	for _, result := range results {
		values = append(values, choose(f.boxedResult != nil, f.contents, f.value)(result)...)
	}
	if f.results == nil && len(values) == 1 {
		f.b.Ret(values[0])
		return
	}
	for i, v := range values {
		if f.results[i] != nil {
			f.b.Store(f.widenBool(v), f.results[i])
		}
	}
	f.endings = append(f.endings, ending{f.b.Ret(nil), results})
}

func (f *function) refuseInstr(instr ssa.Instruction) {
	switch instr.(type) {
	case *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		f.refuse("Allocation", "make allocates memory")
	case *ssa.Lookup, *ssa.MapUpdate:
		f.refuse("Map", "a map is used")
	case *ssa.Range, *ssa.Next:
		f.refuse("String", "range over a string or map does not step evenly")
	case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.TypeAssert:
		f.refuse("Interface", "a value is converted to or from an interface")
	case *ssa.Go, *ssa.Send, *ssa.Select:
		f.refuse("Concurrency", "a goroutine or channel is used")
	case *ssa.Defer:
		f.refuse("Defer", "a call is deferred")
	}
	f.refuse("Unsupported", "the operation %s has no IR", instr)
}
