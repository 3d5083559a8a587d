// Package randfunc writes random functions, on which the tests of the back ends compare those with the interpreter.
package randfunc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A generator writes a random function void(ptr in, ptr out, i64 trips): a loop of operations on scalars and vectors
// of every type, with carried values and branches. It avoids what the IR leaves open, such as the bits of a NaN.
type generator struct {
	*rand.Rand
	*ir.Builder
	in, out, trip ir.Value
	lanes         int // of most vectors
	bits          int // of the widest
	values        []ir.Value
	stores        []ir.Value // the value of each output slot
}

const (
	inputBytes = 4096
	slotBytes  = 64
	// Trips is the last argument of every function.
	Trips = 3
)

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func i64(k int) ir.Value { return ir.Int(ir.I64, int64(k)) }

// A Func is a function void(ptr in, ptr out, i64 trips).
type Func struct {
	*ir.Func
	stores []ir.Value
}

// OutputBytes returns the size of out.
func (f Func) OutputBytes() int { return len(f.stores) * Trips * slotBytes }

// Compare returns an error that names the first stored value in which two outputs differ, if there is one.
func (f Func) Compare(want, got []byte) error {
	for trip := range Trips {
		for i, v := range f.stores {
			at := (i*Trips + trip) * slotBytes
			if want, got := want[at:at+slotBytes], got[at:at+slotBytes]; !bytes.Equal(want, got) {
				return fmt.Errorf("%s, trip %d: %v\nwant %x\n got %x", f.Name(), trip, v, want, got)
			}
		}
	}
	return nil
}

// Input returns what in points to: two quarters of integers, one of floats and one of doubles.
func Input(seed uint64) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 2))}
	var data []byte
	for len(data) < inputBytes/2 {
		data = binary.LittleEndian.AppendUint64(data, oneOf(g, uint64(g.number()), g.Uint64()))
	}
	for len(data) < inputBytes*3/4 {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(g.float())))
	}
	for len(data) < inputBytes {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(g.float()))
	}
	return data
}

// New adds a function to m, with the vectors that every back end takes.
func New(m *ir.Module, name string, seed uint64) Func {
	return newGenerator(256, m, name, seed).anything()
}

// NewWide is New for vectors of up to 512 bits.
func NewWide(m *ir.Module, name string, seed uint64) Func {
	return newGenerator(512, m, name, seed).anything()
}

func newGenerator(bits int, m *ir.Module, name string, seed uint64) *generator {
	f := m.NewFunc(name, ir.FuncType(ir.Void, ir.Ptr, ir.Ptr, ir.I64))
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), Builder: ir.NewBuilder(f.NewBlock("entry")), in: f.Params[0], out: f.Params[1], trip: i64(0)}
	g.bits = bits
	g.lanes = oneOf(g, 2, 2, 4, 4, 4, 8, 8, 16, 32) * bits / 256
	return g
}

func (g *generator) anything() Func {
	return g.loop(g.anyType, func() {
		for range (10 + g.IntN(25)) * g.bits / 256 {
			g.statement()
		}
		for range g.IntN(25) * g.bits / 256 { // these stay live until here, which makes registers run short
			g.store(oneOf(g, g.values...))
		}
	})
}

// loop finishes the function with a loop around body, which carries some values.
func (g *generator) loop(carriedType func() ir.Type, body func()) Func {
	f := g.Func()
	entry, loop := g.Block(), g.NewBlock("loop")
	var starts []ir.Value
	for range g.IntN(5) {
		starts = append(starts, g.value(carriedType()))
	}
	g.Br(loop)
	g.SetBlock(loop)
	counter := g.Phi(ir.I64)
	counter.AddIncoming(i64(0), entry)
	g.trip = counter
	var carried []*ir.Instr
	for _, start := range starts {
		phi := g.Phi(start.Type())
		phi.AddIncoming(start, entry)
		carried, g.values = append(carried, phi), append(g.values, phi)
	}
	body()
	for _, phi := range carried {
		phi.AddIncoming(g.value(phi.Type()), g.Block())
	}
	next, exit := g.Add(counter, i64(1)), g.NewBlock("exit")
	counter.AddIncoming(next, g.Block())
	g.CondBr(g.ICmp(ir.SLT, next, f.Params[2]), loop, exit)
	g.SetBlock(exit)
	g.store(oneOf(g, g.values...))
	g.Ret(nil)
	return Func{f, g.stores}
}

