package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/scop/internal/sym"
)

// A Hoist is an invariant that might trap, so that it is computed ahead only if the region would.
// Loads of one address share a Hoist.
type Hoist struct {
	Instr *ir.Instr // the first of its kind
	// Base and Offset give the address of a load. Base is nil for other instructions.
	Base   *sym.Atom
	Offset sym.Poly
	// When involves earlier hoists only.
	When *sym.Cond
	// Uniform reports that this is a field of the first row of a table, assumed to be the same in all.
	Uniform bool
	// Harmless reports that the load is safe whatever happens.
	Harmless bool

	index   int
	members []*ir.Instr
}

// Location returns what a hoisted load reads.
func (h *Hoist) Location() alias.Location {
	location := alias.Location{Ptr: h.Instr.Addr(), Size: alias.Unknown}
	if tag := h.Instr.Metadata.Get("tbaa"); !slices.ContainsFunc(h.members, func(in *ir.Instr) bool { return in.Metadata.Get("tbaa") != tag }) {
		location.Access = h.Instr
	}
	return location
}

// Rank returns how many hoists must be done before an atom, not counting those inside it, has a value.
func (n *Nest) Rank(a *sym.Atom) int {
	if a.Kind != sym.Param {
		return 0
	}
	return n.rank(a.Value)
}

func (n *Nest) rank(v ir.Value) int {
	in := n.Defines(n.Resolve(v))
	switch {
	case in == nil:
		return 0
	case n.hoists[in] != nil:
		return n.hoists[in].index + 1
	}
	rank, known := n.ranks[in]
	if !known {
		for _, arg := range in.Args() {
			rank = max(rank, n.rank(arg))
		}
		n.ranks[in] = rank
	}
	return rank
}

// HoistsBefore counts the hoists that come before a position.
func (n *Nest) HoistsBefore(position int) int {
	count, _ := slices.BinarySearchFunc(n.Hoists, position, func(h *Hoist, p int) int { return n.position[h.Instr] - p })
	return count
}

func (n *Nest) placeHoists() {
	for _, h := range n.Hoists {
		if h.Base != nil {
			for _, load := range h.members {
				n.Require(n.ValueAt(load.Addr(), n.NodeOf(load)).Needs, load)
			}
		}
		if h.Uniform {
			n.placeUniform(h)
		} else {
			n.placeHoist(h)
		}
	}
}

// placeHoist finds the parameters for which the region surely computes an invariant, and
// requires that it does not need the value for any others.
func (n *Nest) placeHoist(h *Hoist) {
	if h.Base != nil && n.Func.Alias().Readable(h.Instr.Addr(), n.Func.Layout().StoreSize(h.Instr.Type()), 1) {
		h.When, h.Harmless = sym.True, !n.IsChained(h)
		return
	}
	var sure []sym.Clause
	var seen, doubtful []*ir.Instr
	for _, in := range h.members {
		node := n.NodeOf(in)
		if slices.ContainsFunc(seen, func(old *ir.Instr) bool { return node.implies(n.NodeOf(old)) }) {
			continue
		}
		runs, exact := n.Project(node.Domain)
		if !exact || node.Guard != sym.True && !n.ignoresGuard(h, in) {
			doubtful = append(doubtful, in)
			continue
		}
		seen = append(seen, in)
		for _, clause := range runs {
			if clause.Any(func(a *sym.Atom) bool { return n.Rank(a) > h.index }) {
				doubtful = append(doubtful, in)
			} else {
				sure = sym.Union(sure, clause)
			}
		}
	}
	if len(sure) == 0 && len(doubtful) > 0 {
		n.pin(h)
		return
	}
	h.When = n.Some(sure)
	for _, in := range doubtful {
		n.require(Shape, in, n.NodeOf(in).Domain, h.When)
	}
}

// ignoresGuard reports whether a member of a hoist is safe even where its guard is false.
func (n *Nest) ignoresGuard(h *Hoist, in *ir.Instr) bool {
	if h.Base == nil {
		return n.Func.Checked
	}
	return n.isChecked(h.Base, n.NodeOf(in)) || n.isFieldOfLoaded(h, in)
}

