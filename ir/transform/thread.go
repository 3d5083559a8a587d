package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
)

// maxThreaded bounds the instructions that are copied for one predecessor.
const maxThreaded = 8

// threadJumps sends a predecessor past a block that branches on a phi, if it gives the phi a
// constant. Clang makes such blocks for && and ||, and wherever several ways lead out of a scope.
func threadJumps(f *ir.Func, d *dom.Tree, forest *loops.Forest) bool {
	before := f.Edits()
	var slots []*ir.Instr
	for _, b := range d.Order() {
		// Entering a loop behind its header would make it irreducible.
		phi := decidingPhi(b)
		if phi == nil || forest.IsHeader(b) || isCrowded(b) {
			continue
		}
		rerouted := false
		for i := len(phi.Args()) - 1; i >= 0; i-- {
			v, pred := phi.Incoming(i)
			target := outcome(b.Term(), v)
			if target == nil || target == b || !redirectable(pred) || isCrowded(pred) || isCrowded(target) ||
				countOf(pred.Succs(), b) != 1 {
				continue
			}
			if !rerouted {
				slots, rerouted = append(slots, reroutePhis(b)...), true
			}
			thread(pred, b, target, loopID(b.Term(), target, forest))
		}
	}
	if f.Edits() == before {
		return false
	}
	// Phis that are left with one input would hide the constants of the next block.
	d = removeUnreachable(f)
	promote(f, d, slots)
	for _, b := range d.Order() {
		for phi := range b.Phis() {
			if len(phi.Args()) == 1 {
				replace(phi, phi.Arg(0))
			}
		}
	}
	return true
}

func countOf(blocks []*ir.Block, b *ir.Block) int {
	count := 0
	for _, other := range blocks {
		if other == b {
			count++
		}
	}
	return count
}

// decidingPhi returns the phi on which b branches, directly or by comparing it with a constant,
// if b does nothing else but mark lifetimes.
func decidingPhi(b *ir.Block) *ir.Instr {
	branch := b.Term()
	if b.First().Op != ir.OpPhi || !isConditional(branch) {
		return nil
	}
	cond := branch.Arg(0)
	cmp := ir.AsInstr(cond, ir.OpICmp)
	if cmp != nil {
		if cond = cmp.Arg(0); len(cmp.Uses()) != 1 {
			return nil
		}
	}
	phi := ir.AsInstr(cond, ir.OpPhi)
	if phi == nil || phi.Block() != b {
		return nil
	}
	count := 0
	for in := b.FirstNonPhi(); in != branch; in = in.Next() {
		if count++; count > maxThreaded || in != cmp && ir.AsInstr(effects.Lifetime(in), ir.OpAlloca) == nil {
			return nil
		}
	}
	return phi
}

// outcome returns where branch goes if its deciding phi is v, or nil.
func outcome(branch *ir.Instr, v ir.Value) *ir.Block {
	if _, ok := ir.AsInt(v); !ok {
		return nil
	}
	if cmp := ir.AsInstr(branch.Arg(0), ir.OpICmp); cmp != nil {
		v = decide(cmp.Pred, v, cmp.Arg(1))
	}
	return taken(branch, v)
}

// reroutePhis passes the phis of b to other blocks through new variables, since b will no longer
// dominate those blocks.
func reroutePhis(b *ir.Block) []*ir.Instr {
	var slots []*ir.Instr
	for phi := range b.Phis() {
		outside := slices.DeleteFunc(slices.Clone(phi.Uses()), func(use ir.Use) bool { return use.Block() == b })
		if len(outside) > 0 {
			slot := newSlot(phi, phi.Type())
			ir.BuilderBefore(b.Term()).Store(phi, slot)
			reload(outside, slot)
			slots = append(slots, slot)
		}
	}
	return slots
}

// thread gives pred its own copy of b, which jumps to target with the given loop metadata.
func thread(pred, b, target *ir.Block, loop *ir.Node) {
	var copies ir.CloneMap
	path := b.Func().NewBlock(b.Name)
	path.MoveAfter(pred)
	for in := range b.Instrs() {
		switch in.Op {
		case ir.OpPhi:
			copies.Set(in, in.IncomingFor(pred))
		case ir.OpCall, ir.OpStore, ir.OpLoad: // markers, and the accesses of rerouted phis
			c := in.Clone()
			for i, arg := range c.Args() {
				c.SetArg(i, copies.Value(arg))
			}
			path.Append(c)
			copies.Set(in, c)
		}
	}
	for phi := range target.Phis() {
		phi.AddIncoming(copies.Value(phi.IncomingFor(b)), path)
	}
	jump := emitJump(path, target, b.Term())
	jump.Metadata = jump.Metadata.With("llvm.loop", loop)
	b.RemovePhiEdge(pred)
	pred.ReplaceSucc(b, path)
}
