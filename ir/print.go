package ir

import (
	"io"
	"strconv"
	"strings"
)

// A printer writes LLVM text. It numbers metadata nodes and attribute groups as it meets them.
type printer struct {
	buf       []byte
	names     *localNames
	elsewhere map[*Func]*localNames // for blockaddress
	unnamed   map[*Symbol]int
	nodeIDs   map[*Node]int
	nodes     []*Node
	groupIDs  map[string]int
	groups    []string
	scratch   []byte
}

func (p *printer) str(s string)   { p.buf = append(p.buf, s...) }
func (p *printer) int(n int64)    { p.buf = strconv.AppendInt(p.buf, n, 10) }
func (p *printer) typ(t Type)     { p.buf = t.appendTo(p.buf) }
func (p *printer) quote(s string) { p.buf = appendQuoted(p.buf, s) }

// word writes s, if it is not empty, after a space.
func (p *printer) word(s string) {
	if s != "" {
		p.buf = append(append(p.buf, ' '), s...)
	}
}

// comma separates item i of a list from the one before.
func (p *printer) comma(i int) {
	if i > 0 {
		p.str(", ")
	}
}

// WriteTo writes the module as LLVM text.
func (m *Module) WriteTo(w io.Writer) (int64, error) {
	const chunk = 32 << 10
	var (
		p     printer
		total int64
		err   error
	)
	flush := func(atLeast int) {
		if len(p.buf) >= atLeast {
			if err == nil {
				var n int
				n, err = w.Write(p.buf)
				total += int64(n)
			}
			p.buf = p.buf[:0]
		}
	}
	p.numberSymbols(m)
	p.header(m)
	for _, g := range m.globals {
		p.global(g)
		flush(chunk)
	}
	for _, f := range m.Funcs() {
		p.str("\n")
		p.function(f)
		flush(chunk)
	}
	p.str("\n")
	for i, group := range p.groups {
		p.str("attributes #" + strconv.Itoa(i) + " = {" + group + " }\n")
	}
	for _, named := range m.Metadata {
		p.str("!" + named.Name + " = !{")
		for i, n := range named.Nodes {
			p.comma(i)
			p.nodeRef(n)
		}
		p.str("}\n")
	}
	for i := 0; i < len(p.nodes); i++ {
		p.str("!")
		p.int(int64(i))
		p.str(" = ")
		p.node(p.nodes[i])
		p.str("\n")
		flush(chunk)
	}
	flush(0)
	return total, err
}

// String returns the module as LLVM text.
func (m *Module) String() string {
	var text strings.Builder
	_, _ = m.WriteTo(&text) // a Builder cannot fail
	return text.String()
}

// String returns the function as LLVM text, without the attribute groups and metadata that it refers to.
func (f *Func) String() string {
	var p printer
	p.function(f)
	return string(p.buf)
}

// numberSymbols numbers the unnamed in the order in which they are printed, as LLVM requires.
func (p *printer) numberSymbols(m *Module) {
	p.unnamed = map[*Symbol]int{}
	number := func(s *Symbol) {
		if isNumber(s.name) {
			next := len(p.unnamed)
			p.unnamed[s] = next
		}
	}
	for _, g := range m.globals {
		number(&g.Symbol)
	}
	for _, f := range m.Funcs() {
		number(&f.Symbol)
	}
}

func (p *printer) symbol(s *Symbol) {
	p.str("@")
	if n, ok := p.unnamed[s]; ok {
		p.int(int64(n))
	} else {
		p.str(quoteName(s.name))
	}
}

func (p *printer) header(m *Module) {
	for _, line := range [...][2]string{{"source_filename", m.SourceFile}, {"target datalayout", m.Layout.text}, {"target triple", m.Triple}} {
		if line[1] != "" {
			p.str(line[0] + " = ")
			p.quote(line[1])
			p.str("\n")
		}
	}
	for _, t := range m.Types {
		p.str(t.String() + " = type ")
		p.buf = append(t.appendBody(p.buf), '\n')
	}
	for _, line := range m.Lines {
		p.str(line + "\n")
	}
}

func (p *printer) addrSpace(space int) {
	if space != 0 {
		p.str(" addrspace(" + strconv.Itoa(space) + ")")
	}
}

func (p *printer) global(g *Global) {
	p.symbol(&g.Symbol)
	p.str(" =")
	if g.Linkage == "" && g.Init == nil {
		p.word("external")
	}
	p.word(g.Linkage)
	p.word(g.Qualifiers)
	p.word(g.ThreadLocal)
	p.word(g.UnnamedAddr)
	if g.Alias == "" {
		p.addrSpace(g.AddrSpace)
	}
	if g.ExternallyInitialized {
		p.word("externally_initialized")
	}
	switch {
	case g.Alias != "":
		p.word(g.Alias)
	case g.Constant:
		p.word("constant")
	default:
		p.word("global")
	}
	p.word(g.ElemType.String())
	if g.Alias != "" {
		p.str(", ")
		p.typed(g.Init)
	} else if g.Init != nil {
		p.str(" ")
		p.value(g.Init)
	}
	p.template(g.Trailer.Template, g.Trailer.Values, nil)
	p.align(g.Align)
	p.attachments(", ", g.Metadata)
	p.group(g.Attrs)
	p.str("\n")
}

