package nestgen

import (
	"fmt"
	"slices"
	"strings"
)

// LLVM returns p as a module of LLVM text in which, as a front end leaves it,
// every variable lives in memory.
func (p *Program) LLVM(name string) string {
	l := &llvmPrinter{printer: printer{Program: p}}
	var module strings.Builder
	module.WriteString("target datalayout = \"e-m:e-i64:64-i128:128-n8:16:32:64-S128\"\ntarget triple = \"x86_64-unknown-linux-gnu\"\n")
	l.each(name, func(f function) { module.WriteString(l.function(f)) })
	return module.String()
}

type llvmPrinter struct {
	printer
	allocas, code strings.Builder
	serial        int
}

func (t Type) llvm() string {
	return [...]string{"i1", "i8", "i16", "i32", "i64", "i8", "i32", "i64", "float", "double"}[t]
}

func (f function) llvmResult() string {
	if f.result == nil {
		return "void"
	}
	return f.result.typ.llvm()
}

func (l *llvmPrinter) fresh(prefix string) string {
	l.serial++
	return fmt.Sprint(prefix, l.serial)
}

func (l *llvmPrinter) emit(format string, args ...any) {
	fmt.Fprintf(&l.code, "  "+format+"\n", args...)
}

func (l *llvmPrinter) define(format string, args ...any) string {
	name := l.fresh("%t")
	l.emit("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (l *llvmPrinter) label(name string) { fmt.Fprintf(&l.code, "%s:\n", name) }

func (l *llvmPrinter) declare(v *expr, value string) {
	fmt.Fprintf(&l.allocas, "  %%%s.addr = alloca %s\n", v.name, v.typ.llvm())
	l.store(v, value)
}

func (l *llvmPrinter) store(target *expr, value string) {
	l.emit("store %s %s, ptr %s, align %d", target.typ.llvm(), value, l.address(target), target.typ.Bytes())
}

func (l *llvmPrinter) function(f function) string {
	l.allocas.Reset()
	l.code.Reset()
	params := l.arguments(f, func(v *expr) string {
		l.declare(v, "%"+v.name)
		return v.typ.llvm() + " %" + v.name
	}, func(a Array) string { return "ptr %" + a.Name })
	for _, a := range l.Arrays[:l.exchanged] {
		fmt.Fprintf(&l.allocas, "  %%%s.addr = alloca ptr\n", a.Name)
		l.emit("store ptr %%%s, ptr %%%[1]s.addr", a.Name)
	}
	for _, v := range f.locals {
		l.declare(v, l.value(constant(v.typ, 1)))
	}
	if l.block(f.body); f.result == nil {
		l.emit("ret void")
	} else {
		l.emit("ret %s %s", f.llvmResult(), l.value(f.result))
	}
	linkage := "internal "
	if f.name == l.kernel {
		linkage = ""
	}
	return fmt.Sprintf("\ndefine %s%s @%s(%s) {\nentry:\n%s%s}\n",
		linkage, f.llvmResult(), f.name, strings.Join(params, ", "), &l.allocas, &l.code)
}

func (l *llvmPrinter) block(list []*stmt) {
	for _, s := range list {
		switch s.kind {
		case assignStmt:
			l.store(s.target, l.value(s.value))
		case callStmt:
			l.emit("%s", l.call(l.helper(s.body, nil)))
		case exchangeStmt:
			first := l.pointer(l.Arrays[0])
			for i, a := range l.Arrays[:l.exchanged] {
				next := first
				if i+1 < l.exchanged {
					next = l.pointer(l.Arrays[i+1])
				}
				l.emit("store ptr %s, ptr %%%s.addr", next, a.Name)
			}
		case ifStmt:
			then, orElse, end := l.fresh("then"), l.fresh("else"), l.fresh("endif")
			l.branch(s.cond, then, orElse)
			l.label(then)
			l.block(s.body)
			l.emit("br label %%%s", end)
			l.label(orElse)
			l.block(s.orElse)
			l.emit("br label %%%s", end)
			l.label(end)
		case loopStmt:
			head, body, end := l.fresh("head"), l.fresh("body"), l.fresh("done")
			l.declare(s.target, l.value(s.value))
			l.emit("br label %%%s", head)
			l.label(head)
			l.branch(s.cond, body, end)
			l.label(body)
			l.inLoop(s.target, func() { l.block(s.body) })
			l.store(s.target, l.value(binary(opAdd, s.target, constant(s.target.typ, s.step))))
			l.emit("br label %%%s", head)
			l.label(end)
		}
	}
}

func (l *llvmPrinter) branch(cond *expr, yes, no string) {
	if cond.op != opAnd && cond.op != opOr {
		l.emit("br i1 %s, label %%%s, label %%%s", l.value(cond), yes, no)
		return
	}
	second := l.fresh("second")
	if cond.op == opAnd {
		l.branch(cond.args[0], second, no)
	} else {
		l.branch(cond.args[0], yes, second)
	}
	l.label(second)
	l.branch(cond.args[1], yes, no)
}

func (l *llvmPrinter) call(f function) string {
	args := l.arguments(f, func(v *expr) string { return v.typ.llvm() + " " + l.value(v) }, func(a Array) string { return "ptr " + l.pointer(a) })
	return fmt.Sprintf("call %s @%s(%s)", f.llvmResult(), f.name, strings.Join(args, ", "))
}

// pointer returns where an array is now.
func (l *llvmPrinter) pointer(a Array) string {
	if slices.ContainsFunc(l.Arrays[:l.exchanged], func(other Array) bool { return other.Name == a.Name }) {
		return l.define("load ptr, ptr %%%s.addr", a.Name)
	}
	return "%" + a.Name
}

func (l *llvmPrinter) address(e *expr) string {
	if e.op == opVar {
		return "%" + e.name + ".addr"
	}
	a := l.Arrays[e.value]
	pointer := l.pointer(a)
	for d, subscript := range e.args {
		index := l.value(convert(I64, subscript))
		if a.Rows && d == 0 {
			pointer = l.define("load ptr, ptr %s, align 8", l.define("getelementptr inbounds ptr, ptr %s, i64 %s", pointer, index))
			continue
		}
		element := a.Elem.llvm()
		for k := len(a.Widths) - 1; k >= d; k-- {
			element = fmt.Sprintf("[%d x %s]", a.Widths[k], element)
		}
		pointer = l.define("getelementptr inbounds %s, ptr %s, i64 %s", element, pointer, index)
	}
	return pointer
}

func (l *llvmPrinter) value(e *expr) string {
	typ := e.typ.llvm()
	switch e.op {
	case opConst:
		if e.typ.IsFloat() {
			return fmt.Sprint(e.value, ".0")
		}
		shift := 64 - 8*e.typ.Bytes()
		return fmt.Sprint(e.value << shift >> shift)
	case opVar, opLoad:
		return l.define("load %s, ptr %s, align %d", typ, l.address(e), e.typ.Bytes())
	case opConvert:
		from := e.args[0].typ
		if from.llvm() == typ {
			return l.value(e.args[0])
		}
		return l.define("%s %s %s to %s", conversion(from, e.typ), from.llvm(), l.value(e.args[0]), typ)
	case opCall:
		return l.define("%s", l.call(l.helper(nil, e.args[0])))
	}
	operands := e.args[0].typ
	x, y := l.value(e.args[0]), l.value(e.args[1])
	if e.op != opMin && e.op != opMax {
		return l.define("%s %s %s, %s", mnemonic(e.op, operands), operands.llvm(), x, y)
	}
	less := l.define("%s %s %s, %s", mnemonic(opLess, operands), typ, x, y)
	if e.op == opMax {
		x, y = y, x
	}
	return l.define("select i1 %s, %s %s, %[2]s %[4]s", less, typ, x, y)
}

func conversion(from, to Type) string {
	switch narrows := to.Bytes() < from.Bytes(); {
	case from.IsFloat() && narrows:
		return "fptrunc"
	case from.IsFloat():
		return "fpext"
	case to.IsFloat() && from.isSigned():
		return "sitofp"
	case to.IsFloat():
		return "uitofp"
	case narrows:
		return "trunc"
	case from.isSigned():
		return "sext"
	}
	return "zext"
}

func mnemonic(o op, t Type) string {
	switch {
	case t.IsFloat():
		return [...]string{opAdd: "fadd", opSub: "fsub", opMul: "fmul",
			opLess: "fcmp olt", opLessEq: "fcmp ole", opEq: "fcmp oeq", opNotEq: "fcmp une"}[o]
	case o == opDiv && !t.isSigned():
		return "udiv"
	case o == opRem && !t.isSigned():
		return "urem"
	case o == opLess || o == opLessEq:
		return "icmp " + map[bool]string{true: "s", false: "u"}[t.isSigned()] + map[op]string{opLess: "lt", opLessEq: "le"}[o]
	}
	name := [...]string{opAdd: "add", opSub: "sub", opMul: "mul", opDiv: "sdiv", opRem: "srem", opXor: "xor", opEq: "icmp eq", opNotEq: "icmp ne"}[o]
	if o <= opMul && (t == I32 || t == I64) {
		return name + " nsw"
	}
	return name
}
