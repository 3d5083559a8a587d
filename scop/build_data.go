package scop

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/rules"
)

// end returns the least or the greatest value of a datum.
func (x *exprs) end(d *nest.Datum, a *sym.Atom) *Expr {
	if d.IsChoice() {
		least, greatest := x.m.nest.Ends(d)
		if a == d.Least {
			return x.poly(least)
		}
		return x.poly(greatest)
	}
	op, word := ExprLeast, "least"
	if a == d.Greatest {
		op, word = ExprGreatest, "greatest"
	}
	e := x.node(op, 0, x.scan(d))
	text := x.m.nest.Func.InSource(d.Instr).Text
	switch {
	case d.IsSum() && d.Along == nil:
		text = fmt.Sprint("trips on line ", d.At.Inner.IR.Pos().Line)
	case d.IsSum():
		text = x.m.nest.Func.InSource(d.Start.Instr).Text + " + trips so far"
	}
	e.Name = fmt.Sprintf("%s(%s)", word, text)
	e.identifier = x.m.name(word)
	return e
}

// scan returns the loops over the values of a datum.
func (x *exprs) scan(d *nest.Datum) *Expr {
	if x.scans[d] != nil {
		return x.scans[d]
	}
	n := x.m.nest
	domain := n.Domain(d.At)
	if d.Along != nil {
		domain = x.aroundRagged(d)
	}
	indexed := func(p sym.Poly) sym.Poly {
		for k, dim := range d.Over {
			p = n.Subst(p, dim, n.Index(k).Poly())
		}
		return p
	}
	var indices []*sym.Atom
	for k, dim := range d.Over {
		indices = append(indices, n.Index(k))
		domain = n.SubstCond(domain, dim, indices[k].Poly())
	}
	if len(indices) == 0 {
		indices = []*sym.Atom{n.Index(0)} // a loop of at most one trip keeps the load conditional
		domain = n.And(domain, n.EQ(indices[0].Poly()))
	}
	scan := &Expr{Op: ExprScan, Args: []*Expr{nil}}
	for k, index := range indices {
		if r := d.Along; r != nil && d.Over[k] == r.Loop.Dim {
			first := indexed(r.First)
			last := indexed(nest.AsLoaded(n.Evaluator, r.Trips.Value)).Plus(-1)
			if d.IsSum() {
				// It grows by one in each iteration, so its ends are those of the first and the last.
				value := nest.AsLoaded(n.Evaluator, n.Subst(d.Value, r.Loop.Dim, r.First))
				scan.Args[0] = x.poly(indexed(value).Add(n.Mul(index.Poly(), last)))
				first, last = sym.Const(0), n.Min(last, sym.Const(1))
			}
			scan.Args = append(scan.Args, x.poly(first), x.poly(first.Add(last)))
			continue
		}
		// Between the pieces of a domain, a table need have no entries.
		stretches := n.Stretches(domain, index.Poly(), indices[:k]...)
		loop, ok := x.m.cover(stretches)
		if !ok || len(stretches) > 1 && (len(indices) > 1 || !x.staysBetweenEnds(d)) {
			bail.Out(x.m.reject(rules.NonAffineAccess, d.Instr, "the entries that this subscript comes from do not form a range"))
		}
		scan.Args = append(scan.Args, loop.Lo, loop.Hi)
	}
	switch {
	case !d.IsSum():
		scan.Args[0] = x.formula(d.Instr, d.Instr, indexed)
	case d.Along == nil:
		scan.Args[0] = x.poly(indexed(nest.AsLoaded(n.Evaluator, d.Value)))
	}
	x.scans[d] = x.ranked(scan)
	x.scanned[scan] = n.Position(d.Instr)
	if d.Instr.Op == ir.OpLoad && !n.Func.Checked {
		// Nothing tests the table's length, so it is known to be there only if the loops run to their ends.
		x.scanned[scan] = afterAll
	}
	return scan
}

