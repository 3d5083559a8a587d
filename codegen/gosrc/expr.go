package gosrc

import (
	"fmt"

	"github.com/facet/facet/ir"
)

func (p *printer) binary(op ir.Op, x, y operand) string {
	if op == ir.OpXor && y.text == p.constants[ir.Bool(true)] {
		return "!" + x.text
	}
	if x.t == ir.I1 {
		return logical(op, x.text, y.text)
	}
	if y.literal != nil || op >= ir.OpShl && op <= ir.OpAShr {
		x = p.variable(x)
	}
	if y.literal != nil && y.literal.IsZero() && op.IsDivision() {
		y = p.variable(y)
	}
	t := goType(x.t)
	symbol := [...]string{"+", "-", "*", "/", "/", "%", "%", "<<", ">>", ">>", "&", "|", "^", "+", "-", "*", "/", ""}[op-ir.OpAdd]
	switch op {
	case ir.OpUDiv, ir.OpURem:
		return fmt.Sprintf("%s(%s %s %s)", t, x.unsigned(), symbol, y.unsigned())
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		// A count that is too large gives poison. Masking it saves the compiler's test.
		count := fmt.Sprintf("(%s & %d)", y.unsigned(), x.t.Bits()-1)
		if y.literal != nil {
			count = fmt.Sprint(y.literal.Uint() % uint64(x.t.Bits()))
		}
		if op == ir.OpLShr {
			return fmt.Sprintf("%s(%s >> %s)", t, x.unsigned(), count)
		}
		return x.text + symbol + count
	case ir.OpFMul, ir.OpFDiv:
		// The conversion forbids fusing with an addition. A division may become a multiplication.
		return fmt.Sprintf("%s(%s %s %s)", t, x.text, symbol, y.text)
	case ir.OpFRem:
		return viaDouble("Mod", x, y)
	default:
		return x.text + " " + symbol + " " + y.text
	}
}

// logical does arithmetic on i1.
func logical(op ir.Op, x, y string) string {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpXor:
		return x + " != " + y
	case ir.OpURem, ir.OpSRem:
		return "false"
	case ir.OpAnd, ir.OpMul:
		if x != y { // vet objects to x && x
			return x + " && " + y
		}
	case ir.OpOr:
		if x != y {
			return x + " || " + y
		}
	default:
	}
	return x
}

// viaDouble calls a function of package math.
func viaDouble(name string, args ...operand) string {
	list := ""
	for _, x := range args {
		if x.t == ir.F32 {
			x.text = "float64(" + x.text + ")"
		}
		list += ", " + x.text
	}
	return goType(args[0].t) + "(§math." + name + "(" + list[2:] + "))"
}

func relation(pred ir.Pred) string {
	return [...]string{"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="}[pred-ir.EQ]
}

func (p *printer) compare(pred ir.Pred, x, y operand) string {
	if y.literal != nil {
		x = p.variable(x)
	}
	switch {
	case pred >= ir.FFalse:
		return compareFloats(pred, x.text, y.text)
	case x.t == ir.I1 && pred.IsSigned():
		return fmt.Sprintf("§Bit(%s) %s §Bit(%s)", y.text, relation(pred), x.text)
	case x.t == ir.I1 && pred.IsUnsigned():
		return fmt.Sprintf("§Bit(%s) %s §Bit(%s)", x.text, relation(pred), y.text)
	case pred.IsUnsigned():
		return x.unsigned() + " " + relation(pred) + " " + y.unsigned()
	}
	return x.text + " " + relation(pred) + " " + y.text
}

func compareFloats(pred ir.Pred, x, y string) string {
	switch {
	case pred == ir.FUNE:
		return x + " != " + y
	case pred > ir.FORD:
		return "!(" + compareFloats(pred.Inverse(), x, y) + ")"
	case pred == ir.FFalse:
		return "false"
	case pred == ir.FONE:
		return fmt.Sprintf("%[1]s < %[2]s || %[1]s > %[2]s", x, y)
	case pred == ir.FORD:
		return fmt.Sprintf("%[1]s < %[2]s || %[1]s >= %[2]s", x, y)
	}
	return x + " " + [...]string{"==", ">", ">=", "<", "<="}[pred-ir.FOEQ] + " " + y
}

func (p *printer) comparePointers(pred ir.Pred, x, y ir.Value) string {
	if pred <= ir.NE && ir.AsInstr(x, ir.OpGEP) == nil && ir.AsInstr(y, ir.OpGEP) == nil {
		return p.compare(pred, p.scalar(x), p.scalar(y))
	}
	if pred.IsSigned() {
		return fmt.Sprintf("int(%s) %s int(%s)", p.addressBits(x, 0), relation(pred), p.addressBits(y, 0))
	}
	return p.addressBits(x, 0) + " " + relation(pred) + " " + p.addressBits(y, 0)
}

// convert does the casts from OpTrunc to OpSIToFP.
func convert(op ir.Op, x operand, to ir.Type) string {
	text := x.text
	switch unsigned := op == ir.OpZExt || op == ir.OpUIToFP; {
	case x.t == ir.I1 && unsigned:
		text = "§Bit(" + text + ")"
	case x.t == ir.I1:
		text = "-§Bit(" + text + ")"
	case unsigned:
		text = x.unsigned()
	case x.t.IsFloat() && to == ir.I1:
		text = "int32(" + text + ")"
	case op == ir.OpFPToUI:
		text = "u" + goType(to) + "(" + text + ")"
	}
	return fromInteger(text, to)
}

// fromInteger converts the value of any Go number to t.
func fromInteger(text string, t ir.Type) string {
	if t == ir.I1 {
		return "(" + text + ")&1 != 0"
	}
	return goType(t) + "(" + text + ")"
}

// bitsOf returns the bits of x as a number that is not negative.
func bitsOf(x operand) string {
	switch {
	case x.t == ir.I1:
		return "§Bit(" + x.text + ")"
	case x.t.IsFloat():
		return fmt.Sprintf("§Bits%d(%s)", x.t.Bits(), x.text)
	}
	return x.unsigned()
}

// fromBitsOf is the reverse of bitsOf.
func fromBitsOf(text string, t ir.Type) string {
	if t.IsFloat() {
		return fmt.Sprintf("§Float%[1]d(uint%[1]d(%[2]s))", t.Bits(), text)
	}
	return fromInteger(text, t)
}
