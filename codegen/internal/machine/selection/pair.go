package selection

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/intrinsic"
)

// A pair is two vectors that become the lower and the upper half of one.
type pair [2]ir.Value

// A pairer works on one innermost loop, whose vectors are all computed in its latch. It starts from neighbouring phis
// and stores, and follows their operands for as long as both halves do the same:
//
//	x = splat(a[k])                           x = splat(a[k])
//	s0 += x * b[k][0:8]          becomes      s += x * b[k][0:16]
//	s1 += x * b[k][8:16]
//
// This is the method of Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with Multimedia Instruction Sets".
// The loop keeps its trips and its edges. So no size is left with more scalar work, as it would be with wider vectors from the start.
type pairer struct {
	loop     *loops.Loop
	expander Expander
	place    map[*ir.Instr]int // in the latch
	// pairs has, for each instruction that goes away, the pair that it is in.
	pairs map[*ir.Instr]pair
	// apart has the pairs that are computed as they were, and then joined in each trip.
	apart map[pair]bool
	whole map[pair]ir.Value
}

// PairVectors does two operations of a loop as one on vectors of twice the length, where all of them come in such pairs.
// It is for a set that takes twice the usual bits, and the opposite of [SplitVectors].
func PairVectors(f *ir.Func) {
	for _, l := range AddPreheaders(f).All {
		if len(l.Children) > 0 || l.Latch() == nil || !slices.Equal(l.Exiting(), []*ir.Block{l.Latch()}) {
			continue
		}
		p := &pairer{loop: l, place: map[*ir.Instr]int{}, pairs: map[*ir.Instr]pair{}, apart: map[pair]bool{}, whole: map[pair]ir.Value{}}
		if len(p.carriers()) < 2*leastSaved {
			continue
		}
		for in := range l.Latch().Instrs() {
			p.place[in] = len(p.place)
		}
		if p.matchAll() && p.pays() {
			p.rewrite()
		}
	}
}

// carriers lists the instructions of the loop that give or store a vector.
func (p *pairer) carriers() (all []*ir.Instr) {
	for _, b := range p.loop.Blocks() {
		for in := range b.Instrs() {
			if carried(in).IsVector() {
				all = append(all, in)
			}
		}
	}
	return all
}

func carried(in *ir.Instr) ir.Type {
	if in.Op == ir.OpStore {
		return in.Arg(0).Type()
	}
	return in.Type()
}

// matchAll reports whether each phi and store has a partner, and nothing in the loop needs half of a pair.
func (p *pairer) matchAll() bool {
	var waiting []*ir.Instr
	for _, in := range p.carriers() {
		if _, isPaired := p.pairs[in]; isPaired || in.Op != ir.OpPhi && in.Op != ir.OpStore {
			continue
		}
		i := slices.IndexFunc(waiting, func(other *ir.Instr) bool { return other.Op == in.Op && carried(other) == carried(in) })
		if i < 0 {
			waiting = append(waiting, in)
			continue
		}
		if !p.match(pair{waiting[i], in}) {
			return false
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	for both := range p.apart {
		if slices.ContainsFunc(both[:], p.isPaired) {
			return false
		}
	}
	for in := range p.pairs {
		if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return p.loop.Contains(u.User.Block()) && !p.isPaired(u.User) }) {
			return false
		}
	}
	return !slices.ContainsFunc(waiting, func(in *ir.Instr) bool { return !p.isPaired(in) })
}

func (p *pairer) isPaired(v ir.Value) bool {
	in, _ := v.(*ir.Instr)
	_, isPaired := p.pairs[in]
	return isPaired
}

// sharedScalar returns what both halves have in every lane, or nil.
func (both pair) sharedScalar() ir.Value {
	lower, upper := ir.AsInstr(both[0], ir.OpShuffleVector), ir.AsInstr(both[1], ir.OpShuffleVector)
	if lower == nil || upper == nil || splatOf(lower) != splatOf(upper) {
		return nil
	}
	return splatOf(lower)
}

func (p *pairer) isInvariant(both pair) bool {
	return p.loop.Invariant(both[0]) && p.loop.Invariant(both[1])
}

