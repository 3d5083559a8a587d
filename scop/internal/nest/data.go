package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop/rules"
)

// A Datum is an integer in a subscript that no polynomial describes: an entry of a table, a coordinate that was computed
// in floating point, or a choice. The check scans its values for the least and the greatest. Between those it counts as one more loop,
// so that bounds, overflows and overlaps are checked as for any other.
//
// In "for i, j: y[i][j] += x[index[i]][j]", x is accessed at [d, j], with least <= d <= greatest.
type Datum struct {
	// Instr computes it. A datum of a [Ragged] loop is a sum instead, of which Instr is the last load.
	Instr *ir.Instr
	// Value is what the evaluator has for it: an unknown, or such a sum of unknowns and dimensions.
	Value sym.Poly
	// Dim stands for it in subscripts and requirements.
	Dim, unknown    *sym.Atom
	Least, Greatest *sym.Atom
	// At is where it has its values, and Over lists the dimensions on which those depend, outermost first.
	At   *flow.Node
	Over []*sym.Atom
	// Along is the ragged loop that it is in, if any.
	Along *Ragged
	// Start, if set, is the datum to which it adds the dimension of that loop.
	Start *Datum

	// ragged is the loop whose trips it counts, and bounds says that it is a part of such a count.
	ragged *Ragged
	bounds bool
	// between has the two pointers whose distance it is, if any.
	between []*Datum
}

// IsSum reports whether the datum is made of others.
func (d *Datum) IsSum() bool { return d.unknown == nil }

// Data are those of a region: the instructions in program order, and then the sums.
type Data []*Datum

// dataDepth puts the dimension of a datum inside those of all loops.
const dataDepth = 1 << 10

// findData makes a datum of each chosen instruction.
func findData(values *scev.Evaluator, chosen *choices) (data Data) {
	for in := range values.Instrs() {
		if !chosen.scanned[in] || values.Invariant(in) != nil {
			continue
		}
		unknown := values.Datum(in)
		d := data.newDatum(values, in, values.NodeOf(in), unknown.Poly())
		d.unknown = unknown
		if !d.IsChoice() {
			d.Over, _ = dependsOn(values, in)
		}
		data = append(data, d)
	}
	for _, l := range values.Loops {
		if chosen.ragged[l.IR.Header] {
			data = data.addRagged(values, l)
		}
	}
	return data
}

// newDatum returns the datum that is to come next.
func (data Data) newDatum(values *scev.Evaluator, in *ir.Instr, at *flow.Node, value sym.Poly) *Datum {
	d := &Datum{Instr: in, At: at, Value: value, Dim: values.NewDim(dataDepth + len(data))}
	d.Least = values.Param(ir.NewInstr(ir.OpFreeze, ir.I64, ir.Poison(ir.I64)))
	d.Greatest = values.Param(ir.NewInstr(ir.OpFreeze, ir.I64, ir.Poison(ir.I64)))
	known := value.Known()
	if !known.HasMin || !known.HasMax {
		known = sym.TypeRange(64, false)
	}
	for _, a := range []*sym.Atom{d.Least, d.Greatest, d.Dim} {
		a.Known = known
		a.Assumed = known.Meet(interval.Of(-sym.Moderate, sym.Moderate))
	}
	loaded := AsLoaded(values, value)
	d.Over = slices.DeleteFunc(slices.Clone(at.Loop.Dims()), func(dim *sym.Atom) bool { return !loaded.Involves(dim) })
	return d
}

// AsLoaded returns p with what the check can load in the place of each entry of a table.
func AsLoaded(values *scev.Evaluator, p sym.Poly) sym.Poly {
	for {
		var entry *sym.Atom
		p.Any(func(a *sym.Atom) bool {
			if a.Kind == sym.Unknown && ir.AsInstr(a.Value, ir.OpLoad) != nil {
				entry = a
			}
			return entry != nil
		})
		if entry == nil || values.Err() != nil {
			return p
		}
		load := entry.Value.(*ir.Instr)
		address := values.ValueAt(load.Addr(), values.NodeOf(load))
		if address == nil {
			return p
		}
		loaded := values.LoadBy(load, address.Base, address.Poly, load.Type()).Poly()
		if load.Type().IsPtr() {
			loaded = values.Distance(loaded.Terms[0].Atom, values.Param(ir.Zero(ir.Ptr)))
		}
		p = values.Subst(p, entry, loaded)
	}
}

// Needs reports whether p has a datum in it, or a sum that begins with that.
func (data Data) Needs(p sym.Poly, d *Datum) bool {
	return slices.ContainsFunc(data, func(other *Datum) bool { return (other == d || other.Start == d) && p.Involves(other.Dim) })
}

