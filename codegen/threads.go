package codegen

import (
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
)

// The fields of what the threads of one parallel loop share. The first three are facet.parallel_for's parameters.
const (
	jobBody = iota
	jobContext
	jobCount
	jobNext
	jobErrno     // what some thread's tasks set errno to, or 0
	jobFloatMode // of the calling thread
)

func defineParallelFor(c *libc) {
	jobType := ir.StructType(ir.Ptr, ir.Ptr, ir.I64, ir.I64, ir.I32, ir.I64)
	worker := defineHelper(c.Module().NewFunc(rtcall.ParallelForName+".worker", ir.FuncType(ir.Void, ir.Ptr)))
	defineWorker(worker, jobType)
	c.err = worker.err

	job := c.Alloca(jobType)
	job.Align = 8
	for field, v := range []ir.Value{c.Param(jobBody), c.Param(jobContext), c.Param(jobCount), ir.Zero(ir.I64), ir.Zero(ir.I32)} {
		c.Store(v, c.FieldAddr(jobType, job, field))
	}
	c.saveFloatMode(c.FieldAddr(jobType, job, jobFloatMode))
	c.tellSanitizer("release", job)
	c.keepErrno(func(ir.Value) { c.call("GOMP_parallel", ir.Void, worker.Func(), job, c.threadCount(), ir.Zero(ir.I32)) })
	c.tellSanitizer("acquire", job)
	raised := c.Load(ir.I32, c.FieldAddr(jobType, job, jobErrno))
	c.If(c.ICmp(ir.NE, raised, ir.Zero(ir.I32)), func() { c.Store(raised, c.errno()) })
	c.Ret(nil)
}

func defineWorker(c *libc, jobType ir.Type) {
	field := func(i int) ir.Value { return c.FieldAddr(jobType, c.Param(0), i) }
	ownMode := c.Alloca(ir.I64)
	c.tellSanitizer("acquire", c.Param(0))
	c.saveFloatMode(ownMode)
	c.setFloatMode(field(jobFloatMode))
	body, context, count := c.Load(ir.Ptr, field(jobBody)), c.Load(ir.Ptr, field(jobContext)), c.Load(ir.I64, field(jobCount))
	c.keepErrno(func(errno ir.Value) {
		c.Store(ir.Zero(ir.I32), errno)
		var task ir.Value
		c.While(func() ir.Value {
			task = c.atomic("add", field(jobNext), ir.Int(ir.I64, 1))
			return c.ICmp(ir.SLT, task, count)
		}, func() { c.CallIndirect(ir.FuncType(ir.Void, ir.Ptr, ir.I64), body, context, task) })
		c.atomic("umax", field(jobErrno), c.Load(ir.I32, errno))
	})
	c.setFloatMode(ownMode)
	c.tellSanitizer("release", c.Param(0))
	c.Ret(nil)
}

// threadCount returns 0, which leaves the choice to libgomp, or 1 in the child of a process that has used threads:
// there libgomp would wait for ever for threads that fork did not copy.
func (c *libc) threadCount() ir.Value {
	if c.targets("windows") {
		return ir.Zero(ir.I32)
	}
	// The process that first ran a parallel loop, in whichever file.
	const name = "facet.threads.owner"
	owner := c.Module().Global(name)
	if owner == nil {
		owner = c.Module().NewGlobal(name, ir.I32, ir.Zero(ir.I32))
		owner.Linkage, owner.Align = "weak", 4
	}
	self := c.call("getpid", ir.I32)
	current := func() ir.Value { return c.atomic("or", owner, ir.Zero(ir.I32)) }
	c.If(c.ICmp(ir.EQ, current(), ir.Zero(ir.I32)), func() { c.atomic("xchg", owner, self) })
	return c.Cast(ir.OpZExt, c.ICmp(ir.NE, current(), self), ir.I32)
}

// tellSanitizer shows ThreadSanitizer, if the module uses it, a hand-over that happens out of its sight in libgomp.
func (c *libc) tellSanitizer(event string, job ir.Value) {
	if slices.ContainsFunc(c.Module().Funcs(), func(f *ir.Func) bool { return f.Attrs.Has("sanitize_thread") }) {
		c.call("__tsan_"+event, ir.Void, job)
	}
}

// saveFloatMode stores in eight bytes how this thread rounds, and whether it flushes to zero. The C library's functions
// for that would need libm.
func (c *libc) saveFloatMode(to ir.Value) {
	c.assembly(`stmxcsr ($0)\0Afnstcw 4($0)`, `mrs x9, fpcr\0Astr x9, [$0]`, to)
}

func (c *libc) setFloatMode(from ir.Value) {
	c.assembly(`ldmxcsr ($0)\0Afldcw 4($0)`, `ldr x9, [$0]\0Amsr fpcr, x9`, from)
}

// assembly emits the text for the module's processor, if there is one, with addr as $0.
func (c *libc) assembly(amd64, arm64 string, addr ir.Value) {
	text, clobbers := amd64, "~{memory}"
	if c.targets("aarch64", "arm64-", "arm64e-") {
		text, clobbers = arm64, "~{memory},~{x9}"
	} else if !c.targets("x86_64") {
		return
	}
	in := ir.NewInstr(ir.OpOther, ir.Void, addr)
	in.SetTemplate(fmt.Sprintf(`call void asm sideeffect "%s", "r,%s"(ptr %s)`, text, clobbers, ir.OperandMark))
	c.Insert(in)
}