// match reports whether two values of one type can be had as one, and records how.
func (p *pairer) match(both pair) bool {
	lower, _ := both[0].(*ir.Instr)
	upper, _ := both[1].(*ir.Instr)
	t := both[0].Type()
	switch {
	case t != ir.Void && !t.IsVector():
		return both[0] == both[1]
	case t != ir.Void && !fits(t, commonBits):
		return false
	case p.isInvariant(both) || both.sharedScalar() != nil || p.pairs[lower] == both:
		return true
	case p.isPaired(both[0]) || p.isPaired(both[1]):
		return false
	case !p.areAlike(lower, upper):
		p.apart[both] = true
		return t != ir.Void && t.Elem() != ir.I1
	}
	p.pairs[lower] = both
	p.pairs[upper] = both
	for _, operands := range p.operands(lower, upper) {
		if operands[0].Type() != operands[1].Type() || !p.match(operands) {
			return false
		}
	}
	return true
}

// areAlike reports whether one instruction can do the work of both, in the place of the later.
func (p *pairer) areAlike(lower, upper *ir.Instr) bool {
	if lower == nil || upper == nil || lower == upper || lower.Op != upper.Op || lower.Block() != upper.Block() {
		return false
	}
	switch {
	case lower.Op == ir.OpPhi:
		return lower.Block() == p.loop.Header
	case lower.Block() != p.loop.Latch():
		return false
	case lower.Op == ir.OpLoad || lower.Op == ir.OpStore:
		return p.areNeighbours(lower, upper)
	case lower.Op == ir.OpCall:
		return lower.Callee() == upper.Callee() && lower.Intrinsic().Has(intrinsic.Lanewise)
	case lower.Op.IsDivision(): // only one divisor for all lanes is quick
		return lower.Arg(1) == upper.Arg(1)
	case lower.Op.IsCast():
		return lower.Arg(0).Type().IsVector()
	case lower.Op == ir.OpSelect:
		return lower.Arg(0).Type().IsVector() || lower.Arg(0) == upper.Arg(0)
	case lower.Op == ir.OpICmp || lower.Op == ir.OpFCmp:
		return lower.Pred == upper.Pred
	}
	return lower.Op.IsBinary() || lower.Op == ir.OpFNeg
}

// areNeighbours reports whether the upper access lies right behind the lower, and nothing that matters comes between them.
func (p *pairer) areNeighbours(lower, upper *ir.Instr) bool {
	if p.place[lower] > p.place[upper] {
		return false
	}
	for in := lower.Next(); in != upper; in = in.Next() {
		if in.MayWrite() || lower.Op == ir.OpStore && in.MayRead() {
			return false
		}
	}
	a := p.expander.Address(lower.Addr(), p.loop)
	b := p.expander.Address(upper.Addr(), p.loop)
	return b.Constant-a.Constant == int64(carried(lower).Bits()/8) &&
		Key(a.Fixed) == Key(b.Fixed) && Key(a.Running) == Key(b.Running) && Key(a.Rest) == Key(b.Rest)
}

// operands lists those of two instructions that are alike, but for addresses.
func (p *pairer) operands(lower, upper *ir.Instr) (all []pair) {
	count := len(lower.Args())
	switch lower.Op {
	case ir.OpPhi:
		for _, from := range lower.IncomingBlocks() {
			all = append(all, pair{lower.IncomingFor(from), upper.IncomingFor(from)})
		}
		return all
	case ir.OpLoad, ir.OpStore, ir.OpCall:
		count--
	default:
	}
	for i := range count {
		all = append(all, pair{lower.Arg(i), upper.Arg(i)})
	}
	return all
}

// leastSaved counts arithmetic on whole registers. A loop with less waits for memory or for its last trip, and wide
// accesses only straddle more cache lines.
const leastSaved = 4

func (p *pairer) pays() bool {
	saved := -2 * len(p.apart)
	for in, both := range p.pairs {
		switch {
		case both[0] != ir.Value(in) || in.Op == ir.OpPhi || in.Op == ir.OpLoad || in.Op == ir.OpStore:
		case in.Type().Bits() == commonBits:
			saved++
		}
	}
	return saved >= leastSaved
}

