package nest

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/internal/sym"
)

// An Access is Size bytes at Offset from Base.
type Access struct {
	Instr        *ir.Instr
	Node         *Node
	Pointer      ir.Value
	Write        bool
	Base         *sym.Atom
	Offset, Size sym.Poly
	// Approximate reports that only some of those bytes are touched, and Unbounded that any may be.
	Approximate, Unbounded bool

	Array *Array
	// Subscripts locate the first element, row numbers first. Count is the number of elements.
	Subscripts []sym.Poly
	Count      sym.Poly

	location  alias.Location
	needs     []*Need
	obstacles []sym.Poly // what is known of the address and size, if that is not affine
}

// Location returns the access as alias analysis sees it.
func (a *Access) Location() alias.Location { return a.location }

// AccessesOf lists what an instruction reads and then what it writes. A hoisted load has nothing.
func (n *Nest) AccessesOf(in *ir.Instr) []*Access { return n.accesses[in] }

func (n *Nest) eachAccess(visit func(*Access)) {
	n.Spend(len(n.all))
	for _, a := range n.all {
		visit(a)
	}
}

// writes reports whether the region writes through a base, or through a row of the same table.
func (n *Nest) writes(base *sym.Atom) bool {
	return slices.ContainsFunc(n.all, func(a *Access) bool { return a.Write && sameTable(a.Base, base) })
}

func sameTable(a, b *sym.Atom) bool {
	return a == b || a.Kind == sym.Load && b.Kind == sym.Load && sameTable(a.Of, b.Of)
}

func (n *Nest) findAccesses() {
	for _, node := range n.Nodes {
		for _, b := range node.blocks() {
			for in := range b.Instrs() {
				n.findAccessesOf(in, node)
			}
		}
	}
	n.Spend(len(n.all) * (len(n.all) + len(n.Hoists)) / 8) // later phases compare them in pairs
}

func (node *Node) blocks() []*ir.Block {
	switch {
	case node.Box != nil:
		return node.Box.Blocks
	case node.Block != nil:
		return []*ir.Block{node.Block}
	}
	return nil
}

func (n *Nest) findAccessesOf(in *ir.Instr, node *Node) {
	switch {
	case in.Op == ir.OpStore || in.Op == ir.OpLoad && (n.hoists[in] == nil || n.hoists[in].Uniform):
		size := &Value{Poly: sym.Const(n.Func.Layout().StoreSize(in.AccessType()))}
		n.addAccess(in, node, in.Addr(), in.Op == ir.OpStore, size)
	case in.Op != ir.OpCall || effects.IsMarker(in):
	default:
		if t, ok := effects.AsTransfer(in); ok {
			size := n.ValueAt(t.Len, node)
			if width := t.Len.Type().Bits(); width < 64 {
				size = asUnsigned(size, width)
			} else {
				size = asSigned(size, width) // a negative length is more than any object holds
			}
			size = n.pickLength(size)
			if t.Src != nil {
				n.addAccess(in, node, t.Src, false, size)
			}
			n.addAccess(in, node, t.Dst, true, size)
			return
		}
		if n.setsErrno && effects.Of(in).Errno.Reads() {
			n.refuseErrno(in)
		}
		for _, write := range [...]bool{false, true} {
			for i, arg := range in.CallArgs() {
				if use := effects.OfArg(in, i); write && use.Writes() || !write && use.Reads() {
					n.addAccess(in, node, arg, write, nil)
				}
			}
		}
	}
}

// pickLength takes a copy between a row and the rest of an array to be as long as the row.
func (n *Nest) pickLength(size *Value) *Value {
	if size == nil || len(size.Poly.Terms) != 1 || size.Poly.Terms[0].Atom.Kind != sym.Min {
		return size
	}
	least := size.Poly.Terms[0].Atom
	row, rest := least.X, least.Y
	if row.Traits()&sym.Nonlinear != 0 {
		row, rest = rest, row
	}
	if rest.Traits()&sym.Nonlinear == 0 {
		return size
	}
	picked := &Value{Needs: []*Need{nonNegative(rest.Sub(row))}}
	for _, need := range size.Needs {
		picked.Needs = append(picked.Needs, n.substNeed(need, least, row))
	}
	picked.Poly = n.Subst(size.Poly, least, row)
	return picked
}

