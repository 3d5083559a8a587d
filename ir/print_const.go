package ir

import (
	"fmt"
	"math"
	"strconv"
)

// Ref returns the constant as an operand is written.
func (c *Const) Ref() string {
	var p printer
	p.constant(c)
	return string(p.buf)
}

func (p *printer) constant(c *Const) {
	switch c.kind {
	case ConstInt, ConstFloat:
		p.number(c)
	case ConstZero:
		if c.typ.IsPtr() {
			p.str("null")
		} else {
			p.str("zeroinitializer")
		}
	case ConstUndef:
		p.str("undef")
	case ConstPoison:
		p.str("poison")
	case ConstAggregate:
		p.aggregate(c)
	case ConstNumbers:
		p.numbers(c)
	case ConstBytes:
		p.str("c")
		p.quote(c.text)
	case ConstExpr:
		p.str(c.op.String())
		p.buf = append(c.flags.appendTo(p.buf), " ("...)
		if c.op == OpGEP {
			p.str(c.elemType.String() + ", ")
		}
		if p.typedList(c.elems); c.op != OpGEP {
			p.str(" to " + c.typ.String())
		}
		p.str(")")
	case ConstMetadata:
		p.nodeRef(c.node)
	case ConstBlockAddress:
		p.blockAddress(c)
	case ConstOther:
		p.template(c.text, c.elems, nil)
	}
}

func (p *printer) aggregate(c *Const) {
	opening, closing := "{ ", " }"
	switch {
	case c.typ.IsVector():
		opening, closing = "<", ">"
	case c.typ.Kind() == KindArray:
		opening, closing = "[", "]"
	case c.typ.Packed():
		opening, closing = "<{ ", " }>"
	}
	p.str(opening)
	p.typedList(c.elems)
	p.str(closing)
}

func (p *printer) numbers(c *Const) {
	p.str("[")
	for i := range c.typ.Len() {
		number := c.number(i)
		p.comma(i)
		p.typ(number.typ)
		p.str(" ")
		p.number(&number)
	}
	p.str("]")
}

func (p *printer) number(c *Const) {
	switch {
	case c.typ == I1:
		p.buf = strconv.AppendBool(p.buf, c.bits != 0)
	case c.kind == ConstInt:
		p.int(c.Int())
	default:
		short := strconv.FormatFloat(c.Float(), 'e', 6, 64)
		if back, _ := strconv.ParseFloat(short, 64); back == c.Float() && !math.IsInf(back, 0) {
			p.str(short)
		} else {
			p.buf = fmt.Appendf(p.buf, "0x%016X", c.bits)
		}
	}
}

func (p *printer) blockAddress(c *Const) {
	f := c.block.fn
	if f == nil {
		p.str("inttoptr (i32 1 to " + c.typ.String() + ")") // what LLVM leaves for a deleted block
		return
	}
	if p.elsewhere[f] == nil {
		if p.elsewhere == nil {
			p.elsewhere = map[*Func]*localNames{}
		}
		p.elsewhere[f] = nameLocals(f)
	}
	p.str("blockaddress(")
	p.symbol(&f.Symbol)
	p.str(", %")
	p.localName(p.elsewhere[f].blocks[c.block.id])
	p.str(")")
}
