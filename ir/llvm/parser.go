package llvm

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

type parser struct {
	lexer
	m      *ir.Module
	types  map[string]*namedType
	shapes map[ir.Type]shape
	groups map[string]ir.Attrs
	nodes  map[string]*ir.Node
	labels map[*ir.Func]*labelTable // of functions that a blockaddress names
	places []place
	fn     *function
	depth  int
	out    *recording // takes the tokens that are consumed, unless nil
	fields []ir.Field // a stack of the nodes being read
	attrs  ir.Attrs   // scratch
	args   []ir.Value // scratch
}

// A place is where an instruction stands in the text. Its Pos is that of its source, if it has debug information.
type place struct {
	in        *ir.Instr
	line, col int32
}

// locate points an error of the verifier at the text.
func (p *parser) locate(err error) error {
	if e, ok := errors.AsType[*ir.Error](err); ok {
		if i := slices.IndexFunc(p.places, func(at place) bool { return at.in == e.Instr }); i >= 0 {
			e.Pos = p.pos(token{line: p.places[i].line, col: p.places[i].col})
		}
	}
	return err
}

// A recording keeps syntax that facet does not model.
type recording struct {
	text   []byte
	values []ir.Value
	blocks []*ir.Block
}

func newParser(file, src string) *parser {
	p := &parser{
		lexer: lexer{file: file, src: src, tok: token{endLine: 1}},
		m:     &ir.Module{Name: file},
		types: map[string]*namedType{}, shapes: map[ir.Type]shape{}, groups: map[string]ir.Attrs{},
		nodes: map[string]*ir.Node{}, labels: map[*ir.Func]*labelTable{},
	}
	p.scan()
	return p
}

// add keeps the input's spacing, except that types and values, which may be spelled anew, never run into a word.
func (r *recording) add(spaced bool, text string) {
	wordLike := func(c byte) bool { return isNameByte(c) || c == ir.OperandMark[0] || c == ir.SuccessorMark[0] }
	if n := len(r.text); n > 0 && (spaced || text != "" && wordLike(r.text[n-1]) && wordLike(text[0])) {
		r.text = append(r.text, ' ')
	}
	r.text = append(r.text, text...)
}

// record returns what read consumes.
func (p *parser) record(read func()) *recording {
	outer, r := p.out, &recording{}
	p.out = r
	read()
	p.out = outer
	return r
}

func (r *recording) asText() ir.Text { return ir.Text{Template: string(r.text), Values: r.values} }

// next consumes a token.
func (p *parser) next() token {
	t := p.tok
	if p.out != nil {
		text := t.text
		if strings.ContainsAny(text, ir.OperandMark+ir.SuccessorMark) {
			text = strings.NewReplacer(ir.OperandMark, `\00`, ir.SuccessorMark, `\01`).Replace(text)
		}
		p.out.add(t.spaced, text)
	}
	p.scan()
	return t
}

func (p *parser) is(text string) bool { return p.tok.text == text }

func (p *parser) accept(text string) bool {
	if p.tok.text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(strconv.Quote(text))
	}
}

// oneOf consumes and returns the token if it is one of words, and otherwise returns "".
func (p *parser) oneOf(words ...string) string {
	for _, w := range words {
		if p.accept(w) {
			return w
		}
	}
	return ""
}

func (p *parser) take(kind tokenKind, what string) token {
	if p.tok.kind != kind {
		p.expected(what)
	}
	return p.next()
}

func (p *parser) str() string { return unquote(p.take(tokString, "a string").text) }

func (p *parser) number(limit int64) int64 {
	t := p.take(tokNumber, "a number")
	n, err := strconv.ParseInt(t.text, 10, 64)
	if err != nil || n < 0 || n > limit {
		p.failAt(t, "expected a whole number from 0 to the limit of %d", limit)
	}
	return n
}

// comma consumes a comma, unless it starts the metadata attachments.
func (p *parser) comma() bool { return p.is(",") && p.peek().kind != tokMetadata && p.accept(",") }

