package ir

import (
	"fmt"
	"math"
	"strconv"
)

// String returns the instruction as LLVM text, without its metadata.
func (in *Instr) String() string {
	var p printer
	if !in.hasShape() {
		return in.Op.String()
	}
	p.instr(in)
	return string(p.buf)
}

// Ref returns the constant as an operand is written.
func (c *Const) Ref() string {
	var p printer
	p.constant(c)
	return string(p.buf)
}

func (p *printer) typed(v Value) {
	if v != nil {
		p.typ(v.Type())
		p.str(" ")
	}
	p.value(v)
}

func (p *printer) typedList(values []Value) {
	for i, v := range values {
		p.comma(i)
		p.typed(v)
	}
}

// localTo returns the function that v belongs to and v's ID there, or nil.
func localTo(v Value) (*Func, int) {
	switch v := v.(type) {
	case *Instr:
		return v.Func(), v.ID()
	case *Param:
		return v.fn, v.index
	}
	return nil, 0
}

func (p *printer) value(v Value) {
	if f, id := localTo(v); f != nil && p.names != nil && f == p.names.fn {
		p.str("%")
		p.localName(p.names.values[id])
	} else if c, ok := v.(*Const); ok {
		p.constant(c)
	} else if v == nil {
		p.str("<nil>")
	} else {
		p.str(v.Ref())
	}
}

func (p *printer) blockRef(b *Block) {
	p.str("%")
	switch {
	case b == nil:
		p.str("<nil>")
	case p.names != nil && b.fn == p.names.fn:
		p.localName(p.names.blocks[b.id])
	default:
		p.str(quoteName(b.String()))
	}
}

func (p *printer) labels(blocks []*Block) {
	for i, b := range blocks {
		p.comma(i)
		p.str("label ")
		p.blockRef(b)
	}
}

func (p *printer) template(text string, values []Value, blocks []*Block) {
	for i := range len(text) {
		switch {
		case text[i] == OperandMark[0] && len(values) > 0:
			p.value(values[0])
			values = values[1:]
		case text[i] == SuccessorMark[0] && len(blocks) > 0:
			p.blockRef(blocks[0])
			blocks = blocks[1:]
		default:
			p.buf = append(p.buf, text[i])
		}
	}
}

func (p *printer) instr(in *Instr) {
	if in.typ != Void {
		p.value(in)
		p.str(" = ")
	}
	if in.Op == OpOther {
		p.template(in.Template(), in.args, in.blocks)
		return
	}
	if in.IsCall() {
		p.call(in)
		return
	}
	p.str(in.Op.String())
	p.buf = in.Flags.appendTo(p.buf)
	if in.Op == OpICmp || in.Op == OpFCmp {
		p.word(in.Pred.String())
	}
	if in.Op != OpUnreachable {
		p.str(" ")
	}
	p.operands(in)
}

func (p *printer) operands(in *Instr) {
	switch op := in.Op; {
	case op.IsBinary() || op == OpICmp || op == OpFCmp:
		p.typed(in.args[0])
		p.str(", ")
		p.value(in.args[1])
	case op.IsCast():
		p.typed(in.args[0])
		p.str(" to ")
		p.typ(in.typ)
	case op == OpPhi:
		p.typ(in.typ)
		p.str(" ")
		for i, v := range in.args {
			p.comma(i)
			p.str("[ ")
			p.value(v)
			p.str(", ")
			p.blockRef(in.blocks[i])
			p.str(" ]")
		}
	case op == OpSwitch:
		for i, v := range in.args {
			p.typed(v)
			p.str(", ")
			p.labels(in.blocks[i : i+1])
			if i == 0 {
				p.str(" [")
			}
			p.str("\n    ")
		}
		p.buf = append(p.buf[:len(p.buf)-2], ']')
	case op == OpRet && len(in.args) == 0:
		p.str("void")
	case op == OpAlloca || op == OpGEP || op == OpLoad:
		if op == OpLoad {
			p.typ(in.typ)
		} else {
			p.typ(in.ElemType)
		}
		p.comma(len(in.args))
		fallthrough
	default:
		p.typedList(in.args)
		if op == OpCondBr {
			p.str(", ")
		}
		p.labels(in.blocks)
		if op == OpExtractValue || op == OpInsertValue {
			for _, i := range in.Indices() {
				p.str(", ")
				p.int(int64(i))
			}
		}
		if op >= OpAlloca && op <= OpStore {
			p.align(in.Align)
		}
	}
}

