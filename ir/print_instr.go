package ir

import "strconv"

// String returns the instruction as LLVM text, without its metadata.
func (in *Instr) String() string {
	var p printer
	if !in.hasShape() {
		return in.Op.String()
	}
	p.instr(in)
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
	} else if s := symbolOf(v); s != nil {
		p.symbol(s)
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
		// Where code has an address space of its own, LLVM takes that for the default.
		if space, f := callee.Type().AddrSpace(), in.Func(); space != 0 || f != nil && f.AddrSpace != 0 {
			p.str(" addrspace(" + strconv.Itoa(space) + ")")
		}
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