// more steps through a list that ends with closing: for i := 0; p.more(i, ")"); i++.
func (p *parser) more(i int, closing string) bool {
	if p.accept(closing) {
		return false
	}
	if i > 0 && !p.accept(",") {
		p.expected(`"," or ` + strconv.Quote(closing))
	}
	return true
}

// skipParens consumes a parenthesized run of tokens, if there is one.
func (p *parser) skipParens() {
	if p.accept("(") {
		p.skipToClosing()
		p.next()
	}
}

func (p *parser) skipToClosing() {
	for depth := 0; depth > 0 || !p.is(")"); p.next() {
		switch p.tok.text {
		case "(":
			depth++
		case ")":
			depth--
		case "":
			p.expected(`")"`)
		}
	}
}

func (p *parser) enter() {
	if p.depth++; p.depth > maxNesting {
		p.failAt(p.tok, "nested more deeply than the limit of %d", maxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) addrSpace() int {
	if !p.accept("addrspace") {
		return 0
	}
	p.expect("(")
	n := p.number(1<<24 - 1)
	p.expect(")")
	return int(n)
}

// attributes reads any attributes. Those of a function or call, which may name groups, end with their line.
func (p *parser) attributes(ofFunction bool) ir.Attrs {
	p.attrs = p.attrs[:0]
	var group ir.Attrs
	for !ofFunction || !p.tok.firstOn {
		t := p.tok
		if t.kind == tokHash && ofFunction && isDigit(t.text[1]) {
			p.attrs, group = append(p.attrs, group...), p.groups[p.next().text] // LLVM too reads a missing group as empty
		} else if t.kind == tokString || t.kind == tokWord && !endsAttributes(t.text, ofFunction) {
			p.attrs = append(p.attrs, p.attribute())
		} else {
			break
		}
	}
	if len(p.attrs) == 0 {
		return group
	}
	return append(append(make(ir.Attrs, 0, len(p.attrs)+len(group)), p.attrs...), group...)
}

func endsAttributes(word string, ofFunction bool) bool {
	switch word {
	case "align":
		return ofFunction
	case "section", "partition", "comdat", "gc", "prefix", "prologue", "personality", "addrspace", "unwind", "declare", "define",
		"attributes", "to", "tail", "musttail", "notail", "true", "false", "null", "none", "undef", "poison", "zeroinitializer",
		"c", "asm", "splat", "blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "ptrtoaddr", "...":
		return true
	}
	return isTypeWord(word) || opcode(word) != ir.OpInvalid
}

func (p *parser) attribute() ir.Attr {
	if p.tok.kind == tokString {
		a := ir.Attr{Key: p.str(), Quoted: true}
		if p.accept("=") {
			a.Value = p.str()
		}
		return a
	}
	a := ir.Attr{Key: p.take(tokWord, "an attribute").text}
	switch {
	case p.accept("("):
		switch a.Key {
		case "byval", "sret", "byref", "inalloca", "preallocated", "elementtype":
			a.Type = p.typ()
		case "align", "alignstack":
			a.Value = p.take(tokNumber, "an alignment").text
		default:
			a.Value = string(p.record(p.skipToClosing).text)
		}
		p.expect(")")
	case a.Key == "align" || a.Key == "alignstack":
		p.accept("=")
		a.Value = p.take(tokNumber, "an alignment").text
	}
	return a
}

func (p *parser) callConv() string {
	switch word := p.tok.text; {
	case p.tok.kind != tokWord:
	case p.accept("ccc"):
	case p.accept("cc"):
		return "cc " + p.take(tokNumber, "a number").text
	case strings.HasSuffix(word, "cc") || strings.HasPrefix(word, "cc") || strings.HasPrefix(word, "ptx_") ||
		strings.HasPrefix(word, "spir_") || strings.HasPrefix(word, "amdgpu_") || strings.HasPrefix(word, "riscv_") || strings.HasPrefix(word, "aarch64_"):
		return string(p.record(func() { p.next(); p.skipParens() }).text)
	}
	return ""
}
