package interp

import (
	"math"

	"github.com/facet/facet/ir"
)

// address returns where a global or function is, and creates it on first use.
func (m *Machine) address(symbol ir.Value) uint64 {
	if address, ok := m.symbols[symbol]; ok {
		return address
	}
	g, isGlobal := symbol.(*ir.Global)
	switch {
	case !isGlobal:
		m.symbols[symbol] = m.add(object{kind: constantObject, code: symbol.(*ir.Func)})
	case g.Alias == "ifunc":
		fail(ErrUnsupported, "the ifunc %s", g.Ref())
	case g.Alias != "":
		if m.depth++; m.depth > maxDepth {
			m.depth--
			fail(ErrUnsupported, "a chain of more than %d aliases", maxDepth)
		}
		defer func() { m.depth-- }()
		m.symbols[symbol] = m.constant(nil, g.Init)[0]
	default:
		address := m.allocate(m.module.Layout.SizeOf(g.ElemType), staticObject)
		m.symbols[symbol], m.unfilled = address, append(m.unfilled, g)
		if len(m.unfilled) == 1 { // otherwise an initializer names g, and the loop is running
			for ; len(m.unfilled) > 0; m.unfilled = m.unfilled[1:] {
				m.initialize(m.unfilled[0])
			}
		}
	}
	return m.symbols[symbol]
}

// initialize fills a variable. If that fails, so does every access to it.
func (m *Machine) initialize(g *ir.Global) {
	address := m.symbols[g]
	defer func() {
		switch p := recover().(type) {
		case nil:
		case fault:
			o := m.object(address)
			o.dead, o.broken = true, p.err
		default:
			panic(p)
		}
	}()
	if g.Init != nil {
		m.storeConstant(address, g.Init)
	}
	if g.Constant {
		m.object(address).kind = constantObject
	}
}

// storeConstant writes v to memory that holds zeros. As in an object file, what is undefined stays zero.
func (m *Machine) storeConstant(address uint64, v ir.Value) {
	t, layout := v.Type(), m.module.Layout
	c, ok := v.(*ir.Const)
	switch {
	case ok && (c.IsZero() || c.IsUndef()):
	case ok && c.Kind() == ir.ConstBytes:
		copy(m.writable(address, int64(t.Len())), c.Text())
	case ok && t.Kind() == ir.KindStruct && c.Member(0) != nil:
		for i := range t.Fields() {
			m.storeConstant(address+uint64(layout.FieldOffset(t, i)), c.Member(i))
		}
	case ok && t.Kind() == ir.KindArray && c.Member(0) != nil:
		for i := range t.Len() {
			m.storeConstant(address+uint64(int64(i)*layout.SizeOf(t.Elem())), c.Member(i))
		}
	default:
		words := m.constant(nil, v)
		for i, c := range appendCells(nil, layout, t, 0) {
			m.storeWord(address+c.offset, c.size, words[i])
		}
	}
}

// constant appends the words of a constant, global or function.
func (m *Machine) constant(words []uint64, v ir.Value) []uint64 {
	c, ok := v.(*ir.Const)
	if !ok {
		return append(words, m.address(v))
	}
	t := c.Type()
	switch c.Kind() {
	case ir.ConstInt:
		return m.appendWords(words, Int(c.Int()), t, nil)
	case ir.ConstFloat:
		if bits := math.Float64bits(c.Float()); t == ir.F32 && math.IsNaN(c.Float()) { // converting would quiet it
			return append(words, bits>>63<<31|bits>>29&(1<<31-1))
		}
		return append(words, fromFloat(t, c.Float()))
	case ir.ConstUndef, ir.ConstPoison:
		return appendUndefined(words, t)
	case ir.ConstZero, ir.ConstMetadata:
		return append(words, make([]uint64, wordCount(t))...)
	case ir.ConstAggregate, ir.ConstNumbers, ir.ConstBytes:
		for i := range memberCount(t) {
			words = m.constant(words, c.Member(i))
		}
		return words
	case ir.ConstExpr:
		scratch := newCompiler(m)
		result := scratch.reserve(t)
		var run step
		if c.Op() == ir.OpGEP {
			run = scratch.gep(result, t, c.ElemType(), c.Elems())
		} else {
			run = scratch.cast(result, c.Op(), c.Elems()[0], t)
		}
		run(scratch.initial)
		return append(words, scratch.initial[:wordCount(t)]...)
	default:
		fail(ErrUnsupported, "the constant %s", c)
		return nil
	}
}

// appendUndefined appends the junk that fresh memory holds, so that code which needs a zero cannot pass by luck.
func appendUndefined(words []uint64, t ir.Type) []uint64 {
	if isComposite(t) {
		for i := range memberCount(t) {
			words = appendUndefined(words, t.Member(i))
		}
		return words
	}
	for i := range wordCount(t) {
		words = append(words, junk*0x0101010101010101&lowBits(width(t)-64*i))
	}
	return words
}
