package llvm

import (
	"strconv"

	"github.com/facet/facet/ir"
)

// A function is the state of reading one body.
type function struct {
	labels   *labelTable
	values   map[string]ir.Value // named ones
	numbered map[int]ir.Value    // those past a gap in the numbering
	dense    []ir.Value          // the other unnamed ones; nil at a block's number
	next     int                 // the least number that the next unnamed value may have
	forward  []forwardUse
	records  []*ir.DebugRecord // all of them
	waiting  int               // how many of the last ones have no instruction yet
}

// A forwardUse is a stand-in for a value that is used before its definition.
type forwardUse struct {
	standIn *ir.Instr
	at      token
}

// A labelTable finds the blocks of a function, and makes those that are named before their definition.
type labelTable struct {
	fn     *ir.Func
	blocks map[string]*ir.Block
	uses   []token // the first use of each block that was made early
}

func (p *parser) labelsOf(f *ir.Func) *labelTable {
	if p.fn != nil && p.fn.labels.fn == f {
		return p.fn.labels
	}
	if p.labels[f] == nil {
		table := &labelTable{fn: f, blocks: map[string]*ir.Block{}}
		for _, b := range f.Blocks() {
			table.blocks[b.Name] = b
		}
		p.labels[f] = table
	}
	return p.labels[f]
}

func (t *labelTable) use(at token) *ir.Block {
	name := at.name()
	b := t.blocks[name]
	if b == nil {
		b = t.fn.NewBlock(name)
		t.blocks[name], t.uses = b, append(t.uses, at)
	}
	return b
}

func (p *parser) checkLabels(t *labelTable) {
	for _, at := range t.uses {
		if t.blocks[at.name()].First() == nil {
			p.failAt(at, "the block %s is not defined", at.text)
		}
	}
}

// label reads "label %b". A recording gets a mark for the block.
func (p *parser) label() *ir.Block {
	p.expect("label")
	out := p.out
	p.out = nil
	b := p.fn.labels.use(p.take(tokLocal, "a block"))
	if p.out = out; out != nil {
		out.add(true, ir.SuccessorMark)
		out.blocks = append(out.blocks, b)
	}
	return b
}

