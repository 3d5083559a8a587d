package interp

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

func (c *compiler) instr(in *ir.Instr) step {
	to, t, args := c.slot(in), in.Type(), in.Args()
	switch op := in.Op; {
	case op.IsBinary() && isWide(t):
		return c.wideBinary(to, op, args[0], args[1])
	case op.IsBinary():
		return c.lanewise2(to, binaryOp(op, t.Scalar()), args[0], args[1])
	case op == ir.OpFNeg:
		sign := uint64(1) << (width(t.Scalar()) - 1)
		return c.lanewise1(to, func(x uint64) uint64 { return x ^ sign }, args[0])
	case op == ir.OpFreeze:
		return moves(to, c.words(args[0]))
	case op.IsCast():
		return c.cast(to, op, args[0], t)
	}
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		if isWide(args[0].Type()) {
			return c.wideCompare(to, in.Pred, args[0], args[1])
		}
		return c.lanewise2(to, comparison(in.Pred, args[0].Type().Scalar()), args[0], args[1])
	case ir.OpSelect:
		return c.choose(to, args[0], args[1], args[2])
	case ir.OpGEP:
		return c.gep(to, t, in.ElemType, args)
	case ir.OpExtractElement:
		vector, lane, n := c.slot(narrow(args[0])), c.slot(args[1]), uint64(args[0].Type().Len())
		return func(r []uint64) { r[to] = r[vector+int(r[lane]%n)] }
	case ir.OpInsertElement:
		vector, x, lane, n := c.slot(narrow(args[0])), c.slot(args[1]), c.slot(args[2]), t.Len()
		return func(r []uint64) {
			copy(r[to:to+n], r[vector:])
			r[to+int(r[lane]%uint64(n))] = r[x]
		}
	case ir.OpShuffleVector:
		both := c.words(narrow(args[0]), args[1])
		var picked []int
		for _, lane := range in.Mask() {
			picked = append(picked, both[max(lane, 0)])
		}
		return moves(to, picked)
	case ir.OpExtractValue:
		return moves(to, c.words(args[0])[pathStart(args[0].Type(), in.Indices()):][:wordCount(t)])
	case ir.OpInsertValue:
		words := c.words(args[0])
		copy(words[pathStart(t, in.Indices()):], c.words(args[1]))
		return moves(to, words)
	case ir.OpAlloca:
		return c.alloca(to, in)
	case ir.OpLoad:
		return c.load(to, t, args[0])
	case ir.OpStore:
		return c.store(args[0], args[1])
	case ir.OpCall, ir.OpInvoke:
		return c.call(to, in)
	default:
		return c.other(to, in)
	}
}

// other runs volatile and atomic accesses, which on one thread are plain ones.
func (c *compiler) other(to int, in *ir.Instr) step {
	switch in.Mnemonic() {
	case "load":
		return c.load(to, in.Type(), in.Arg(0))
	case "store":
		return c.store(in.Arg(0), in.Arg(1))
	case "fence":
		return nothing
	}
	fail(ErrUnsupported, "%s", in.Mnemonic())
	return nil
}

func nothing([]uint64) {}

func moves(to int, from []int) step {
	return func(r []uint64) {
		for i, word := range from {
			r[to+i] = r[word]
		}
	}
}

func pathStart(t ir.Type, path []int) int {
	start := 0
	for _, i := range path {
		start, t = start+memberStart(t, i), t.Member(i)
	}
	return start
}

// narrow returns v, whose lanes must each fit in a word.
func narrow(v ir.Value) ir.Value {
	if width(v.Type().Scalar()) > 64 {
		fail(ErrUnsupported, "this operation on %s", v.Type())
	}
	return v
}

func (c *compiler) lanewise1(to int, f func(x uint64) uint64, operand ir.Value) step {
	x, n := c.slot(narrow(operand)), wordCount(operand.Type())
	return func(r []uint64) {
		for i := range n {
			r[to+i] = f(r[x+i])
		}
	}
}

func (c *compiler) lanewise2(to int, f func(x, y uint64) uint64, left, right ir.Value) step {
	x, y, n := c.slot(narrow(left)), c.slot(right), wordCount(left.Type())
	if n == 1 {
		return func(r []uint64) { r[to] = f(r[x], r[y]) }
	}
	return func(r []uint64) {
		for i := range n {
			r[to+i] = f(r[x+i], r[y+i])
		}
	}
}

func (c *compiler) lanewise3(to int, f func(x, y, z uint64) uint64, args []ir.Value) step {
	x, y, z, n := c.slot(narrow(args[0])), c.slot(args[1]), c.slot(args[2]), wordCount(args[0].Type())
	return func(r []uint64) {
		for i := range n {
			r[to+i] = f(r[x+i], r[y+i], r[z+i])
		}
	}
}

