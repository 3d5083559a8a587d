package interp

import (
	"math"
	"math/big"
	"math/bits"
	"strings"

	"github.com/facet/facet/ir"
)

func (c *compiler) intrinsic(to int, in *ir.Instr) step {
	name, args, t := in.Intrinsic(), in.CallArgs(), in.Type().Scalar()
	if f := unaryIntrinsic(name, t); f != nil {
		return c.lanewise1(to, f, args[0])
	}
	if f := binaryIntrinsic(name, t); f != nil {
		return c.lanewise2(to, f, args[0], args[1])
	}
	if f := ternaryIntrinsic(name, t); f != nil {
		return c.lanewise3(to, f, args)
	}
	if op, ok := strings.CutPrefix(name, "vector.reduce."); ok {
		return c.reduce(to, op, args, t)
	}
	if op, ok := strings.CutSuffix(name, ".with.overflow"); ok && args[0].Type().IsInt() {
		operand := args[0].Type()
		return c.checked(op, args, func(r []uint64, exact, least, most *big.Int) {
			r[to+wordCount(operand)] = bit(exact.Cmp(least) < 0 || exact.Cmp(most) > 0)
			writeBig(r[to:], exact, width(operand))
		})
	}
	switch name {
	case "assume", "experimental.noalias.scope.decl", "prefetch", "donothing", "sideeffect", "invariant.start", "invariant.end", "is.constant":
		return nothing
	case "expect", "expect.with.probability", "threadlocal.address":
		return moves(to, c.words(args[0]))
	case "trap", "ubsantrap", "debugtrap":
		return func([]uint64) { fail(ErrTrap, "llvm.%s", name) }
	case "scmp", "ucmp":
		narrow(in)
		less := comparison(map[string]ir.Pred{"scmp": ir.SLT, "ucmp": ir.ULT}[name], args[0].Type().Scalar())
		return c.lanewise2(to, func(x, y uint64) uint64 { return (less(y, x) - less(x, y)) & lowBits(width(t)) }, args[0], args[1])
	case "powi", "ldexp":
		f, n := math.Ldexp, width(args[1].Type().Scalar())
		if name == "powi" {
			f = func(x float64, n int) float64 { return math.Pow(x, float64(n)) }
		}
		if wordCount(args[0].Type()) == wordCount(args[1].Type()) {
			return c.lanewise2(to, func(x, y uint64) uint64 { return fromFloat(t, f(toFloat(t, x), int(signExtend(y, n)))) }, args[0], args[1])
		}
	case "lround", "llround", "lrint", "llrint":
		round, from := unaryMath(strings.TrimLeft(name, "l")), args[0].Type().Scalar()
		return c.lanewise1(to, func(x uint64) uint64 { return uint64(int64(round(toFloat(from, x)))) & lowBits(width(t)) }, args[0])
	case "is.fpclass":
		classes, _ := ir.AsInt(args[1])
		return c.lanewise1(to, func(x uint64) uint64 { return uint64(classes) >> floatClass(args[0].Type().Scalar(), x) & 1 }, args[0])
	}
	return c.memoryIntrinsic(to, in)
}

func (c *compiler) memoryIntrinsic(to int, in *ir.Instr) step {
	m, name, args := c.Machine, in.Intrinsic(), in.CallArgs()
	slots := make([]int, len(args))
	for i, arg := range args {
		slots[i] = c.slot(arg)
	}
	switch last := len(args) - 1; name {
	case "memcpy", "memcpy.inline", "memmove":
		return func(r []uint64) { m.move(r[slots[0]], r[slots[1]], int64(r[slots[2]]), name == "memmove") }
	case "memset", "memset.inline":
		return func(r []uint64) { fill(m.writable(r[slots[0]], int64(r[slots[2]])), byte(r[slots[1]])) }
	case "lifetime.start", "lifetime.end":
		return func(r []uint64) {
			if o := m.object(r[slots[last]]); o.kind == stackObject {
				o.dead = name == "lifetime.end"
				fill(o.data, junk)
			}
		}
	case "stacksave":
		return func(r []uint64) { r[to] = uint64(len(m.allocas)) }
	case "stackrestore":
		return func(r []uint64) { m.unwindStack(int(r[slots[0]])) }
	case "masked.load":
		cells := appendCells(nil, c.module.Layout, narrow(in).Type(), 0)
		return func(r []uint64) {
			for i, c := range cells {
				if r[to+i] = r[slots[last]+i]; r[slots[last-1]+i] != 0 {
					r[to+i] = m.loadWord(r[slots[0]]+c.offset, c.size)
				}
			}
		}
	case "masked.store":
		cells := appendCells(nil, c.module.Layout, narrow(args[0]).Type(), 0)
		return func(r []uint64) {
			for i, c := range cells {
				if r[slots[last]+i] != 0 {
					m.storeWord(r[slots[1]]+c.offset, c.size, r[slots[0]+i])
				}
			}
		}
	}
	fail(ErrUnsupported, "llvm.%s", name)
	return nil
}

