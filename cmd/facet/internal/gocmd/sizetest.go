package gocmd

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
)

// A sizeTest is a kernel's test for enough work, as a Go function that is small enough to be inlined
// into the guard. Small loops then pay for no copies and no call. The kernel repeats the test, so
// leaving it out is always safe.
type sizeTest struct{ call, signature, declaration string }

// sizeTest returns nil if the test needs more than the loop's integer variables and lengths.
func (s *site) sizeTest() *sizeTest {
	var names, params, args, tests []string
	ok := true
	for _, k := range s.kernels {
		for _, v := range []*variant{k.avx2, k.scalar} {
			if v == nil {
				continue
			}
			if v.worthwhile == nil {
				return nil
			}
			test, printed := goExpr(v.worthwhile.Entry().Term().Arg(0), func(p *ir.Param) string {
				arg := s.sourceOf(k, v.code.Args[p.Index()])
				if ok = ok && arg != ""; !slices.Contains(args, arg) {
					name := fmt.Sprint("$n", len(args))
					names, params, args = append(names, name), append(params, name+" "+goType(p.Type())), append(args, arg)
				}
				return names[slices.Index(args, arg)]
			})
			if !ok || !printed {
				return nil
			}
			if !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
			break // the first variant's is enough: the scalar one seldom pays sooner
		}
	}
	signature := fmt.Sprintf("func $big%d(%s) bool", s.number, strings.Join(params, ", "))
	return &sizeTest{
		call:        fmt.Sprintf("$big%d(%s)", s.number, strings.Join(args, ", ")),
		signature:   signature,
		declaration: fmt.Sprintf("\n%s { return %s }\n", signature, strings.Join(tests, " || ")),
	}
}

// sourceOf returns Go for a parameter of the nest as the guard sees it, or "" if there is none.
func (s *site) sourceOf(k *kernel, v ir.Value) string {
	param, ok := v.(*ir.Param)
	if !ok || !param.Type().IsInt() {
		return ""
	}
	origin := k.nest.Params[param.Index()]
	variable := s.loop.Vars[origin.Var]
	text, conversion := variable.Object.Name(), goType(param.Type())
	builtins := []string{conversion}
	switch t := variable.Object.Type().Underlying().(type) {
	case *types.Slice:
		builtin := "cap"
		if origin.Offset == int64(param.Type().Bits()/8) {
			builtin = "len"
		}
		text, builtins = builtin+"("+text+")", append(builtins, builtin)
	case *types.Basic:
		if t.Info()&types.IsString != 0 {
			text, builtins = "len("+text+")", append(builtins, "len")
		}
	default:
		return ""
	}
	for _, name := range builtins {
		if variable.Mode == gossa.Shared || s.fn.lookup(name, s.loop.Stmt.Pos()) != types.Universe.Lookup(name) {
			return ""
		}
	}
	return conversion + "(" + text + ")"
}

// goExpr prints the operations that size tests are usually made of.
func goExpr(v ir.Value, param func(*ir.Param) string) (text string, ok bool) {
	if p, isParam := v.(*ir.Param); isParam {
		return param(p), true
	}
	if n, isConst := ir.AsInt(v); isConst && v.Type() != ir.I1 {
		return fmt.Sprint(n), true
	}
	in, isInstr := v.(*ir.Instr)
	if !isInstr {
		return "", false
	}
	format, operands := "", in.Args()
	switch {
	case in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul:
		format = "(%s " + map[ir.Op]string{ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*"}[in.Op] + " %s)"
	case in.Op == ir.OpICmp && in.Pred.IsSigned():
		format = "%s " + map[ir.Pred]string{ir.SLT: "<", ir.SLE: "<=", ir.SGT: ">", ir.SGE: ">="}[in.Pred] + " %s"
	case in.Op == ir.OpSExt && operands[0].Type() != ir.I1:
		format = goType(in.Type()) + "(%s)"
	case in.Type() == ir.I64 && (in.Intrinsic() == "smin" || in.Intrinsic() == "smax"):
		format, operands = "$"+in.Intrinsic()+"(%s, %s)", in.CallArgs()
	default:
		return "", false
	}
	for _, operand := range operands {
		if text, ok = goExpr(operand, param); !ok {
			return "", false
		}
		format = strings.Replace(format, "%s", text, 1)
	}
	return format, true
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
