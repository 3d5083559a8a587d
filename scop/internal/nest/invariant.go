package nest

import (
	"slices"

	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
)

// Invariants knows the values that the region computes again and again, and in which order they can be had ahead of it.
type Invariants struct {
	values  *scev.Evaluator
	groups  []*group // in program order
	groupOf map[*ir.Instr]*group
	ranks   map[*ir.Instr]int
}

// A group is the instructions that compute one invariant that might trap, such as the loads of one address.
type group struct {
	Instr *ir.Instr // the first member
	// Base and Offset give the address of a load. Base is nil for other instructions.
	Base   *sym.Atom
	Offset sym.Poly
	// Uniform reports that this is a field of the rows of a table, assumed to be the same in all.
	Uniform bool

	index   int
	members []*ir.Instr
}

// location returns what a group of loads reads.
func (g *group) location() alias.Location {
	location := alias.Location{Ptr: g.Instr.Addr(), Size: alias.Unknown}
	tag := g.Instr.Metadata.Get("tbaa")
	if !slices.ContainsFunc(g.members, func(in *ir.Instr) bool { return in.Metadata.Get("tbaa") != tag }) {
		location.Access = g.Instr
	}
	return location
}

// A recipe identifies an operation on at most two invariants. Rotating a loop repeats those of its test.
type recipe struct {
	op    ir.Op
	pred  ir.Pred
	flags ir.Flags
	typ   ir.Type
	args  [2]ir.Value
}

type invariantFinder struct {
	*Invariants
	f      *Function
	errno  errnoUse
	chosen *choices
	firsts map[recipe]*ir.Instr
	loads  map[*sym.Atom]*group
}

// findInvariants tells the evaluator which instructions have fixed operands. It takes every load of a fixed address
// for one of them; later phases advise against those that are not.
func findInvariants(f *Function, values *scev.Evaluator, errno errnoUse, chosen *choices) *Invariants {
	p := invariantFinder{
		Invariants: &Invariants{values: values, groupOf: map[*ir.Instr]*group{}, ranks: map[*ir.Instr]int{}},
		f:          f, errno: errno, chosen: chosen, firsts: map[recipe]*ir.Instr{}, loads: map[*sym.Atom]*group{},
	}
	for in := range values.Instrs() {
		switch {
		case chosen.pinned[in] || in.Op == ir.OpPhi || in.IsTerminator() || in.Type() == ir.Void:
		case in.Op == ir.OpLoad:
			p.considerLoad(in)
		case slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return values.Invariant(v) == nil }):
		case in.Op == ir.OpAlloca || in.IsSpeculatable():
			values.Fix(in, p.firstLike(in))
		case effects.Of(in).Pure() && !effects.IsMarker(in):
			g := p.groupOf[p.firstLike(in)]
			if g == nil {
				g = p.newGroup(group{Instr: in})
			}
			p.join(g, in)
		}
	}
	// Evaluating a row's address may have looked ahead, at steps that were not yet known to be invariant.
	values.Forget()
	return p.Invariants
}

// firstLike returns the first instruction that computes the same as one with invariant operands.
func (p invariantFinder) firstLike(in *ir.Instr) *ir.Instr {
	if !in.Op.IsBinary() && !in.Op.IsCast() && in.Op != ir.OpICmp {
		return in
	}
	r := recipe{op: in.Op, pred: in.Pred, flags: in.Flags, typ: in.Type()}
	for i, arg := range in.Args() {
		r.args[i] = p.values.Invariant(arg)
	}
	if p.firsts[r] == nil {
		p.firsts[r] = in
	}
	return p.firsts[r]
}

func (p invariantFinder) considerLoad(load *ir.Instr) {
	uniform := p.chosen.uniform[load]
	if p.f.Options.NoInvariantLoadHoisting || !uniform && p.values.Invariant(load.Addr()) == nil {
		return
	}
	address := p.values.ValueAt(load.Addr(), p.values.NodeOf(load))
	if address == nil || p.errno.isSet && isErrno(address.Base.Value) {
		return
	}
	loaded := p.values.Load(address.Base, address.Poly, load.Type())
	if p.loads[loaded] == nil {
		p.loads[loaded] = p.newGroup(group{Instr: load, Base: address.Base, Offset: address.Poly, Uniform: uniform})
	}
	p.join(p.loads[loaded], load)
}

func (p invariantFinder) newGroup(g group) *group {
	g.index = len(p.groups)
	p.groups = append(p.groups, &g)
	return &g
}

