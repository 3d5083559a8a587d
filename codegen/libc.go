package codegen

import (
	"fmt"
	"strings"

	"github.com/facet/facet/ir"
)

// A libc is a builder that can call the C library.
type libc struct {
	*ir.Builder
	err error
}

func defineHelper(f *ir.Func) *libc {
	f.Linkage, f.Attrs = "internal", ir.Attrs{{Key: "noinline"}, {Key: "nounwind"}, optimizedAttr}
	return &libc{Builder: ir.NewBuilder(f.NewBlock("entry"))}
}

// callAs calls a library function with the given type, however the module has declared it.
func (c *libc) callAs(name string, sig ir.Type, args ...ir.Value) ir.Value {
	c.Module().FreeName(name)
	f := c.Module().Declare(name, sig)
	if f.Name() != name {
		c.err = fmt.Errorf("generated code needs the library function %s, but the module uses that name for something else", name)
	}
	return c.CallIndirect(sig, f, args...)
}

func (c *libc) call(name string, result ir.Type, args ...ir.Value) ir.Value {
	params := make([]ir.Type, len(args))
	for i, v := range args {
		params[i] = v.Type()
	}
	return c.callAs(name, ir.FuncType(result, params...), args...)
}

// word is the type of size_t.
func (c *libc) word() ir.Type { return ir.IntType(8 * int(c.Module().Layout.SizeOf(ir.Ptr))) }

func (c *libc) targets(systems ...string) bool {
	for _, system := range systems {
		if strings.Contains(c.Module().Triple, system) {
			return true
		}
	}
	return false
}

// errno returns the address of the calling thread's errno.
func (c *libc) errno() ir.Value {
	name := "__errno_location"
	switch {
	case c.targets("apple", "freebsd"):
		name = "__error"
	case c.targets("windows"):
		name = "_errno"
	case c.targets("android", "openbsd", "netbsd"):
		name = "__errno"
	}
	return c.call(name, ir.Ptr)
}

// keepErrno emits code that leaves errno as it found it.
func (c *libc) keepErrno(emit func(errno ir.Value)) {
	errno := c.errno()
	saved := c.Load(ir.I32, errno)
	emit(errno)
	c.Store(saved, errno)
}

// atomic emits a relaxed atomicrmw, and returns the old value.
func (c *libc) atomic(op string, addr, v ir.Value) ir.Value {
	in := ir.NewInstr(ir.OpOther, v.Type(), addr, v)
	in.SetTemplate(fmt.Sprintf("atomicrmw %s ptr %s, %s %s monotonic", op, ir.OperandMark, v.Type(), ir.OperandMark))
	return c.Insert(in)
}
