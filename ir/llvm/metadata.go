package llvm

import (
	"slices"

	"github.com/facet/facet/ir"
)

func (p *parser) metadataDefinition() {
	name := p.next().text
	p.expect("=")
	if n := p.nodes[name]; n != nil {
		n.Distinct = p.accept("distinct")
		p.nodeBody(n)
		return
	}
	named := ir.NamedMetadata{Name: name[1:]}
	p.expect("!")
	p.expect("{")
	for i := 0; p.more(i, "}"); i++ {
		named.Nodes = append(named.Nodes, p.node())
	}
	p.m.Metadata = append(p.m.Metadata, named)
}

func (p *parser) attachment() ir.Attachment {
	return ir.Attachment{Kind: p.take(tokMetadata, "metadata such as !dbg").text[1:], Node: p.node()}
}

// node reads !12, or a node written in place.
func (p *parser) node() *ir.Node {
	if t := p.tok; t.kind == tokMetadata && isDigit(t.text[1]) {
		n := p.nodes[p.next().text]
		if n == nil {
			p.failAt(t, "%s is not defined", t.text)
		}
		return n
	}
	n := &ir.Node{Distinct: p.accept("distinct")}
	p.nodeBody(n)
	return n
}

func (p *parser) nodeBody(n *ir.Node) {
	p.enter()
	at, closing := p.tok, "}"
	if p.accept("!") {
		p.expect("{")
	} else {
		n.Kind, closing = p.take(tokMetadata, "a metadata node").text[1:], ")"
		if isDigit(n.Kind[0]) {
			p.failAt(at, "expected a metadata node, found %q", at.text)
		}
		p.expect("(")
	}
	printedInPlace := n.Kind == "DIArgList" || n.Kind == "DIExpression"
	base := len(p.fields)
	for i := 0; p.more(i, closing); i++ {
		at := p.tok
		f := p.field(n.Kind != "", n.Kind == "DIArgList")
		if printedInPlace && f.Node != nil {
			p.failAt(at, "a %s cannot hold another node", n.Kind)
		}
		p.fields = append(p.fields, f)
	}
	n.Fields, p.fields = slices.Clone(p.fields[base:]), p.fields[:base]
	p.leave()
}

// field reads an operand of a node or of a debug record.
func (p *parser) field(specialized, mayBeLocal bool) ir.Field {
	var f ir.Field
	if specialized && p.tok.kind == tokLabel && p.tok.text[0] != '"' {
		f.Key = p.next().name()
	}
	switch t := p.tok; {
	case p.is("!") && p.peek().kind == tokString:
		if p.next(); f.Key != "" {
			f.Text = "!" + p.next().text
		} else {
			f.Text, f.IsString = p.str(), true
		}
	case t.kind == tokMetadata || p.is("!") || p.is("distinct"):
		f.Node = p.node()
	case f.Key == "operands" && p.accept("{"): // of a GenericDINode
		f.Node = &ir.Node{}
		for i := 0; p.more(i, "}"); i++ {
			f.Node.Fields = append(f.Node.Fields, p.field(false, false))
		}
	case p.accept("null"):
	case f.Key != "" && t.kind == tokString:
		f.Text, f.IsString = p.str(), true
	case specialized && (t.kind == tokNumber || t.kind == tokWord && !isTypeWord(t.text)):
		for f.Text = p.next().text; p.accept("|"); {
			if p.tok.kind != tokNumber && p.tok.kind != tokWord {
				p.expected("a flag")
			}
			f.Text += " | " + p.next().text
		}
	case mayBeLocal:
		f.Value = p.typed()
	default:
		f.Value = p.typedConstant()
	}
	ir.Pin(f.Value)
	return f
}

// debugRecord reads #dbg_value(…) and its kin.
func (p *parser) debugRecord() *ir.DebugRecord {
	at := p.next()
	const prefix = "#dbg_"
	if len(at.text) <= len(prefix) || at.text[:len(prefix)] != prefix {
		p.failAt(at, "expected an instruction, found %q", at.text)
	}
	fields := make([]ir.Field, 0, 4)
	p.expect("(")
	for i := 0; p.more(i, ")"); i++ {
		fields = append(fields, p.field(false, true))
	}
	last := len(fields) - 1
	if last < 1 || fields[last].Node == nil {
		p.failAt(at, "a debug record ends with its location")
	}
	return &ir.DebugRecord{Kind: at.text[len(prefix):], Fields: fields[:last], Loc: fields[last].Node}
}

// debugCall reads the rest of a call to llvm.dbg.KIND, from its arguments on.
func (p *parser) debugCall(kind string) *ir.DebugRecord {
	at := p.tok
	r := &ir.DebugRecord{Kind: kind, CallForm: true}
	p.expect("(")
	for i := 0; p.more(i, ")"); i++ {
		p.expect("metadata")
		r.Fields = append(r.Fields, p.field(false, true))
	}
	p.attributes(true)
	for p.accept(",") {
		if a := p.attachment(); a.Kind == "dbg" {
			r.Loc = a.Node
		}
	}
	if r.Loc == nil {
		p.failAt(at, "a call to llvm.dbg.%s needs a !dbg location", kind)
	}
	return r
}

// declareDebugValue declares llvm.dbg.value wherever llvm.dbg.declare is. Calls of the one turn into calls of the other
// when a variable leaves memory, and old releases of LLVM want a declaration for each intrinsic.
func (p *parser) declareDebugValue() {
	if declare := p.m.Func("llvm.dbg.declare"); declare != nil && p.m.Func("llvm.dbg.value") == nil {
		p.m.NewFunc("llvm.dbg.value", declare.Sig()).Attrs = declare.Attrs
	}
}

// metadataArgument reads what follows the word metadata among a call's arguments.
func (p *parser) metadataArgument(t ir.Type) ir.Value {
	f := p.field(false, false)
	switch {
	case f.Node != nil:
		return ir.MetadataArg(f.Node)
	case f.Value != nil:
		return ir.OtherConst(t, ir.Text{Template: f.Value.Type().String() + " " + ir.OperandMark, Values: []ir.Value{f.Value}})
	}
	return ir.OtherConst(t, ir.Text{Template: "!" + ir.Bytes(f.Text).Ref()[1:]})
}
