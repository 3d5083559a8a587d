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
