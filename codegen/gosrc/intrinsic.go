package gosrc

import (
	"fmt"
	"strings"

	"github.com/facet/facet/ir"
)

func (p *printer) intrinsic(in *ir.Instr, out []operand) {
	name, args := in.Intrinsic().String(), in.CallArgs()
	last := len(args) - 1
	separately := func(v ir.Value) string { return p.list([]ir.Value{splitAddress(v).base, splitAddress(v).offset}) }
	switch op, checked := strings.CutSuffix(name, ".with.overflow"); {
	case name == "memcpy" || name == "memmove":
		p.line("§Move(%s, %s, int64(%s))", separately(args[0]), separately(args[1]), p.list(args[2:3]))
	case name == "memset":
		p.line("§Fill(%s, %s, int64(%s))", separately(args[0]), p.list(args[1:2]), p.list(args[2:3]))
	case name == "trap":
		p.line("if %s {\npanic(\"trap\")\n}", p.scalar(ir.Bool(true)).text) // what follows must not look unreachable to vet
	case name == "masked.load":
		mask, rest := p.scalars(args[last-1]), p.scalars(args[last])
		for i, offset := range offsetsOf(p.layout, in.Type(), 0) {
			p.choose(out[i], mask[i].text, operand{text: p.place(args[0], offset, out[i].t)}, rest[i])
		}
	case name == "masked.store":
		mask, values := p.scalars(args[last]), p.scalars(args[0])
		for i, offset := range offsetsOf(p.layout, args[0].Type(), 0) {
			p.line("if %s {\n%s = %s\n}", mask[i].text, p.place(args[1], offset, values[i].t), values[i].text)
		}
	case strings.HasPrefix(name, "vector.reduce."):
		p.reduce(strings.TrimPrefix(name, "vector.reduce."), out[0], args)
	case checked && len(out) == 2 && out[0].t != ir.I1:
		p.checked(op, out[0], out[1], p.variable(p.scalar(args[0])), p.variable(p.scalar(args[1])))
	case len(out) == 0 || len(args) == 0 || in.Type() != args[0].Type():
		refuse(in, "llvm.%s", name)
	default:
		p.eachLane(out, args, func(to operand, x []operand) { p.apply(name, to, x...) })
	}
}

// reduce folds the lanes from first to last, after the starting value if there is one.
func (p *printer) reduce(name string, to operand, args []ir.Value) {
	lanes := p.scalars(args[0])
	if len(args) == 2 {
		lanes = append(lanes, p.scalars(args[1])...)
	}
	if renamed, ok := map[string]string{"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}[name]; ok {
		name = renamed
	}
	op := ir.OpAdd
	for op.IsBinary() && op.String() != name {
		op++
	}
	total := lanes[0]
	for _, lane := range lanes[1:] {
		next := p.temporary(to.t)
		if op.IsBinary() {
			p.assign(next.text, p.binary(op, total, lane))
		} else {
			p.apply(name, next, total, lane)
		}
		total = next
	}
	p.assign(to.text, total.text)
}

// checked does "sadd", "umul" and the like.
func (p *printer) checked(op string, result, overflow, x, y operand) {
	p.assign(result.text, p.binary(map[string]ir.Op{"add": ir.OpAdd, "sub": ir.OpSub, "mul": ir.OpMul}[op[1:]], x, y))
	test := map[string]string{
		"sadd": "(X^R)&(Y^R) < 0", "ssub": "(X^Y)&(X^R) < 0", "smul": "int64(X)*int64(Y) != int64(R)",
		"uadd": "U(R) < U(X)", "usub": "U(X) < U(Y)", "umul": "uint64(U(X))*uint64(U(Y)) != uint64(U(R))",
	}[op]
	test = strings.NewReplacer("X", x.text, "Y", y.text, "R", result.text, "U", "u"+goType(x.t)).Replace(test)
	if helper := map[string]string{"smul": "§MulOverflows", "umul": "§UnsignedMulOverflows"}[op]; helper != "" && x.t == ir.I64 {
		test = fmt.Sprintf("%s(%s, %s)", helper, x.text, y.text)
	}
	p.assign(overflow.text, test)
}

// apply does an intrinsic on scalars.
func (p *printer) apply(name string, to operand, args ...operand) {
	for i := range args {
		args[i] = p.variable(args[i])
	}
	if pred, ok := map[string]ir.Pred{"smin": ir.SLT, "smax": ir.SGT, "umin": ir.ULT, "umax": ir.UGT}[name]; ok {
		p.choose(to, p.compare(pred, args[0], args[1]), args[0], args[1])
	} else if to.t.IsFloat() {
		p.applyToFloats(name, to, args)
	} else {
		p.applyToIntegers(name, to, args)
	}
}

