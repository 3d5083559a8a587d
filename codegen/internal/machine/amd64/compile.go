// Package amd64 selects instructions for x86-64 processors that have AVX2, FMA, BMI1, BMI2, POPCNT and LZCNT, and for
// those that also have the parts F, VL, BW and DQ of AVX-512.
package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

type (
	value = selection.Value
	shape = selection.Shape
	test  = selection.Test
)

var word = selection.Word

// A compiler is the [selection.Set] of this instruction set.
type compiler struct {
	*selection.Selector
	thread    machine.Reg
	hasAVX512 bool
	opmasks
}

// Supports reports whether Compile can translate in.
func Supports(in *ir.Instr) bool { return selection.Supports(in) }

// Compile translates f, which it may rearrange, and allocates the registers. [selection.NewSelector] says what f must be like.
func Compile(f *ir.Func) (*machine.Func, error) { return compile(f, avx2) }

// SupportsAVX512 reports whether CompileAVX512 can translate in.
func SupportsAVX512(in *ir.Instr) bool { return selection.SupportsUpTo(512, in) }

// CompileAVX512 is [Compile] with AVX-512. Only [Assemble] takes the result.
func CompileAVX512(f *ir.Func) (*machine.Func, error) {
	selection.PairVectors(f)
	return compile(f, avx512)
}

func compile(f *ir.Func, registers *machine.Set) (*machine.Func, error) {
	c := &compiler{hasAVX512: registers == avx512, opmasks: newOpmasks()}
	c.Selector = selection.NewSelector(f, registers, c)
	c.thread = c.Emit(word, Thread).Reg
	return c.Select()
}

// has reports whether the processor has an entry of the table.
func (c *compiler) has(op *machine.Opcode) bool {
	return op != nil && (c.hasAVX512 || !op.Has(needsAVX512))
}

func (c *compiler) Primitive(p selection.Primitive, constants []int64) value {
	switch p {
	case selection.Context:
		return c.Emit(word, context)
	case selection.Slot:
		return c.Emit(word, leaq, c.Out.NewSlot(int(constants[0])))
	case selection.Outgoing:
		return c.Emit(word, outgoing)
	case selection.Call:
		c.Run(call, machine.Imm(constants[0]), machine.Imm(constants[1]))
	default:
		c.Run(Pause)
	}
	return value{}
}
