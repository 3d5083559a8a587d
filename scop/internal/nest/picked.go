package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// Data may pick the row of a table, as in rows[index[k]][j]. The check then looks at all rows from the least index to the greatest.
// That is safe only where the program checks its subscripts, and quick only if those rows are not many more than the picks.

// dataPicking returns the instructions that would have to be data for the row that a pointer leads into to be described. It leaves
// alone a row that stays the same along the innermost loop, since that loop can have a kernel of its own, unless a search picks it.
func dataPicking(f *Function, values *scev.Evaluator, pointer ir.Value, at *flow.Node) []*ir.Instr {
	row := values.Defines(values.StripOffsets(pointer))
	if !f.Checked || row == nil || row.Op != ir.OpLoad {
		return nil
	}
	leaves := dataIn(f, values, row.Addr(), at, false)
	isSearched := func(in *ir.Instr) bool { return in.Op == ir.OpPhi || in.Op == ir.OpSelect }
	address := values.ValueAt(row.Addr(), values.NodeOf(row))
	stays := values.NodeOf(row).Loop != at.Loop || address != nil && !AsLoaded(values, address.Poly).Involves(at.Loop.Dim)
	if stays && !slices.ContainsFunc(leaves, isSearched) {
		return nil
	}
	return leaves
}

// boundBase is boundAt for a pointer.
func (data Data) boundBase(values *scev.Evaluator, base *sym.Atom, at *flow.Node) *sym.Atom {
	if !base.Any(isUnknown) {
		return base
	}
	return values.LoadBy(base.Value, data.boundBase(values, base.Of, at), data.boundAt(values, base.X, at), base.Type)
}

func isUnknown(a *sym.Atom) bool { return a.Kind == sym.Unknown }

// canReadPicked reports whether the entries of a table are there for all values of the data in a Load atom. Its check says so,
// unless a condition on data has made that needless.
func (ahead lookahead) canReadPicked(load *sym.Atom, at *flow.Node) bool {
	guard := ahead.domains.Guard(at)
	r := ahead.data.raggedAt(at)
	hasPlace := load.X.Any(func(a *sym.Atom) bool { return ahead.data.Of(a) != nil && ahead.data.Of(a).IsSum() })
	if hasPlace && (len(load.X.Terms) > 1 || load.X.Terms[0].Atom.Kind != sym.Dim) {
		return false
	}
	return ahead.f.Checked && load.Of.Kind == sym.Param && (guard == sym.True || r != nil && guard == r.Runs)
}

// WithData returns where an access runs, with the range of each datum that picks its row.
func (n *Nest) WithData(a *Access) *sym.Cond {
	return n.And(n.Domain(a.Node), n.Data.ranges(n.Algebra, a.Base.Poly().Involves))
}

// FewPicked returns the condition that the rows between the ends of the data that pick from an array are no more than the picks.
func (n *Nest) FewPicked(array *Array) *sym.Cond {
	few := sym.True
	for _, d := range n.Data {
		if d.IsChoice() || !slices.ContainsFunc(array.Accesses, func(a *Access) bool { return a.Base.Poly().Involves(d.Dim) }) {
			continue
		}
		picks := sym.Const(pickedRows)
		for _, dim := range d.Over {
			if b := n.Bound(n.Domain(d.At), dim.Poly()); b.HasLo && b.HasHi {
				picks = n.Mul(picks, n.Max(b.Hi.Sub(b.Lo).Plus(1), sym.Const(0)))
			}
		}
		few = n.And(few, n.LE(d.Greatest.Poly().Sub(d.Least.Poly()), picks))
	}
	return few
}

// pickedRows is how many rows the check may look at for each that is picked.
const pickedRows = 4
