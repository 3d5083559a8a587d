package gossa

import (
	"go/ast"
	"go/token"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A Sum is an addition or subtraction of floats. Where the processor has an instruction for it, the Go compiler may
// fuse it with an operand that is a product: x*y + z is then rounded once, not twice.
type Sum struct {
	Pos      token.Pos // of the operator
	Bits     int
	Operands [2]Operand
}

// An Operand is what the source shows of one side of a [Sum].
type Operand struct {
	// Product is the position of the operator, if the operand is a product that the same function computes, perhaps
	// negated. A division by a power of two is a product, and a doubling is not.
	Product token.Pos
	// Direct reports that the product is written within the sum, where no conversion can come between.
	Direct bool
	// MayBeProduct also holds if the compiler might find a product behind a parameter, a load, a call or a branch.
	MayBeProduct bool
	// Invariant reports that the operand does not depend on the trip, so that the compiler may know its value.
	Invariant bool
}

// A Verdict says how a [Sum] is rounded. The zero value leaves it unfused.
type Verdict struct {
	Fused   bool
	Operand int // the one that is fused, which must be a Product
	// ByRule is set if the verdict was not read from compiled code, and so might miss a factor that is a constant.
	ByRule bool
	// Doubt, if set, says why the rounding is not known. The loop is then refused.
	Doubt string
}

// A Fuser tells how the compiler rounds each sum of a loop and of its callees.
type Fuser func(Sum) Verdict

// An operator is the syntax of an arithmetic operation. An operand that is not written out is nil.
type operator struct {
	pos      token.Pos
	operands [2]ast.Expr
}

// noteSource records the operator that an operation comes from, unless source is nil.
func (f *function) noteSource(operation ir.Value, source *ssa.BinOp) ir.Value {
	if source == nil {
		return operation
	}
	if f.operators == nil {
		f.operators = findOperators(f.ssa.Syntax())
	}
	written := f.operators[source.Pos()]
	if source.Op == token.MUL { // the sums within a complex product have other operands
		written.operands = [2]ast.Expr{}
	}
	f.arithmetic[operation.(*ir.Instr)] = written
	return operation
}

// findOperators lists the operators in a function by the positions that go/ssa gives them.
func findOperators(syntax ast.Node) map[token.Pos]operator {
	operators := map[token.Pos]operator{}
	for n := range ast.Preorder(syntax) {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			operators[n.OpPos] = operator{n.OpPos, [2]ast.Expr{n.X, n.Y}}
		case *ast.AssignStmt:
			operators[n.Pos()] = operator{n.TokPos, [2]ast.Expr{nil, n.Rhs[0]}}
		case *ast.IncDecStmt:
			operators[n.Pos()] = operator{pos: n.TokPos}
		}
	}
	return operators
}

// fuse turns the sums that the compiler fuses into llvm.fma, and reports whether there were any.
func (m *module) fuse(fuser Fuser) (fused bool) {
	origins := newOrigins(m)
	for _, fn := range m.ir.Funcs() {
		for _, in := range slices.Collect(fn.Instrs()) {
			if _, written := m.arithmetic[in]; !written || in.Op != ir.OpFAdd && in.Op != ir.OpFSub {
				continue
			}
			sum := Sum{Pos: m.arithmetic[in].pos, Bits: in.Type().Bits()}
			for i := range sum.Operands {
				sum.Operands[i] = origins.operand(in, i)
			}
			verdict := fuser(sum)
			if verdict.Doubt != "" {
				m.pos = sum.Pos
				m.refuse("Rounding", "%s", verdict.Doubt)
			}
			if verdict.Fused {
				origins.excludeFolding(in, verdict)
				origins.replaceByFMA(in, verdict.Operand)
				fused = true
			}
		}
	}
	return fused
}

func (o *origins) operand(sum *ir.Instr, i int) Operand {
	v, written := sum.Arg(i), o.arithmetic[sum].operands[i]
	operand := Operand{Invariant: o.invariant(v)}
	if call, ok := unsigned(written).(*ast.CallExpr); ok && o.prog.infoAt(call.Pos()).Types[call.Fun].IsType() {
		return operand // a conversion rounds
	}
	operand.MayBeProduct = o.mayBeProduct(v)
	p, isProduct := asProduct(v)
	// The compiler merges equal products, and nothing then tells one from the other.
	if other, ok := asProduct(sum.Arg(1 - i)); isProduct && (!ok || !alike(p.instr, other.instr, alikeDepth)) {
		operand.Product = o.arithmetic[p.instr].pos
		binary, ok := unsigned(written).(*ast.BinaryExpr)
		operand.Direct = ok && binary.OpPos == operand.Product
	}
	return operand
}

