package scev

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A Value describes an integer, or a pointer as a base and an offset in bytes.
//
// Poly is congruent to the value modulo 2^width, provided that the needs are met. Sums and
// products may thus wrap freely; only comparing, dividing or widening needs a value in range.
// For C's unsigned i and n, i*n + 1 is the polynomial i·n + 1, with no need. As a subscript it is
// widened, and then needs 0 <= i·n + 1 < 2^32.
type Value struct {
	Base  *sym.Atom
	Poly  sym.Poly
	Needs []*Need

	signed, unsigned bool // Poly is that very reading of the value
}

// A Need asks that Poly lie in Range wherever Guard holds and the value is used.
type Need struct {
	Guard *sym.Cond
	Poly  sym.Poly
	Range interval.Interval
	// At, if set, is where it must be met instead.
	At *flow.Node
}

func nonNegative(p sym.Poly) *Need {
	return &Need{Guard: sym.True, Poly: p, Range: interval.AtLeast(0)}
}

// IsExact reports whether the need is for one value, and so about the shape of things and not about wrapping.
func (need *Need) IsExact() bool { return need.Range.Low() == need.Range.High() }

// OnData reports whether the need is about values that the region loads.
func (need *Need) OnData() bool { return need.Poly.Traits()&sym.FromData != 0 }

// largest bounds the constants of a varying value, which leaves room for arithmetic on them.
const largest = 1 << 44

// ValueAt describes v as seen from a node, or returns nil.
func (ev *Evaluator) ValueAt(v ir.Value, at *flow.Node) *Value {
	v = ev.Resolve(v)
	x := ev.value(v)
	if in := ev.Defines(v); in != nil && ev.NodeOf(in) != nil {
		for l := ev.NodeOf(in).Loop; x != nil && !l.Encloses(at.Loop); l = l.Parent {
			x = ev.after(l, x)
		}
	}
	return x
}

func (ev *Evaluator) value(v ir.Value) *Value {
	if t := v.Type(); t != ir.Ptr && (!t.IsInt() || t.Bits() > 64) {
		return nil
	}
	switch c, isConst := ir.AsInt(v); {
	case !isConst:
	case c < -largest || c > largest:
		return nil
	case v.Type() == ir.I1:
		return &Value{Poly: sym.Const(c & 1), unsigned: true}
	default:
		return &Value{Poly: sym.Const(c), signed: true, unsigned: c >= 0}
	}
	return remember(ev, ev.values, v, func() *Value {
		if ev.Spend(20) != nil {
			return nil
		}
		ev.depth++
		defer func() { ev.depth-- }()
		if fixed := ev.Invariant(v); fixed != nil {
			return ev.fixedValue(fixed)
		}
		switch in := v.(*ir.Instr); {
		case ev.depth >= maxDepth || ev.NodeOf(in) == nil:
		case ev.isVisible(in):
			return moderate(ev.varyingValue(in, ev.NodeOf(in)))
		case in.Op == ir.OpGEP || in.Op.IsBinary() || in.Op.IsCast():
			// The phis and loads of a box have no description, so this is the same in all its trips.
			return moderate(ev.arithmetic(in, ev.NodeOf(in)))
		}
		return nil
	})
}

// moderate returns x, or nil if it is too large to work with.
func moderate(x *Value) *Value {
	const maxTerms, maxSize = 48, 1024
	if x == nil || x.Poly.Magnitude() > largest || len(x.Poly.Terms) > maxTerms || x.Poly.Size() > maxSize {
		return nil
	}
	return x
}

// fixedValue looks through the arithmetic that relates sizes to one another. All else is a parameter.
func (ev *Evaluator) fixedValue(v ir.Value) *Value {
	var x *Value
	switch v := v.(type) {
	case *ir.Const:
		if v.Kind() == ir.ConstExpr && v.Op() == ir.OpGEP {
			x = ev.address(v.ElemType(), v.Elems(), ev.Root.Back)
		}
	case *ir.Instr:
		if ev.depth < maxDepth && isTransparent(v) && !ev.options.Opaque[v] && ev.mayFollow(v) {
			x = moderate(ev.arithmetic(v, ev.Root.Back))
		} else if len(ev.options.Guesses) > 0 {
			x = ev.guessedDivisor(v)
		}
	}
	switch {
	case x != nil:
		return x
	case v.Type().IsPtr():
		return &Value{Base: ev.Param(v)}
	case ev.options.Guesses[v] > 0:
		guess := ev.options.Guesses[v]
		holds := &Need{Guard: sym.True, Poly: ev.Param(v).Poly(), Range: interval.Point(guess)}
		return &Value{Poly: sym.Const(guess), Needs: []*Need{holds}, signed: true, unsigned: true}
	}
	return atomValue(ev.Param(v))
}

// guessedDivisor returns the positive constant that a divisor is, behind a front end's test for -1, or nil.
func (ev *Evaluator) guessedDivisor(v ir.Value) *Value {
	if plain := ev.positiveDivisor(v); plain != v {
		if x := ev.ValueAt(plain, ev.Root.Back); x != nil && x.Poly.IsConst() && x.Poly.Const > 0 {
			return x
		}
	}
	return nil
}

