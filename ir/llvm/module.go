package llvm

import (
	"strings"

	"github.com/facet/facet/ir"
)

// An entity is a top-level definition.
type entity struct {
	start  token
	rest   token // where reading goes on once every symbol is declared
	end    int32 // of the first token of the next entity
	symbol ir.Value
}

// module reads the file in three rounds, since anything may refer to what comes later: types and attribute groups; then
// the heads of symbols; then metadata, initializers and bodies.
func (p *parser) module() *ir.Module {
	entities := p.split()
	for i := range entities {
		p.tok = entities[i].start
		if p.preamble() {
			p.finish(&entities[i])
		}
	}
	for i := range entities {
		e := &entities[i]
		switch p.tok = e.start; {
		case p.tok.kind == tokGlobal:
			e.symbol = p.globalHead()
		case p.is("define") || p.is("declare"):
			e.symbol = p.functionHead()
		}
		e.rest = p.tok
	}
	for i := range entities {
		if p.tok = entities[i].start; p.tok.kind == tokMetadata {
			p.metadataDefinition()
			p.finish(&entities[i])
		}
	}
	for i := range entities {
		e := &entities[i]
		p.tok = e.rest
		switch s := e.symbol.(type) {
		case *ir.Global:
			p.globalRest(s)
		case *ir.Func:
			p.functionRest(s, e.start.text == "define")
		default:
			continue
		}
		p.finish(e)
	}
	for _, f := range p.m.Funcs() {
		if table := p.labels[f]; table != nil {
			p.checkLabels(table)
		}
	}
	p.declareDebugValue()
	return p.m
}

func (p *parser) finish(e *entity) {
	if p.tok.end != e.end || p.tok.kind == tokEOF && int(e.end) < len(p.src) {
		p.expected("the next definition")
	}
}

// split finds where each entity starts, and notes the names of types and metadata nodes.
func (p *parser) split() []entity {
	var entities []entity
	for depth := 0; ; p.scan() {
		t := p.tok
		if t.kind == tokEOF {
			if len(entities) > 0 {
				entities[len(entities)-1].end = t.end
			}
			return entities
		}
		if depth <= 0 && p.startsEntity() || t.col == 1 && (t.text == "define" || t.text == "declare") {
			if len(entities) > 0 {
				entities[len(entities)-1].end = t.end
			}
			entities, depth = append(entities, entity{start: t}), 0
			p.noteName(t)
		} else if len(entities) == 0 {
			p.expected("a definition")
		} else if t.kind == tokPunct && strings.Contains("({[", t.text) {
			depth++
		} else if t.kind == tokPunct && strings.Contains(")}]", t.text) {
			depth--
		}
	}
}

func (p *parser) startsEntity() bool {
	switch p.tok.kind {
	case tokWord:
		switch p.tok.text {
		case "define", "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb":
			return true
		case "target":
			return p.peek().kind == tokWord
		}
	case tokLocal, tokGlobal, tokComdat, tokMetadata:
		return p.peek().text == "="
	case tokPunct:
		return p.is("^") && p.tok.firstOn
	}
	return false
}

func (p *parser) noteName(t token) {
	switch {
	case t.kind == tokLocal:
		if p.types[t.name()] != nil {
			p.failAt(t, "%s is defined twice", t.text)
		}
		p.types[t.name()] = &namedType{start: t}
	case t.kind == tokMetadata && isDigit(t.text[1]):
		if p.nodes[t.text] != nil {
			p.failAt(t, "%s is defined twice", t.text)
		}
		p.nodes[t.text] = &ir.Node{}
	}
}

// preamble reads an entity that refers to no symbol. It reports whether it did.
func (p *parser) preamble() bool {
	switch t := p.tok; {
	case t.kind == tokLocal:
		named := p.resolveType(t)
		if !named.isAlias {
			p.m.Types = append(p.m.Types, named.typ)
		}
		p.tok = named.end
	case t.kind == tokComdat:
		p.keepLine(func() { p.next(); p.expect("="); p.expect("comdat"); p.take(tokWord, "a selection kind") })
	case p.is("module"):
		p.keepLine(func() { p.next(); p.expect("asm"); p.str() })
	case p.accept("source_filename"):
		p.expect("=")
		p.m.SourceFile = p.str()
	case p.accept("target"):
		p.target()
	case p.accept("attributes"):
		name := p.take(tokHash, "a group such as #0").text
		p.expect("=")
		p.expect("{")
		var list ir.Attrs
		for !p.accept("}") {
			list = append(list, p.attribute())
		}
		p.groups[name] = list[:len(list):len(list)]
	default:
		return false
	}
	return true
}

func (p *parser) keepLine(read func()) { p.m.Lines = append(p.m.Lines, string(p.record(read).text)) }

func (p *parser) target() {
	what := p.oneOf("triple", "datalayout")
	if what == "" {
		p.expected(`"triple" or "datalayout"`)
	}
	p.expect("=")
	at := p.tok
	if what == "triple" {
		p.m.Triple = p.str()
		return
	}
	layout, err := ir.ParseLayout(p.str())
	if err != nil {
		p.failAt(at, "%v", err)
	}
	p.m.Layout = layout
}

