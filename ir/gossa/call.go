package gossa

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

func (f *function) call(call *ssa.Call) []ir.Value {
	common := call.Common()
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), call)
	}
	fn := common.StaticCallee()
	switch {
	case common.IsInvoke():
		f.refuse("DynamicCall", "method %s is called through an interface", common.Method.Name())
	case fn == nil:
		f.refuse("DynamicCall", "a function value is called")
	}
	operands := common.Args
	if closure, ok := common.Value.(*ssa.MakeClosure); ok {
		operands = slices.Concat(closure.Bindings, operands)
	}
	var args []ir.Value
	for _, operand := range operands {
		args = append(args, f.value(operand)...)
	}
	if result := f.library(fn, args); result != nil {
		return []ir.Value{result}
	}
	callee := f.lowerCallee(fn)
	f.size += callee.size
	if callee.writes {
		f.noteWritingCall(call)
	}
	if callee.results == nil {
		if result := f.b.Call(callee.ir, args...); result.Type() != ir.Void {
			return []ir.Value{result}
		}
		return nil
	}
	parts := f.leaves(fn.Signature.Results())
	slots := make([]ir.Value, len(parts))
	for i, part := range parts {
		slots[i] = f.b.Alloca(part.stored())
	}
	f.b.Call(callee.ir, append(args, slots...)...)
	for i, part := range parts {
		slots[i] = f.narrowBool(f.b.Load(part.stored(), slots[i]), part)
	}
	return slots
}

func (f *function) lowerCallee(fn *ssa.Function) *function {
	if known := f.functions[fn]; known != nil {
		if !known.done {
			f.refuse("Call", "%s is recursive", f.funcName(fn))
		}
		return known
	}
	if directive := forbiddingDirective(fn.Syntax()); directive == "//facet:off" {
		f.refuse("OptedOut", "%s is marked %s", f.funcName(fn), directive)
	}
	if pkg := declaringPackage(fn); pkg != nil && isCryptographic(pkg) {
		f.refuse("Cryptographic", "%s %s", f.funcName(fn), staysConstantTime)
	}
	if !f.prog.hasBody(fn) {
		f.refuse("Call", "%s cannot be inlined", f.funcName(fn))
	}
	// An obstacle inside a callee is reported where the user's loop calls it.
	at, unordered := f.pos, f.unordered
	f.unordered = unordered || len(f.ssa.TypeArgs()) > 0 && isMethod(fn)
	defer func() {
		f.pos, f.unordered = at, unordered
		if fault := recover(); fault != nil {
			if refusal, ok := fault.(*Unsupported); ok && f.ir.Linkage == "" {
				f.refuse(refusal.Kind, "%s cannot be inlined: %s", f.funcName(fn), refusal.Message)
			}
			panic(fault)
		}
	}()
	callee := f.lowerFunction(fn, fn.String(), "internal")
	callee.ir.Attrs = callee.ir.Attrs.With(ir.Attr{Key: "alwaysinline"})
	return callee
}

func (m *module) funcName(fn *ssa.Function) string { return fn.RelString(m.home) }

// hasBody builds the package of fn if need be.
func (p *program) hasBody(fn *ssa.Function) bool {
	return (fn.Pkg == nil || p.build(fn.Pkg)) && len(fn.Blocks) > 0
}

// callsNoReturn reports whether instr calls a function that can only panic or exit.
func (p *program) callsNoReturn(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil {
		return false
	}
	fn := call.Call.StaticCallee()
	known, ok := p.noReturn[fn]
	if ok {
		return known
	}
	switch path, name := packagePath(fn), fn.Name(); path {
	case "log", "testing":
		known = strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic")
	case "os":
		known = name == "Exit"
	default:
		known = p.hasBody(fn) && !slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool {
			_, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
			return returns
		})
	}
	p.noReturn[fn] = known
	return known
}

func packagePath(fn *ssa.Function) string {
	if fn.Pkg == nil {
		return ""
	}
	return fn.Pkg.Pkg.Path()
}

func (f *function) builtin(name string, call *ssa.Call) []ir.Value {
	args := call.Call.Args
	if len(args) == 0 {
		f.refuse("Call", "%s is called", name)
	}
	t := args[0].Type()
	_, isSlice := t.Underlying().(*types.Slice)
	switch {
	case (name == "len" || name == "cap") && (isSlice || basicInfo(t)&types.IsString != 0):
		return []ir.Value{f.value(args[0])[choose(name == "len", 1, 2)]}
	case (name == "min" || name == "max") && basicInfo(t)&types.IsNumeric != 0:
		least, greatest := intrinsic.UMin, intrinsic.UMax
		if basicInfo(t)&types.IsFloat != 0 {
			least, greatest = intrinsic.Minimum, intrinsic.Maximum
		} else if isSigned(t) {
			least, greatest = intrinsic.SMin, intrinsic.SMax
		}
		result := f.scalar(args[0])
		for _, arg := range args[1:] {
			result = f.b.Apply(choose(name == "min", least, greatest), result, f.scalar(arg))
		}
		return []ir.Value{result}
	case name == "copy" || name == "clear" && isSlice:
		return f.bulkWrite(call)
	case name == "real" || name == "imag":
		return []ir.Value{f.value(args[0])[choose(name == "real", 0, 1)]}
	case name == "complex":
		return []ir.Value{f.scalar(args[0]), f.scalar(args[1])}
	case name == "Sizeof": // of a type parameter; any other is a constant
		return []ir.Value{f.int(f.sizeOf(t))}
	case name == "ssa:wrapnilchk":
		return []ir.Value{f.deref(args[0])}
	case name == "append":
		f.refuse("Allocation", "append may allocate memory")
	}
	f.refuse("Call", "%s is called on a %s", name, f.describe(t))
	return nil
}

// bulkWrite lowers copy and clear.
func (f *function) bulkWrite(call *ssa.Call) []ir.Value {
	f.noteWritingCall(call)
	elem, dst, count, _ := f.view(call.Call.Args[0])
	f.requireNoPointers(elem)
	size := f.int(f.sizeOf(elem))
	if len(call.Call.Args) == 1 {
		f.clear(dst, f.b.Mul(count, size))
		return nil
	}
	_, src, available, _ := f.view(call.Call.Args[1])
	// In a loop, a row is copied to or from a slice that is open-ended because it is known to be longer.
	switch dstRow, srcRow := hasEnd(call.Call.Args[0]), hasEnd(call.Call.Args[1]); {
	case f.root == nil || dstRow == srcRow:
		count = f.b.Apply(intrinsic.SMin, count, available)
	case dstRow:
		f.require(f.b.ICmp(ir.SLE, count, available))
	default:
		f.require(f.b.ICmp(ir.SLE, available, count))
		count = available
	}
	f.move(dst, src, f.b.Mul(count, size))
	return []ir.Value{count}
}

func hasEnd(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	return ok && slice.High != nil
}