func (p *pairer) rewrite() {
	old := slices.DeleteFunc(p.carriers(), func(in *ir.Instr) bool { return !p.isPaired(in) })
	latch := p.loop.Latch()
	exit := latch.SplitEdge(slices.IndexFunc(latch.Succs(), func(b *ir.Block) bool { return !p.loop.Contains(b) }), "")
	// In this order, each operand is made before its user.
	var phis []pair
	for phi := range p.loop.Header.Phis() {
		if both := p.pairs[phi]; both[0] == ir.Value(phi) {
			phis = append(phis, both)
		}
	}
	for _, both := range phis {
		p.whole[both] = ir.BuilderBefore(both[0].(*ir.Instr)).Phi(twiceOf(both[0].Type()))
	}
	for _, in := range old {
		if both := p.pairs[in]; in.Op != ir.OpPhi && in == p.later(both) {
			p.whole[both] = p.combine(ir.BuilderBefore(in), both[0].(*ir.Instr), both[1].(*ir.Instr))
		}
	}
	for _, both := range phis {
		lower := both[0].(*ir.Instr)
		for i, incoming := range p.operands(lower, both[1].(*ir.Instr)) {
			p.whole[both].(*ir.Instr).AddIncoming(p.joined(ir.BuilderBefore(latch.Term()), incoming), lower.IncomingBlocks()[i])
		}
	}
	after := ir.BuilderBefore(exit.Term())
	for _, in := range old {
		if both := p.pairs[in]; in.Op != ir.OpStore {
			lanes := in.Type().Len()
			in.ReplaceAllUsesWith(after.Shuffle(p.whole[both], p.whole[both], run(slices.Index(both[:], ir.Value(in))*lanes, lanes)))
		}
	}
	for _, in := range old {
		in.Erase()
	}
}

func (p *pairer) later(both pair) *ir.Instr {
	return slices.MaxFunc([]*ir.Instr{both[0].(*ir.Instr), both[1].(*ir.Instr)}, func(x, y *ir.Instr) int { return p.place[x] - p.place[y] })
}

func twiceOf(t ir.Type) ir.Type { return ir.VectorType(2*t.Len(), t.Elem()) }

// combine does what two instructions do.
func (p *pairer) combine(b *ir.Builder, lower, upper *ir.Instr) ir.Value {
	var args []ir.Value
	for _, both := range p.operands(lower, upper) {
		args = append(args, p.joined(b, both))
	}
	switch lower.Op {
	case ir.OpLoad:
		return b.Load(twiceOf(lower.Type()), lower.Addr())
	case ir.OpStore:
		return b.Store(args[0], lower.Addr())
	case ir.OpCall:
		return b.Apply(lower.Intrinsic(), args...)
	default:
		return b.Insert(lower.CloneWith(twiceOf(lower.Type()), args...))
	}
}

// joined returns two operands as one. A scalar serves both halves.
func (p *pairer) joined(b *ir.Builder, both pair) ir.Value {
	t := both[0].Type()
	if !t.IsVector() {
		return both[0]
	}
	if p.whole[both] != nil {
		return p.whole[both]
	}
	if p.isInvariant(both) {
		b = ir.BuilderBefore(p.loop.Preheader().Term())
	}
	lower, _ := both[0].(*ir.Const)
	upper, _ := both[1].(*ir.Const)
	switch x := both.sharedScalar(); {
	case x != nil:
		p.whole[both] = b.Splat(2*t.Len(), x)
	case lower != nil && upper != nil:
		lanes := make([]ir.Value, 2*t.Len())
		for i := range t.Len() {
			lanes[i] = lower.Member(i)
			lanes[t.Len()+i] = upper.Member(i)
		}
		p.whole[both] = ir.Aggregate(twiceOf(t), lanes...)
	default:
		p.whole[both] = b.Shuffle(both[0], both[1], run(0, 2*t.Len()))
	}
	return p.whole[both]
}