func (n *Nest) addAccess(in *ir.Instr, node *Node, pointer ir.Value, write bool, size *Value) {
	a := &Access{Instr: in, Node: node, Pointer: pointer, Write: write, location: alias.Location{Ptr: pointer, Size: alias.Unknown}}
	if in.Op != ir.OpCall {
		a.location.Access = in
	}
	address := n.ValueAt(pointer, node)
	if address != nil && size != nil && size.Poly.Traits()&sym.NotAffine == 0 && !slices.ContainsFunc(size.Needs, (*Need).OnData) && n.describe(a, address, size) {
		a.needs = union(address.Needs, size.Needs)
		a.Approximate = a.Approximate || node.Box != nil
	} else {
		for _, x := range [...]*Value{address, size} {
			if x != nil {
				a.obstacles = append(a.obstacles, x.Poly)
			}
		}
		a.Approximate, a.Unbounded, a.Base = true, true, n.baseOf(pointer, node, map[ir.Value]bool{})
		switch {
		case a.Base == nil && n.fromInteger(pointer):
			n.refuse("IntToPtr", in, "this address is made from an integer, so the array that it belongs to is unknown")
			return
		case a.Base == nil || a.Base.Kind != sym.Param && address == nil:
			n.refuse("VariantBasePtr", in, "which array this accesses changes from one iteration to the next")
			return
		}
	}
	n.accesses[in], n.all = append(n.accesses[in], a), append(n.all, a)
}

// describe fills in where an access lies, unless that is not affine.
func (n *Nest) describe(a *Access, address, size *Value) bool {
	data, offset := splitData(address.Poly)
	if !data.IsConst() {
		r := data.Known()
		if !isSmall(r) {
			return false
		}
		a.Approximate, offset, size = true, offset.Plus(r.Min), &Value{Poly: size.Poly.Plus(r.Max - r.Min)}
	}
	_, factors, ok := n.Coefficients(offset)
	if n.Func.Options.NoDelinearize {
		ok = ok && !slices.ContainsFunc(factors, func(f sym.Factor) bool { return !f.Coef.IsConst() })
	}
	for row := address.Base; row.Kind == sym.Load; row = row.Of {
		ok = ok && row.X.Traits()&sym.NotAffine == 0
	}
	a.Base, a.Offset, a.Size = address.Base, offset, size.Poly
	return ok && !slices.ContainsFunc(address.Needs, (*Need).OnData)
}

// baseOf finds the one pointer from which an address is derived, whatever the offset.
func (n *Nest) baseOf(pointer ir.Value, at *Node, seen map[ir.Value]bool) *sym.Atom {
	if x := n.ValueAt(pointer, at); x != nil {
		return x.Base
	}
	in := n.Defines(n.Resolve(pointer))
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
		if n.derivesFrom(source, seen) {
			continue
		}
		next := n.baseOf(source, at, seen)
		if next == nil || base != nil && next != base {
			return nil
		}
		base = next
	}
	return base
}

func (n *Nest) stripOffsets(pointer ir.Value) ir.Value {
	for {
		gep := ir.AsInstr(n.Resolve(pointer), ir.OpGEP)
		if gep == nil {
			return n.Resolve(pointer)
		}
		pointer = gep.Arg(0)
	}
}

func (n *Nest) derivesFrom(pointer ir.Value, seen map[ir.Value]bool) bool {
	return seen[n.stripOffsets(pointer)]
}

func (n *Nest) fromInteger(pointer ir.Value) bool {
	return ir.AsInstr(n.stripOffsets(pointer), ir.OpIntToPtr) != nil
}

// checkAccesses refuses the accesses that the options, or the safety of the run-time check, rule out.
func (n *Nest) checkAccesses() {
	for _, a := range n.all {
		for _, p := range a.obstacles {
			n.assumeUniform(p.Any)
		}
		switch {
		case a.Approximate && !n.mayApproximate(a):
			n.refuse("NonAffineAccess", a.Instr, "this subscript is not a linear function of the loop counters")
		case a.Base.Kind == sym.Load && (a.Unbounded || !n.rowIsSound(a)):
			n.refuse("VariantBasePtr", a.Instr, "this array's address is loaded from memory that the loops change, or only under a condition on data")
		case n.setsErrno && isErrno(a.Base.Value):
			n.refuseErrno(a.Instr)
		}
		n.Require(a.needs, a.Instr)
	}
}

func (n *Nest) mayApproximate(a *Access) bool {
	_, transfers := effects.AsTransfer(a.Instr)
	return n.Func.Options.AllowNonAffine || a.Node.Box != nil || !a.Write && !a.Unbounded || a.Instr.Op == ir.OpCall && !transfers
}

func isErrno(base ir.Value) bool {
	call := ir.AsInstr(base, ir.OpCall)
	return call != nil && (strings.Contains(calleeName(call), "errno") || calleeName(call) == "__error")
}

// rowIsSound reports whether the row pointers of an access stay the same, and can be read ahead.
func (n *Nest) rowIsSound(a *Access) bool {
	for row := a.Base; row.Kind == sym.Load; row = row.Of {
		if n.writes(row.Of) || n.Func.Options.NoInvariantLoadHoisting || !n.canReadAhead(row, a.Node) {
			return false
		}
	}
	return true
}