func (p *printer) function(f *Func) {
	p.names = nameLocals(f)
	if f.IsDecl() {
		p.str("declare")
		p.attachments(" ", f.Metadata)
	} else {
		p.str("define")
	}
	p.word(f.Linkage)
	p.word(f.Qualifiers)
	p.word(f.CallConv)
	p.attrs(f.ResultAttrs)
	p.word(f.sig.Result().String())
	p.str(" ")
	p.symbol(&f.Symbol)
	p.str("(")
	for i, param := range f.Params {
		p.comma(i)
		p.typ(param.typ)
		p.attrs(param.Attrs)
		if !f.IsDecl() || !isNumber(param.Name) {
			p.str(" ")
			p.value(param)
		}
	}
	if f.sig.Variadic() {
		p.comma(len(f.Params))
		p.str("...")
	}
	p.str(")")
	p.word(f.UnnamedAddr)
	p.addrSpace(f.AddrSpace)
	p.group(f.Attrs)
	p.template(f.Trailer.Template, f.Trailer.Values, nil)
	if !f.IsDecl() {
		p.attachments(" ", f.Metadata)
		p.str(" {")
		for _, b := range f.Blocks() {
			p.block(b)
		}
		p.str("}")
	}
	p.str("\n")
}

func (p *printer) block(b *Block) {
	p.str("\n")
	if b.prev != nil || !isNumber(b.Name) {
		p.localName(p.names.blocks[b.id])
		p.str(":\n")
	}
	for in := b.first; in != nil; in = in.next {
		for _, r := range in.DebugRecords() {
			p.record(r)
		}
		p.str("  ")
		p.instr(in)
		if in.Loc != nil {
			p.str(", !dbg ")
			p.nodeRef(in.Loc)
		}
		p.attachments(", ", in.Metadata)
		p.str("\n")
	}
}

func (p *printer) align(n int64) {
	if n != 0 {
		p.str(", align ")
		p.int(n)
	}
}

func (p *printer) attrs(list Attrs) { p.buf = list.appendTo(p.buf, false) }

func (list Attrs) appendTo(buf []byte, inGroup bool) []byte {
	for _, a := range list {
		buf = append(buf, ' ')
		if a.Quoted {
			if buf = appendQuoted(buf, a.Key); a.Value != "" {
				buf = appendQuoted(append(buf, '='), a.Value)
			}
			continue
		}
		buf = append(buf, a.Key...)
		switch {
		case a.Type != Type{}:
			buf = append(a.Type.appendTo(append(buf, '(')), ')')
		case inGroup && (a.Key == "align" || a.Key == "alignstack"):
			buf = append(append(buf, '='), a.Value...)
		case a.Key == "align":
			buf = append(append(buf, ' '), a.Value...)
		case a.Value != "":
			buf = append(append(append(buf, '('), a.Value...), ')')
		}
	}
	return buf
}

func (p *printer) group(list Attrs) {
	if len(list) == 0 {
		return
	}
	p.scratch = list.appendTo(p.scratch[:0], true)
	id, ok := p.groupIDs[string(p.scratch)]
	if !ok {
		if p.groupIDs == nil {
			p.groupIDs = map[string]int{}
		}
		id = len(p.groups)
		p.groups = append(p.groups, string(p.scratch))
		p.groupIDs[p.groups[id]] = id
	}
	p.str(" #")
	p.int(int64(id))
}

// localNames holds the printed name of each value and block of a function, by ID.
type localNames struct {
	fn             *Func
	values, blocks []localName
}

type localName struct {
	text   string
	number int // if text is empty
}

// nameLocals makes names unique, and numbers the unnamed in order as LLVM requires.
func nameLocals(f *Func) *localNames {
	all := make([]localName, f.nextValue+f.nextBlock)
	n := &localNames{f, all[:f.nextValue], all[f.nextValue:]}
	taken := map[string]int{} // the last suffix tried
	next := 0
	assign := func(name string) localName {
		if isNumber(name) {
			next++
			return localName{number: next - 1}
		}
		unique := name
		for _, clash := taken[unique]; clash; _, clash = taken[unique] {
			taken[name]++
			unique = name + "." + strconv.Itoa(taken[name])
		}
		taken[unique] = 0
		return localName{text: quoteName(unique)}
	}
	for i, param := range f.Params {
		n.values[i] = assign(param.Name)
	}
	for b := f.first; b != nil; b = b.next {
		n.blocks[b.id] = assign(b.Name)
		for in := b.first; in != nil; in = in.next {
			if in.typ != Void {
				n.values[in.id] = assign(in.Name)
			}
		}
	}
	return n
}

func (p *printer) localName(n localName) {
	if n.text == "" {
		p.int(int64(n.number))
	}
	p.str(n.text)
}
