package llvm

import (
	"math"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// instruction reads an instruction up to its attachments. It returns nil for a call that is really a debug record.
func (p *parser) instruction() *ir.Instr {
	start := p.tok
	tail := p.oneOf("tail", "musttail", "notail")
	op := opcode(p.tok.text)
	switch {
	case op == ir.OpInvalid || tail != "" && op != ir.OpCall:
		p.expected("an instruction")
	case op == ir.OpCall || op == ir.OpInvoke || op == ir.OpCallBr:
		return p.call(op, tail)
	case op == ir.OpOther:
		return p.asText(p.otherInstruction)
	}
	in, modelled := p.plainInstruction(op)
	if modelled && !p.hasUnmodelledType(in) {
		return in
	}
	in.Erase()
	p.tok = start
	return p.asText(func() ir.Type {
		again, _ := p.plainInstruction(op)
		again.Erase()
		return again.Type()
	})
}

func (p *parser) asText(read func() ir.Type) *ir.Instr {
	var t ir.Type
	r := p.record(func() { t = read() })
	in := ir.NewInstr(ir.OpOther, t, r.values...)
	in.SetTemplate(string(r.text))
	for _, b := range r.blocks {
		in.AddSucc(b)
	}
	return in
}

func (p *parser) hasUnmodelledType(in *ir.Instr) bool {
	unmodelled := func(t ir.Type) bool { return t.Kind() >= ir.KindArray && p.shapes[t].unmodelled }
	return in.Op != ir.OpPhi && !in.IsTerminator() && (unmodelled(in.Type()) || unmodelled(in.ElemType) ||
		slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return unmodelled(v.Type()) }))
}

// operands reads n typed values.
func (p *parser) operands(n int) []ir.Value {
	p.args = p.args[:0]
	for i := range n {
		if i > 0 {
			p.expect(",")
		}
		p.args = append(p.args, p.typed())
	}
	return p.args
}

// plainInstruction reads an instruction other than a call, and reports whether the Instr holds all that it says.
func (p *parser) plainInstruction(op ir.Op) (in *ir.Instr, modelled bool) {
	p.next()
	flags := p.flags()
	modelled = true
	switch {
	case op >= ir.OpRet:
		in = p.terminator(op)
	case op == ir.OpAlloca:
		in, modelled = p.alloca()
	case op == ir.OpLoad || op == ir.OpStore:
		in, modelled = p.access(op)
	case op == ir.OpPhi:
		in = p.phi()
	default:
		in = p.pure(op)
	}
	in.Flags = flags
	return in, modelled
}

func (p *parser) pure(op ir.Op) *ir.Instr {
	switch {
	case op.IsBinary():
		x := p.typed()
		p.expect(",")
		return ir.NewInstr(op, x.Type(), x, p.value(x.Type()))
	case op.IsCast():
		x := p.typed()
		p.expect("to")
		return ir.NewInstr(op, p.typ(), x)
	case op == ir.OpICmp || op == ir.OpFCmp:
		pred, x := p.predicate(op), p.typed()
		p.expect(",")
		in := ir.NewInstr(op, p.withScalar(x.Type(), ir.I1), x, p.value(x.Type()))
		in.Pred = pred
		return in
	case op == ir.OpGEP:
		elem := p.typ()
		p.expect(",")
		args := p.operands(1)
		for p.comma() {
			args = append(args, p.typed())
		}
		in := ir.NewInstr(op, p.gepType(args), args...)
		in.ElemType = elem
		return in
	case op == ir.OpExtractValue || op == ir.OpInsertValue:
		return p.member(op)
	case op == ir.OpExtractElement:
		args := p.operands(2)
		return ir.NewInstr(op, p.scalar(args[0].Type()), args...)
	case op == ir.OpFNeg || op == ir.OpFreeze:
		x := p.typed()
		return ir.NewInstr(op, x.Type(), x)
	}
	args := p.operands(3)
	t := args[0].Type()
	switch op {
	case ir.OpSelect:
		t = args[1].Type()
	case ir.OpShuffleVector:
		t = p.withScalar(args[2].Type(), p.scalar(t))
	}
	return ir.NewInstr(op, t, args...)
}

