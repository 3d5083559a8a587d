package codegen

import (
	"fmt"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
)

// LowerRuntime defines the run-time functions that generated code calls, in terms of the C library and libgomp. A module
// that is to be interpreted, or printed as Go, does without it.
func LowerRuntime(m *ir.Module) error {
	for _, lowering := range []struct {
		name   string
		define func(*libc)
	}{{rtcall.AllocName, defineAlloc}, {rtcall.FreeName, defineFree}, {rtcall.ParallelForName, defineParallelFor}} {
		f := m.Func(lowering.name)
		switch {
		case f == nil || !f.IsDecl():
		case len(f.Uses()) == 0:
			m.RemoveFunc(f)
		default:
			c := defineHelper(f)
			if lowering.define(c); c.err != nil {
				return c.err
			}
		}
	}
	return nil
}

const allocAlign = 64

// defineAlloc aligns a block from malloc, and keeps that block's address just before the aligned one.
func defineAlloc(c *libc) {
	word := c.word()
	var block ir.Value
	c.keepErrno(func(ir.Value) {
		block = c.call("malloc", ir.Ptr, c.Add(c.IntCast(c.Param(0), word, false), ir.Int(word, 2*allocAlign)))
	})
	c.If(c.ICmp(ir.EQ, block, ir.Zero(ir.Ptr)), func() { c.Ret(block) })
	excess := c.And(c.Cast(ir.OpPtrToInt, block, word), ir.Int(word, allocAlign-1))
	aligned := c.PtrAdd(block, c.Sub(ir.Int(word, 2*allocAlign), excess))
	c.Store(block, c.GEP(0, ir.Ptr, aligned, ir.Int(word, -1)))
	c.Ret(aligned)
	c.Func().ResultAttrs = ir.Attrs{{Key: "noalias"}, {Key: "align", Value: fmt.Sprint(allocAlign)}}
}

func defineFree(c *libc) {
	c.If(c.ICmp(ir.NE, c.Param(0), ir.Zero(ir.Ptr)), func() {
		c.keepErrno(func(ir.Value) {
			c.call("free", ir.Void, c.Load(ir.Ptr, c.GEP(0, ir.Ptr, c.Param(0), ir.Int(c.word(), -1))))
		})
	})
	c.Ret(nil)
}

// The fields of what the threads of one parallel loop share. The first three are facet.parallel_for's parameters.
const (
	jobBody = iota
	jobContext
	jobCount
	jobNext
	jobErrno // what some thread's tasks set errno to, or 0
)

func defineParallelFor(c *libc) {
	jobType := ir.StructType(ir.Ptr, ir.Ptr, ir.I64, ir.I64, ir.I32)
	worker := defineHelper(c.Module().NewFunc(rtcall.ParallelForName+".worker", ir.FuncType(ir.Void, ir.Ptr)))
	defineWorker(worker, jobType)
	c.err = worker.err

	job := c.Alloca(jobType)
	job.Align = 8
	for field, v := range []ir.Value{c.Param(jobBody), c.Param(jobContext), c.Param(jobCount), ir.Zero(ir.I64), ir.Zero(ir.I32)} {
		c.Store(v, c.FieldAddr(jobType, job, field))
	}
	c.keepErrno(func(ir.Value) { c.call("GOMP_parallel", ir.Void, worker.Func(), job, ir.Zero(ir.I32), ir.Zero(ir.I32)) })
	raised := c.Load(ir.I32, c.FieldAddr(jobType, job, jobErrno))
	c.If(c.ICmp(ir.NE, raised, ir.Zero(ir.I32)), func() { c.Store(raised, c.errno()) })
	c.Ret(nil)
}

func defineWorker(c *libc, jobType ir.Type) {
	field := func(i int) ir.Value { return c.FieldAddr(jobType, c.Param(0), i) }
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
	c.Ret(nil)
}