func (g *generator) statement() {
	t := g.anyType()
	if g.IntN(15) > 0 {
		g.values = append(g.values, g.operation(t))
		if g.IntN(3) > 0 {
			g.store(g.values[len(g.values)-1])
		}
		return
	}
	otherwise, cond := g.value(t), g.operation(ir.I1)
	from, then, join, known := g.Block(), g.NewBlock("then"), g.NewBlock("join"), len(g.values)
	g.CondBr(cond, then, join)
	g.SetBlock(then)
	result := g.operation(t)
	g.Br(join)
	g.SetBlock(join)
	phi := g.Phi(t)
	phi.AddIncoming(otherwise, from)
	phi.AddIncoming(result, then)
	g.values = append(g.values[:known], phi)
	g.store(phi)
}

// like returns a type with as many lanes as t.
func (g *generator) like(t ir.Type, scalars ...ir.Type) (ir.Type, bool) {
	scalars = slices.DeleteFunc(scalars, func(s ir.Type) bool { return s.Bits()*t.Len() > g.bits })
	if len(scalars) == 0 {
		return t, false
	}
	return t.WithScalar(oneOf(g, scalars...)), true
}

func (g *generator) anyLanes() int { return 2 << g.IntN(4+g.bits/256) }

func (g *generator) anyType() ir.Type {
	t := ir.I8
	if g.IntN(4) > 0 {
		t = ir.VectorType(oneOf(g, g.lanes, g.lanes, g.lanes, g.lanes, g.anyLanes()), t)
	}
	t, _ = g.like(t, ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64)
	return t
}

func (g *generator) number() int64 {
	return oneOf(g, 0, 1, -1, 3, 7, -10, 255, 1<<g.IntN(64), -1<<g.IntN(64), 1<<g.IntN(64)-1, int64(g.Uint64())>>g.IntN(64))
}

func (g *generator) float() float64 {
	return oneOf(g, float64(g.number()), float64(g.IntN(20)-10)/2, g.NormFloat64()*100, g.NormFloat64(),
		oneOf(g, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0.49999999999999994, 0x1.8p63))
}

func (g *generator) constant(t ir.Type) ir.Value {
	switch {
	case t.IsVector() && g.IntN(2) == 0:
		lanes := make([]ir.Value, t.Len())
		for i := range lanes {
			lanes[i] = g.constant(t.Elem())
		}
		return ir.Aggregate(t, lanes...)
	case t.Scalar().IsFloat():
		return ir.Float(t, g.float())
	}
	return ir.Int(t, g.number())
}

// source returns an address in the quarter of the input that has values of t's kind.
func (g *generator) source(t ir.Type) ir.Value {
	quarter := map[ir.Type]int{ir.F32: 2, ir.F64: 3}[t.Scalar()]
	offset := g.Add(g.Mul(g.trip, i64(oneOf(g, 0, 8, 8, 40))), i64(quarter*inputBytes/4+8*g.IntN(100)))
	return g.PtrAdd(g.in, offset)
}

func (g *generator) value(t ir.Type) ir.Value {
	known := slices.DeleteFunc(slices.Clone(g.values), func(v ir.Value) bool { return v.Type() != t })
	switch n := g.IntN(10); {
	case n < 5 && len(known) > 0:
		return oneOf(g, known...)
	case n == 5:
		return g.constant(t)
	case n == 6 && t.IsVector():
		return g.Splat(t.Len(), g.value(t.Elem()))
	case t.Scalar() == ir.I1:
		return g.comparison(t)
	}
	return g.Load(t, g.source(t))
}

func (g *generator) comparison(t ir.Type) ir.Value {
	of, _ := g.like(t, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64)
	if of.Scalar().IsFloat() {
		return g.FCmp(ir.FFalse+ir.Pred(g.IntN(16)), g.value(of), g.value(of))
	}
	return g.ICmp(ir.EQ+ir.Pred(g.IntN(10)), g.value(of), g.value(of))
}

// settled gives every NaN the same bits.
func (g *generator) settled(v ir.Value) ir.Value {
	if !v.Type().Scalar().IsFloat() {
		return v
	}
	return g.Select(g.FCmp(ir.FUNO, v, v), ir.Float(v.Type(), -123), v)
}

func (g *generator) store(v ir.Value) {
	at := g.PtrAdd(g.out, g.Add(g.Mul(g.trip, i64(slotBytes)), i64(len(g.stores)*Trips*slotBytes)))
	g.stores = append(g.stores, v)
	if v.Type().Scalar() == ir.I1 {
		v = g.IntCast(v, v.Type().WithScalar(ir.I8), g.IntN(2) == 0)
	}
	if v = g.settled(v); v.Type().IsVector() && g.IntN(12) == 0 {
		g.MaskedStore(v, at, g.value(v.Type().WithScalar(ir.I1)))
	} else {
		g.Store(v, at)
	}
}

