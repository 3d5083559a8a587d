package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// A libc is a builder that can call the C library.
type libc struct {
	*ir.Builder
	system
	err error
}

// defineHelper starts a function of the run time, which is compiled and placed as user is.
func defineHelper(user *ir.Func, name string, result ir.Type, params ...ir.Type) *libc {
	f := newFuncLike(user, name, ir.FuncType(result, params...))
	f.Attrs = f.Attrs.With(ir.Attr{Key: "nounwind"})
	return &libc{Builder: ir.NewBuilder(f.NewBlock("entry")), system: systemOf(f.Module())}
}

// helper adds a function without a result that serves c's, and whose body emit writes.
func (c *libc) helper(name string, emit func(*libc), params ...ir.Type) *ir.Func {
	inner := defineHelper(c.Func(), name, ir.Void, params...)
	emit(inner)
	inner.Ret(nil)
	if inner.err != nil {
		c.err = inner.err
	}
	return inner.Func()
}

// declare returns a library function. If the module has declared it already, it may have another type.
func (c *libc) declare(name string, sig ir.Type) *ir.Func {
	m := c.Module()
	m.FreeName(name)
	if f := m.Func(name); f != nil {
		return f
	}
	f := m.NewFunc(name, sig)
	if f.Name() != name {
		c.err = fmt.Errorf("generated code needs the library function %s, but the module uses that name for something else", name)
	}
	for _, p := range f.Params {
		p.Attrs = c.extension(name, p.Type())
	}
	return f
}

// extension returns how an argument of a library function fills its register. Several 64-bit ABIs leave that to the caller.
func (c *libc) extension(function string, t ir.Type) ir.Attrs {
	switch {
	case t != ir.I32:
		return nil
	// libgomp's parameters are unsigned, and the others' are int. RISC-V extends the sign of either.
	case strings.HasPrefix(function, "GOMP_") && !strings.HasPrefix(tripleOf(c.Module()), "riscv64"):
		return ir.Attrs{{Key: "zeroext"}}
	}
	return ir.Attrs{{Key: "signext"}}
}

// callAs calls a library function with the given type, however the module has declared it.
func (c *libc) callAs(name string, sig ir.Type, args ...ir.Value) ir.Value {
	call := c.CallIndirect(sig, c.declare(name, sig), args...)
	for _, v := range args {
		call.Call().ArgAttrs = append(call.Call().ArgAttrs, c.extension(name, v.Type()))
	}
	return call
}

func (c *libc) call(name string, result ir.Type, args ...ir.Value) ir.Value {
	params := make([]ir.Type, len(args))
	for i, v := range args {
		params[i] = v.Type()
	}
	return c.callAs(name, ir.FuncType(result, params...), args...)
}

// linked returns whether the program has a library function. With glibc the reference is weak, unless the module has one
// of its own, so that a program also links with -nostdlib, or without libdl and libpthread where those are apart.
func (c *libc) linked(name string, result ir.Type, params ...ir.Type) ir.Value {
	own := c.Module().Func(name)
	f := c.declare(name, ir.FuncType(result, params...))
	if c.glibc && f != own {
		f.Linkage = "extern_weak"
	}
	return c.isSet(f)
}

func (c *libc) isSet(v ir.Value) ir.Value { return c.ICmp(ir.NE, v, ir.Zero(v.Type())) }

// word is the type of size_t.
func (c *libc) word() ir.Type { return ir.IntType(pointerBits(c.Module())) }

// keepErrno emits code that leaves errno as it found it. The accesses are volatile, or LLVM would remove them around
// malloc, which it takes not to touch errno.
func (c *libc) keepErrno(emit func(errno ir.Value)) {
	errno := c.call(c.errno, ir.Ptr)
	saved := c.unmodelled(ir.I32, "load volatile i32, ptr _", errno)
	emit(errno)
	c.unmodelled(ir.Void, "store volatile i32 _, ptr _", saved, errno)
}

// atomic emits a relaxed atomicrmw, and returns the old value.
func (c *libc) atomic(op string, addr, v ir.Value) ir.Value {
	return c.unmodelled(v.Type(), fmt.Sprintf("atomicrmw %s ptr _, %s _ monotonic", op, v.Type()), addr, v)
}

// unmodelled emits an instruction by its LLVM text, in which each _ stands for the next operand.
func (c *libc) unmodelled(result ir.Type, text string, operands ...ir.Value) ir.Value {
	in := ir.NewInstr(ir.OpOther, result, operands...)
	in.SetTemplate(strings.ReplaceAll(text, "_", ir.OperandMark))
	return c.Insert(in)
}

// enlist adds f to llvm.global_ctors or llvm.global_dtors, to run before the program's constructors or after its destructors.
func enlist(name string, f *ir.Func) {
	const outermost = 101 // lower priorities are reserved
	m := f.Module()
	list := m.Global(name)
	if list == nil {
		list = m.NewGlobal(name, ir.ArrayType(0, ir.StructType(ir.I32, ir.Ptr, ir.Ptr)), nil)
		list.Linkage = "appending"
	}
	// Destructors run from the end of the list, and so in the order in which they were added.
	entries := []ir.Value{ir.Aggregate(list.ElemType.Elem(), ir.Int(ir.I32, outermost), f, ir.Zero(ir.Ptr))}
	if old, ok := list.Init.(*ir.Const); ok {
		entries = slices.Concat(entries, old.Elems())
	}
	list.ElemType = ir.ArrayType(len(entries), list.ElemType.Elem())
	list.Init = ir.Aggregate(list.ElemType, entries...)
}