func (c *compiler) choose(to int, cond, then, otherwise ir.Value) step {
	if cond.Type().IsVector() {
		return c.lanewise3(to, func(c, x, y uint64) uint64 { return x&-c | y&(c-1) }, []ir.Value{cond, narrow(then), otherwise})
	}
	which, from, n := c.slot(cond), [2]int{c.slot(otherwise), c.slot(then)}, wordCount(then.Type())
	return func(r []uint64) { copy(r[to:to+n], r[from[r[which]]:]) }
}

func (c *compiler) gep(to int, t, elem ir.Type, args []ir.Value) step {
	if t.IsVector() {
		fail(ErrUnsupported, "a vector of addresses")
	}
	type term struct {
		index, bits int
		stride      int64
	}
	var terms []term
	var fixed int64
	for i, index := range args[1:] {
		if i > 0 && elem.Kind() == ir.KindStruct {
			field, _ := ir.AsInt(index)
			fixed, elem = fixed+c.module.Layout.FieldOffset(elem, int(field)), elem.Member(int(field))
			continue
		}
		if i > 0 {
			elem = elem.Elem()
		}
		terms = append(terms, term{c.slot(index), width(index.Type()), c.module.Layout.SizeOf(elem)})
	}
	base := c.slot(args[0])
	return func(r []uint64) {
		sum := fixed
		for _, t := range terms {
			sum += signExtend(r[t.index], t.bits) * t.stride
		}
		r[to] = r[base] + uint64(sum)
	}
}

func (c *compiler) alloca(to int, in *ir.Instr) step {
	m, size := c.Machine, c.module.Layout.SizeOf(in.ElemType)
	if len(in.Args()) == 0 {
		return func(r []uint64) { r[to] = m.push(size) }
	}
	count := c.slot(in.Arg(0))
	return func(r []uint64) { r[to] = m.push(size * int64(min(r[count], maxObject))) }
}

func (c *compiler) load(to int, t ir.Type, address ir.Value) step {
	m, at, cells := c.Machine, c.slot(address), appendCells(nil, c.module.Layout, t, 0)
	return func(r []uint64) {
		for i, c := range cells {
			r[to+i] = m.loadWord(r[at]+c.offset, c.size) & c.mask
		}
	}
}

func (c *compiler) store(value, address ir.Value) step {
	m, from, at, cells := c.Machine, c.slot(value), c.slot(address), appendCells(nil, c.module.Layout, value.Type(), 0)
	return func(r []uint64) {
		for i, c := range cells {
			m.storeWord(r[at]+c.offset, c.size, r[from+i])
		}
	}
}

func (c *compiler) cast(to int, op ir.Op, x ir.Value, t ir.Type) step {
	from := x.Type()
	switch {
	case op == ir.OpBitcast:
		return c.bitcast(to, x, t)
	case isWide(from) || isWide(t):
		return c.wideCast(to, op, x, t)
	}
	if width(t.Scalar()) > 64 {
		fail(ErrUnsupported, "conversion of %s to %s", from, t)
	}
	return c.lanewise1(to, conversion(op, from.Scalar(), t.Scalar()), x)
}

func (c *compiler) bitcast(to int, x ir.Value, t ir.Type) step {
	for _, side := range [...]ir.Type{x.Type(), t} {
		if lane := width(side.Scalar()); side.IsVector() && lane > 64 && lane%64 != 0 {
			fail(ErrUnsupported, "a bitcast of %s", side)
		}
	}
	fromBits, toBits := min(width(x.Type().Scalar()), 64), min(width(t.Scalar()), 64)
	if fromBits == toBits {
		return moves(to, c.words(x))
	}
	from, n, total := c.slot(x), wordCount(t), t.Bits()
	return func(r []uint64) {
		clear(r[to : to+n])
		for i := range total {
			r[to+i/toBits] |= (r[from+i/fromBits] >> (i % fromBits) & 1) << (i % toBits)
		}
	}
}

func (c *compiler) call(to int, in *ir.Instr) step {
	if in.Intrinsic() != intrinsic.None {
		return c.intrinsic(to, in)
	}
	m, callee, words, n := c.Machine, c.slot(in.Callee()), c.words(in.CallArgs()...), wordCount(in.Type())
	return func(r []uint64) {
		args := make([]uint64, len(words))
		for i, word := range words {
			args[i] = r[word]
		}
		f := m.functionAt(r[callee], in.ElemType)
		if !f.source.IsDecl() {
			m.run(f, args, r[to:to+n])
			return
		}
		f.calls++
		copy(r[to:to+n], m.external(f.source.Name(), in, args))
	}
}

func (m *Machine) functionAt(address uint64, sig ir.Type) *function {
	f := m.object(address).code
	if f == nil || offset(address) != 0 {
		fail(ErrMemory, "call of address %#x, which is no function", address)
	}
	if !f.IsDecl() && f.Sig() != sig {
		fail(ErrTrap, "%s, of type %s, is called as %s", f.Ref(), f.Sig(), sig)
	}
	return m.function(f)
}
