package interp

import (
	"math"
	"math/big"
	"math/bits"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

func (c *compiler) intrinsic(to int, in *ir.Instr) step {
	id, args, t := in.Intrinsic(), in.CallArgs(), in.Type().Scalar()
	if f := unaryIntrinsic(id, t); f != nil {
		return c.lanewise1(to, f, args[0])
	}
	if f := binaryIntrinsic(id, t); f != nil {
		return c.lanewise2(to, f, args[0], args[1])
	}
	if f := ternaryIntrinsic(id, t); f != nil {
		return c.lanewise3(to, f, args)
	}
	if step, ok := ir.StepOf(id); ok {
		return c.reduce(to, step, args, t)
	}
	if op, signed, ok := ir.CheckedOp(id); ok && args[0].Type().IsInt() {
		operand := args[0].Type()
		return c.checked(op, signed, args, func(r []uint64, exact, least, most *big.Int) {
			r[to+wordCount(operand)] = bit(exact.Cmp(least) < 0 || exact.Cmp(most) > 0)
			writeBig(r[to:], exact, width(operand))
		})
	}
	switch id {
	case intrinsic.Assume, intrinsic.NoAliasScope, intrinsic.Prefetch, intrinsic.DoNothing,
		intrinsic.SideEffect, intrinsic.InvariantStart, intrinsic.InvariantEnd, intrinsic.IsConstant:
		return nothing
	case intrinsic.Expect, intrinsic.ExpectWithProbability, intrinsic.ThreadLocalAddress:
		return moves(to, c.words(args[0]))
	case intrinsic.Trap, intrinsic.UBSanTrap, intrinsic.DebugTrap:
		return func([]uint64) { fail(ErrTrap, "llvm.%s", id) }
	case intrinsic.SCmp, intrinsic.UCmp:
		narrow(in)
		less := comparison(map[intrinsic.ID]ir.Pred{intrinsic.SCmp: ir.SLT, intrinsic.UCmp: ir.ULT}[id], args[0].Type().Scalar())
		return c.lanewise2(to, func(x, y uint64) uint64 { return (less(y, x) - less(x, y)) & lowBits(width(t)) }, args[0], args[1])
	case intrinsic.PowI, intrinsic.LdExp:
		f, n := math.Ldexp, width(args[1].Type().Scalar())
		if id == intrinsic.PowI {
			f = func(x float64, n int) float64 { return math.Pow(x, float64(n)) }
		}
		if wordCount(args[0].Type()) == wordCount(args[1].Type()) {
			return c.lanewise2(to, func(x, y uint64) uint64 { return fromFloat(t, f(toFloat(t, x), int(signExtend(y, n)))) }, args[0], args[1])
		}
	case intrinsic.LRound, intrinsic.LLRound, intrinsic.LRInt, intrinsic.LLRInt:
		round, from := unaryMath(strings.TrimLeft(id.String(), "l")), args[0].Type().Scalar()
		return c.lanewise1(to, func(x uint64) uint64 { return uint64(int64(round(toFloat(from, x)))) & lowBits(width(t)) }, args[0])
	case intrinsic.IsFPClass:
		classes, _ := ir.AsInt(args[1])
		return c.lanewise1(to, func(x uint64) uint64 { return uint64(classes) >> floatClass(args[0].Type().Scalar(), x) & 1 }, args[0])
	}
	return c.memoryIntrinsic(to, in)
}

func (c *compiler) memoryIntrinsic(to int, in *ir.Instr) step {
	m, id, args := c.Machine, in.Intrinsic(), in.CallArgs()
	slots := make([]int, len(args))
	for i, arg := range args {
		slots[i] = c.slot(arg)
	}
	switch last := len(args) - 1; id {
	case intrinsic.MemCpy, intrinsic.MemCpyInline, intrinsic.MemMove:
		return func(r []uint64) { m.move(r[slots[0]], r[slots[1]], int64(r[slots[2]]), id == intrinsic.MemMove) }
	case intrinsic.MemSet, intrinsic.MemSetInline:
		return func(r []uint64) { fill(m.writable(r[slots[0]], int64(r[slots[2]])), byte(r[slots[1]])) }
	case intrinsic.LifetimeStart, intrinsic.LifetimeEnd:
		return func(r []uint64) {
			if o := m.object(r[slots[last]]); o.kind == stackObject {
				o.dead = id == intrinsic.LifetimeEnd
				fill(o.data, junk)
			}
		}
	case intrinsic.StackSave:
		return func(r []uint64) { r[to] = uint64(len(m.allocas)) }
	case intrinsic.StackRestore:
		return func(r []uint64) { m.unwindStack(int(r[slots[0]])) }
	case intrinsic.MaskedLoad:
		cells := appendCells(nil, c.module.Layout, narrow(in).Type(), 0)
		return func(r []uint64) {
			for i, c := range cells {
				if r[to+i] = r[slots[last]+i]; r[slots[last-1]+i] != 0 {
					r[to+i] = m.loadWord(r[slots[0]]+c.offset, c.size)
				}
			}
		}
	case intrinsic.MaskedStore:
		cells := appendCells(nil, c.module.Layout, narrow(args[0]).Type(), 0)
		return func(r []uint64) {
			for i, c := range cells {
				if r[slots[last]+i] != 0 {
					m.storeWord(r[slots[1]]+c.offset, c.size, r[slots[0]+i])
				}
			}
		}
	}
	fail(ErrUnsupported, "%s", in.CalledFunc().Name())
	return nil
}

func (m *Machine) move(to, from uint64, size int64, mayOverlap bool) {
	copy(m.writable(to, size), m.readable(from, size))
	if !mayOverlap && to != from && max(to, from)-min(to, from) < uint64(size) {
		fail(ErrMemory, "memcpy of ranges that overlap")
	}
}

func unaryIntrinsic(id intrinsic.ID, t ir.Type) func(x uint64) uint64 {
	n := width(t)
	switch id {
	case intrinsic.Abs:
		return func(x uint64) uint64 { return uint64(max(signExtend(x, n), -signExtend(x, n))) & lowBits(n) }
	case intrinsic.FAbs:
		return func(x uint64) uint64 { return x & lowBits(n-1) }
	case intrinsic.CtPop:
		return func(x uint64) uint64 { return uint64(bits.OnesCount64(x)) }
	case intrinsic.CtLZ:
		return func(x uint64) uint64 { return uint64(n - bits.Len64(x)) }
	case intrinsic.CtTZ:
		return func(x uint64) uint64 { return uint64(min(bits.TrailingZeros64(x), n)) }
	case intrinsic.BSwap:
		return func(x uint64) uint64 { return bits.ReverseBytes64(x) >> (64 - n) }
	case intrinsic.BitReverse:
		return func(x uint64) uint64 { return bits.Reverse64(x) >> (64 - n) }
	}
	if f := unaryMath(id.String()); f != nil {
		return func(x uint64) uint64 { return fromFloat(t, f(toFloat(t, x))) }
	}
	return nil
}

func binaryIntrinsic(id intrinsic.ID, t ir.Type) func(x, y uint64) uint64 {
	n := width(t)
	if wins, ok := ir.WinsBy(id); ok {
		first := comparison(wins, t)
		return func(x, y uint64) uint64 { return y ^ (x^y)&-first(x, y) }
	}
	switch id {
	case intrinsic.UAddSat:
		return func(x, y uint64) uint64 { return x + min(y, lowBits(n)-x) }
	case intrinsic.USubSat:
		return func(x, y uint64) uint64 { return x - min(x, y) }
	case intrinsic.SAddSat, intrinsic.SSubSat:
		sign := uint64(1) << (n - 1)
		return func(x, y uint64) uint64 {
			result, alike := (x+y)&lowBits(n), ^(x ^ y)
			if id == intrinsic.SSubSat {
				result, alike = (x-y)&lowBits(n), x^y
			}
			if alike&(x^result)&sign != 0 {
				return sign - 1 + x>>(n-1)
			}
			return result
		}
	case intrinsic.Minimum:
		return onFloats(t, func(x, y float64) float64 { return min(x, y) })
	case intrinsic.Maximum:
		return onFloats(t, func(x, y float64) float64 { return max(x, y) })
	case intrinsic.MinNum, intrinsic.MinimumNum:
		return onFloats(t, binaryMath("fmin"))
	case intrinsic.MaxNum, intrinsic.MaximumNum:
		return onFloats(t, binaryMath("fmax"))
	}
	if f := binaryMath(id.String()); f != nil {
		return onFloats(t, f)
	}
	return nil
}

func ternaryIntrinsic(id intrinsic.ID, t ir.Type) func(x, y, z uint64) uint64 {
	switch n := uint64(width(t)); id {
	case intrinsic.FMulAdd:
		multiply, add := binaryOp(ir.OpFMul, t), binaryOp(ir.OpFAdd, t)
		return func(x, y, z uint64) uint64 { return add(multiply(x, y), z) }
	case intrinsic.FMA:
		return func(x, y, z uint64) uint64 { return fusedMultiplyAdd(t, toFloat(t, x), toFloat(t, y), toFloat(t, z)) }
	case intrinsic.FShl:
		return func(x, y, z uint64) uint64 { return (x<<(z%n) | y>>(n-z%n)) & lowBits(int(n)) }
	case intrinsic.FShr:
		return func(x, y, z uint64) uint64 { return (x<<(n-z%n) | y>>(z%n)) & lowBits(int(n)) }
	}
	return nil
}

// reduce folds the lanes from first to last, after the starting value if there is one.
func (c *compiler) reduce(to int, by ir.Step, args []ir.Value, t ir.Type) step {
	f := binaryIntrinsic(by.Intrinsic, t)
	if by.Op.IsBinary() {
		f = binaryOp(by.Op, t)
	}
	narrow(args[0])
	words := c.words(args...)
	return func(r []uint64) {
		r[to] = r[words[0]]
		for _, word := range words[1:] {
			r[to] = f(r[to], r[word])
		}
	}
}

// floatClass returns the number of the bit by which llvm.is.fpclass asks for x.
func floatClass(t ir.Type, x uint64) int {
	fraction, smallest := 52, 0x1p-1022
	if t == ir.F32 {
		fraction, smallest = 23, 0x1p-126
	}
	value := toFloat(t, x)
	if math.IsNaN(value) {
		return int(x >> (fraction - 1) & 1)
	}
	size := math.Abs(value)
	rank := int(bit(size > 0) + bit(size >= smallest) + bit(size > math.MaxFloat64))
	if math.Signbit(value) {
		return 5 - rank
	}
	return 6 + rank
}