func (p invariantFinder) join(g *group, in *ir.Instr) {
	g.members = append(g.members, in)
	p.groupOf[in] = g
	p.values.Fix(in, g.Instr)
}

// Rank returns how many hoists must be done before an atom, not counting those inside it, has a value.
func (inv *Invariants) Rank(a *sym.Atom) int {
	if a.Kind != sym.Param {
		return 0
	}
	return inv.rank(a.Value)
}

func (inv *Invariants) rank(v ir.Value) int {
	in := inv.values.Defines(inv.values.Resolve(v))
	switch {
	case in == nil:
		return 0
	case inv.groupOf[in] != nil:
		return inv.groupOf[in].index + 1
	}
	rank, known := inv.ranks[in]
	if !known {
		for _, arg := range in.Args() {
			rank = max(rank, inv.rank(arg))
		}
		inv.ranks[in] = rank
	}
	return rank
}

// after returns a test for the atoms that have no value until more than count hoists are done.
func (inv *Invariants) after(count int) func(*sym.Atom) bool {
	return func(a *sym.Atom) bool { return inv.Rank(a) > count }
}

// groupsBefore counts the groups that start before an instruction.
func (inv *Invariants) groupsBefore(in *ir.Instr) int {
	count, _ := slices.BinarySearchFunc(inv.groups, inv.values.Position(in), func(g *group, position int) int {
		return inv.values.Position(g.Instr) - position
	})
	return count
}

// isChained reports whether an operand of a group depends on another.
func (inv *Invariants) isChained(g *group) bool {
	return g.Uniform || slices.ContainsFunc(g.Instr.Args(), func(v ir.Value) bool { return inv.rank(v) > 0 })
}

// findCopies advises of the phis that an optimizer leaves where it reloads a bound on some paths only.
func findCopies(values *scev.Evaluator, invariants *Invariants) (v verdict) {
	if len(invariants.groups) == 0 {
		return v
	}
	v.copies = map[*ir.Instr]ir.Value{}
	for in := range values.Instrs() {
		if in.Op != ir.OpPhi || values.Resolve(in) != ir.Value(in) {
			continue
		}
		if only := onlySource(values, in); only != nil {
			v.copies[in] = only
		}
	}
	return v
}

// onlySource returns the one invariant that flows into a phi through other phis, or nil.
func onlySource(values *scev.Evaluator, phi *ir.Instr) (only ir.Value) {
	web := []*ir.Instr{phi}
	for i := 0; i < len(web); i++ {
		for _, e := range values.NodeOf(web[i]).Incoming() {
			arg := values.Resolve(e.Value(web[i]))
			fixed := values.Invariant(arg)
			next := ir.AsInstr(arg, ir.OpPhi)
			switch {
			case values.Spend(len(web)) != nil:
				return nil
			case fixed != nil && (only == nil || only == fixed):
				only = fixed
			case fixed != nil || next == nil || values.NodeOf(next).Box != nil:
				return nil
			case !slices.Contains(web, next):
				web = append(web, next)
			}
		}
	}
	return only
}

// findOverwritten advises against hoisting the loads that the region seems meant to overwrite, and those
// of single rows in a table whose rows are written. For the others, the alias check has the last word.
func findOverwritten(f *Function, invariants *Invariants, refs *references) (v verdict) {
	for _, g := range invariants.groups {
		if g.Base == nil || g.Uniform {
			continue
		}
		overwritten := refs.some(func(w *reference) bool { return w.Write && w.Base == g.Base && mayOverwrite(f, w, g) })
		isRow := g.Instr.Type().IsPtr() &&
			refs.some(func(r *reference) bool { return r.Base.Of == g.Base && r.Base.X.Varies() }) &&
			refs.some(func(w *reference) bool { return w.Write && (w.Base.Of == g.Base || w.Base.Value == ir.Value(g.Instr)) })
		if overwritten || isRow {
			v.pin = append(v.pin, g.members...)
		}
	}
	return v
}

func mayOverwrite(f *Function, w *reference, loads *group) bool {
	if f.aliases().Disjoint(w.location, loads.location()) {
		return false
	}
	if w.Approximate {
		return true
	}
	gap := w.Offset.Sub(loads.Offset)
	size := f.Layout().StoreSize(loads.Instr.Type())
	if gap.IsConst() && w.Size.IsConst() {
		return gap.Const < size && -gap.Const < w.Size.Const
	}
	// An array that follows the loaded field in a struct.
	return gap.Const < size || slices.ContainsFunc(gap.Terms, func(t sym.Term) bool { return t.Coef < 0 })
}
