package irtest

import (
	"math/rand/v2"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// ArrayLen is the number of bytes that a Program may access through each of its pointers.
const ArrayLen = 8

// Program returns "i8 @f(i8, i8, ptr, ptr)" as a front end would emit it, with every variable in
// memory. It has loops of all shapes, gotos and structs, and calls "void @observe(i8)". It may
// divide by zero or run for ever. With flags, arithmetic is at random nsw or nuw.
func Program(seed uint64, flags bool) *ir.Func {
	m := ir.NewModule("test")
	f := m.NewFunc("f", ir.FuncType(ir.I8, ir.I8, ir.I8, ir.Ptr, ir.Ptr))
	g := &generator{Builder: ir.NewBuilder(f.NewBlock("entry")), Rand: rand.New(rand.NewPCG(seed, 1)), flags: flags,
		observe: m.Declare("observe", ir.FuncType(ir.Void, ir.I8)), record: ir.StructType(ir.I8, ir.I8, ir.I8, ir.I8)}
	if g.IntN(2) == 0 {
		f.Params[2].Attrs = ir.Attrs{{Key: "noalias"}}
	}
	for i := range 4 {
		g.vars = append(g.vars, g.Alloca(ir.I8))
		g.Store(f.Params[i%2], g.vars[i])
	}
	for range 2 {
		record := g.Alloca(g.record)
		g.records = append(g.records, record)
		g.Store(ir.Int(ir.I32, g.Int64()), record).Align = 1
	}
	g.statements(4)
	for _, v := range g.vars[1:] {
		g.Call(g.observe, g.Load(ir.I8, v))
	}
	g.Ret(g.value(2))
	for _, jump := range g.gotos {
		jump.SetSucc(0, f.Blocks()[1+g.IntN(len(f.Blocks())-1)])
	}
	return f
}

type generator struct {
	*ir.Builder
	*rand.Rand
	flags         bool
	observe       *ir.Func
	record        ir.Type
	vars, records []ir.Value
	escapes       []*ir.Block // of break and continue
	gotos         []*ir.Instr
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) constant() ir.Value {
	return ir.Int(ir.I8, pick[int64](g, 0, 0, 1, 1, 2, 3, 4, 7, -1, -2, -4, 126, 127, -128))
}

func (g *generator) promise() ir.Flags {
	if !g.flags {
		return 0
	}
	return pick(g, 0, 0, ir.NSW, ir.NUW)
}

func (g *generator) place() ir.Value {
	switch array := g.Func().Params[2+g.IntN(2)]; g.IntN(8) {
	case 0, 1:
		return g.PtrAdd(array, ir.Int(ir.I64, g.Int64N(3)))
	case 2:
		return g.PtrAdd(array, g.IntCast(g.And(g.value(1), ir.Int(ir.I8, ArrayLen-1)), ir.I64, false))
	case 3:
		return g.FieldAddr(g.record, pick(g, g.records...), g.IntN(4))
	}
	return pick(g, g.vars...)
}

func (g *generator) value(depth int) ir.Value {
	switch choice := g.IntN(12); {
	case choice < 2:
		return g.constant()
	case choice < 6 || depth == 0:
		return g.Load(ir.I8, g.place())
	case choice < 9:
		return g.Binary(pick(g, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul), g.promise(), g.value(depth-1), g.value(depth-1))
	case choice == 9:
		return g.Binary(pick(g, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSDiv, ir.OpURem, ir.OpUDiv, ir.OpSRem), 0, g.value(depth-1),
			pick(g, g.value(0), ir.Value(ir.Int(ir.I8, pick[int64](g, 1, 2, 3, 6, 7, -1, -4)))))
	case choice == 10:
		wide := func() ir.Value { return g.IntCast(g.value(depth-1), ir.I32, g.IntN(2) == 0) }
		shifted := g.Binary(pick(g, ir.OpShl, ir.OpAShr, ir.OpLShr), 0, g.Shl(g.Add(wide(), wide()), ir.Int(ir.I32, pick[int64](g, 0, 2, 24))),
			ir.Int(ir.I32, pick[int64](g, 1, 2, 24)))
		return g.IntCast(shifted, ir.I8, false)
	}
	x, y := g.value(depth-1), g.value(depth-1)
	return g.Select(g.ICmp(g.predicate(), x, y), pick(g, x, y), pick(g, x, y))
}

func (g *generator) predicate() ir.Pred { return ir.EQ + ir.Pred(g.IntN(int(ir.SLE))) }

func (g *generator) statements(depth int) {
	for range 1 + g.IntN(3) {
		switch choice := g.IntN(20); {
		case choice < 5 && depth > 0:
			g.loop(depth)
		case choice < 9 && depth > 0:
			g.conditional(depth)
		case choice == 9:
			g.Call(g.observe, g.value(1))
		case choice == 10:
			ends := []ir.Value{g.records[0], pick[ir.Value](g, g.records[1], g.Func().Params[3])}
			to := g.IntN(2)
			g.CallIntrinsic(intrinsic.MemCpy, ir.Void, []ir.Type{ir.Ptr, ir.Ptr, ir.I64}, ends[to], ends[1-to], ir.Int(ir.I64, 2+2*g.Int64N(2)), ir.Bool(false))
		case choice == 11:
			whole := g.Load(ir.I32, pick(g, g.records...))
			g.Store(whole, pick(g, g.records...)).Align, whole.Align = 1, 1
		case choice < 15:
			place := g.place()
			g.Store(g.Binary(ir.OpAdd, g.promise(), g.Load(ir.I8, place), g.value(0)), place)
		default:
			g.Store(g.value(2), g.place())
		}
	}
}

func (g *generator) conditional(depth int) {
	then, otherwise, join := g.NewBlock("then"), g.NewBlock("else"), g.NewBlock("join")
	if g.IntN(4) == 0 {
		choice := g.Switch(g.value(0), join)
		for i := range int64(3) {
			choice.AddCase(ir.Int(ir.I8, i), pick(g, then, otherwise, join))
		}
	} else {
		g.CondBr(g.ICmp(g.predicate(), g.value(0), g.value(0)), then, pick(g, otherwise, join))
	}
	for _, arm := range []*ir.Block{then, otherwise} {
		g.SetBlock(arm)
		if g.IntN(3) == 0 {
			g.Store(g.constant(), g.vars[0])
		} else {
			g.statements(depth - 1)
		}
		jump := g.Br(join)
		if choice := g.IntN(12); choice == 0 {
			g.gotos = append(g.gotos, jump)
		} else if choice < 3 && len(g.escapes) > 0 {
			jump.SetSucc(0, pick(g, g.escapes...))
		}
	}
	g.SetBlock(join)
	if g.IntN(3) == 0 {
		// A branch on what the arms have just assigned can be threaded.
		more, done := g.NewBlock("more"), g.NewBlock("done")
		g.CondBr(g.ICmp(g.predicate(), g.Load(ir.I8, g.vars[0]), g.constant()), more, done)
		g.SetBlock(more)
		g.statements(0)
		g.Br(done)
		g.SetBlock(done)
	}
}

func (g *generator) loop(depth int) {
	head, body, latch, exit := g.NewBlock("head"), g.NewBlock("body"), g.NewBlock("latch"), g.NewBlock("exit")
	counter, bound := g.Alloca(ir.I8), g.Alloca(ir.I8)
	for _, slot := range []*ir.Instr{counter, bound} { // a goto may skip the assignments below
		ir.BuilderBefore(g.Func().Entry().First()).Store(ir.Zero(ir.I8), slot).InsertAfter(slot)
	}
	from, to, pred, step := g.value(0), g.value(1), g.predicate(), pick[int64](g, 1, 1, -1, -1, 2, -3)
	if g.IntN(2) == 0 {
		from, to, pred, step = ir.Zero(ir.I8), ir.Int(ir.I8, 1+g.Int64N(4)), pick(g, ir.SLT, ir.ULE), 1
	}
	g.Store(from, counter)
	g.Store(to, bound)
	test := func(stay *ir.Block) { g.CondBr(g.ICmp(pred, g.Load(ir.I8, counter), g.Load(ir.I8, bound)), stay, exit) }
	g.Br(head)
	rotated := g.IntN(2) == 0
	if g.SetBlock(head); rotated {
		g.Br(body)
	} else {
		test(body)
	}
	g.SetBlock(body)
	g.Store(g.Load(ir.I8, counter), pick(g, g.vars...))
	g.escapes = append(g.escapes, latch, exit)
	g.statements(depth - 1)
	g.escapes = g.escapes[:len(g.escapes)-2]
	g.Br(latch)
	g.SetBlock(latch)
	op := pick(g, ir.OpAdd, ir.OpAdd, ir.OpSub)
	if op == ir.OpSub {
		step = -step
	}
	g.Store(g.Binary(op, g.promise(), g.Load(ir.I8, counter), ir.Int(ir.I8, step)), counter)
	if rotated {
		test(head)
	} else {
		g.Br(head)
	}
	g.SetBlock(exit)
}
