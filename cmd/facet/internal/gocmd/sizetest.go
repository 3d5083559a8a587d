package gocmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A sizeTest is a kernel's test for enough work, as a Go function that is small enough to be inlined
// into the guard. Small loops then pay for no copies and no call. The kernel repeats the test, so
// leaving it out is always safe.
type sizeTest struct{ call, declaration string }

// sizeTest returns nil if the guard cannot read what the test needs.
func (s *site) sizeTest() *sizeTest {
	var params, args, tests []string
	r := &reader{site: s}
	for _, k := range s.kernels {
		r.variant = cmp.Or(k.vector, k.scalar) // the scalar variant seldom pays sooner
		if r.variant.worthwhile == nil {
			return nil
		}
		test, ok := goExpr(r.variant.worthwhile.Entry().Term().Arg(0), func(v ir.Value) (string, bool) {
			arg, ok := r.integer(v)
			if ok && !slices.Contains(args, arg) {
				params = append(params, fmt.Sprintf("$n%d %s", len(args), goType(v.Type())))
				args = append(args, arg)
			}
			return fmt.Sprint("$n", slices.Index(args, arg)), ok
		})
		if !ok {
			return nil
		}
		if !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	signature := fmt.Sprintf("func $big%d(%s) bool", s.number, strings.Join(params, ", "))
	return &sizeTest{
		call:        strings.Join(append(r.conditions, fmt.Sprintf("$big%d(%s)", s.number, strings.Join(args, ", "))), " && "),
		declaration: fmt.Sprintf("\n%s { return %s }\n", signature, strings.Join(tests, " || ")),
	}
}

// goExpr prints the operations that size tests are usually made of.
func goExpr(v ir.Value, read func(ir.Value) (string, bool)) (text string, ok bool) {
	if _, isParam := v.(*ir.Param); isParam || ir.AsInstr(v, ir.OpLoad) != nil {
		return read(v)
	}
	if n, isConst := ir.AsInt(v); isConst && v.Type() != ir.I1 {
		return fmt.Sprint(n), true
	}
	in, isInstr := v.(*ir.Instr)
	if !isInstr {
		return "", false
	}
	format := ""
	operands := in.Args()
	switch {
	case in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul:
		format = "(%s " + map[ir.Op]string{ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*"}[in.Op] + " %s)"
	case in.Op == ir.OpICmp && in.Pred.IsSigned():
		format = "%s " + map[ir.Pred]string{ir.SLT: "<", ir.SLE: "<=", ir.SGT: ">", ir.SGE: ">="}[in.Pred] + " %s"
	case (in.Op == ir.OpSExt || in.Op == ir.OpTrunc) && operands[0].Type() != ir.I1 && in.Type() != ir.I1:
		format = goType(in.Type()) + "(%s)"
	case in.Op == ir.OpZExt && operands[0].Type() != ir.I1:
		format = goType(in.Type()) + "(u" + goType(operands[0].Type()) + "(%s))"
	case in.Op == ir.OpAShr && isPositive(operands[1]):
		format = "(%s >> %s)"
	case in.Op == ir.OpSDiv && isPositive(operands[1]):
		format = "(%s / %s)"
	case in.Type() == ir.I64 && (in.Intrinsic() == intrinsic.SMin || in.Intrinsic() == intrinsic.SMax):
		format = "$" + in.Intrinsic().String() + "(%s, %s)"
		operands = in.CallArgs()
	default:
		return "", false
	}
	for _, operand := range operands {
		if text, ok = goExpr(operand, read); !ok {
			return "", false
		}
		format = strings.Replace(format, "%s", text, 1)
	}
	return format, true
}

func isPositive(v ir.Value) bool {
	n, isConst := ir.AsInt(v)
	return isConst && n > 0
}

// sizeSupport declares the helpers that some size test in text calls.
func sizeSupport(text string) (support string) {
	for _, helper := range [][2]string{{"$smin", "<"}, {"$smax", ">"}} {
		if strings.Contains(text, helper[0]) {
			support += fmt.Sprintf("\nfunc %s(a, b int64) int64 {\nif a %s b {\nreturn a\n}\nreturn b\n}\n", helper[0], helper[1])
		}
	}
	return support
}