// aroundRagged returns the domain of a datum in a ragged loop, without the bounds of that.
func (x *exprs) aroundRagged(d *nest.Datum) *sym.Cond {
	n := x.m.nest
	r := d.Along
	counter := r.Loop.Dim
	if d.IsSum() {
		return n.Domain(r.Loop.Node)
	}
	rest := slices.DeleteFunc(slices.Clone(n.Domain(d.At).Conjuncts()), func(c *sym.Cond) bool {
		return c == r.Padded || c == n.LE(r.First, counter.Poly())
	})
	if n.And(rest...).Involves(counter) {
		bail.Out(x.m.reject(rules.NonAffineAccess, d.Instr, "the entries that this subscript comes from do not form a range"))
	}
	return n.And(rest...)
}

// staysBetweenEnds reports whether all that a scan reads lies between what it reads first and last. That is not so for
// table[min(i, n - i)].
func (x *exprs) staysBetweenEnds(d *nest.Datum) bool {
	if d.IsSum() || d.Along != nil {
		return false
	}
	if d.Instr.Op != ir.OpLoad {
		return true
	}
	n := x.m.nest
	address := n.ValueAt(d.Instr.Addr(), n.NodeOf(d.Instr))
	return !address.Base.Varies() && !address.Poly.Any(func(a *sym.Atom) bool { return a.Varies() && a.Kind != sym.Dim && a.Kind != sym.Product })
}

// scansHoistedTable reports whether the place or the length of a table that is scanned comes from a hoist.
func (x *exprs) scansHoistedTable() bool {
	for scan, position := range x.scanned {
		if position == afterAll && x.rank(scan) > 0 {
			return true
		}
	}
	return false
}

// formula returns an instruction that goes into a datum, as a function of the scan's indices.
func (x *exprs) formula(in, root *ir.Instr, indexed func(sym.Poly) sym.Poly) *Expr {
	n := x.m.nest
	if in.Op == ir.OpLoad {
		return x.poly(indexed(nest.AsLoaded(n.Evaluator, n.Datum(in).Poly())))
	}
	e := &Expr{Op: ExprApply, Value: in, Type: in.Type(), Name: x.m.scalarName(in)}
	for _, arg := range in.Args() {
		switch fixed, described := n.Invariant(arg), nest.Described(n.Evaluator, arg, root); {
		case fixed != nil:
			operand := &Expr{Op: ExprValue, Value: fixed, Type: fixed.Type()}
			x.ranks[operand] = n.Rank(n.Param(fixed))
			e.Args = append(e.Args, operand)
		case described != nil:
			e.Args = append(e.Args, x.poly(indexed(described.Poly)))
		default:
			e.Args = append(e.Args, x.formula(n.Resolve(arg).(*ir.Instr), root, indexed))
		}
	}
	return x.ranked(e)
}

// lastScan returns the position of the last instruction whose values some expressions scan, and whether there is one.
func (x *exprs) lastScan(list []*Expr) (position int, scans bool) {
	seen := map[*Expr]bool{}
	for _, e := range list {
		if e == nil || len(x.scanned) == 0 {
			continue
		}
		e.walk(seen, func(part *Expr) bool {
			if part.Op == ExprScan {
				position = max(position, x.scanned[part])
				scans = true
			}
			return true
		})
	}
	return position, scans
}

// loosen describes an access of which some subscripts have a part from data, and leaves it free in those dimensions.
func (s stmtBuilder) loosen(access *Access, a *nest.Access) {
	both := s.columns
	touched := sym.True
	for dim, subscript := range a.Subscripts {
		data, exact := subscript.Split(s.nest.Data.Involve)
		access.Subscripts = append(access.Subscripts, s.columns.function(s.part.Domain, exact))
		element := s.nest.NewUnknown()
		both = both.with(element)
		if data.IsConst() {
			touched = s.nest.And(touched, s.nest.EQ(element.Poly().Sub(exact)))
		} else {
			access.Loose = append(access.Loose, dim)
		}
	}
	if a.Count.Is(1) {
		access.Relation = iset.MapFromConjunctions(access.Relation.Space(), both.conjunctions(touched)...)
	}
}
