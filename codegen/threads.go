package codegen

import "github.com/facet/facet/ir"

// The fields of what the threads of one parallel loop share. The first three are facet.parallel_for's parameters.
const (
	jobBody = iota
	jobContext
	jobCount
	jobNext
	jobFloatState // of the calling thread, to which the others add the exceptions that they raise
	jobErrno      // what some thread's tasks set errno to, or 0
)

func jobType() ir.Type {
	return ir.StructType(ir.Ptr, ir.Ptr, ir.I64, ir.I64, floatStateType(), ir.I32)
}

func (c *libc) runTask(body, context, task ir.Value) {
	c.CallIndirect(ir.FuncType(ir.Void, ir.Ptr, ir.I64), body, context, task)
}

func defineParallelFor(c *libc) {
	job := c.Alloca(jobType())
	job.Align = 8
	field := func(i int) ir.Value { return c.FieldAddr(jobType(), job, i) }
	for _, i := range []int{jobBody, jobContext, jobCount} {
		c.Store(c.Param(i), field(i))
	}
	c.Store(ir.Zero(ir.I64), field(jobNext))
	c.Store(ir.Zero(ir.I32), field(jobErrno))
	c.saveFloatState(field(jobFloatState))

	// A trap has to reach the calling thread, whose handler may jump out of the loop.
	c.If(c.Or(c.trapsOnFloats(field(jobFloatState)), c.mayHaveLostThreads()), func() {
		c.For(ir.Zero(ir.I64), c.Param(jobCount), func(task ir.Value) { c.runTask(c.Param(jobBody), c.Param(jobContext), task) })
		c.Ret(nil)
	})

	worker := c.helper(c.Func().Name()+".worker", defineWorker, ir.Ptr)
	defaultThreads := ir.Zero(ir.I32) // as OMP_NUM_THREADS says
	noFlags := ir.Zero(ir.I32)
	c.keepErrno(func(ir.Value) { c.call("GOMP_parallel", ir.Void, worker, job, defaultThreads, noFlags) })
	c.loadFloatState(field(jobFloatState))
	raised := c.Load(ir.I32, field(jobErrno))
	c.If(c.isSet(raised), func() { c.Store(raised, c.call(c.errno, ir.Ptr)) })
	c.Ret(nil)
}

// defineWorker runs tasks as the calling thread would, and leaves its own thread as it was: the program's own OpenMP
// code uses the same threads.
func defineWorker(c *libc) {
	field := func(i int) ir.Value { return c.FieldAddr(jobType(), c.Param(0), i) }
	own := c.Alloca(floatStateType())
	c.saveFloatState(own)
	c.loadFloatState(field(jobFloatState))
	body := c.Load(ir.Ptr, field(jobBody))
	context := c.Load(ir.Ptr, field(jobContext))
	count := c.Load(ir.I64, field(jobCount))
	c.keepErrno(func(errno ir.Value) {
		c.Store(ir.Zero(ir.I32), errno)
		var task ir.Value
		c.While(func() ir.Value {
			task = c.atomic("add", field(jobNext), ir.Int(ir.I64, 1))
			return c.ICmp(ir.SLT, task, count)
		}, func() { c.runTask(body, context, task) })
		c.atomic("umax", field(jobErrno), c.Load(ir.I32, errno))
	})
	c.addFloatExceptions(field(jobFloatState))
	c.loadFloatState(own)
}
