package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/rules"
)

// A reference is Size bytes at Offset from Base, which an instruction reads or writes.
type reference struct {
	Instr        *ir.Instr
	Node         *flow.Node
	Write        bool
	Base         *sym.Atom
	Offset, Size sym.Poly
	// Approximate reports that only some of those bytes are touched, and Unbounded that any may be.
	Approximate, Unbounded bool
	// Loose reports that it is approximate only in that Offset has the dimensions of data.
	Loose bool

	location  alias.Location
	needs     []*scev.Need
	obstacles []sym.Poly // what is known of the address and size, if that is not affine
}

// references are all that the region reads and writes, but for hoisted loads.
type references struct {
	all []*reference // in program order
	of  map[*ir.Instr][]*reference
}

func (refs *references) add(r *reference) {
	refs.all = append(refs.all, r)
	refs.of[r.Instr] = append(refs.of[r.Instr], r)
}

func (refs *references) some(test func(*reference) bool) bool {
	return slices.ContainsFunc(refs.all, test)
}

// writes reports whether the region writes through a base, or through a row of the same table.
func (refs *references) writes(base *sym.Atom) bool {
	return refs.some(func(r *reference) bool { return r.Write && sameTable(r.Base, base) })
}

func sameTable(a, b *sym.Atom) bool {
	return a == b || a.Kind == sym.Load && b.Kind == sym.Load && sameTable(a.Of, b.Of)
}

// rowLengths returns the loads of the rows' lengths among the atoms that has goes through. They may be assumed to be
// all the same, but only where rows are known to carry their lengths is that likely.
func (refs *references) rowLengths(f *Function, has func(test func(*sym.Atom) bool) bool) (loads []*ir.Instr) {
	if !f.Checked || f.Options.NoInvariantLoadHoisting {
		return nil
	}
	for _, r := range refs.all {
		if r.Instr.Op != ir.OpLoad || !r.Instr.Type().IsInt() || r.Approximate {
			continue
		}
		isLoaded := func(a *sym.Atom) bool { return a.Of == r.Base && a.X.Equal(r.Offset) && a.Type == r.Instr.Type() }
		if has(isLoaded) && refs.some(func(row *reference) bool { return row.Base.Of == r.Base }) {
			loads = append(loads, r.Instr)
		}
	}
	return loads
}

type referenceFinder struct {
	f          *Function
	values     *scev.Evaluator
	invariants *Invariants
	data       Data
	errno      errnoUse

	references
	verdict
}

// findReferences describes the address of each access to memory.
func findReferences(f *Function, values *scev.Evaluator, invariants *Invariants, data Data, errno errnoUse) (*references, verdict) {
	p := &referenceFinder{f: f, values: values, invariants: invariants, data: data, errno: errno}
	p.of = map[*ir.Instr][]*reference{}
	for _, node := range values.Nodes {
		for _, b := range node.Blocks() {
			for in := range b.Instrs() {
				if values.Err() == nil {
					p.visit(in, node)
				}
			}
		}
	}
	values.Charge(len(p.all) * (len(p.all) + len(invariants.groups)) / 8) // later phases compare them in pairs
	return &p.references, p.verdict
}

func (p *referenceFinder) visit(in *ir.Instr, node *flow.Node) {
	hoisted := p.invariants.groupOf[in]
	switch {
	case in.Op == ir.OpStore || in.Op == ir.OpLoad && (hoisted == nil || hoisted.Uniform):
		size := &scev.Value{Poly: sym.Const(p.f.Layout().StoreSize(in.AccessType()))}
		p.describe(in, node, in.Addr(), in.Op == ir.OpStore, size)
	case in.Op == ir.OpCall && !effects.IsMarker(in):
		p.visitCall(in, node)
	}
}

func (p *referenceFinder) visitCall(call *ir.Instr, node *flow.Node) {
	if t, ok := effects.AsTransfer(call); ok {
		size := p.values.Length(t.Len, node)
		if t.Src != nil {
			p.describe(call, node, t.Src, false, size)
		}
		p.describe(call, node, t.Dst, true, size)
		return
	}
	if p.errno.isSet && effects.Of(call).Errno.Reads() {
		p.refuseErrno(call)
	}
	for _, write := range [...]bool{false, true} {
		for i, arg := range call.CallArgs() {
			if use := effects.OfArg(call, i); write && use.Writes() || !write && use.Reads() {
				p.describe(call, node, arg, write, nil)
			}
		}
	}
}

// describe notes that an instruction touches size bytes at a pointer. A nil size is unknown.
func (p *referenceFinder) describe(in *ir.Instr, node *flow.Node, pointer ir.Value, write bool, size *scev.Value) {
	r := &reference{Instr: in, Node: node, Write: write, location: alias.Location{Ptr: pointer, Size: alias.Unknown}}
	if in.Op != ir.OpCall {
		r.location.Access = in
	}
	address := p.values.ValueAt(pointer, node)
	if address != nil && size != nil && p.locate(r, address, size) {
		p.add(r)
		return
	}
	for _, x := range [...]*scev.Value{address, size} {
		if x != nil {
			r.obstacles = append(r.obstacles, x.Poly)
		}
	}
	r.Approximate = true
	r.Unbounded = true
	r.Base = p.baseOf(pointer, node, map[ir.Value]bool{})
	switch {
	case r.Base == nil && ir.AsInstr(p.values.StripOffsets(pointer), ir.OpIntToPtr) != nil:
		p.refuse(rules.IntToPtr, in, "this address is made from an integer, so the array that it belongs to is unknown")
	case r.Base == nil || r.Base.Kind != sym.Param && address == nil:
		p.scan = append(p.scan, dataPicking(p.f, p.values, pointer, node)...)
		p.refuse(rules.VariantBasePtr, in, "which array this accesses changes from one iteration to the next")
	default:
		p.add(r)
	}
}

