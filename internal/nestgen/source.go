package nestgen

import (
	"fmt"
	"strings"
)

// A dialect is what differs between C and Go. Its strings are formats.
type dialect struct {
	types     [F64 + 1]string
	cast      string // type, value
	declare   string // type, name
	local     string // type, name
	loop      string // type, name, first value, condition, step
	ifHead    string
	end       string // of a statement
	spare     string // declares the pointer spare, if two cannot be assigned at once
	array     func(a Array, elem string) string
	signature func(f function, isKernel bool, result, params string) string
	pick      func(o op, typ, x, y string) string // opMin or opMax
	promotes  bool                                // arithmetic widens narrow integers
}

func cDialect() dialect {
	return dialect{
		types: [...]string{"_Bool", "signed char", "short", "int", "long", "unsigned char", "unsigned", "unsigned long", "float", "double"},
		cast:  "(%s)(%s)", declare: "%s %s", local: "%s %s = 1;", loop: "for (%s %s = %s; %s; %[2]s %[5]s) {", ifHead: "if (%s) {", end: ";",
		promotes: true, spare: "void *spare",
		array: func(a Array, elem string) string {
			switch {
			case a.Rows:
				return elem + " **" + a.Name
			case len(a.Widths) == 0:
				return elem + " *" + a.Name
			}
			return elem + " (*" + a.Name + ")" + a.brackets()
		},
		signature: func(f function, isKernel bool, result, params string) string {
			if result == "" {
				result = "void"
			}
			if !isKernel {
				result = "static " + result
			}
			return fmt.Sprintf("%s %s(%s) {", result, f.name, params)
		},
		pick: func(o op, typ, x, y string) string {
			return fmt.Sprintf("(%s)(%s %s %s ? %[2]s : %[4]s)", typ, x, map[op]string{opMin: "<", opMax: ">"}[o], y)
		},
	}
}

func goDialect() dialect {
	return dialect{
		types: [...]string{"bool", "int8", "int16", "int32", "int", "uint8", "uint32", "uint64", "float32", "float64"},
		cast:  "%s(%s)", declare: "%[2]s %[1]s", local: "%[2]s := %[1]s(1); _ = %[2]s", ifHead: "if %s {",
		loop: "for %[2]s := %[1]s(%[3]s); %[4]s; %[2]s %[5]s {",
		array: func(a Array, elem string) string {
			if a.Rows {
				return a.Name + " [][]" + elem
			}
			return a.Name + " []" + a.brackets() + elem
		},
		signature: func(f function, _ bool, result, params string) string {
			return fmt.Sprintf("func %s(%s) %s {", f.name, params, result)
		},
		pick: func(o op, _, x, y string) string {
			return fmt.Sprintf("%s(%s, %s)", map[op]string{opMin: "min", opMax: "max"}[o], x, y)
		},
	}
}

func (a Array) brackets() string {
	var text strings.Builder
	for _, w := range a.Widths {
		fmt.Fprintf(&text, "[%d]", w)
	}
	return text.String()
}

// C returns p as a C function of the given name, after its helpers.
func (p *Program) C(name string) string { return p.source(cDialect(), name) }

// Go returns p as a Go function of the given name, after its helpers.
func (p *Program) Go(name string) string { return p.source(goDialect(), name) }

type sourcePrinter struct {
	printer
	dialect
	text  strings.Builder
	depth int
}

func (p *Program) source(d dialect, name string) string {
	s := &sourcePrinter{printer: printer{Program: p}, dialect: d}
	all := ""
	s.each(name, func(f function) {
		s.text.Reset()
		s.function(f)
		all = s.text.String() + all
	})
	return all
}

func (s *sourcePrinter) line(format string, args ...any) {
	s.text.WriteString(strings.Repeat("\t", s.depth))
	fmt.Fprintf(&s.text, format, args...)
	s.text.WriteByte('\n')
}