func (g *generator) operation(t ir.Type) ir.Value {
	switch n := g.IntN(12); {
	case n < 3:
		return g.conversion(t)
	case n < 5 && t.IsVector():
		return g.rearrangement(t)
	case n < 5:
		return g.fromVector(t)
	case n == 5:
		return g.Select(g.value(oneOf(g, ir.I1, t.WithScalar(ir.I1))), g.value(t), g.value(t))
	case t.Scalar().IsFloat():
		return g.floatOperation(t)
	case t.Scalar() != ir.I1:
		return g.integerOperation(t)
	case n == 6:
		return g.ICmp(ir.EQ+ir.Pred(g.IntN(10)), g.value(t), g.value(t))
	case n < 9:
		return g.comparison(t)
	}
	return g.Binary(oneOf(g, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpMul), 0, g.value(t), g.value(t))
}

func (g *generator) conversion(t ir.Type) ir.Value {
	from, _ := g.like(t, ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64)
	switch fromFloat, toFloat := from.Scalar().IsFloat(), t.Scalar().IsFloat(); {
	case from == t && t.Scalar() != ir.I1:
		if from = oneOf(g, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64); from.Bits() > t.Bits() {
			return g.value(t)
		} else if from.Bits() < t.Bits() {
			from = ir.VectorType(t.Bits()/from.Bits(), from)
		}
		return g.Cast(ir.OpBitcast, g.settled(g.value(from)), t)
	case fromFloat && toFloat && from.Bits() < t.Bits():
		return g.Cast(ir.OpFPExt, g.value(from), t)
	case fromFloat && toFloat:
		return g.Cast(ir.OpFPTrunc, g.value(from), t)
	case fromFloat: // from memory, since the compiler may fold a constant that is out of range in its own way
		return g.Cast(oneOf(g, ir.OpFPToSI, ir.OpFPToUI), g.Load(from, g.source(from)), t)
	case toFloat:
		return g.Cast(oneOf(g, ir.OpSIToFP, ir.OpUIToFP), g.value(from), t)
	}
	return g.IntCast(g.value(from), t, g.IntN(2) == 0)
}

func (g *generator) rearrangement(t ir.Type) ir.Value {
	switch n := g.IntN(5); {
	case n == 0 && t.Elem() != ir.I1:
		return g.MaskedLoad(g.source(t), g.value(t.WithScalar(ir.I1)), oneOf(g, g.value(t), ir.Value(ir.Zero(t))))
	case n < 3:
		v := g.value(t)
		for _, lane := range g.Perm(t.Len())[:oneOf(g, 1, 2, t.Len())] {
			v = g.InsertElement(v, g.value(t.Elem()), i64(lane))
		}
		return v
	}
	from := ir.VectorType(min(oneOf(g, t.Len(), g.anyLanes()), g.bits/t.Elem().Bits()), t.Elem())
	lanes := make([]int, t.Len())
	if g.bits > 256 && g.IntN(3) == 0 {
		return g.withinBlocks(t)
	}
	start, step := oneOf(g, 0, from.Len()/2, from.Len()-1), oneOf(g, 1, 2, 2*from.Len()-1, 0)
	for i := range lanes {
		if lanes[i] = (start + i*step) % (2 * from.Len()); step == 0 {
			lanes[i] = g.IntN(2 * from.Len())
		}
	}
	return g.Builder.Shuffle(g.value(from), g.value(from), lanes)
}

// withinBlocks returns a shuffle that does the same in each 16 bytes: it zips two vectors, or rearranges one.
func (g *generator) withinBlocks(t ir.Type) ir.Value {
	block := min(128/t.Elem().Bits(), t.Len())
	pattern := g.Perm(block)
	if g.IntN(2) == 0 {
		start := g.IntN(2) * block / 2
		for i := range pattern {
			pattern[i] = start + i/2 + i%2*t.Len()
		}
	}
	lanes := make([]int, t.Len())
	for i := range lanes {
		lanes[i] = i/block*block + pattern[i%block]
	}
	return g.Builder.Shuffle(g.value(t), g.value(t), lanes)
}