func (p *parser) member(op ir.Op) *ir.Instr {
	args := p.operands(1 + int(op-ir.OpExtractValue))
	t := args[0].Type()
	var path []int
	for p.comma() {
		at := p.tok
		i := int(p.number(math.MaxInt32))
		if t.Member(i) == (ir.Type{}) {
			p.failAt(at, "%s has no member %d", t, i)
		}
		t, path = t.Member(i), append(path, i)
	}
	if op == ir.OpInsertValue {
		t = args[0].Type()
	}
	in := ir.NewInstr(op, t, args...)
	in.SetIndices(path)
	return in
}

func (p *parser) phi() *ir.Instr {
	in := ir.NewInstr(ir.OpPhi, p.typ())
	for more := p.is("["); more; more = p.comma() {
		p.expect("[")
		v := p.value(in.Type())
		p.expect(",")
		in.AddIncoming(v, p.fn.labels.use(p.take(tokLocal, "a block")))
		p.expect("]")
	}
	return in
}

func (p *parser) alloca() (*ir.Instr, bool) {
	special := p.accept("inalloca")
	special = p.accept("swifterror") || special
	elem, align, space := p.typ(), int64(0), 0
	var count []ir.Value
	for p.comma() {
		switch {
		case p.accept("align"):
			align = p.number(1 << 32)
		case p.is("addrspace"):
			space = p.addrSpace()
		default:
			count = append(count, p.typed())
		}
	}
	in := ir.NewInstr(ir.OpAlloca, ir.PtrType(space), count...)
	in.ElemType, in.Align = elem, align
	return in, !special && space == 0
}

func (p *parser) access(op ir.Op) (*ir.Instr, bool) {
	atomic := p.accept("atomic")
	volatile := p.accept("volatile")
	var in *ir.Instr
	if op == ir.OpLoad {
		t := p.typ()
		p.expect(",")
		in = ir.NewInstr(op, t, p.address())
	} else {
		v := p.typed()
		p.expect(",")
		in = ir.NewInstr(op, ir.Void, v, p.address())
	}
	if atomic {
		p.ordering()
	}
	in.Align = p.alignment()
	return in, !atomic && !volatile
}

func (p *parser) address() ir.Value {
	at := p.tok
	v := p.typed()
	if !v.Type().IsPtr() {
		p.failAt(at, "an address must be a pointer, not %s", v.Type())
	}
	return v
}

func (p *parser) alignment() int64 {
	if !p.comma() {
		return 0
	}
	p.expect("align")
	return p.number(1 << 32)
}

func (p *parser) ordering() {
	if p.accept("syncscope") {
		p.skipParens()
	}
	if p.oneOf("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst") == "" {
		p.expected("a memory ordering")
	}
}

func (p *parser) terminator(op ir.Op) *ir.Instr {
	in := ir.NewInstr(op, ir.Void)
	switch {
	case op == ir.OpRet:
		if t := p.typ(); t != ir.Void {
			in.AddArg(p.value(t))
		}
	case op == ir.OpBr && p.is("label"):
		in.AddSucc(p.label())
	case op == ir.OpBr:
		in.Op = ir.OpCondBr
		in.AddArg(p.typed())
		for range 2 {
			p.expect(",")
			in.AddSucc(p.label())
		}
	case op == ir.OpSwitch:
		for first := true; first || !p.accept("]"); first = false {
			in.AddArg(p.typed())
			p.expect(",")
			if in.AddSucc(p.label()); first {
				p.expect("[")
			}
		}
	}
	return in
}

func (p *parser) call(op ir.Op, tail string) *ir.Instr {
	p.next()
	flags := p.flags()
	info := ir.CallInfo{Tail: tail, CallConv: p.callConv(), ResultAttrs: p.attributes(false)}
	space := p.addrSpace()
	sig := p.typ()
	callee := p.value(ir.PtrType(space))
	if f, ok := callee.(*ir.Func); ok && op == ir.OpCall && strings.HasPrefix(f.Name(), "llvm.dbg.") {
		ir.Pin(f)
		p.fn.addRecord(p.debugCall(strings.TrimPrefix(f.Name(), "llvm.dbg.")))
		return nil
	}
	args := p.arguments(&info)
	if sig.Kind() != ir.KindFunc {
		sig = signatureOf(callee, sig, args)
	}
	info.Attrs = p.attributes(true)
	if p.is("[") {
		r := p.record(p.bundles)
		info.Bundles, args = " "+string(r.text), append(args, r.values...)
	}
	in := ir.NewInstr(op, sig.Result(), append(args, callee)...)
	in.Flags, in.ElemType = flags, sig
	if tail != "" || info.CallConv != "" || info.Bundles != "" || info.Attrs != nil || info.ResultAttrs != nil || info.ArgAttrs != nil {
		*in.Call() = info
	}
	if op != ir.OpCall {
		p.expect("to")
		in.AddSucc(p.label())
	}
	switch op {
	case ir.OpInvoke:
		p.expect("unwind")
		in.AddSucc(p.label())
	case ir.OpCallBr:
		p.expect("[")
		for i := 0; p.more(i, "]"); i++ {
			in.AddSucc(p.label())
		}
	}
	return in
}