func atomValue(a *sym.Atom) *Value {
	return &Value{Poly: a.Poly(), signed: !a.Unsigned, unsigned: a.Unsigned}
}

func isTransparent(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpGEP:
		return true
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpSExt, ir.OpZExt, ir.OpXor:
		return in.Arg(0).Type().Bits() >= 32
	case ir.OpOr:
		return in.Flags.Has(ir.Disjoint) && in.Type().Bits() >= 32
	}
	return false
}

func (ev *Evaluator) varyingValue(in *ir.Instr, at *flow.Node) *Value {
	if ev.options.Data[in] && in.Type().IsInt() {
		return atomValue(ev.Datum(in))
	}
	switch in.Op {
	case ir.OpPtrToInt:
		x := ev.ValueAt(in.Arg(0), at)
		if x == nil || in.Type() != ir.I64 {
			return nil
		}
		start := ev.baseAsDatum(x, in.Arg(0))
		if start == nil {
			return nil
		}
		return &Value{Poly: x.Poly.Add(start.Poly()), Needs: x.Needs}
	case ir.OpPhi:
		if at.IsHeader() {
			return ev.recurrence(in, at.Loop)
		}
		return ev.Merge(in, at.Preds)
	case ir.OpLoad:
		return ev.loaded(in, at)
	case ir.OpSelect:
		x, y := ev.ValueAt(in.Arg(1), at), ev.ValueAt(in.Arg(2), at)
		if x == nil || y == nil {
			return nil
		}
		t := ev.Condition(in.Arg(0), true, at, false)
		if test := ir.AsInstr(in.Arg(0), ir.OpICmp); t.Cond.Traits&sym.OnData != 0 && len(ev.data) > 0 && test != nil && test.Pred.IsSigned() {
			if clamp := ev.compare(test.Pred, test.Arg(0), test.Arg(1), at, true); clamp.Cond != nil {
				t = clamp
			}
		}
		return with(ev.choose(t.Cond, x, y), t.Needs)
	case ir.OpCall:
		return ev.intrinsic(in, at)
	}
	if x := ev.arithmetic(in, at); x != nil {
		return x
	}
	return ev.enclosed(in)
}

// Datum returns the unknown that stands for an instruction of Options.Data.
func (ev *Evaluator) Datum(in *ir.Instr) *sym.Atom {
	if ev.data[in] == nil {
		a := ev.NewUnknown()
		a.Value = in
		a.Known = interval.Of(0, 1<<56) // only differences of pointers are used, in which any tags cancel
		if in.Type().IsInt() {
			a.Known = sym.TypeRange(in.Type().Bits(), false)
		}
		a.Assumed = a.Known
		ev.data[in] = a
	}
	return ev.data[in]
}

// isAffineInData reports whether a condition would be affine if its data were counters.
func isAffineInData(c *sym.Cond) bool {
	return c.Traits&sym.NotAffine&^sym.Unresolved == 0 && !c.Any(isNoDatum)
}

func isNoDatum(a *sym.Atom) bool { return a.Kind == sym.Unknown && a.Value == nil }

func (ev *Evaluator) loaded(load *ir.Instr, at *flow.Node) *Value {
	address := ev.ValueAt(load.Addr(), at)
	if address == nil || address.Poly.Traits()&sym.Loaded != 0 || address.Poly.Any(isNoDatum) {
		return nil
	}
	// Loads of one row pointer are the same base. A region that writes the table is refused.
	if load.Type().IsPtr() {
		return &Value{Base: ev.Load(address.Base, address.Poly, load.Type())}
	}
	return atomValue(ev.LoadBy(load, address.Base, address.Poly, load.Type()))
}

// enclosed describes data of which only a small range is known, such as an index into a table.
func (ev *Evaluator) enclosed(in *ir.Instr) *Value {
	var most int64
	switch c, isConst := lastConst(in); {
	case in.Op == ir.OpZExt && in.Arg(0).Type().Bits() <= 16:
		most = 1<<in.Arg(0).Type().Bits() - 1
	case in.Op == ir.OpAnd && isConst && c > 0:
		most = c
	case in.Op == ir.OpURem && isConst && c > 0:
		most = c - 1
	case in.Op == ir.OpLShr && isConst && c > 0 && c < int64(in.Type().Bits()):
		most = int64(uint64(1)<<(int64(in.Type().Bits())-c) - 1)
	}
	if most == 0 || most >= 1<<16 {
		return nil
	}
	a := ev.NewUnknown()
	a.Known = interval.Of(0, most)
	a.Assumed = a.Known
	return &Value{Poly: a.Poly(), signed: true, unsigned: true}
}

func lastConst(in *ir.Instr) (int64, bool) {
	if len(in.Args()) != 2 {
		return 0, false
	}
	return ir.AsInt(in.Arg(1))
}