// locate fills in where a reference lies, unless that is not affine. Data of a small range may be part of the address:
// table[bytes[i]] is taken to read all 256 entries.
func (p *referenceFinder) locate(r *reference, address, size *scev.Value) bool {
	if size.Poly.Traits()&sym.NotAffine != 0 || slices.ContainsFunc(size.Needs, (*scev.Need).OnData) {
		return false
	}
	if bounded := p.data.boundAt(p.values, address.Poly, r.Node); bounded.Any(p.data.Involve) {
		if bounded.Traits()&sym.FromData != 0 || r.Instr.Op == ir.OpCall || r.Node.Box != nil {
			return false
		}
		address = &scev.Value{Base: address.Base, Poly: bounded, Needs: p.data.boundNeeds(p.values.Algebra, address.Needs)}
	}
	if base := p.data.boundBase(p.values, address.Base, r.Node); base != address.Base {
		if r.Instr.Op == ir.OpCall || r.Node.Box != nil || address.Poly.Traits()&sym.FromData != 0 {
			return false
		}
		address = &scev.Value{Base: base, Poly: address.Poly, Needs: p.data.boundNeeds(p.values.Algebra, address.Needs)}
	}
	data, offset := splitData(address.Poly)
	reach := data.Known()
	if !isSmall(reach) {
		return false
	}
	r.Base = address.Base
	r.Offset = offset.Plus(reach.Min)
	r.Size = size.Poly.Plus(reach.Max - reach.Min)
	r.Approximate = !data.IsConst() || r.Node.Box != nil
	_, factors, ok := p.values.Coefficients(offset)
	if !ok || slices.ContainsFunc(address.Needs, (*scev.Need).OnData) {
		return false
	}
	if p.f.Options.NoDelinearize && slices.ContainsFunc(factors, func(f sym.Factor) bool { return !f.Coef.IsConst() }) {
		return false
	}
	for row := address.Base; row.Kind == sym.Load; row = row.Of {
		if row.X.Traits()&sym.NotAffine != 0 {
			return false
		}
	}
	r.Loose = offset.Any(p.data.Involve) || p.data.Involve(r.Base)
	r.Approximate = r.Approximate || r.Loose
	r.needs = scev.Union(address.Needs, size.Needs)
	return true
}

func splitData(p sym.Poly) (data, rest sym.Poly) {
	return p.Split(func(a *sym.Atom) bool { return a.Traits&sym.FromData != 0 })
}

func isSmall(r interval.Interval) bool { return r.Within(interval.Of(-1<<24, 1<<24)) }

// baseOf finds the one pointer from which an address is derived, whatever the offset.
func (p *referenceFinder) baseOf(pointer ir.Value, at *flow.Node, seen map[ir.Value]bool) *sym.Atom {
	if x := p.values.ValueAt(pointer, at); x != nil {
		return x.Base
	}
	in := p.values.Defines(p.values.Resolve(pointer))
	if in == nil {
		return nil
	}
	seen[in] = true
	var sources []ir.Value
	switch in.Op {
	case ir.OpGEP:
		sources = in.Args()[:1]
	case ir.OpSelect:
		sources = in.Args()[1:]
	case ir.OpPhi:
		sources = in.Args()
	}
	var base *sym.Atom
	for _, source := range sources {
		if seen[p.values.StripOffsets(source)] {
			continue
		}
		next := p.baseOf(source, at, seen)
		if next == nil || base != nil && next != base {
			return nil
		}
		base = next
	}
	return base
}

// checkReferences refuses the references that the options, or the safety of the run-time check, rule out.
func checkReferences(ahead lookahead, errno errnoUse) (required Requirements, v verdict) {
	for _, r := range ahead.refs.all {
		for _, p := range r.obstacles {
			v.unify = append(v.unify, ahead.refs.rowLengths(ahead.f, p.Any)...)
		}
		switch {
		case r.Approximate && !ahead.f.Options.AllowNonAffine && !r.mayBeApproximate():
			if r.Instr.Op != ir.OpCall && (ahead.values.Depth() > 1 || ahead.f.Options.ProcessUnprofitable) {
				v.scan = append(v.scan, dataIn(ahead.f, ahead.values, r.location.Ptr, r.Node, false)...)
			}
			v.refuse(rules.NonAffineAccess, r.Instr, "this subscript is not a linear function of the loop counters")
		case r.Base.Kind == sym.Load && (r.Unbounded || !ahead.canReadRows(r)):
			v.refuse(rules.VariantBasePtr, r.Instr,
				"this array's address is loaded from memory that the loops change, or only under a condition on data")
		case errno.isSet && isErrno(r.Base.Value):
			v.refuseErrno(r.Instr)
		}
		required.Meet(r.needs, r.Instr, r.Node, ahead.domains)
	}
	return required, v
}

// mayBeApproximate reports whether the reference reads a table, or is in a box or a call that an option has admitted.
func (r *reference) mayBeApproximate() bool {
	_, transfers := effects.AsTransfer(r.Instr)
	return r.Loose || !r.Write && !r.Unbounded || r.Node.Box != nil || r.Instr.Op == ir.OpCall && !transfers
}