// IsBound reports whether an instruction loads a bound of a ragged loop, which is safe wherever that has been reached.
func (data Data) IsBound(in *ir.Instr) bool {
	return slices.ContainsFunc(data, func(d *Datum) bool { return d.bounds && d.Instr == in })
}

// Of returns the datum that an atom is the dimension or an end of, or nil.
func (data Data) Of(a *sym.Atom) *Datum {
	if i := slices.IndexFunc(data, func(d *Datum) bool { return a == d.Dim || a == d.Least || a == d.Greatest }); i >= 0 {
		return data[i]
	}
	return nil
}

// Bounds encloses the dimension of a loop or of a datum, given those around it.
func (n *Nest) Bounds(dim *sym.Atom) sym.Bounds {
	if d := n.Data.Of(dim); d != nil {
		return sym.Bounds{Lo: d.Least.Poly(), Hi: d.Greatest.Poly(), HasLo: true, HasHi: true}
	}
	return n.Domains.Bounds(dim)
}

// Orders reports whether p >= 0 only says that the least value of a datum does not exceed the greatest, which is always so.
func (data Data) Orders(p sym.Poly) bool {
	return slices.ContainsFunc(data, func(d *Datum) bool { return p.Equal(d.Greatest.Poly().Sub(d.Least.Poly())) })
}

// Involve reports whether an atom has the dimension of a datum in it.
func (data Data) Involve(a *sym.Atom) bool {
	return a.Any(func(inner *sym.Atom) bool { return inner.Kind == sym.Dim && inner.Depth >= dataDepth })
}

// Bound puts the dimensions of the data in their place in p.
func (data Data) Bound(g *sym.Algebra, p sym.Poly) sym.Poly {
	for _, d := range data {
		if !d.IsSum() {
			p = g.Subst(p, d.unknown, d.Dim.Poly())
		}
	}
	return p
}

// placeIn returns the datum that stands for the sum of an entry and the dimension of a node's ragged loop, if p has that
// dimension in no other way.
func (data Data) placeIn(values *scev.Evaluator, p sym.Poly, at *flow.Node) *Datum {
	i := slices.IndexFunc(data, func(d *Datum) bool {
		return d.Start != nil && p.Involves(d.Start.unknown) && d.Along.passed(values, at) && !choosesData(p) &&
			!values.Subst(p, d.Start.unknown, d.startAt()).Involves(d.Along.Loop.Dim)
	})
	if i < 0 {
		return nil
	}
	return data[i]
}

// startAt returns the entry in terms of the sum.
func (d *Datum) startAt() sym.Poly { return d.Dim.Poly().Sub(d.Along.Loop.Dim.Poly()) }

// boundAt is Bound for what a node computes.
func (data Data) boundAt(values *scev.Evaluator, p sym.Poly, at *flow.Node) sym.Poly {
	if place := data.placeIn(values, p, at); place != nil {
		p = values.Subst(p, place.Start.unknown, place.startAt())
	}
	return data.Bound(values.Algebra, p)
}

func (data Data) boundCond(values *scev.Evaluator, c *sym.Cond, at *flow.Node) *sym.Cond {
	if len(data) == 0 {
		return c
	}
	return values.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
		if place := data.placeIn(values, leaf.Poly, at); place != nil {
			leaf = values.SubstCond(leaf, place.Start.unknown, place.startAt())
		}
		return data.boundLeaves(values.Algebra, leaf)
	})
}

func (data Data) boundLeaves(g *sym.Algebra, c *sym.Cond) *sym.Cond {
	for _, d := range data {
		if !d.IsSum() {
			c = g.SubstCond(c, d.unknown, d.Dim.Poly())
		}
	}
	return c
}

func (data Data) boundNeeds(g *sym.Algebra, needs []*scev.Need) []*scev.Need {
	if len(data) == 0 {
		return needs
	}
	bounded := make([]*scev.Need, len(needs))
	for i, need := range needs {
		p := need.Poly
		for _, length := range data {
			if ends := length.between; ends != nil {
				p = g.Subst(p, ends[1].unknown, length.Dim.Poly().Add(ends[0].Value))
			}
		}
		bounded[i] = &scev.Need{Guard: data.boundLeaves(g, need.Guard), Poly: data.Bound(g, p), Range: need.Range, At: need.At}
	}
	return bounded
}

// ranges says where the dimensions lie that has finds.
func (data Data) ranges(g *sym.Algebra, has func(*sym.Atom) bool) *sym.Cond {
	within := sym.True
	for _, d := range data {
		if has(d.Dim) {
			within = g.And(within, g.LE(d.Least.Poly(), d.Dim.Poly()), g.LE(d.Dim.Poly(), d.Greatest.Poly()))
		}
	}
	return within
}

