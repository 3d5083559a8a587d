package transform

import (
	"slices"

	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
)

// A promoter builds SSA form as Cytron and others do ("Efficiently computing static single
// assignment form and the control dependence graph", 1991): phis go to the iterated dominance
// frontier of a variable's stores, and a walk of the dominator tree renames its loads.
type promoter struct {
	dom    *dom.Tree
	number []int32       // by value ID: an alloca's index in vars, plus one
	vars   []variable    // never reallocated
	phis   [][]placedPhi // by block ID
	undo   []assignment
}

type variable struct {
	slot     *ir.Instr
	current  ir.Value
	declares []*ir.DebugRecord
}

type placedPhi struct {
	variable *variable
	phi      *ir.Instr
}

type assignment struct {
	variable *variable
	previous ir.Value
}

// promote replaces promotable allocas by SSA values, except those that need too many phis.
func promote(f *ir.Func, d *dom.Tree, slots []*ir.Instr) {
	if len(slots) == 0 {
		return
	}
	p := &promoter{dom: d, number: make([]int32, f.NumValues()), vars: make([]variable, 0, len(slots)),
		phis: make([][]placedPhi, f.NumBlocks())}
	phis := p.placePhis(f, slots)
	if len(p.vars) == 0 {
		return
	}
	if f.Metadata != nil {
		p.takeDeclares(f)
	}
	for _, b := range f.Blocks() {
		if !d.Reachable(b) {
			p.rename(b)
			p.rewind(0)
		}
	}
	var marks []int
	for _, b := range d.Preorder() {
		if depth := d.Depth(b); depth < len(marks) {
			p.rewind(marks[depth])
			marks = marks[:depth]
		}
		marks = append(marks, len(p.undo))
		p.rename(b)
	}
	for _, v := range p.vars {
		v.slot.Erase()
	}
	prunePhis(f, phis)
}

func (p *promoter) variable(v ir.Value) *variable {
	if in, ok := v.(*ir.Instr); ok && in.Op == ir.OpAlloca && in.ID() < len(p.number) && p.number[in.ID()] != 0 {
		if found := &p.vars[p.number[in.ID()]-1]; found.slot == in {
			return found
		}
	}
	return nil
}

// placePhis makes a variable of each slot whose phis the function can afford, and returns those phis.
func (p *promoter) placePhis(f *ir.Func, slots []*ir.Instr) (phis []*ir.Instr) {
	allowed, used := phiAllowance(f)
	frontier := newFrontier(f, p.dom, allowed)
	if frontier == nil {
		return nil
	}
	live := &liveness{blocks: make([]blockLiveness, f.NumBlocks())}
	for _, slot := range slots {
		live.compute(slot)
		limit := max(allowed-used, 2*len(slot.Uses())) // a variable that is no worse as phis always goes
		joins, cost := frontier.iterated(live.stores, live.onEntry, limit)
		if used += cost; cost > limit {
			continue
		}
		p.vars = append(p.vars, variable{slot: slot, current: ir.Undef(slot.ElemType)})
		p.number[slot.ID()] = int32(len(p.vars))
		v := &p.vars[len(p.vars)-1]
		for _, b := range joins {
			phi := ir.NewInstr(ir.OpPhi, v.slot.ElemType)
			phi.Name = v.slot.Name
			p.phis[b.ID()] = append(p.phis[b.ID()], placedPhi{v, phi})
			phis = append(phis, phi)
		}
	}
	// Inserting them last spares the liveness queries from numbering a block again and again.
	for _, b := range p.dom.Order() {
		if placed := p.phis[b.ID()]; placed != nil {
			pos := b.FirstNonPhi().Pos
			for _, entry := range placed {
				entry.phi.Pos = pos
				b.Prepend(entry.phi)
			}
		}
	}
	return phis
}

func (p *promoter) rename(b *ir.Block) {
	for _, placed := range p.phis[b.ID()] {
		p.assign(placed.variable, placed.phi)
	}
	for in := range b.Instrs() {
		addr := in.Addr()
		if in.Op == ir.OpCall {
			addr = effects.Lifetime(in)
		}
		v := p.variable(addr)
		switch {
		case v == nil:
			continue
		case in.Op == ir.OpLoad:
			in.ReplaceAllUsesWith(v.current)
		case in.Op == ir.OpStore:
			p.assign(v, in.Arg(0))
			v.describe(in.Arg(0), in)
		case in.Intrinsic() == intrinsic.LifetimeStart:
			// Forgetting the old value keeps a loop's local variables out of its header.
			p.assign(v, ir.Undef(v.slot.ElemType))
		}
		in.Erase()
	}
	for _, s := range b.Succs() {
		for _, placed := range p.phis[s.ID()] {
			placed.phi.AddIncoming(placed.variable.current, b)
		}
	}
	if phis := p.phis[b.ID()]; phis != nil {
		at := firstOrdinary(b)
		later := at.DebugRecords()
		at.SetDebugRecords(nil)
		for _, placed := range phis {
			placed.variable.describe(placed.phi, at)
		}
		at.SetDebugRecords(append(at.DebugRecords(), later...))
	}
}

func (p *promoter) assign(v *variable, value ir.Value) {
	p.undo = append(p.undo, assignment{v, v.current})
	v.current = value
}

func (p *promoter) rewind(mark int) {
	for len(p.undo) > mark {
		a := pop(&p.undo)
		a.variable.current = a.previous
	}
}

// prunePhis erases those of the new phis that no other instruction needs, or that choose nothing.
func prunePhis(f *ir.Func, phis []*ir.Instr) {
	dead := make([]bool, f.NumValues())
	for _, phi := range phis {
		dead[phi.ID()] = true
	}
	var work []*ir.Instr
	for _, phi := range phis {
		if slices.ContainsFunc(phi.Uses(), func(use ir.Use) bool { return use.User.Func() != f || !dead[use.User.ID()] }) {
			work = append(work, phi)
		}
	}
	for len(work) > 0 {
		if phi := pop(&work); dead[phi.ID()] {
			dead[phi.ID()] = false
			for _, arg := range phi.Args() {
				if input := ir.AsInstr(arg, ir.OpPhi); input != nil && input.Func() == f {
					work = append(work, input)
				}
			}
		}
	}
	for _, phi := range slices.Backward(phis) {
		if dead[phi.ID()] {
			phi.Erase()
		} else if v := irquery.SoleInput(phi); v != nil {
			replace(phi, v)
		}
	}
}

// newSlot returns a variable through which a pass can reroute a value, for promote to remove.
func newSlot(like *ir.Instr, t ir.Type) *ir.Instr {
	slot := ir.BuilderBefore(like).Alloca(t)
	slot.Name = like.Name
	return slot
}

// reload makes each use read slot instead.
func reload(uses []ir.Use, slot *ir.Instr) {
	for _, use := range uses {
		at := use.User
		if at.Op == ir.OpPhi {
			at = use.Block().Term()
		}
		use.User.SetArg(use.Index, ir.BuilderBefore(at).Load(slot.ElemType, slot))
	}
}