// isFieldOfLoaded reports whether a load reads a field of a struct, of which another field is
// read whatever the data. Type-based alias information then vouches for the whole struct.
func (n *Nest) isFieldOfLoaded(h *Hoist, load *ir.Instr) bool {
	record, start := structOf(h, load)
	return record != nil && slices.ContainsFunc(n.Hoists[:h.index], func(other *Hoist) bool {
		otherRecord, otherStart := structOf(other, other.Instr)
		at := n.NodeOf(other.Instr)
		return other.Base == h.Base && otherRecord == record && otherStart.Equal(start) &&
			at.Guard == sym.True && n.NodeOf(load).implies(at)
	})
}

// structOf returns the type and offset of the struct that a load reads from, if its tag names one.
func structOf(h *Hoist, load *ir.Instr) (*ir.Node, sym.Poly) {
	tag := load.Metadata.Get("tbaa")
	if h.Base == nil || tag == nil || tag.At(0).Node == tag.At(1).Node {
		return nil, sym.Poly{}
	}
	return tag.At(0).Node, h.Offset.Plus(-tag.At(2).Int())
}

// MayComeAfter reports whether the region may first need a hoisted value after a write has run.
func (n *Nest) MayComeAfter(h *Hoist, write *Access) bool {
	return n.position[write.Instr] < n.position[h.Instr] || n.MayOvertake(write.Instr, h)
}

// MayOvertake reports whether an instruction may run in an iteration before the first that needs a hoist.
func (n *Nest) MayOvertake(in *ir.Instr, h *Hoist) bool {
	at, other := n.NodeOf(h.Instr), n.NodeOf(in)
	if n.position[in] > n.position[h.Instr] && other.Domain.Includes(at.Domain) {
		return false
	}
	outermost, first := at.Loop, at.Domain
	for l := at.Loop; l.IR != nil; l = l.Parent {
		outermost, first = l, n.SubstCond(first, l.Dim, n.start(l).lo)
	}
	return outermost.IR != nil && outermost.Encloses(other.Loop) && !n.Never(n.And(h.When, n.Not(first)))
}

// IsChained reports whether an operand of a hoist depends on another.
func (n *Nest) IsChained(h *Hoist) bool {
	if h.Uniform {
		return true
	}
	return slices.ContainsFunc(h.Instr.Args(), func(v ir.Value) bool { return n.rank(v) > 0 })
}

// placeUniform reads a field of the row at which the loops start, and requires it of all the rows.
func (n *Nest) placeUniform(h *Hoist) {
	field := n.Load(h.Base, h.Offset, h.Instr.Type())
	unsafe := slices.ContainsFunc(h.members, func(load *ir.Instr) bool { return !n.canReadAhead(field, n.NodeOf(load)) })
	h.When = n.NodeOf(h.Instr).Domain
	for l := n.NodeOf(h.Instr).Loop; l.IR != nil; l = l.Parent {
		lo := n.start(l).lo
		h.Base, h.Offset, h.When = n.SubstBase(h.Base, l.Dim, lo), n.Subst(h.Offset, l.Dim, lo), n.SubstCond(h.When, l.Dim, lo)
	}
	late := func(a *sym.Atom) bool { return n.Rank(a) > h.index || a.Kind == sym.Dim || a.Kind == sym.Unknown }
	if unsafe || h.When.Any(late) || h.Offset.Any(late) || h.Base.Any(late) || h.When == sym.False {
		n.refuse("LoopBound", h.Instr, "a loop's bound differs from row to row")
		return
	}
	for _, load := range h.members {
		n.require(Shape, load, n.NodeOf(load).Domain, n.And(h.When, n.EQ(field.Poly().Sub(n.Param(h.Instr).Poly()))))
	}
}

// assumeUniform arranges for the row lengths among some atoms to be parameters in the next attempt.
// Only where rows are known to carry their lengths are they likely to be alike.
func (n *Nest) assumeUniform(has func(func(*sym.Atom) bool) bool) {
	if !n.Func.Checked || n.Func.Options.NoInvariantLoadHoisting {
		return
	}
	n.eachAccess(func(a *Access) {
		if a.Instr.Op != ir.OpLoad || !a.Instr.Type().IsInt() || a.Approximate || n.uniform[a.Instr] {
			return
		}
		if !has(func(x *sym.Atom) bool { return x.Of == a.Base && x.X.Equal(a.Offset) && x.Type == a.Instr.Type() }) {
			return
		}
		n.eachAccess(func(row *Access) {
			if row.Base.Of == a.Base {
				n.uniform[a.Instr] = true
				n.revise()
			}
		})
	})
}
