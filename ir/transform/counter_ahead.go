package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
)

// A lookahead computes before a loop the values that do not change in it, such as a width that each iteration loads.
// What may trap is computed by a probe: a copy of the first iteration, with its tests, up to its first effect.
type lookahead struct {
	loop *loops.Loop
	// assume takes a load to be fixed although the loop might overwrite it.
	assume bool

	fixed   map[*ir.Instr]bool
	opening []*ir.Instr // what the probe may copy
	alias   *alias.Analysis

	copies  ir.CloneMap
	probed  int         // instructions of the opening
	assumed []*ir.Instr // the loads that were computed ahead and might change
}

// isFixed reports whether v can be computed ahead.
func (a *lookahead) isFixed(v ir.Value) bool {
	if a.loop.Invariant(v) {
		return true
	}
	if a.fixed == nil {
		a.fixed = map[*ir.Instr]bool{}
		a.findOpening()
	}
	in := v.(*ir.Instr)
	fixed, known := a.fixed[in]
	if !known {
		fixed = in.Op != ir.OpPhi && !slices.ContainsFunc(in.Args(), func(arg ir.Value) bool { return !a.isFixed(arg) }) &&
			(isHarmless(in) || slices.Contains(a.opening, in) && (a.assume || !a.mayChange(in)))
		a.fixed[in] = fixed
	}
	return fixed
}

// isHarmless reports whether in may be repeated anywhere, with the same result.
func isHarmless(in *ir.Instr) bool { return in.IsSpeculatable() && in.Op != ir.OpFreeze }

func (a *lookahead) findOpening() {
	const longest = 200
	for b := a.loop.Header; len(a.opening) < longest; {
		for in := range b.Instrs() {
			switch {
			case in.Op == ir.OpPhi || effects.IsMarker(in):
			case in.Op == ir.OpFreeze:
				return
			case in.Op.IsPure() || in.IsSpeculatable() || in.Op == ir.OpLoad || in.Op == ir.OpBr || in.Op == ir.OpCondBr:
				a.opening = append(a.opening, in)
			default:
				return
			}
		}
		inside := slices.DeleteFunc(slices.Clone(b.Succs()), func(s *ir.Block) bool { return !a.loop.Contains(s) })
		if len(inside) != 1 || len(inside[0].Preds()) != 1 || inside[0].First().Op == ir.OpPhi {
			return
		}
		b = inside[0]
	}
}

func (a *lookahead) mayChange(in *ir.Instr) bool {
	if in.Op != ir.OpLoad {
		return false
	}
	if a.alias == nil {
		a.alias = alias.New(in.Func())
		a.alias.IgnoreScopes = true
	}
	// The probe skips the start of a lifetime, which counts as a write here.
	return slices.ContainsFunc(accessesOf(a.loop), func(other *ir.Instr) bool {
		return a.alias.ModRef(other, a.alias.LocationOf(in)).Writes()
	})
}

// compute emits a fixed value. If the first iteration would leave the loop on the way, control goes to leave.
func (a *lookahead) compute(b *ir.Builder, v ir.Value, leave *ir.Block) ir.Value {
	if a.loop.Invariant(v) {
		return v
	}
	in := v.(*ir.Instr)
	for _, arg := range in.Args() {
		a.compute(b, arg, leave)
	}
	if !isHarmless(in) {
		a.probe(b, slices.Index(a.opening, in)+1, leave)
		if a.mayChange(in) && !slices.Contains(a.assumed, in) {
			a.assumed = append(a.assumed, in)
		}
	} else if a.copies.Value(in) == v {
		a.repeat(b, in).Flags = 0 // its promises held only where it stood
	}
	return a.copies.Value(in)
}

// probe copies the opening up to an end.
func (a *lookahead) probe(b *ir.Builder, end int, leave *ir.Block) {
	for phi := range a.loop.Header.Phis() {
		a.copies.Set(phi, firstValue(phi, a.loop))
	}
	for ; a.probed < end; a.probed++ {
		switch in := a.opening[a.probed]; in.Op {
		case ir.OpBr:
		case ir.OpCondBr:
			stays := a.copies.Value(in.Arg(0))
			if !a.loop.Contains(in.Succs()[0]) {
				stays = b.Not(stays)
			}
			demand(b, stays, leave)
		default:
			forgetScopes(a.repeat(b, in))
		}
	}
}

// firstValue returns what a phi of the header starts with. The loop must be entered by one edge.
func firstValue(phi *ir.Instr, l *loops.Loop) ir.Value {
	return phi.Arg(slices.IndexFunc(phi.IncomingBlocks(), func(from *ir.Block) bool { return from != l.Latch() }))
}

func (a *lookahead) repeat(b *ir.Builder, in *ir.Instr) *ir.Instr {
	copied := in.Clone()
	for i, arg := range in.Args() {
		copied.SetArg(i, a.copies.Value(arg))
	}
	a.copies.Set(in, copied)
	return b.Insert(copied)
}

// demand goes on in a new block if cond holds, and otherwise to leave.
func demand(b *ir.Builder, cond ir.Value, leave *ir.Block) (branch *ir.Instr) {
	next := b.NewBlock("usual")
	next.MoveAfter(b.Block())
	branch = b.CondBr(cond, next, leave)
	b.SetBlock(next)
	return branch
}
