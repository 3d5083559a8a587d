package codegen

import "github.com/facet/facet/ir"

// libgomp keeps its threads from one parallel loop to the next, whoever started them, and this file guards against the
// two events that it does not survive. After fork it waits for ever for threads that were not copied. And dlclose
// unloads it, with the last library that needs it, while its threads still run its code.

// mayHaveLostThreads returns whether this process may have been forked from one that had threads.
func (c *libc) mayHaveLostThreads() ir.Value {
	owner := c.threadOwner()
	if c.windows {
		return ir.Bool(false)
	}
	self := c.call("getpid", ir.I32)
	if c.linux {
		// glibc clears this for good when a thread is started. While it is set, there were none to lose.
		single := c.global("__libc_single_threaded", ir.I8, nil, "extern_weak")
		c.If(c.isSet(single), func() {
			c.If(c.isSet(c.Load(ir.I8, single)), func() { c.Store(self, owner) })
		})
	}
	return c.ICmp(ir.NE, c.Load(ir.I32, owner), self)
}

// global returns the variable called name, and first adds it if the module has none.
func (c *libc) global(name string, t ir.Type, init ir.Value, linkage string) *ir.Global {
	g := c.Module().Global(name)
	if g == nil {
		g = c.Module().NewGlobal(name, t, init)
		g.Linkage = linkage
	}
	return g
}

// threadOwner returns the variable that names the process in which libgomp's threads are known to be alive. All files
// of a program or library share it. Its first use in a module adds the constructor that sets it.
func (c *libc) threadOwner() *ir.Global {
	const name = "facet.threads.owner"
	if owner := c.Module().Global(name); owner != nil {
		return owner
	}
	owner := c.global(name, ir.I32, ir.Zero(ir.I32), "weak")
	owner.Qualifiers = "hidden"
	enlist("llvm.global_ctors", c.helper("facet.threads.start", func(c *libc) {
		detach(c.Func())
		if c.windows {
			c.pinGompOnWindows()
			return
		}
		c.keepErrno(func(ir.Value) {
			c.pinGomp()
			c.claimUnlessForked(owner)
		})
	}))
	return owner
}

// claimUnlessForked makes this process the owner, unless the code is only being loaded after a fork.
//
// glibc counts the forks since exec, and while pthread_once runs a function, its control word holds four times that
// count, plus one. Linux's other C libraries store just the one.
func (c *libc) claimUnlessForked(owner *ir.Global) {
	control := c.global("facet.threads.once", ir.I32, ir.Zero(ir.I32), "internal")
	claim := c.helper("facet.threads.claim", func(c *libc) {
		c.If(c.ICmp(ir.ULE, c.Load(ir.I32, control), ir.Int(ir.I32, 1)), func() { c.Store(c.call("getpid", ir.I32), owner) })
	})
	var counted ir.Value = ir.Bool(false)
	if c.linux {
		counted = c.linked("pthread_once", ir.I32, ir.Ptr, ir.Ptr)
	}
	c.IfElse(counted, func() { c.call("pthread_once", ir.I32, control, claim) }, func() { c.Call(claim) })
}

// gomp returns an address inside libgomp.
func (c *libc) gomp() ir.Value {
	return c.declare("GOMP_parallel", ir.FuncType(ir.Void, ir.Ptr, ir.Ptr, ir.I32, ir.I32))
}

// pinGomp opens once more the file that holds libgomp, and never closes it.
func (c *libc) pinGomp() {
	const lazy = 1 // RTLD_LAZY
	c.If(c.And(c.linked("dladdr", ir.I32, ir.Ptr, ir.Ptr), c.linked("dlopen", ir.Ptr, ir.Ptr, ir.I32)), func() {
		info := c.Alloca(ir.ArrayType(4, ir.Ptr)) // a Dl_info, which starts with the file's name
		c.If(c.isSet(c.call("dladdr", ir.I32, c.gomp(), info)), func() {
			c.call("dlopen", ir.Ptr, c.Load(ir.Ptr, info), ir.Int(ir.I32, lazy|c.noLoad))
		})
	})
}

func (c *libc) pinGompOnWindows() {
	const pin, fromAddress = 1, 4 // GET_MODULE_HANDLE_EX_FLAG_…
	c.call("GetModuleHandleExA", ir.I32, ir.Int(ir.I32, pin|fromAddress), c.gomp(), c.Alloca(ir.Ptr))
}