// signatureOf returns the type of a call that names only its result. It is nearly always the callee's.
func signatureOf(callee ir.Value, result ir.Type, args []ir.Value) ir.Type {
	if f, ok := callee.(*ir.Func); ok && f.Sig().Result() == result && !f.Sig().Variadic() &&
		slices.EqualFunc(f.Sig().Params(), args, func(t ir.Type, v ir.Value) bool { return t == v.Type() }) {
		return f.Sig()
	}
	params := make([]ir.Type, len(args))
	for i, v := range args {
		params[i] = v.Type()
	}
	return ir.FuncType(result, params...)
}

func (p *parser) arguments(info *ir.CallInfo) []ir.Value {
	p.args = p.args[:0]
	p.expect("(")
	for i := 0; p.more(i, ")"); i++ {
		if info.Tail == "musttail" && p.accept("...") {
			p.expect(")")
			break
		}
		isMetadata := p.is("metadata")
		t := p.typ()
		if isMetadata {
			p.args = append(p.args, p.metadataArgument(t))
			continue
		}
		if attrs := p.attributes(false); attrs != nil {
			info.ArgAttrs = append(append(info.ArgAttrs, make([]ir.Attrs, i-len(info.ArgAttrs))...), attrs)
		}
		p.args = append(p.args, p.value(t))
	}
	return p.args
}

func (p *parser) bundles() {
	p.expect("[")
	for i := 0; p.more(i, "]"); i++ {
		p.str()
		p.expect("(")
		for j := 0; p.more(j, ")"); j++ {
			if p.accept("metadata") {
				p.expect("!")
				p.str()
			} else {
				p.typed()
			}
		}
	}
}

// otherInstruction reads an instruction that has no opcode of its own, and returns its type.
func (p *parser) otherInstruction() ir.Type {
	switch word := p.next().text; word {
	case "fence":
		p.ordering()
	case "cmpxchg", "atomicrmw":
		return p.atomicUpdate(word == "cmpxchg")
	case "va_arg", "ptrtoaddr":
		if p.typed(); !p.accept("to") {
			p.expect(",")
		}
		return p.typ()
	case "landingpad":
		t := p.typ()
		for p.accept("cleanup"); p.oneOf("catch", "filter") != ""; {
			p.typedConstant()
		}
		return t
	case "resume":
		p.typed()
	case "indirectbr":
		p.address()
		p.expect(",")
		p.labelList()
	default:
		return p.funcletInstruction(word)
	}
	return ir.Void
}

func (p *parser) labelList() {
	p.expect("[")
	for i := 0; p.more(i, "]"); i++ {
		p.label()
	}
}

func (p *parser) atomicUpdate(compares bool) ir.Type {
	p.accept("weak")
	if p.accept("volatile"); !compares {
		p.take(tokWord, "an operation")
	}
	p.address()
	p.expect(",")
	t := p.typed().Type()
	if compares {
		p.expect(",")
		p.typed()
		p.ordering()
		t = ir.StructType(t, ir.I1)
	}
	p.ordering()
	p.alignment()
	return t
}

// funcletInstruction reads the exception handling of Windows and WebAssembly.
func (p *parser) funcletInstruction(word string) ir.Type {
	pad := ir.OtherType("token")
	result := pad
	if strings.HasSuffix(word, "ret") {
		result = ir.Void
		p.expect("from")
	} else {
		p.expect("within")
	}
	p.value(pad)
	switch word {
	case "catchret":
		p.expect("to")
		p.label()
	case "catchpad", "cleanuppad":
		p.expect("[")
		for i := 0; p.more(i, "]"); i++ {
			p.typed()
		}
	default:
		if word == "catchswitch" {
			p.labelList()
		}
		if p.expect("unwind"); p.accept("to") {
			p.expect("caller")
		} else {
			p.label()
		}
	}
	return result
}