// numberOf returns the number that name spells, or -1.
func numberOf(name string) int {
	if !isDigit(name[0]) {
		return -1
	}
	n, err := strconv.ParseInt(name, 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

func (f *function) lookup(name string) ir.Value {
	switch n := numberOf(name); {
	case n < 0:
		return f.values[name]
	case n < len(f.dense):
		return f.dense[n]
	default:
		return f.numbered[n]
	}
}

func (p *parser) local(at token, t ir.Type) ir.Value {
	if p.fn == nil {
		p.failAt(at, "%s is used outside a function", at.text)
	}
	if v := p.fn.lookup(at.name()); v != nil {
		return v
	}
	standIn := ir.NewInstr(ir.OpInvalid, t)
	p.fn.forward = append(p.fn.forward, forwardUse{standIn, at})
	return standIn
}

// define enters v, which is nil for a block, and returns its name. An empty name takes the next number.
func (p *parser) define(at token, name string, v ir.Value) string {
	f := p.fn
	if name == "" {
		name = strconv.Itoa(f.next)
	}
	switch n := numberOf(name); {
	case n < 0 && f.values[name] != nil:
		p.failAt(at, "%%%s is defined twice", name)
	case n < 0:
		if v != nil {
			f.values[name] = v
		}
		return name
	case n < f.next:
		p.failAt(at, "%%%s is out of order: the next number is %d or more", name, f.next)
	case n == len(f.dense):
		f.dense = append(f.dense, v)
	default:
		f.numbered[n] = v
	}
	f.next = numberOf(name) + 1
	return name
}

func (p *parser) body(f *ir.Func) {
	labels := p.labels[f]
	if labels == nil {
		labels = &labelTable{fn: f, blocks: map[string]*ir.Block{}}
	}
	p.fn = &function{labels: labels, values: map[string]ir.Value{}, numbered: map[int]ir.Value{}}
	for _, param := range f.Params {
		param.Name = p.define(p.tok, param.Name, param)
	}
	p.expect("{")
	for prev := p.block(nil); !p.accept("}"); {
		if p.accept("uselistorder") {
			p.typed()
			p.expect(",")
			p.expect("{")
			for i := 0; p.more(i, "}"); i++ {
				p.number(maxInputSize)
			}
		} else {
			prev = p.block(prev)
		}
	}
	p.resolveForwardUses()
	p.checkLabels(labels)
	f.Renumber()
	p.fn = nil
}

func (p *parser) block(prev *ir.Block) *ir.Block {
	at, name, labels := p.tok, "", p.fn.labels
	if at.kind == tokLabel {
		name = p.next().name()
	}
	name = p.define(at, name, nil)
	b := labels.blocks[name]
	if b == nil {
		b = labels.fn.NewBlock(name)
		labels.blocks[name] = b
	} else if b.First() != nil {
		p.failAt(at, "the block %%%s is defined twice", name)
	}
	if prev != nil {
		b.MoveAfter(prev)
	} else {
		b.MoveBefore(labels.fn.Entry())
	}
	for b.Term() == nil {
		if p.tok.kind == tokLabel || p.is("}") {
			p.failAt(p.tok, "the block %%%s does not end with a terminator, such as br or ret", name)
		}
		p.statement(b)
	}
	return b
}

// statement reads an instruction, with its name and attachments, or a debug record.
func (p *parser) statement(b *ir.Block) {
	f, start := p.fn, p.tok
	if start.kind == tokHash {
		f.addRecord(p.debugRecord())
		return
	}
	name := ""
	if start.kind == tokLocal {
		name = p.next().name()
		p.expect("=")
	}
	in := p.instruction()
	switch {
	case (in == nil || in.Type() == ir.Void) && name != "":
		p.failAt(start, "%s names an instruction that has no result", start.text)
	case in == nil:
		return
	case in.Type() != ir.Void:
		in.Name = p.define(start, name, in)
	}
	for p.accept(",") {
		if a := p.attachment(); a.Kind == "dbg" {
			in.Loc = a.Node
		} else {
			in.Metadata = append(in.Metadata, a)
		}
	}
	p.places = append(p.places, place{in, start.line, start.col})
	if in.Loc != nil {
		in.Pos = in.Loc.Pos()
	} else if b.Func().Metadata.Get("dbg") == nil {
		in.Pos = p.pos(start)
	}
	b.Append(in)
	if in.Op != ir.OpPhi {
		in.SetDebugRecords(f.records[len(f.records)-f.waiting:])
		f.waiting = 0
	}
}

func (f *function) addRecord(r *ir.DebugRecord) {
	f.records = append(f.records, r)
	f.waiting++
}

func (p *parser) resolveForwardUses() {
	var resolved ir.CloneMap
	for _, use := range p.fn.forward {
		v := p.fn.lookup(use.at.name())
		if v == nil {
			p.failAt(use.at, "%s is not defined", use.at.text)
		}
		if v.Type() != use.standIn.Type() {
			p.failAt(use.at, "%s has type %s, but %s is needed", use.at.text, v.Type(), use.standIn.Type())
		}
		if len(use.standIn.Uses()) == 0 {
			resolved.Set(use.standIn, v)
		}
		use.standIn.ReplaceAllUsesWith(v)
	}
	if resolved.Values == nil {
		return
	}
	var resolve func([]ir.Field)
	resolve = func(fields []ir.Field) {
		for i, field := range fields {
			if fields[i].Value = resolved.Value(field.Value); field.Node != nil && field.Node.Kind == "DIArgList" {
				resolve(field.Node.Fields)
			}
		}
	}
	for _, r := range p.fn.records {
		resolve(r.Fields)
	}
}