func (p *printer) call(in *Instr) {
	var info CallInfo
	if in.rare != nil {
		info = in.rare.call
	}
	if info.Tail != "" {
		p.str(info.Tail + " ")
	}
	p.str(in.Op.String())
	p.buf = in.Flags.appendTo(p.buf)
	p.word(info.CallConv)
	p.attrs(info.ResultAttrs)
	if callee := in.Callee(); callee != nil {
		p.addrSpace(callee.Type().AddrSpace())
	}
	p.str(" ")
	if in.ElemType.Variadic() {
		p.typ(in.ElemType)
	} else {
		p.typ(in.typ)
	}
	p.str(" ")
	p.value(in.Callee())
	p.str("(")
	args := in.CallArgs()
	for i, v := range args {
		p.comma(i)
		if v != nil {
			p.typ(v.Type())
		}
		if i < len(info.ArgAttrs) {
			p.attrs(info.ArgAttrs[i])
		}
		p.str(" ")
		p.value(v)
	}
	if f := in.Func(); info.Tail == "musttail" && f != nil && f.sig.Variadic() {
		p.comma(len(args))
		p.str("...")
	}
	p.str(")")
	p.group(info.Attrs)
	p.template(info.Bundles, in.args[len(args):], nil)
	if in.Op == OpCall {
		return
	}
	p.str(" to ")
	p.labels(in.blocks[:1])
	if in.Op == OpInvoke {
		p.str(" unwind ")
		p.labels(in.blocks[1:])
	} else {
		p.str(" [")
		p.labels(in.blocks[1:])
		p.str("]")
	}
}

func (p *printer) constant(c *Const) {
	switch c.kind {
	case ConstInt:
		if c.typ == I1 {
			p.buf = strconv.AppendBool(p.buf, c.bits != 0)
		} else {
			p.int(c.Int())
		}
	case ConstFloat:
		short := strconv.FormatFloat(c.Float(), 'e', 6, 64)
		if back, _ := strconv.ParseFloat(short, 64); back == c.Float() && !math.IsInf(back, 0) {
			p.str(short)
		} else {
			p.buf = fmt.Appendf(p.buf, "0x%016X", c.bits)
		}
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
	p.str("blockaddress(" + f.Ref() + ", %")
	p.localName(p.elsewhere[f].blocks[c.block.id])
	p.str(")")
}

func (p *printer) attachments(separator string, list Attachments) {
	for _, a := range list {
		p.str(separator)
		p.str("!")
		p.str(a.Kind)
		p.str(" ")
		p.nodeRef(a.Node)
	}
}

func (p *printer) nodeRef(n *Node) {
	if n.Kind == "DIArgList" || n.Kind == "DIExpression" && !n.Distinct {
		p.node(n)
		return
	}
	id, ok := p.nodeIDs[n]
	if !ok {
		if p.nodeIDs == nil {
			p.nodeIDs = map[*Node]int{}
		}
		id = len(p.nodes)
		p.nodeIDs[n], p.nodes = id, append(p.nodes, n)
	}
	p.str("!")
	p.int(int64(id))
}

func (p *printer) node(n *Node) {
	if n.Distinct {
		p.str("distinct ")
	}
	brackets := "()"
	if n.Kind == "" {
		brackets = "{}"
	}
	p.str("!")
	p.str(n.Kind)
	p.str(brackets[:1])
	for i := range n.Fields {
		p.comma(i)
		p.field(&n.Fields[i])
	}
	p.str(brackets[1:])
}

func (p *printer) field(f *Field) {
	if f.Key != "" {
		p.str(f.Key)
		p.str(": ")
	}
	switch {
	case f.Node != nil:
		p.nodeRef(f.Node)
	case f.Value != nil:
		v := survivor(f.Value)
		if owner, _ := localTo(v); owner != nil && (p.names == nil || owner != p.names.fn) {
			v = Poison(v.Type())
		} else if callee, ok := v.(*Func); ok && callee.module == nil {
			v = Poison(v.Type())
		}
		p.typed(v)
	case f.IsString:
		if f.Key == "" {
			p.str("!")
		}
		p.quote(f.Text)
	case f.Text == "":
		p.str("null")
	default:
		p.str(f.Text)
	}
}

func (p *printer) record(r *DebugRecord) {
	opening, prefix, closing := "    #dbg_", "", ", "
	if r.CallForm {
		opening, prefix, closing = "  call void @llvm.dbg.", "metadata ", "), !dbg "
	}
	p.str(opening)
	p.str(r.Kind)
	p.str("(")
	for i := range r.Fields {
		p.comma(i)
		p.str(prefix)
		p.field(&r.Fields[i])
	}
	p.str(closing)
	p.nodeRef(r.Loc)
	if !r.CallForm {
		p.str(")")
	}
	p.str("\n")
}
