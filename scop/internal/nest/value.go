package nest

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// A Value describes an integer, or a pointer as a base and an offset in bytes.
//
// Poly is congruent to the value modulo 2^width, provided that the needs are met. Sums and
// products may thus wrap freely; only comparing, dividing or widening needs a value in range.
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

	at *Node // if set, it must be met there instead
}

func nonNegative(p sym.Poly) *Need {
	return &Need{Guard: sym.True, Poly: p, Range: interval.AtLeast(0)}
}

// OnData reports whether the need is about values that the region loads.
func (need *Need) OnData() bool { return need.Poly.Traits()&(sym.Loaded|sym.Unresolved) != 0 }

// largest bounds the constants of a varying value, which leaves room for arithmetic on them.
const largest = 1 << 44

// memo holds lazy results. Those found while a recurrence is being solved are provisional.
type memo struct {
	values    map[ir.Value]*Value
	tests     map[*Edge]test
	locals    map[*Node]*sym.Cond
	starts    map[*Loop]*start
	summaries map[*Loop]*summary
	undo      []func()
	solving   int
	depth     int
}

func newMemo() memo {
	return memo{
		values: map[ir.Value]*Value{}, tests: map[*Edge]test{}, locals: map[*Node]*sym.Cond{},
		starts: map[*Loop]*start{}, summaries: map[*Loop]*summary{},
	}
}

// remember returns table[key], computing it if need be. Every cycle ends at the unknown of a recurrence.
func remember[K comparable, V any](m *memo, table map[K]V, key K, compute func() V) V {
	if known, ok := table[key]; ok {
		return known
	}
	result := compute()
	table[key] = result
	if m.solving > 0 {
		m.undo = append(m.undo, func() { delete(table, key) })
	}
	return result
}

// ValueAt describes v as seen from a node, or returns nil.
func (n *Nest) ValueAt(v ir.Value, at *Node) *Value {
	v = n.Resolve(v)
	x := n.value(v)
	if in := n.Defines(v); in != nil && n.NodeOf(in) != nil {
		for l := n.NodeOf(in).Loop; x != nil && !l.Encloses(at.Loop); l = l.Parent {
			x = n.after(l, x)
		}
	}
	return x
}

// maxExpressionDepth bounds the recursion through operands.
const maxExpressionDepth = 200

func (n *Nest) value(v ir.Value) *Value {
	if t := v.Type(); t != ir.Ptr && (!t.IsInt() || t.Bits() > 64) {
		return nil
	}
	if c, ok := ir.AsInt(v); ok && c >= -largest && c <= largest {
		if v.Type() == ir.I1 {
			return &Value{Poly: sym.Const(c & 1), unsigned: true}
		}
		return &Value{Poly: sym.Const(c), signed: true, unsigned: c >= 0}
	} else if ok {
		return nil
	}
	return remember(&n.memo, n.values, v, func() *Value {
		n.Spend(20)
		n.depth++
		defer func() { n.depth-- }()
		if fixed := n.Invariant(v); fixed != nil {
			return n.fixedValue(fixed)
		}
		if in := v.(*ir.Instr); n.depth < maxExpressionDepth && n.NodeOf(in) != nil && n.NodeOf(in).Box == nil {
			return moderate(n.varyingValue(in, n.NodeOf(in)))
		}
		return nil
	})
}

func moderate(x *Value) *Value {
	const maxTerms, maxSize = 48, 1024
	if x == nil || x.Poly.Magnitude() > largest || len(x.Poly.Terms) > maxTerms || x.Poly.Size() > maxSize {
		return nil
	}
	return x
}