// cover makes requirements hold for all values of the data that they mention.
func (data Data) cover(g *sym.Algebra, list Requirements) Requirements {
	for i, r := range list {
		list[i].Domain = g.And(r.Domain, data.ranges(g, func(dim *sym.Atom) bool {
			return r.Holds != nil && r.Holds.Involves(dim) || r.Need != nil && (r.Need.Poly.Involves(dim) || r.Need.Guard.Involves(dim))
		}))
	}
	return list
}

// dataIn returns the instructions that would have to be data for an address to be described, or nil if none would do.
// Each must depend on fewer loops than are around the access, or scanning it would take as long as the loops.
// With pointers, the ends of a row count too.
func dataIn(f *Function, values *scev.Evaluator, address ir.Value, at *flow.Node, pointers bool) (leaves []*ir.Instr) {
	seen := map[*ir.Instr]bool{}
	for work := []ir.Value{address}; len(work) > 0; work = work[1:] {
		in := values.Defines(values.Resolve(work[0]))
		if in == nil || seen[in] || values.Invariant(in) != nil || values.Spend(5) != nil {
			continue
		}
		seen[in] = true
		switch x := values.ValueAt(in, at); {
		case x != nil && x.Poly.Traits()&sym.FromData == 0 && (!pointers || x.Base == nil):
		case in.Op == ir.OpPtrToInt && pointers:
			work = append(work, in.Arg(0))
		case in.Op == ir.OpLoad && (pointers || in.Type().IsInt()), in.Op == ir.OpFPToSI:
			over, ok := dependsOn(values, in)
			if !ok && in.Op == ir.OpLoad && f.Checked { // its own subscript may come from a table
				work = append(work, in.Addr())
				continue
			}
			if !ok || len(over) >= at.Loop.Depth && !f.Options.ProcessUnprofitable {
				return nil
			}
			leaves = append(leaves, in)
		case (in.Op == ir.OpPhi || in.Op == ir.OpSelect) && isSearchResult(values, in, at):
			leaves = append(leaves, in)
		case x != nil && in.Op == ir.OpPhi && values.NodeOf(in).IsHeader():
			for _, e := range values.NodeOf(in).Loop.Node.Preds {
				work = append(work, e.Value(in))
			}
		case in.Op == ir.OpGEP, in.Op == ir.OpSelect, in.Op == ir.OpICmp, in.Op == ir.OpSExt, in.Op == ir.OpZExt, in.Op == ir.OpTrunc,
			in.Op.IsBinary(), in.Intrinsic() == intrinsic.SMin, in.Intrinsic() == intrinsic.SMax:
			work = append(work, in.Args()...)
		default:
			return nil
		}
	}
	return leaves
}

// dependsOn returns the dimensions of which an instruction is a function, if the check can compute it from those alone.
func dependsOn(values *scev.Evaluator, in *ir.Instr) (over []*sym.Atom, ok bool) {
	at := values.NodeOf(in)
	isWord := in.Type().IsInt() && in.Type().Bits() >= 32 && in.Type().Bits() <= 64
	if at.Box != nil || !isWord && (in.Type() != ir.Ptr || in.Block().Func().Module().Layout.SizeOf(ir.Ptr) != 8) {
		return nil, false
	}
	var inputs []sym.Poly
	if in.Op == ir.OpLoad {
		address := values.ValueAt(in.Addr(), at)
		if ok = address != nil && isInTable(address); ok {
			inputs = append(inputs, AsLoaded(values, address.Poly), address.Base.Poly())
		}
	} else {
		ok = WalkFormula(values, in, func(x *scev.Value) { inputs = append(inputs, x.Poly) })
	}
	for _, dim := range at.Loop.Dims() {
		if slices.ContainsFunc(inputs, func(p sym.Poly) bool { return p.Involves(dim) }) {
			over = append(over, dim)
		}
	}
	return over, ok
}

// isInTable reports whether the check can compute an address, by loading row pointers and the entries that are data.
func isInTable(address *scev.Value) bool {
	isOther := func(a *sym.Atom) bool {
		return a.Kind == sym.Load || a.Kind == sym.Unknown && ir.AsInstr(a.Value, ir.OpLoad) == nil
	}
	_, tables := rows(address.Base)
	return !address.Poly.Any(isOther) && !choosesData(address.Poly) &&
		!slices.ContainsFunc(address.Needs, func(need *scev.Need) bool { return need.Poly.Any(isOther) }) &&
		!slices.ContainsFunc(tables, func(row *sym.Atom) bool { return row.X.Traits()&sym.NotAffine != 0 })
}

