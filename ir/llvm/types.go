package llvm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

// A namedType is read when it is first used.
type namedType struct {
	start, end token
	typ        ir.Type
	reading    bool
	isAlias    bool // %t = type i32
}

// A shape is what the parser remembers about a type that package ir does not model.
type shape struct {
	unmodelled bool    // it has, or holds something with, a size known only at run time
	lanes      int     // of a scalable vector
	elem       ir.Type // likewise
}

func isTypeWord(word string) bool {
	switch word {
	case "void", "ptr", "float", "double", "half", "bfloat", "x86_fp80", "fp128", "ppc_fp128", "label", "metadata", "token",
		"x86_mmx", "x86_amx", "target":
		return true
	}
	return len(word) > 1 && word[0] == 'i' && isDigit(word[1])
}

func funcType(result ir.Type, params []ir.Type, variadic bool) ir.Type {
	if variadic {
		return ir.VariadicFuncType(result, params...)
	}
	return ir.FuncType(result, params...)
}

// typ reads a type. A recording gets it in today's spelling.
func (p *parser) typ() ir.Type {
	out, spaced := p.out, p.tok.spaced
	p.out = nil
	p.enter()
	t := p.baseType()
	for {
		if p.is("(") {
			t = p.composite(p.tok, p.signature(t))
		} else if p.is("*") || p.is("addrspace") {
			t = ir.PtrType(p.addrSpace())
			p.expect("*")
		} else {
			break
		}
	}
	p.leave()
	if p.out = out; out != nil {
		out.add(spaced, t.String())
	}
	return t
}

func (p *parser) baseType() ir.Type {
	t := p.tok
	switch {
	case t.kind == tokLocal:
		if p.next(); p.is("*") || p.is("addrspace") {
			return ir.I8 // what a typed pointer points to does not matter, and may be the type being defined
		}
		return p.resolveType(t).typ
	case p.is("{") || p.is("<") && p.peek().text == "{":
		return p.structType("")
	case p.accept("["):
		n := p.number(math.MaxInt)
		p.expect("x")
		elem := p.memberType()
		p.expect("]")
		return p.composite(t, ir.ArrayType(int(n), elem), elem)
	case p.accept("<"):
		return p.vectorType()
	case t.kind != tokWord || !isTypeWord(t.text):
		p.expected("a type")
	case p.is("target"):
		other := ir.OtherType(string(p.record(func() { p.next(); p.skipParens() }).text))
		p.shapes[other] = shape{unmodelled: true}
		return other
	}
	switch p.next().text {
	case "ptr":
		return ir.PtrType(p.addrSpace())
	case "void":
		return ir.Void
	case "float":
		return ir.F32
	case "double":
		return ir.F64
	}
	if t.text[0] != 'i' {
		return ir.OtherType(t.text)
	}
	bits, err := strconv.Atoi(t.text[1:])
	if err != nil || bits < 1 || bits > maxIntBits {
		p.failAt(t, "an integer type has from 1 to %d bits", maxIntBits)
	}
	return ir.IntType(bits)
}

func (p *parser) memberType() ir.Type {
	at := p.tok
	t := p.typ()
	if t == ir.Void || t.Kind() == ir.KindFunc {
		p.failAt(at, "%s cannot be part of another type", t)
	}
	return t
}

// composite applies the limits to t, which is made of parts.
func (p *parser) composite(at token, t ir.Type, parts ...ir.Type) ir.Type {
	if t.Kind() == ir.KindInvalid {
		p.failAt(at, "this type is %s", strings.Trim(t.String(), "<>"))
	}
	if t.Kind() == ir.KindFunc {
		return t
	}
	room := int64(maxTypeSize)
	if t.Len() > 0 {
		room /= int64(t.Len())
	}
	for _, part := range parts {
		if room -= p.m.Layout.SizeOf(part); room < 0 {
			p.failAt(at, "this type is larger than the limit of 2^61 bytes")
		}
		if part.Kind() >= ir.KindArray && p.shapes[part].unmodelled {
			p.shapes[t] = shape{unmodelled: true}
		}
	}
	return t
}

func (p *parser) structType(name string) ir.Type {
	at := p.tok
	packed := p.accept("<")
	p.expect("{")
	var fields []ir.Type
	for i := 0; p.more(i, "}"); i++ {
		fields = append(fields, p.memberType())
	}
	if packed {
		p.expect(">")
	}
	return p.composite(at, ir.NamedStructType(name, packed, fields...), fields...)
}

func (p *parser) vectorType() ir.Type {
	scalable := p.accept("vscale")
	if scalable {
		p.expect("x")
	}
	at := p.tok
	n := int(p.number(maxVectorLength))
	p.expect("x")
	elem := p.typ()
	p.expect(">")
	if n == 0 || !elem.IsInt() && !elem.IsFloat() && !elem.IsPtr() {
		p.failAt(at, "a vector holds one or more integers, floating-point numbers or pointers")
	}
	if scalable {
		return p.scalableType(n, elem)
	}
	return ir.VectorType(n, elem)
}

func (p *parser) scalableType(n int, elem ir.Type) ir.Type {
	t := ir.OtherType(fmt.Sprintf("<vscale x %d x %s>", n, elem))
	p.shapes[t] = shape{unmodelled: true, lanes: n, elem: elem}
	return t
}

// withScalar is ir.Type.WithScalar for scalable vectors too.
func (p *parser) withScalar(t, scalar ir.Type) ir.Type {
	if t.Kind() == ir.KindOther && p.shapes[t].lanes > 0 {
		return p.scalableType(p.shapes[t].lanes, scalar)
	}
	return t.WithScalar(scalar)
}

// scalar is ir.Type.Scalar for scalable vectors too.
func (p *parser) scalar(t ir.Type) ir.Type {
	if t.Kind() == ir.KindOther && p.shapes[t].lanes > 0 {
		return p.shapes[t].elem
	}
	return t.Scalar()
}

func (p *parser) signature(result ir.Type) ir.Type {
	if result.Kind() == ir.KindFunc {
		p.failAt(p.tok, "a function cannot return a function")
	}
	p.expect("(")
	var params []ir.Type
	for i := 0; p.more(i, ")"); i++ {
		if p.accept("...") {
			p.expect(")")
			return ir.VariadicFuncType(result, params...)
		}
		params = append(params, p.memberType())
	}
	return ir.FuncType(result, params...)
}

func (p *parser) resolveType(use token) *namedType {
	named := p.types[use.name()]
	switch {
	case named == nil:
		p.failAt(use, "the type %s is not defined", use.text)
	case named.reading:
		p.failAt(use, "the type %s contains itself", use.text)
	case named.typ != ir.Type{}:
		return named
	}
	resume := p.tok
	p.tok, named.reading = named.start, true
	p.next()
	p.expect("=")
	p.expect("type")
	switch {
	case p.accept("opaque"):
		named.typ = ir.OtherType(ir.NamedStructType(use.name(), false).String())
	case p.is("{") || p.is("<") && p.peek().text == "{":
		named.typ = p.structType(use.name())
	default:
		named.typ, named.isAlias = p.typ(), true
	}
	named.end, named.reading, p.tok = p.tok, false, resume
	return named
}
