package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/internal/sym"
)

// Resolve looks through phis that can have only one value.
func (n *Nest) Resolve(v ir.Value) ir.Value {
	phi := ir.AsInstr(v, ir.OpPhi)
	if phi == nil || !n.runs(phi.Block()) || n.NodeOf(phi).Box != nil {
		return v
	}
	if original := n.copies[phi]; original != nil {
		return original
	}
	if known, ok := n.resolved[phi]; ok {
		return known
	}
	n.resolved[phi] = phi
	var only ir.Value
	for _, e := range n.NodeOf(phi).Incoming() {
		switch arg := n.Resolve(e.Value(phi)); {
		case arg == v:
		case only == nil:
			only = arg
		case only != arg:
			return phi
		}
	}
	n.resolved[phi] = only
	return only
}

// Invariant returns the value that stands for v ahead of the region, or nil if v may change in it.
func (n *Nest) Invariant(v ir.Value) ir.Value {
	v = n.Resolve(v)
	switch in := n.Defines(v); {
	case in == nil:
		return v
	case n.hoists[in] != nil:
		return n.hoists[in].Instr
	case n.invariant[in] != nil:
		return n.invariant[in]
	}
	return nil
}

// A recipe identifies an operation on at most two invariants. Rotating a loop repeats those of its test.
type recipe struct {
	op    ir.Op
	pred  ir.Pred
	flags ir.Flags
	typ   ir.Type
	args  [2]ir.Value
}

func (n *Nest) findInvariants() {
	firsts := map[recipe]*ir.Instr{}
	firstLike := func(in *ir.Instr) *ir.Instr {
		if !in.Op.IsBinary() && !in.Op.IsCast() && in.Op != ir.OpICmp {
			return in
		}
		r := recipe{op: in.Op, pred: in.Pred, flags: in.Flags, typ: in.Type()}
		for i, arg := range in.Args() {
			r.args[i] = n.Invariant(arg)
		}
		if firsts[r] == nil {
			firsts[r] = in
		}
		return firsts[r]
	}
	n.instrs(func(in *ir.Instr, _ *Node) {
		switch {
		case n.pinned[in] || in.Op == ir.OpPhi || in.IsTerminator() || in.Type() == ir.Void:
		case in.Op == ir.OpLoad:
			n.considerLoad(in)
		case slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return n.Invariant(v) == nil }):
		case in.Op == ir.OpAlloca || in.IsSpeculatable():
			n.invariant[in] = firstLike(in)
		case effects.Of(in).Pure() && !effects.IsMarker(in):
			if first := firstLike(in); first != in {
				n.join(n.hoists[first], in)
			} else {
				n.join(n.newHoist(in), in)
			}
		}
	})
	// Evaluating a row's address may have looked ahead, at steps that were not yet known to be invariant.
	n.memo = newMemo()
}

// findCopies finds the phis that an optimizer leaves where it reloads a bound on some paths only.
func (n *Nest) findCopies() {
	if len(n.Hoists) == 0 {
		return
	}
	n.instrs(func(phi *ir.Instr, _ *Node) {
		if phi.Op != ir.OpPhi || n.Resolve(phi) != ir.Value(phi) {
			return
		}
		var only ir.Value
		for web, i := []*ir.Instr{phi}, 0; i < len(web); i++ {
			for _, e := range n.NodeOf(web[i]).Incoming() {
				n.Spend(len(web))
				arg := n.Resolve(e.Value(web[i]))
				switch fixed, next := n.Invariant(arg), ir.AsInstr(arg, ir.OpPhi); {
				case fixed != nil && (only == nil || only == fixed):
					only = fixed
				case fixed != nil || next == nil || n.NodeOf(next).Box != nil:
					return
				case !slices.Contains(web, next):
					web = append(web, next)
				}
			}
		}
		n.copies[phi], n.revised = only, true
	})
}

func (n *Nest) considerLoad(load *ir.Instr) {
	if n.Func.Options.NoInvariantLoadHoisting || !n.uniform[load] && n.Invariant(load.Addr()) == nil {
		return
	}
	address := n.ValueAt(load.Addr(), n.NodeOf(load))
	if address == nil || n.setsErrno && isErrno(address.Base.Value) {
		return
	}
	class := n.Load(address.Base, address.Poly, load.Type())
	if n.classes[class] == nil {
		h := n.newHoist(load)
		h.Base, h.Offset, h.Uniform = address.Base, address.Poly, n.uniform[load]
		n.classes[class] = h
	}
	n.join(n.classes[class], load)
}

func (n *Nest) newHoist(in *ir.Instr) *Hoist {
	h := &Hoist{Instr: in, index: len(n.Hoists)}
	n.Hoists = append(n.Hoists, h)
	return h
}

func (n *Nest) join(h *Hoist, in *ir.Instr) {
	h.members, n.hoists[in] = append(h.members, in), h
}

func (n *Nest) pin(h *Hoist) {
	for _, in := range h.members {
		n.pinned[in] = true
	}
	n.revise()
}

// pinOverwritten gives up hoisting the loads that the region seems meant to overwrite, and those
// of single rows in a table whose rows are written. For the others, the alias check has the last word.
func (n *Nest) pinOverwritten() {
	var writes, rows []*Access
	n.eachAccess(func(a *Access) {
		if a.Write {
			writes = append(writes, a)
		}
		if a.Base.Kind == sym.Load {
			rows = append(rows, a)
		}
	})
	for _, h := range n.Hoists {
		if h.Base == nil || h.Uniform {
			continue
		}
		overwritten := slices.ContainsFunc(writes, func(w *Access) bool { return w.Base == h.Base && n.mayOverwrite(w, h) })
		isRow := h.Instr.Type().IsPtr() &&
			slices.ContainsFunc(rows, func(a *Access) bool { return a.Base.Of == h.Base && a.Base.X.Varies() }) &&
			slices.ContainsFunc(writes, func(w *Access) bool { return w.Base.Of == h.Base || w.Base.Value == ir.Value(h.Instr) })
		if overwritten || isRow {
			n.pin(h)
		}
	}
}

func (n *Nest) mayOverwrite(w *Access, h *Hoist) bool {
	if n.Func.Alias().Disjoint(w.Location(), h.Location()) {
		return false
	}
	gap, size := w.Offset.Sub(h.Offset), n.Func.Layout().StoreSize(h.Instr.Type())
	if w.Approximate {
		return true
	}
	if gap.IsConst() && w.Size.IsConst() {
		return gap.Const < size && -gap.Const < w.Size.Const
	}
	// An array that follows the loaded field in a struct.
	return gap.Const < size || slices.ContainsFunc(gap.Terms, func(t sym.Term) bool { return t.Coef < 0 })
}
