package amd64

import (
	"encoding/binary"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

// opmasks knows what the mask registers of AVX-512 hold: a bit for each lane, and zeros above those.
//
// To the selector a mask is always a vector. An instruction that gives a mask register is followed by one that spreads
// its bits over a vector, and users that want the bits look here for where they came from. If all do, the allocator drops
// the spreading. So a comparison and a selection are two instructions, and any other use of a mask still works.
type opmasks struct {
	origins   map[spread]machine.Operand
	constants map[uint64]machine.Reg
}

// A spread is a mask in a vector register. The same register may be seen with fewer lanes, and is then another mask.
type spread struct {
	shape
	reg machine.Reg
}

func newOpmasks() opmasks {
	return opmasks{map[spread]machine.Operand{}, map[uint64]machine.Reg{}}
}

// isZMM reports whether s takes a whole register of AVX-512, whose comparisons and blends go through mask registers.
func isZMM(s shape) bool { return s.Width() == 64 }

// prefersOpmask reports whether a mask is best used in a mask register.
func (c *compiler) prefersOpmask(m value) bool {
	_, hasOrigin := c.origins[spread{m.Shape, m.Reg}]
	return hasOrigin || isZMM(m.Shape)
}

func (c *compiler) emitOpmask(op *machine.Opcode, args ...machine.Operand) machine.Operand {
	k := c.Out.NewReg(opmask, 8).View(8)
	c.Run(op, append(args, k)...)
	return k
}

func (c *compiler) constantOpmask(bits uint64) machine.Operand {
	if c.constants[bits] == 0 {
		c.constants[bits] = c.Out.Cache(c.Prologue, machine.Data(binary.LittleEndian.AppendUint64(nil, bits)), opmask, 8)
	}
	return c.constants[bits].View(8)
}

// opmaskOf returns a mask in a mask register.
func (c *compiler) opmaskOf(m value) machine.Operand {
	if k, hasOrigin := c.origins[spread{m.Shape, m.Reg}]; hasOrigin {
		return k
	}
	if m.Known != nil {
		var bits uint64
		for i := range m.Lanes {
			bits |= uint64(m.Known[i%len(m.Known)]&1) << i
		}
		return c.constantOpmask(bits)
	}
	k := c.emitOpmask(vpmov2m.of(m.Shape), c.R(m))
	if m.Bytes() < m.Width() {
		return c.emitOpmask(kandq, k, c.constantOpmask(1<<m.Lanes-1))
	}
	return k
}

func (c *compiler) fromOpmask(k machine.Operand, to shape) value {
	m := c.Emit(to, vpmovm2.of(to), k)
	c.origins[spread{to, m.Reg}] = k
	return m
}

func (c *compiler) opmaskLogic(op ir.Op, x, y value) value {
	logic := map[ir.Op]*machine.Opcode{ir.OpAnd: kandq, ir.OpOr: korq, ir.OpXor: kxorq}[op]
	return c.fromOpmask(c.emitOpmask(logic, c.opmaskOf(x), c.opmaskOf(y)), x.Shape)
}

// integerCompareCodes has the immediate of VPCMP and VPCMPU for each predicate.
var integerCompareCodes = [...]int64{
	ir.EQ: 0, ir.NE: 4, ir.ULT: 1, ir.SLT: 1, ir.ULE: 2, ir.SLE: 2, ir.UGE: 5, ir.SGE: 5, ir.UGT: 6, ir.SGT: 6,
}

func (c *compiler) compareToOpmask(p ir.Pred, x, y value) value {
	ops := vpcmp
	codes := integerCompareCodes[:]
	switch {
	case x.IsFloat():
		ops = vcmpToOpmask
		codes = compareCodes[:]
	case p.IsUnsigned():
		ops = vpcmpu
	}
	return c.fromOpmask(c.emitOpmask(ops.of(x.Shape), machine.Imm(codes[p]), c.rm(y), c.R(x)), x.As(selection.Mask))
}

func (c *compiler) chooseByOpmask(cond, x, y value) value {
	if !cond.IsVector() {
		cond = c.Broadcast(cond, shape{Kind: selection.Mask, Bits: 8, Lanes: x.Lanes})
	}
	return c.Emit(x.Shape, vpblendm.of(x.Shape), c.opmaskOf(cond), c.rm(x), c.R(y))
}

func (c *compiler) loadUnderOpmask(from machine.Operand, m, rest value) value {
	if k, ok := rest.Uniform(); ok && k == 0 {
		return c.Emit(rest.Shape, vmovdquOrZero.of(rest.Shape), c.opmaskOf(m), from)
	}
	return c.Update(vmovdquOrKeep.of(rest.Shape), rest, c.opmaskOf(m), from)
}