// fixedValue looks through the arithmetic that relates sizes to one another. All else is a parameter.
func (n *Nest) fixedValue(v ir.Value) *Value {
	var x *Value
	switch v := v.(type) {
	case *ir.Const:
		if v.Kind() == ir.ConstExpr && v.Op() == ir.OpGEP {
			x = n.address(v.ElemType(), v.Elems(), n.Root.Back)
		}
	case *ir.Instr:
		if n.depth < maxExpressionDepth && isTransparent(v) && !n.carved[v] && n.mayFollow(v) {
			x = moderate(n.arithmetic(v, n.Root.Back))
		}
	}
	switch {
	case x != nil:
		return x
	case v.Type().IsPtr():
		return &Value{Base: n.Param(v)}
	}
	return atomValue(n.Param(v))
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

func (n *Nest) varyingValue(in *ir.Instr, at *Node) *Value {
	switch in.Op {
	case ir.OpPhi:
		if at.IsHeader() {
			return n.recurrence(in, at.Loop)
		}
		return n.Merge(in, at.Preds)
	case ir.OpLoad:
		return n.loaded(in, at)
	case ir.OpSelect:
		x, y := n.ValueAt(in.Arg(1), at), n.ValueAt(in.Arg(2), at)
		if x == nil || y == nil {
			return nil
		}
		t := n.condition(in.Arg(0), true, at, false)
		return with(n.choose(t.cond, x, y), t.needs)
	case ir.OpCall:
		return n.intrinsic(in, at)
	}
	if x := n.arithmetic(in, at); x != nil {
		return x
	}
	return n.enclosed(in)
}

func (n *Nest) loaded(load *ir.Instr, at *Node) *Value {
	address := n.ValueAt(load.Addr(), at)
	if address == nil || address.Poly.Traits()&(sym.Loaded|sym.Unresolved) != 0 {
		return nil
	}
	// Loads of one row pointer are the same base. A region that writes the table is refused.
	if load.Type().IsPtr() {
		return &Value{Base: n.Load(address.Base, address.Poly, load.Type())}
	}
	return atomValue(n.LoadBy(load, address.Base, address.Poly, load.Type()))
}

// enclosed describes data of which only a small range is known, such as an index into a table.
func (n *Nest) enclosed(in *ir.Instr) *Value {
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
	a := n.NewUnknown()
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

// with returns x with more needs.
func with(x *Value, needs []*Need) *Value {
	if x == nil || len(needs) == 0 {
		return x
	}
	y := *x
	y.Needs = union(x.Needs, needs)
	return &y
}

func union(a, b []*Need) []*Need {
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
		y.Needs = union(x.Needs, []*Need{{Guard: sym.True, Poly: x.Poly, Range: r}})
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
func (n *Nest) choose(c *sym.Cond, x, y *Value) *Value {
	if x == nil || y == nil || x.Base != y.Base || c.Traits&sym.NotAffine != 0 {
		return nil
	}
	return &Value{
		Base: x.Base, Poly: n.Select(c, x.Poly, y.Poly), Needs: n.guardEach(c, x.Needs, y.Needs),
		signed: x.signed && y.signed, unsigned: x.unsigned && y.unsigned,
	}
}

// guardEach joins the needs of the two sides of a choice.
func (n *Nest) guardEach(c *sym.Cond, then, otherwise []*Need) []*Need {
	var all []*Need
	for _, need := range union(then, otherwise) {
		if inThen := slices.Contains(then, need); need.at == nil && inThen != slices.Contains(otherwise, need) {
			side := c
			if !inThen {
				side = n.Not(c)
			}
			need = &Need{Guard: n.And(side, need.Guard), Poly: need.Poly, Range: need.Range}
		}
		all = append(all, need)
	}
	return all
}

// Merge describes what a phi receives along whichever of some edges to one node is taken.
func (n *Nest) Merge(phi *ir.Instr, edges []*Edge) *Value {
	var merged *Value
	for i, e := range slices.Backward(edges) {
		switch x := n.ValueAt(e.Value(phi), e.From); {
		case x == nil:
			return nil
		case i == len(edges)-1:
			merged = x
		case x.Base == merged.Base && x.Poly.Equal(merged.Poly) && x.Poly.Traits()&sym.Loaded == 0:
			merged = &Value{
				Base: x.Base, Poly: x.Poly, Needs: union(x.Needs, merged.Needs), signed: x.signed && merged.signed, unsigned: x.unsigned && merged.unsigned,
			}
		case (x.Poly.Traits()|merged.Poly.Traits())&sym.Loaded != 0:
			return nil // each load was made on one path only
		default:
			if merged = n.choose(n.Taken(e), x, merged); merged == nil {
				return nil
			}
		}
	}
	return merged
}
