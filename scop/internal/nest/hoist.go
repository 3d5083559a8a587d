package nest

import (
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/rules"
)

// A Hoist is an invariant that might trap, so that it is computed ahead only if the region would.
// If it is uniform, its address is that in the first row.
type Hoist struct {
	group
	// When involves earlier hoists only.
	When *sym.Cond
	// Dependent reports that an operand, or When, involves another hoist.
	Dependent bool
	// Harmless reports that the load is safe whatever happens.
	Harmless bool
}

type hoistPlacer struct {
	lookahead
	required Requirements
	verdict
}

// placeHoists says for which parameters each group is computed ahead. It advises to pin those that can never be.
func placeHoists(ahead lookahead) ([]*Hoist, Requirements, verdict) {
	p := &hoistPlacer{lookahead: ahead}
	var hoists []*Hoist
	for _, g := range p.invariants.groups {
		for _, in := range g.members {
			if in.Op != ir.OpLoad {
				continue
			}
			at := p.values.NodeOf(in)
			if address := p.values.ValueAt(in.Addr(), at); address != nil { // as it is unless the algebra has failed
				p.required.Meet(address.Needs, in, at, p.domains)
			}
		}
		h := &Hoist{group: *g, Dependent: p.invariants.isChained(g)}
		hoists = append(hoists, h)
		switch {
		case h.Uniform:
			p.placeUniform(h)
		case h.Base != nil && p.f.aliases().Readable(h.Instr.Addr(), p.f.Layout().StoreSize(h.Instr.Type()), 1):
			h.When = sym.True
			h.Harmless = !h.Dependent
		default:
			p.place(h)
		}
	}
	return hoists, p.required, p.verdict
}

// place finds the parameters for which the region surely computes an invariant, and
// requires that it does not need the value for any others.
func (p *hoistPlacer) place(h *Hoist) {
	values := p.values
	var sure []sym.Clause
	var seen, doubtful []*ir.Instr
	for _, in := range h.members {
		node := values.NodeOf(in)
		if slices.ContainsFunc(seen, func(old *ir.Instr) bool { return p.domains.implies(node, values.NodeOf(old)) }) {
			continue
		}
		runs, exact := values.Project(p.domains.Domain(node))
		if !exact || p.domains.Guard(node) != sym.True && !p.ignoresGuard(h, in) {
			doubtful = append(doubtful, in)
			continue
		}
		seen = append(seen, in)
		for _, clause := range runs {
			if clause.Any(p.invariants.after(h.index)) {
				doubtful = append(doubtful, in)
			} else {
				sure = sym.Union(sure, clause)
			}
		}
	}
	if len(sure) == 0 && len(doubtful) > 0 {
		p.pin = append(p.pin, h.members...)
		return
	}
	h.When = values.Some(sure)
	h.Dependent = h.Dependent || h.When.Any(p.invariants.after(0))
	for _, in := range doubtful {
		p.required.require(Shape, in, p.domains.Domain(values.NodeOf(in)), h.When)
	}
}

// ignoresGuard reports whether a member of a hoist is safe even where its guard is false.
func (p *hoistPlacer) ignoresGuard(h *Hoist, in *ir.Instr) bool {
	if h.Base == nil {
		return p.f.Checked
	}
	return p.isChecked(h.Base, p.values.NodeOf(in)) || p.isFieldOfLoaded(h, in)
}

// isFieldOfLoaded reports whether a load reads a field of a struct, of which another field is
// read whatever the data. Type-based alias information then vouches for the whole struct.
func (p *hoistPlacer) isFieldOfLoaded(h *Hoist, load *ir.Instr) bool {
	record, start := structOf(&h.group, load)
	return record != nil && slices.ContainsFunc(p.invariants.groups[:h.index], func(other *group) bool {
		otherRecord, otherStart := structOf(other, other.Instr)
		at := p.values.NodeOf(other.Instr)
		return other.Base == h.Base && otherRecord == record && otherStart.Equal(start) &&
			p.domains.Guard(at) == sym.True && p.domains.implies(p.values.NodeOf(load), at)
	})
}

// structOf returns the type and offset of the struct that a load of a group reads from, if its tag names one.
func structOf(g *group, load *ir.Instr) (*ir.Node, sym.Poly) {
	tag := load.Metadata.Get("tbaa")
	if g.Base == nil || tag == nil || tag.At(0).Node == tag.At(1).Node {
		return nil, sym.Poly{}
	}
	return tag.At(0).Node, g.Offset.Plus(-tag.At(2).Int())
}

// placeUniform reads a field of the row at which the loops start, and requires it of all the rows.
func (p *hoistPlacer) placeUniform(h *Hoist) {
	values := p.values
	field := values.Load(h.Base, h.Offset, h.Instr.Type())
	unsafe := slices.ContainsFunc(h.members, func(load *ir.Instr) bool { return !p.canRead(field, values.NodeOf(load)) })
	at := values.NodeOf(h.Instr)
	h.When = p.domains.Domain(at)
	for l := at.Loop; !l.IsRoot(); l = l.Parent {
		lo := values.Start(l)
		h.Base = values.SubstBase(h.Base, l.Dim, lo)
		h.Offset = values.Subst(h.Offset, l.Dim, lo)
		h.When = values.SubstCond(h.When, l.Dim, lo)
	}
	late := func(a *sym.Atom) bool {
		return p.invariants.Rank(a) > h.index || a.Kind == sym.Dim || a.Kind == sym.Unknown
	}
	if unsafe || h.When.Any(late) || h.Offset.Any(late) || h.Base.Any(late) || h.When == sym.False {
		p.refuse(rules.LoopBound, h.Instr, "a loop's bound differs from row to row")
		return
	}
	alike := values.And(h.When, values.EQ(field.Poly().Sub(values.Param(h.Instr).Poly())))
	for _, load := range h.members {
		p.required.require(Shape, load, p.domains.Domain(values.NodeOf(load)), alike)
	}
}

// MayComeAfter reports whether the region may first need a hoisted value after a write has run.
func (n *Nest) MayComeAfter(h *Hoist, write *Access) bool {
	return n.Position(write.Instr) < n.Position(h.Instr) || n.MayOvertake(write.Instr, h)
}

// MayOvertake reports whether an instruction may run in an iteration before the first that needs a hoist.
func (n *Nest) MayOvertake(in *ir.Instr, h *Hoist) bool {
	at, other := n.NodeOf(h.Instr), n.NodeOf(in)
	if n.Position(in) > n.Position(h.Instr) && n.Domain(other).Includes(n.Domain(at)) {
		return false
	}
	outermost := at.Loop
	first := n.Domain(at) // the hoist is needed in the very first iteration
	for l := at.Loop; !l.IsRoot(); l = l.Parent {
		outermost = l
		first = n.SubstCond(first, l.Dim, n.Start(l))
	}
	return !outermost.IsRoot() && outermost.Encloses(other.Loop) && !n.Never(n.And(h.When, n.Not(first)))
}
