package llvm

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

func (p *parser) typed() ir.Value { return p.value(p.typ()) }

// value reads an operand of type t. A recording gets a mark for it.
func (p *parser) value(t ir.Type) ir.Value {
	out, at := p.out, p.tok
	p.out = nil
	p.enter()
	var v ir.Value
	if t == ir.Void || t.Kind() == ir.KindFunc {
		p.failAt(at, "a value cannot have type %s", t)
	} else if at.kind == tokLocal {
		v = p.local(p.next(), t)
	} else {
		v = p.constant(t)
	}
	if v.Type() != t {
		p.failAt(at, "%s has type %s, but %s is needed", at.text, v.Type(), t)
	}
	p.leave()
	if p.out = out; out != nil {
		out.add(at.spaced, ir.OperandMark)
		out.values = append(out.values, v)
	}
	return v
}

// typedConstant reads a part of a constant.
func (p *parser) typedConstant() ir.Value {
	t := p.typ()
	if p.tok.kind == tokLocal {
		p.expected("a constant")
	}
	return p.value(t)
}

func (p *parser) symbol() ir.Value {
	t := p.take(tokGlobal, "a name such as @f")
	if f := p.m.Func(t.name()); f != nil {
		return f
	}
	g := p.m.Global(t.name())
	if g == nil {
		p.failAt(t, "%s is not defined", t.text)
	}
	return g
}

func (p *parser) constant(t ir.Type) ir.Value {
	switch at := p.tok; {
	case at.kind == tokGlobal:
		return p.symbol()
	case at.kind == tokNumber || strings.HasPrefix(at.text, "u0x") || strings.HasPrefix(at.text, "s0x"):
		return p.literal(t)
	case at.kind == tokPunct:
		return p.aggregate(t)
	}
	switch at := p.tok; p.oneOf("true", "false", "null", "zeroinitializer", "undef", "poison", "c", "blockaddress") {
	case "true":
		return ir.Bool(true)
	case "false":
		return ir.Bool(false)
	case "null":
		if !t.IsPtr() {
			p.failAt(at, "null is a pointer, but %s is needed", t)
		}
		return ir.Zero(t)
	case "zeroinitializer":
		return ir.Zero(t)
	case "undef":
		return ir.Undef(t)
	case "poison":
		return ir.Poison(t)
	case "c":
		return ir.Bytes(p.str())
	case "blockaddress":
		return p.blockAddress()
	}
	return p.expression(t)
}

func (p *parser) aggregate(t ir.Type) ir.Value {
	var numbers ir.Value
	if t.Kind() == ir.KindArray && t.Elem().IsInt() {
		numbers = table(p, t, parseInt)
	} else if t.Kind() == ir.KindArray && t.Elem().IsFloat() {
		numbers = table(p, t, parseFloat)
	}
	if numbers != nil {
		return numbers
	}
	at := p.tok
	var closing string
	want := t.Len()
	switch {
	case t.Kind() == ir.KindArray && p.accept("["):
		closing = "]"
	case t.IsVector() && p.accept("<"):
		closing = ">"
	case t.Kind() == ir.KindStruct && (!t.Packed() || p.accept("<")) && p.accept("{"):
		closing, want = "}", len(t.Fields())
	default:
		p.expected("a value of type " + t.String())
	}
	var elems []ir.Value
	for i := 0; p.more(i, closing); i++ {
		member := p.tok
		elems = append(elems, p.typedConstant())
		if i < want && elems[i].Type() != t.Member(i) {
			p.failAt(member, "this member has type %s, but %s is needed", elems[i].Type(), t.Member(i))
		}
	}
	if t.Packed() {
		p.expect(">")
	}
	if len(elems) != want {
		p.failAt(at, "%s has %d members, not %d", t, want, len(elems))
	}
	return ir.Aggregate(t, elems...)
}

func (p *parser) blockAddress() ir.Value {
	p.expect("(")
	at := p.tok
	f, ok := p.symbol().(*ir.Func)
	if !ok {
		p.failAt(at, "%s is not a function", at.text)
	}
	p.expect(",")
	b := p.labelsOf(f).use(p.take(tokLocal, "a block"))
	p.expect(")")
	return ir.BlockAddress(b)
}

// expression reads a constant that starts with a keyword.
func (p *parser) expression(t ir.Type) ir.Value {
	var modelled ir.Value
	r := p.record(func() {
		switch op, at := opcode(p.tok.text), p.tok; {
		case p.accept("none"):
		case p.accept("asm"):
			for p.tok.kind == tokWord {
				p.next()
			}
			p.str()
			p.expect(",")
			p.str()
		case p.oneOf("dso_local_equivalent", "no_cfi") != "":
			if p.tok.kind != tokGlobal {
				p.expected("a function")
			}
			p.value(t)
		case p.accept("splat"):
			p.expect("(")
			if lane := p.typedConstant(); lane.Type() != p.scalar(t) || lane.Type() == t {
				p.failAt(at, "%s is not a vector of %s", t, lane.Type())
			} else if t.IsVector() {
				modelled = ir.Aggregate(t, slices.Repeat([]ir.Value{lane}, t.Len())...)
			}
			p.expect(")")
		case op.IsPure() || p.is("ptrauth") || p.is("ptrtoaddr"):
			modelled = p.operation(op, t)
		default:
			p.expected("a value")
		}
	})
	if modelled != nil {
		return modelled
	}
	return ir.OtherConst(t, r.asText())
}

// operation reads a constant expression, and returns it if it is a plain cast or getelementptr.
func (p *parser) operation(op ir.Op, t ir.Type) ir.Value {
	at := p.next()
	flags := p.flags()
	plain := t.Kind() != ir.KindOther
	if op == ir.OpICmp || op == ir.OpFCmp {
		p.predicate(op)
	}
	if p.accept("inrange") {
		p.skipParens()
		plain = false
	}
	p.expect("(")
	var elem ir.Type
	if op == ir.OpGEP {
		elem = p.typ()
		p.expect(",")
	}
	var operands []ir.Value
	for i := 0; p.more(i, ")"); i++ {
		plain = !p.accept("inrange") && plain
		operands = append(operands, p.typedConstant())
		if p.accept("to") && p.typ() != t {
			p.failAt(at, "this conversion does not give the %s that is needed", t)
		}
	}
	switch {
	case !plain || p.shapes[elem].unmodelled || op != ir.OpGEP && !op.IsCast():
		return nil
	case op == ir.OpGEP && len(operands) > 0:
		t = p.gepType(operands)
	case op == ir.OpBitcast && len(operands) == 1 && operands[0].Type() == t: // between typed pointers
		return operands[0]
	}
	c, err := ir.Expr(op, flags, t, elem, operands...)
	if err != nil {
		p.failAt(at, "%v", err)
	}
	return c
}

func (p *parser) gepType(operands []ir.Value) ir.Type {
	t := operands[0].Type()
	for _, index := range operands[1:] {
		if !index.Type().IsInt() && p.scalar(t).IsPtr() {
			t = p.withScalar(index.Type(), p.scalar(t))
		}
	}
	return t
}
