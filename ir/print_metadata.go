package ir

import "slices"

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
	if n == nil {
		p.str("null")
		return
	}
	// These are written in place. Valid ones hold no nodes, so there is no recursion.
	if (n.Kind == "DIArgList" || n.Kind == "DIExpression" && !n.Distinct) &&
		!slices.ContainsFunc(n.Fields, func(f Field) bool { return f.Node != nil }) {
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
		if f := &n.Fields[i]; n.Kind == "GenericDINode" && f.Key == "operands" && f.Node != nil {
			p.operandList(f.Node)
		} else {
			p.field(f)
		}
	}
	p.str(brackets[1:])
}

// operandList writes the one tuple that LLVM spells in place and without its exclamation mark.
func (p *printer) operandList(tuple *Node) {
	p.str("operands: {")
	for i := range tuple.Fields {
		p.comma(i)
		p.field(&tuple.Fields[i])
	}
	p.str("}")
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
