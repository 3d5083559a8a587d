package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A choice is an integer that data picks from among counters and constants, as the place of a minimum is. It needs no scan
// to be a [Datum], since it lies between the least and the greatest of those.
//
// After "best = 0; for c in 0 .. n: if far[c] < least { best = c }", 0 <= best <= max(0, n - 1).

// An option is a value that a choice may take, with the node that hands it on.
type option struct {
	value sym.Poly
	at    *flow.Node
}

// optionsOf returns all that flows into an instruction through phis and selects, or nil if some of that is not affine.
func optionsOf(values *scev.Evaluator, root *ir.Instr) (options []option) {
	if !root.Type().IsInt() || root.Type().Bits() < 32 || root.Type().Bits() > 64 {
		return nil
	}
	web := []*ir.Instr{root}
	take := func(v ir.Value, at *flow.Node) bool {
		if x := values.ValueAt(v, at); x != nil && len(x.Needs) == 0 && x.Poly.Traits()&sym.NotAffine == 0 {
			options = append(options, option{x.Poly, at})
			return true
		}
		in := values.Defines(values.Resolve(v))
		if in != nil && !slices.Contains(web, in) {
			web = append(web, in)
		}
		return in != nil
	}
	for i := 0; i < len(web); i++ {
		in := web[i]
		at := values.NodeOf(in)
		switch {
		case at == nil || at.Box != nil || values.Spend(len(web)) != nil:
			return nil
		case in.Op == ir.OpSelect && take(in.Arg(1), at) && take(in.Arg(2), at):
		case in.Op == ir.OpPhi && !slices.ContainsFunc(at.Incoming(), func(e *flow.Edge) bool { return !take(e.Value(in), e.From) }):
		default:
			return nil
		}
	}
	return options
}

// isSearchResult reports whether an instruction chooses among the iterations of a loop that has ended before a node.
func isSearchResult(values *scev.Evaluator, in *ir.Instr, user *flow.Node) bool {
	return slices.ContainsFunc(optionsOf(values, in), func(o option) bool {
		return !o.at.Loop.Encloses(user.Loop) && o.value.Involves(o.at.Loop.Dim)
	})
}

// IsChoice reports whether a datum has ends without a scan.
func (d *Datum) IsChoice() bool {
	return !d.IsSum() && (d.Instr.Op == ir.OpPhi || d.Instr.Op == ir.OpSelect)
}

// Ends encloses a choice, in terms of the parameters.
func (n *Nest) Ends(d *Datum) (least, greatest sym.Poly) {
	// Where nothing is known, the ends are those of the type, or further apart than any array reaches.
	whole := d.unknown.Known.Meet(interval.Of(-64*sym.Moderate, 64*sym.Moderate))
	low, high := sym.Const(whole.Min), sym.Const(whole.Max)
	var options []sym.Bounds
	for _, o := range optionsOf(n.Evaluator, d.Instr) {
		b := sym.Bounds{Lo: o.value, Hi: o.value, HasLo: true, HasHi: true}
		if o.value.Varies() {
			b = n.Bound(n.Domain(o.at), o.value)
		}
		if !b.HasLo || !b.HasHi {
			return low, high
		}
		options = append(options, b)
	}
	if len(options) == 0 {
		return low, high
	}
	hull := n.Hull(options)
	if d.Instr.Type() == ir.I64 {
		return hull.Lo, hull.Hi
	}
	fits := n.And(n.LE(low, hull.Lo), n.LE(hull.Hi, high)) // otherwise an option may have wrapped around
	return n.Select(fits, hull.Lo, low), n.Select(fits, hull.Hi, high)
}