// Length describes the number of bytes that a memset or memcpy moves, or returns nil.
func (ev *Evaluator) Length(v ir.Value, at *flow.Node) *Value {
	size := ev.ValueAt(v, at)
	if width := v.Type().Bits(); width < 64 {
		size = asUnsigned(size, width)
	} else {
		size = asSigned(size, width) // a negative length is more than any object holds
	}
	if size == nil || len(size.Poly.Terms) != 1 || size.Poly.Terms[0].Atom.Kind != sym.Min {
		return size
	}
	// A copy between a row and the rest of an array, min(n, length - i·n), is taken to be as long as the row.
	least := size.Poly.Terms[0].Atom
	row, rest := least.X, least.Y
	if row.Traits()&sym.Nonlinear != 0 {
		row, rest = rest, row
	}
	if rest.Traits()&sym.Nonlinear == 0 {
		return size
	}
	picked := &Value{Needs: []*Need{nonNegative(rest.Sub(row))}}
	for _, need := range size.Needs {
		picked.Needs = append(picked.Needs, ev.substNeed(need, least, row))
	}
	picked.Poly = ev.Subst(size.Poly, least, row)
	return picked
}

// with returns x with more needs.
func with(x *Value, needs []*Need) *Value {
	if x == nil || len(needs) == 0 {
		return x
	}
	y := *x
	y.Needs = Union(x.Needs, needs)
	return &y
}

// Union returns the needs of a and b, each once.
func Union(a, b []*Need) []*Need {
	if len(a) == 0 {
		return b
	}
	for _, need := range b {
		if !slices.Contains(a, need) {
			a = append(slices.Clip(a), need)
		}
	}
	return a
}

// within returns x with the need that it lie in a range.
func within(x *Value, r interval.Interval) *Value {
	if r.Low() <= 0 && x.Poly.NonNegative() {
		r = interval.Between(interval.Interval{}, r)
	}
	y := *x
	if !x.Poly.Known().Within(r) {
		y.Needs = Union(x.Needs, []*Need{{Guard: sym.True, Poly: x.Poly, Range: r}})
	}
	return &y
}

// span returns the values of a type. For the widest types it is less, to leave room for arithmetic.
func span(width int, unsigned bool, p sym.Poly) interval.Interval {
	const roomy = 53
	if width > roomy {
		width = min(width, 63, roomy+bits.Len64(uint64(p.Content()))/2)
	}
	return sym.TypeRange(width, unsigned)
}

func asSigned(x *Value, width int) *Value {
	if x == nil || x.signed {
		return x
	}
	y := within(x, span(width, false, x.Poly))
	y.signed = true
	return y
}

func asUnsigned(x *Value, width int) *Value {
	switch {
	case x == nil || x.unsigned:
		return x
	case x.Poly.IsConst() && width <= 32:
		return &Value{Poly: sym.Const(x.Poly.Const & (1<<width - 1)), Needs: x.Needs, unsigned: true}
	}
	r := span(width, true, x.Poly)
	if x.signed {
		r = interval.AtLeast(0)
	}
	y := within(x, r)
	y.unsigned = true
	return y
}

// choose describes x where c holds and y elsewhere.
func (ev *Evaluator) choose(c *sym.Cond, x, y *Value) *Value {
	if x == nil || y == nil || x.Base != y.Base || c.Traits&sym.NotAffine != 0 && !isAffineInData(c) {
		return nil
	}
	return &Value{
		Base: x.Base, Poly: ev.Select(c, x.Poly, y.Poly), Needs: ev.guardEach(c, x.Needs, y.Needs),
		signed: x.signed && y.signed, unsigned: x.unsigned && y.unsigned,
	}
}

// guardEach joins the needs of the two sides of a choice.
func (ev *Evaluator) guardEach(c *sym.Cond, then, otherwise []*Need) []*Need {
	var all []*Need
	for _, need := range Union(then, otherwise) {
		if inThen := slices.Contains(then, need); need.At == nil && inThen != slices.Contains(otherwise, need) {
			side := c
			if !inThen {
				side = ev.Not(c)
			}
			need = &Need{Guard: ev.And(side, need.Guard), Poly: need.Poly, Range: need.Range}
		}
		all = append(all, need)
	}
	return all
}

// Merge describes what a phi receives along whichever of some edges to one node is taken.
func (ev *Evaluator) Merge(phi *ir.Instr, edges []*flow.Edge) *Value {
	var merged *Value
	for i, e := range slices.Backward(edges) {
		switch x := ev.ValueAt(e.Value(phi), e.From); {
		case x == nil:
			return nil
		case i == len(edges)-1:
			merged = x
		case x.Base == merged.Base && x.Poly.Equal(merged.Poly) && x.Poly.Traits()&sym.Loaded == 0:
			merged = &Value{
				Base: x.Base, Poly: x.Poly, Needs: Union(x.Needs, merged.Needs),
				signed: x.signed && merged.signed, unsigned: x.unsigned && merged.unsigned,
			}
		case (x.Poly.Traits()|merged.Poly.Traits())&sym.Loaded != 0:
			return nil // each load was made on one path only
		default:
			merged = ev.choose(ev.Taken(e), x, merged)
			if merged == nil {
				return nil
			}
		}
	}
	return merged
}