func (m *Machine) move(to, from uint64, size int64, mayOverlap bool) {
	copy(m.writable(to, size), m.readable(from, size))
	if !mayOverlap && to != from && max(to, from)-min(to, from) < uint64(size) {
		fail(ErrMemory, "memcpy of ranges that overlap")
	}
}

func unaryIntrinsic(name string, t ir.Type) func(x uint64) uint64 {
	n := width(t)
	switch name {
	case "abs":
		return func(x uint64) uint64 { return uint64(max(signExtend(x, n), -signExtend(x, n))) & lowBits(n) }
	case "fabs":
		return func(x uint64) uint64 { return x & lowBits(n-1) }
	case "ctpop":
		return func(x uint64) uint64 { return uint64(bits.OnesCount64(x)) }
	case "ctlz":
		return func(x uint64) uint64 { return uint64(n - bits.Len64(x)) }
	case "cttz":
		return func(x uint64) uint64 { return uint64(min(bits.TrailingZeros64(x), n)) }
	case "bswap":
		return func(x uint64) uint64 { return bits.ReverseBytes64(x) >> (64 - n) }
	case "bitreverse":
		return func(x uint64) uint64 { return bits.Reverse64(x) >> (64 - n) }
	}
	if f := unaryMath(name); f != nil {
		return func(x uint64) uint64 { return fromFloat(t, f(toFloat(t, x))) }
	}
	return nil
}

func binaryIntrinsic(name string, t ir.Type) func(x, y uint64) uint64 {
	n := width(t)
	pick := func(p ir.Pred) func(x, y uint64) uint64 {
		first := comparison(p, t)
		return func(x, y uint64) uint64 { return y ^ (x^y)&-first(x, y) }
	}
	switch name {
	case "smin":
		return pick(ir.SLT)
	case "smax":
		return pick(ir.SGT)
	case "umin":
		return pick(ir.ULT)
	case "umax":
		return pick(ir.UGT)
	case "uadd.sat":
		return func(x, y uint64) uint64 { return x + min(y, lowBits(n)-x) }
	case "usub.sat":
		return func(x, y uint64) uint64 { return x - min(x, y) }
	case "sadd.sat", "ssub.sat":
		sign := uint64(1) << (n - 1)
		return func(x, y uint64) uint64 {
			result, alike := (x+y)&lowBits(n), ^(x ^ y)
			if name == "ssub.sat" {
				result, alike = (x-y)&lowBits(n), x^y
			}
			if alike&(x^result)&sign != 0 {
				return sign - 1 + x>>(n-1)
			}
			return result
		}
	case "minimum":
		return onFloats(t, func(x, y float64) float64 { return min(x, y) })
	case "maximum":
		return onFloats(t, func(x, y float64) float64 { return max(x, y) })
	case "minnum", "minimumnum":
		name = "fmin"
	case "maxnum", "maximumnum":
		name = "fmax"
	}
	if f := binaryMath(name); f != nil {
		return onFloats(t, f)
	}
	return nil
}

func ternaryIntrinsic(name string, t ir.Type) func(x, y, z uint64) uint64 {
	switch n := uint64(width(t)); name {
	case "fmuladd":
		multiply, add := binaryOp(ir.OpFMul, t), binaryOp(ir.OpFAdd, t)
		return func(x, y, z uint64) uint64 { return add(multiply(x, y), z) }
	case "fma":
		return func(x, y, z uint64) uint64 { return fusedMultiplyAdd(t, toFloat(t, x), toFloat(t, y), toFloat(t, z)) }
	case "fshl":
		return func(x, y, z uint64) uint64 { return (x<<(z%n) | y>>(n-z%n)) & lowBits(int(n)) }
	case "fshr":
		return func(x, y, z uint64) uint64 { return (x<<(n-z%n) | y>>(z%n)) & lowBits(int(n)) }
	}
	return nil
}

// reduce folds the lanes from first to last, after the starting value if there is one.
func (c *compiler) reduce(to int, name string, args []ir.Value, t ir.Type) step {
	var f func(x, y uint64) uint64
	for op := ir.OpAdd; op.IsBinary(); op++ {
		if op.String() == name {
			f = binaryOp(op, t)
		}
	}
	if name == "fminimum" || name == "fmaximum" {
		name = name[1:]
	}
	if f == nil {
		f = binaryIntrinsic(name, t)
	}
	if narrow(args[0]); f == nil {
		fail(ErrUnsupported, "the reduction %s", name)
	}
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