const alikeDepth = 12

// alike reports whether two values may be the same computation, but for signs. Deep down it assumes that they are.
func alike(x, y ir.Value, depth int) bool {
	a, aIsInstr := x.(*ir.Instr)
	b, bIsInstr := y.(*ir.Instr)
	switch {
	case x == y || depth == 0:
		return true
	case aIsInstr && a.Op == ir.OpFNeg:
		return alike(a.Arg(0), y, depth)
	case bIsInstr && b.Op == ir.OpFNeg:
		return alike(x, b.Arg(0), depth)
	case !aIsInstr || !bIsInstr || a.Op != b.Op || a.Op == ir.OpPhi || a.Op == ir.OpAlloca:
		return false
	}
	below := func(x, y ir.Value) bool { return alike(x, y, depth-1) }
	return slices.EqualFunc(a.Args(), b.Args(), below) || a.Op.IsCommutative() && below(a.Arg(0), b.Arg(1)) && below(a.Arg(1), b.Arg(0))
}

// unsigned strips parentheses and signs.
func unsigned(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if unary, ok := e.(*ast.UnaryExpr); ok {
		return unsigned(unary.X)
	}
	return e
}

// A product is a multiplication as the compiler sees it.
type product struct {
	instr   *ir.Instr
	factors [2]ir.Value
	negated bool
}

// asScaling also takes the multiplications that the compiler does away with.
func asScaling(v ir.Value) (p product, ok bool) {
	in, isInstr := v.(*ir.Instr)
	switch {
	case !isInstr:
	case in.Op == ir.OpFNeg:
		p, ok = asScaling(in.Arg(0))
		p.negated = !p.negated
	case in.Op == ir.OpFMul:
		return product{instr: in, factors: [2]ir.Value{in.Arg(0), in.Arg(1)}}, true
	case in.Op == ir.OpFDiv:
		divisor, _ := ir.AsFloat(in.Arg(1))
		if fraction, exponent := math.Frexp(divisor); math.Abs(fraction) == 0.5 && max(exponent, -exponent) < 126 {
			return product{instr: in, factors: [2]ir.Value{in.Arg(0), ir.Float(in.Type(), 1/divisor)}}, true
		}
	}
	return p, ok
}

// folded lists the constant factors for which the compiler copies, negates or adds.
var folded = []float64{1, -1, 2}

func asProduct(v ir.Value) (product, bool) {
	p, ok := asScaling(v)
	return p, ok && !slices.ContainsFunc(p.factors[:], func(factor ir.Value) bool {
		k, isConstant := ir.AsFloat(factor)
		return isConstant && slices.Contains(folded, k)
	})
}

// excludeFolding leaves those calls to the original loop in which a factor has a value that the compiler, if it knew it,
// would have folded to some effect. Without a factor of 1 it could fuse another product, and x+x can overflow where a
// fused 2*x does not.
func (o *origins) excludeFolding(sum *ir.Instr, verdict Verdict) {
	p, _ := asProduct(sum.Arg(verdict.Operand))
	other := o.operand(sum, 1-verdict.Operand)
	hidesProduct := other.MayBeProduct && !other.Product.IsValid()
	for i, factor := range p.factors {
		if _, isConstant := factor.(*ir.Const); isConstant || !o.invariant(factor) {
			continue
		}
		for _, k := range folded {
			if k == 2 && verdict.ByRule || k != 2 && (hidesProduct || o.mayBeProduct(p.factors[1-i])) {
				o.requireBefore(sum, ir.BuilderBefore(sum).FCmp(ir.FUNE, factor, ir.Float(factor.Type(), k)))
			}
		}
	}
}

func (m *module) requireBefore(in *ir.Instr, cond ir.Value) {
	block := in.Block()
	next := block.SplitBefore(in, "ok")
	block.Term().Erase()
	b := ir.NewBuilder(block)
	b.Pos = in.Pos
	b.CondBr(cond, next, m.panicBlock(b))
}

func (o *origins) replaceByFMA(sum *ir.Instr, fused int) {
	b := ir.BuilderBefore(sum)
	p, _ := asProduct(sum.Arg(fused))
	addend := sum.Arg(1 - fused)
	if sum.Op == ir.OpFSub && fused == 0 {
		addend = b.FNeg(addend)
	}
	if subtracted := sum.Op == ir.OpFSub && fused == 1; p.negated != subtracted {
		steady := choose(o.invariant(p.factors[1]), 1, 0) // its negation can leave the loop
		p.factors[steady] = b.FNeg(p.factors[steady])
	}
	sum.ReplaceAllUsesWith(b.Apply(intrinsic.FMA, p.factors[0], p.factors[1], addend))
	sum.Erase()
}