// fromMask makes an integer of the bits of a mask.
func (g *generator) fromMask(t ir.Type) ir.Value {
	bits := g.Cast(ir.OpBitcast, g.value(ir.VectorType(g.lanes, ir.I1)), ir.IntType(g.lanes))
	switch g.IntN(4) {
	case 0:
		bits = g.Apply(intrinsic.CtTZ, bits, ir.Bool(false))
	case 1:
		bits = g.Apply(intrinsic.CtPop, bits)
	}
	if t == ir.I1 {
		return g.ICmp(ir.EQ+ir.Pred(g.IntN(10)), bits, g.constant(bits.Type()))
	}
	return g.IntCast(bits, t, false)
}

func (g *generator) fromVector(t ir.Type) ir.Value {
	if t.IsInt() && g.IntN(3) == 0 {
		return g.fromMask(t)
	}
	v := g.value(ir.VectorType(min(g.lanes, g.bits/t.Bits()), t))
	switch {
	case g.IntN(4) == 0:
		return g.ExtractElement(v, g.And(g.value(ir.I64), i64(v.Type().Len()-1)))
	case g.IntN(2) == 0:
		return g.ExtractElement(v, i64(g.IntN(v.Type().Len())))
	case t.IsInt():
		return g.Reduce(oneOf(g, intrinsic.ReduceAdd, intrinsic.ReduceMul, intrinsic.ReduceAnd, intrinsic.ReduceOr, intrinsic.ReduceOr,
			intrinsic.ReduceXor, intrinsic.ReduceSMin, intrinsic.ReduceSMax, intrinsic.ReduceUMin, intrinsic.ReduceUMax), v)
	case g.IntN(2) == 0:
		return g.Reduce(oneOf(g, intrinsic.ReduceFMinimum, intrinsic.ReduceFMaximum), v)
	}
	return g.Reduce(oneOf(g, intrinsic.ReduceFAdd, intrinsic.ReduceFMul), g.value(t), v)
}

func (g *generator) floatOperation(t ir.Type) ir.Value {
	x := g.value(t)
	switch g.IntN(10) {
	case 9:
		y := g.value(t)
		return g.Select(g.FCmp(ir.FFalse+ir.Pred(g.IntN(16)), x, y), oneOf(g, x, y), oneOf(g, x, y))
	case 0:
		return g.FNeg(x)
	case 1, 2:
		return g.Intrinsic(oneOf(g, "sqrt", "fabs", "floor", "ceil", "trunc", "roundeven", "round"), x)
	case 3:
		return g.Intrinsic(oneOf(g, "minimum", "maximum", "copysign"), x, g.settled(g.value(t)))
	case 4: // the sign of a zero is left open
		return g.Intrinsic("fabs", g.Intrinsic(oneOf(g, "minnum", "maxnum"), x, g.value(t)))
	case 5:
		return g.Intrinsic(oneOf(g, "fma", "fmuladd"), x, g.value(t), g.value(t))
	}
	return g.Binary(oneOf(g, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv), 0, x, g.value(t))
}

func (g *generator) integerOperation(t ir.Type) ir.Value {
	x, bits := g.value(t), t.Scalar().Bits()
	switch g.IntN(10) {
	case 0, 1:
		count := oneOf(g, g.And(g.value(t), ir.Int(t, int64(bits-1))), ir.Value(ir.Int(t, int64(g.IntN(bits)))))
		return g.Binary(oneOf(g, ir.OpShl, ir.OpLShr, ir.OpAShr), 0, x, count)
	case 2, 3:
		var divisor ir.Value = ir.Int(t, g.number())
		if divisor == ir.Int(t, 0) || divisor == ir.Int(t, -1) {
			divisor = g.Or(g.And(g.value(t), ir.Int(t, -4)), ir.Int(t, 2))
		}
		return g.Binary(oneOf(g, ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem), 0, x, divisor)
	case 4:
		return g.Intrinsic(oneOf(g, "smin", "smax", "umin", "umax", "uadd.sat", "usub.sat"), x, g.value(t))
	case 5:
		switch name := oneOf(g, "abs", "ctlz", "cttz", "ctpop", "bswap", "fshl", "fshr"); {
		case name == "fshl" || name == "fshr":
			return g.Intrinsic(name, x, g.value(t), g.value(t))
		case name == "ctpop" || name == "bswap" && bits > 8:
			return g.Intrinsic(name, x)
		case name != "bswap":
			return g.Intrinsic(name, x, ir.Bool(false))
		}
	}
	return g.Binary(oneOf(g, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor), 0, x, g.value(t))
}