func isAffine(x *scev.Value) bool {
	return x.Poly.Traits()&sym.FromData == 0 && !slices.ContainsFunc(x.Needs, (*scev.Need).OnData)
}

// maxFormula bounds the operations between the counters and a datum that is computed.
const maxFormula = 24

// WalkFormula visits the described integers from which an instruction is computed, by operations that cannot trap and from
// invariants. It reports whether nothing else goes into it.
func WalkFormula(values *scev.Evaluator, root *ir.Instr, visit func(*scev.Value)) bool {
	left := maxFormula
	var walk func(in *ir.Instr) bool
	walk = func(in *ir.Instr) bool {
		left--
		// LLVM may round operations with fast-math flags otherwise in the check than in the loops.
		if left < 0 || !in.IsSpeculatable() || in.Op == ir.OpPhi || in.Op == ir.OpLoad || in.Flags&ir.FastMath != 0 {
			return false
		}
		return !slices.ContainsFunc(in.Args(), func(arg ir.Value) bool {
			if values.Invariant(arg) != nil {
				return false
			}
			if x := Described(values, arg, root); x != nil {
				visit(x)
				return false
			}
			return !walk(values.Resolve(arg).(*ir.Instr))
		})
	}
	return walk(root)
}

// Described returns a polynomial that is congruent to an integer operand of a formula without any need, or nil.
func Described(values *scev.Evaluator, v ir.Value, root *ir.Instr) *scev.Value {
	if x := values.ValueAt(v, values.NodeOf(root)); x != nil && x.Base == nil && len(x.Needs) == 0 && isAffine(x) {
		return x
	}
	return nil
}

// checkData refuses the data that cannot be scanned ahead.
func checkData(ahead lookahead) (v verdict) {
	for _, d := range ahead.data {
		if d.IsSum() {
			continue
		}
		guard := ahead.domains.Guard(d.At)
		if d.Along != nil && !d.Along.passed(ahead.values, d.At) {
			v.refuse(rules.NonAffineAccess, d.Instr, "this subscript is computed before the test that ends its loop")
		}
		for _, table := range ahead.refs.of[d.Instr] {
			isSafe := guard == sym.True || d.Along != nil && guard == d.Along.Runs || !d.bounds && ahead.isChecked(table.Base, d.At)
			if table.Approximate && !table.Loose || !isSafe || ahead.refs.writes(table.Base) {
				v.refuse(rules.NonAffineAccess, d.Instr, "this subscript comes from a table that the loops change, or read only under a condition on data")
			}
		}
	}
	return v
}

// checkSteering refuses a table that says where a scan reads, if it might be overwritten and only a scan could show that it is not.
// Unless the loops check their subscripts, the scan might then read what they never would.
func checkSteering(ahead lookahead, overlaps []Overlap) (v verdict) {
	if ahead.f.Checked || len(ahead.data) == 0 {
		return v
	}
	steers := func(a *Access) bool {
		isRead := func(load *sym.Atom) bool { return load.Kind == sym.Load && load.Of == a.Base }
		return ahead.data.IsBound(a.Instr) || slices.ContainsFunc(ahead.data, func(d *Datum) bool {
			return !d.IsSum() && d.Instr.Op == ir.OpLoad && AsLoaded(ahead.values, d.Value).Any(func(entry *sym.Atom) bool {
				return entry.Kind == sym.Load && (entry.X.Any(isRead) || entry.Of.Any(isRead))
			})
		})
	}
	needsScan := func(array *Array) bool {
		isEnd := func(a *sym.Atom) bool { return ahead.data.Of(a) != nil }
		return len(array.Tables) > 0 || slices.ContainsFunc(array.Extents, func(b sym.Bounds) bool { return b.Lo.Any(isEnd) || b.Hi.Any(isEnd) })
	}
	for _, pair := range overlaps {
		isAtRisk := func(a *Access) bool {
			return steers(a) && slices.ContainsFunc(pair.Written.Accesses, func(w *Access) bool {
				return w.Write && !ahead.f.aliases().Disjoint(w.location, a.location)
			})
		}
		if i := slices.IndexFunc(pair.Other.Accesses, isAtRisk); i >= 0 && (needsScan(pair.Written) || needsScan(pair.Other)) {
			v.refuse(rules.Alias, pair.Other.Accesses[i].Instr,
				"a table cannot be read ahead, since %s may be overwritten through %s", pair.Other.Name(), pair.Written.Name())
		}
	}
	return v
}