func (p *printer) applyToIntegers(name string, to operand, args []operand) {
	x, n, t := args[0], to.t.Bits(), goType(to.t)
	if n == 1 || to.t.IsPtr() {
		refuse(p.current, "llvm.%s on %s", name, to.t)
	}
	switch name {
	case "abs":
		p.choose(to, x.text+" < 0", operand{text: "-" + x.text}, x)
	case "ctpop", "ctlz", "cttz", "bswap", "bitreverse":
		function := map[string]string{
			"ctpop": "OnesCount", "ctlz": "LeadingZeros", "cttz": "TrailingZeros", "bswap": "ReverseBytes", "bitreverse": "Reverse",
		}[name]
		p.assign(to.text, fmt.Sprintf("%s(§bits.%s%d(%s))", t, function, n, x.unsigned()))
	case "fshl", "fshr":
		left := fmt.Sprintf("(%s & %d)", args[2].unsigned(), n-1)
		right := fmt.Sprintf("(%d - %s)", n, left)
		if name == "fshr" {
			left, right = right, left
		}
		p.assign(to.text, fmt.Sprintf("%s(%s<<%s | %s>>%s)", t, x.unsigned(), left, args[1].unsigned(), right))
	case "uadd.sat":
		p.assign(to.text, p.binary(ir.OpAdd, x, args[1]))
		p.assignIf(p.compare(ir.ULT, to, x), to.text, "-1")
	case "usub.sat":
		p.assign(to.text, p.binary(ir.OpSub, x, args[1]))
		p.assignIf(p.compare(ir.ULT, x, args[1]), to.text, "0")
	case "sadd.sat", "ssub.sat":
		overflow := p.temporary(ir.I1)
		p.checked(name[:4], to, overflow, x, args[1])
		p.assignIf(overflow.text, to.text, fmt.Sprintf("%s>>%d ^ %d", x.text, n-1, int64(1)<<(n-1)-1))
	default:
		refuse(p.current, "llvm.%s", name)
	}
}

func (p *printer) applyToFloats(name string, to operand, args []operand) {
	x, sign := args[0], uint64(1)<<(to.t.Bits()-1)
	switch name {
	case "fmuladd":
		p.assign(to.text, x.text+"*"+args[1].text+" + "+args[2].text)
	case "fabs":
		p.assign(to.text, fromBitsOf(fmt.Sprintf("%s &^ %#x", bitsOf(x), sign), to.t))
	case "copysign":
		p.assign(to.text, fromBitsOf(fmt.Sprintf("%s&^%#[3]x | %[2]s&%#[3]x", bitsOf(x), bitsOf(args[1]), sign), to.t))
	case "minimum", "maximum":
		if p.BuiltinMinMax {
			p.assign(to.text, name[:3]+"("+strings.Join(texts(args), ", ")+")")
			return
		}
		// Between equals and NaNs, the compiler's min joins the bits on amd64. Its max is -min(-x, -y).
		y := args[1]
		joined, before := fromBitsOf(bitsOf(x)+" | "+bitsOf(y), to.t), ir.FOLT
		if name == "maximum" {
			joined, before = fromBitsOf(fmt.Sprintf("(%[1]s | %[2]s) ^ (%[1]s^%[2]s)&%#[3]x", bitsOf(x), bitsOf(y), sign), to.t), ir.FOGT
		}
		p.choose(to, p.compare(before, x, y), x, y)
		p.assignIf(p.compare(ir.FUEQ, x, y), to.text, joined)
	case "minnum", "maxnum":
		y, before := args[1], map[string]ir.Pred{"minnum": ir.FOLT, "maxnum": ir.FOGT}[name]
		p.choose(to, fmt.Sprintf("%s || %[2]s != %[2]s", p.compare(before, y, x), x.text), y, x)
	default:
		function := mathFunction(name)
		switch {
		case function == "":
			refuse(p.current, "llvm.%s", name)
		case name == "fma" && p.CompilerFuses:
			// The conversions hide what the operands are. The compiler might otherwise fuse a product in the third, or
			// prefer an instruction that reads memory.
			p.assign(to.text, fmt.Sprintf("%[1]s(%[2]s)*%[1]s(%[3]s) + %[1]s(%[4]s)", goType(to.t), x.text, args[1].text, args[2].text))
		case name == "fma" && to.t == ir.F32:
			p.assign(to.text, "§FMA32("+strings.Join(texts(args), ", ")+")")
		default:
			p.assign(to.text, viaDouble(function, args...))
		}
	}
}

// mathFunction returns the function of package math that does an intrinsic, or "".
func mathFunction(intrinsic string) string {
	switch intrinsic {
	case "fma":
		return "FMA"
	case "rint", "nearbyint", "roundeven":
		return "RoundToEven"
	case "sqrt", "floor", "ceil", "trunc", "round", "exp", "exp2", "log", "log2", "log10", "pow",
		"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh":
		return strings.ToUpper(intrinsic[:1]) + intrinsic[1:]
	}
	return ""
}