func (s *sourcePrinter) function(f function) {
	params := s.arguments(f,
		func(v *expr) string { return fmt.Sprintf(s.declare, s.types[v.typ], v.name) },
		func(a Array) string { return s.array(a, s.types[a.Elem]) })
	result := ""
	if f.result != nil {
		result = s.types[f.result.typ]
	}
	s.line("%s", s.signature(f, f.name == s.kernel, result, strings.Join(params, ", ")))
	for _, v := range f.locals {
		s.line("\t"+s.local, s.types[v.typ], v.name)
	}
	s.block(f.body)
	if f.result != nil {
		s.line("\treturn %s%s", s.bare(f.result), s.end)
	}
	s.line("}")
}

func (s *sourcePrinter) block(list []*stmt) {
	s.depth++
	for _, st := range list {
		switch st.kind {
		case assignStmt:
			s.line("%s = %s%s", s.bare(st.target), s.bare(st.value), s.end)
		case callStmt:
			s.line("%s%s", s.call(s.helper(st.body, nil)), s.end)
		case exchangeStmt:
			s.exchange(s.Arrays[:s.exchanged])
		case ifStmt:
			s.line(s.ifHead, s.bare(st.cond))
			if s.block(st.body); len(st.orElse) > 0 {
				s.line("} else {")
				s.block(st.orElse)
			}
			s.line("}")
		case loopStmt:
			step := fmt.Sprint("+= ", st.step)
			if st.step < 0 {
				step = fmt.Sprint("-= ", -st.step)
			}
			s.line(s.loop, s.types[st.target.typ], st.target.name, s.bare(st.value), s.bare(st.cond), step)
			s.inLoop(st.target, func() { s.block(st.body) })
			s.line("}")
		}
	}
	s.depth--
}

func (s *sourcePrinter) exchange(arrays []Array) {
	var names []string
	for _, a := range arrays {
		names = append(names, a.Name)
	}
	if s.spare == "" {
		s.line("%s = %s, %s", strings.Join(names, ", "), strings.Join(names[1:], ", "), names[0])
		return
	}
	text := fmt.Sprintf("%s = %s;", s.spare, names[0])
	for i, name := range append(names[1:len(names):len(names)], "spare") {
		text += fmt.Sprintf(" %s = %s;", names[i], name)
	}
	s.line("{ %s }", text)
}

func (s *sourcePrinter) call(f function) string {
	return f.name + "(" + strings.Join(s.names(f), ", ") + ")"
}

// operand returns e in parentheses if it has an infix operator.
func (s *sourcePrinter) operand(e *expr) string {
	if e = folded(e); e.op >= opAdd && e.op != opMin && e.op != opMax || e.op == opConst && e.value < 0 {
		return "(" + s.bare(e) + ")"
	}
	return s.bare(e)
}

// folded computes a constant integer expression, which Go would not let wrap around.
func folded(e *expr) *expr {
	if e.typ == Bool || e.contains(func(e *expr) bool { return e.op == opVar || e.op == opLoad || e.op == opCall }) {
		return e
	}
	if v, known := new(walker).eval(e); known {
		return constant(e.typ, v)
	}
	return e
}

func (s *sourcePrinter) bare(e *expr) string {
	e = folded(e)
	typ := s.types[e.typ]
	switch e.op {
	case opConst:
		if e.typ == s.sizeType {
			return fmt.Sprint(e.value)
		}
		if e.typ == U64 {
			return fmt.Sprintf(s.cast, typ, fmt.Sprintf("%#x", uint64(e.value)))
		}
		return fmt.Sprintf(s.cast, typ, fmt.Sprint(e.value))
	case opVar:
		return e.name
	case opLoad:
		text := s.Arrays[e.value].Name
		for _, subscript := range e.args {
			text += "[" + s.bare(subscript) + "]"
		}
		return text
	case opConvert:
		return fmt.Sprintf(s.cast, typ, s.bare(e.args[0]))
	case opCall:
		return s.call(s.helper(nil, e.args[0]))
	case opMin, opMax:
		return s.pick(e.op, typ, s.operand(e.args[0]), s.operand(e.args[1]))
	}
	text := s.operand(e.args[0]) + " " + e.op.infix() + " " + s.operand(e.args[1])
	if s.promotes && e.typ != Bool && e.typ.Bytes() < 4 {
		return fmt.Sprintf(s.cast, typ, text)
	}
	return text
}