func (p *parser) linkage() (linkage, qualifiers string) {
	linkage = p.oneOf("internal", "private", "linkonce_odr", "external", "weak_odr", "weak", "linkonce", "common", "appending",
		"available_externally", "extern_weak")
	for {
		word := p.oneOf("dso_local", "dso_preemptable", "hidden", "protected", "default", "dllimport", "dllexport")
		switch {
		case word == "":
			return linkage, qualifiers
		case qualifiers == "":
			qualifiers = word
		default:
			qualifiers += " " + word
		}
	}
}

func (p *parser) newSymbolName() string {
	t := p.take(tokGlobal, "a name such as @f")
	name := t.name()
	if p.m.Func(name) != nil || p.m.Global(name) != nil {
		p.failAt(t, "%s is defined twice", t.text)
	}
	return name
}

func (p *parser) globalHead() *ir.Global {
	pos := p.pos(p.tok)
	g := p.m.NewGlobal(p.newSymbolName(), ir.Void, nil)
	p.expect("=")
	g.Pos = pos
	g.Linkage, g.Qualifiers = p.linkage()
	if p.is("thread_local") {
		g.ThreadLocal = string(p.record(func() { p.next(); p.skipParens() }).text)
	}
	g.UnnamedAddr = p.oneOf("unnamed_addr", "local_unnamed_addr")
	g.AddrSpace = p.addrSpace()
	g.ExternallyInitialized = p.accept("externally_initialized")
	g.Alias = p.oneOf("alias", "ifunc")
	if g.Alias == "" {
		if g.Constant = p.accept("constant"); !g.Constant {
			p.expect("global")
		}
	}
	g.ElemType = p.typ()
	if g.Alias != "" {
		p.expect(",")
		if opcode(p.tok.text) == ir.OpInvalid {
			g.AddrSpace = p.typ().AddrSpace()
		}
	}
	return g
}

func (p *parser) globalRest(g *ir.Global) {
	if g.Alias != "" {
		g.Init = p.value(g.Type())
	} else if g.Linkage != "external" && g.Linkage != "extern_weak" {
		g.Init = p.value(g.ElemType)
	}
	ir.Pin(g.Init)
	if g.Linkage == "external" {
		g.Linkage = ""
	}
	for p.accept(",") {
		switch {
		case p.accept("align"):
			g.Align = p.number(1 << 32)
		case p.tok.kind == tokMetadata:
			g.Metadata = append(g.Metadata, p.attachment())
		default:
			g.Trailer.Template += ", " + p.property(&g.Symbol)
		}
	}
	g.Attrs = p.attributes(true)
}

// property reads a section, a comdat or the like. A comdat gets its name spelled out, so that it can be copied.
func (p *parser) property(s *ir.Symbol) string {
	text := string(p.record(func() {
		switch p.take(tokWord, "a property such as section").text {
		case "section", "partition", "code_model", "gc":
			p.str()
		case "align", "prefalign":
			if p.skipParens(); p.tok.kind == tokNumber {
				p.number(1 << 32)
			}
		case "comdat":
			p.skipParens()
		case "prefix", "prologue", "personality":
			v := p.typed()
			ir.Pin(v)
			s.Trailer.Values = append(s.Trailer.Values, v)
		}
	}).text)
	if text == "comdat" {
		return "comdat($" + s.Ref()[1:] + ")"
	}
	return text
}

func (p *parser) functionHead() *ir.Func {
	start := p.next()
	var attachments ir.Attachments
	for p.tok.kind == tokMetadata && start.text == "declare" {
		attachments = append(attachments, p.attachment())
	}
	linkage, qualifiers := p.linkage()
	conv := p.callConv()
	resultAttrs := p.attributes(false)
	result := p.typ()
	name := p.newSymbolName()
	var (
		params   []ir.Param
		types    []ir.Type
		variadic bool
	)
	p.expect("(")
	for i := 0; p.more(i, ")"); i++ {
		if variadic = p.accept("..."); variadic {
			p.expect(")")
			break
		}
		types, params = append(types, p.typ()), append(params, ir.Param{Attrs: p.attributes(false)})
		if p.tok.kind == tokLocal {
			params[i].Name = p.next().name()
		}
	}
	f := p.m.NewFunc(name, funcType(result, types, variadic))
	for i, param := range f.Params {
		param.Name, param.Attrs = params[i].Name, params[i].Attrs
	}
	if linkage != "external" {
		f.Linkage = linkage
	}
	f.Qualifiers, f.CallConv, f.ResultAttrs, f.Metadata, f.Pos = qualifiers, conv, resultAttrs, attachments, p.pos(start)
	f.UnnamedAddr = p.oneOf("unnamed_addr", "local_unnamed_addr")
	f.AddrSpace = p.addrSpace()
	f.Attrs = p.attributes(true)
	return f
}

func (p *parser) functionRest(f *ir.Func, defined bool) {
	for p.tok.kind == tokWord && (defined || !p.tok.firstOn) && !p.startsEntity() {
		f.Trailer.Template += " " + p.property(&f.Symbol)
	}
	if !defined {
		return
	}
	for p.tok.kind == tokMetadata {
		f.Metadata = append(f.Metadata, p.attachment())
	}
	p.body(f)
}
