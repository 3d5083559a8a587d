package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A Ragged loop is an innermost one whose trips come from tables, as those over the entries of a sparse matrix's row do.
// It is described as if it always had its greatest number of trips, with a guard that is false in those beyond its own.
//
// In "for r, j: for k in start[r] .. start[r+1]: s += val[k]", the inner loop has the dimension d = k - start[r], the domain
// 0 <= d < most and the guard d < start[r+1] - start[r]. The sum start[r] + d is a datum of its own, so that the check sees
// val accessed no further than it is.
type Ragged struct {
	Loop *flow.Loop
	// First is the first value of its dimension, and Trips the datum that counts its iterations.
	First sym.Poly
	Trips *Datum
	// Last is the last value of its dimension, in terms of unknowns.
	Last sym.Poly
	// Runs holds in those iterations, and Padded in all up to the greatest number. A test at the top runs once more.
	Runs, Padded *sym.Cond

	// again is the loop's own test. Unless that is at the top, a branch before the loop must skip it if it has no trips.
	again *sym.Cond
	atTop bool
}

// addRagged adds the data that a loop needs to be ragged, if it can be.
func (data Data) addRagged(values *scev.Evaluator, l *flow.Loop) Data {
	s := values.Summarize(l)
	if s == nil || len(s.Falling) != 1 || s.Falling[0].Traits&sym.Unresolved == 0 || choosesData(s.Falling[0].Poly) {
		return data
	}
	if s.Meets != sym.True && !stepsInBounds(values, l) {
		return data
	}
	d := l.Dim.Poly()
	r := &Ragged{Loop: l, First: s.Lo, again: s.Falling[0], Runs: s.Falling[0], atTop: values.TestedEarly(l, s.Falling[0])}
	if !r.atTop {
		r.Runs = values.SubstCond(r.again, l.Dim, d.Plus(-1))
	}
	var last *ir.Instr
	var pointers []*Datum
	for _, bound := range data {
		if bound.IsSum() || !r.Runs.Involves(bound.unknown) {
			continue
		}
		if slices.Contains(bound.Over, l.Dim) || bound.Instr.Op != ir.OpLoad || data.raggedAt(bound.At) != nil {
			return data
		}
		if bound.At.Loop == l {
			if !r.atTop || values.Reach(bound.At) != sym.True {
				return data
			}
			bound.At = l.Node // it is loaded at least once, and always yields the same
		}
		bound.bounds = true
		last = bound.Instr
		if last.Type().IsPtr() {
			pointers = append(pointers, bound)
		}
	}
	if last == nil {
		return data
	}
	if len(pointers) == 2 {
		length := data.newDatum(values, last, l.Node, pointers[1].Value.Sub(pointers[0].Value))
		length.between = pointers
		data = append(data, length)
	}
	r.Last = values.Div(r.Runs.Poly.Without(l.Dim), -r.Runs.Poly.Coef(l.Dim))
	r.Trips = data.newDatum(values, last, l.Node, r.Last.Sub(r.First).Plus(1))
	r.Trips.ragged = r
	r.Padded = values.LE(d.Sub(r.First).Plus(1), r.Trips.Greatest.Poly())
	all := append(data, r.Trips)
	body := l.Back
	if !r.atTop {
		body = l.Nodes[0]
	}
	for _, start := range data {
		if start.IsSum() || !start.At.Loop.Encloses(l) {
			continue
		}
		mayStart := start.Instr.Op == ir.OpLoad && start.Instr.Type().IsInt() && !slices.Contains(start.Over, l.Dim)
		if start.At.Loop == l {
			mayStart = mayStart && values.Reach(start.At) == values.Reach(body)
			start.Along = r
			start.Over = dimsAmong(l, slices.Concat(start.Over, r.Trips.Over, []*sym.Atom{l.Dim}))
		}
		if !mayStart {
			continue
		}
		place := all.newDatum(values, last, body, start.Value.Add(d))
		if values.Position(start.Instr) > values.Position(last) {
			place.Instr = start.Instr
		}
		place.Along = r
		place.Start = start
		place.Over = dimsAmong(l, slices.Concat(place.Over, r.Trips.Over))
		all = append(all, place)
	}
	return all
}

// stepsInBounds reports whether a loop's test compares a pointer that must stay within its array. Such a loop, of C++'s
// iterators, is sure to meet its end.
func stepsInBounds(values *scev.Evaluator, l *flow.Loop) bool {
	test := values.Defines(l.Exits[0].Preds[0].Origin.Term().Arg(0))
	return test != nil && slices.ContainsFunc(test.Args(), func(v ir.Value) bool {
		phi := ir.AsInstr(values.StripOffsets(v), ir.OpPhi)
		return phi != nil && phi.Block() == l.IR.Header && !slices.ContainsFunc(l.Back.Preds, func(e *flow.Edge) bool {
			step := ir.AsInstr(values.Resolve(e.Value(phi)), ir.OpGEP)
			return step == nil || !step.Flags.Has(ir.InBounds) || values.Resolve(step.Arg(0)) != ir.Value(phi)
		})
	})
}

// choosesData reports whether p has a datum in a choice, where it need not have been computed.
func choosesData(p sym.Poly) bool {
	return p.Any(func(a *sym.Atom) bool { return a.Kind == sym.Select && a.Traits&sym.Unresolved != 0 })
}

// dimsAmong returns those dimensions of a loop and the ones around it that a list has, outermost first.
func dimsAmong(l *flow.Loop, list []*sym.Atom) []*sym.Atom {
	return slices.DeleteFunc(slices.Clone(l.Dims()), func(dim *sym.Atom) bool { return !slices.Contains(list, dim) })
}

// raggedAt returns the ragged loop that a node is in, or nil.
func (data Data) raggedAt(node *flow.Node) *Ragged { return data.RaggedOf(node.Loop) }

// RaggedOf returns nil unless a loop is ragged.
func (data Data) RaggedOf(l *flow.Loop) *Ragged {
	if i := slices.IndexFunc(data, func(d *Datum) bool { return d.ragged != nil && d.ragged.Loop == l }); i >= 0 {
		return data[i].ragged
	}
	return nil
}

// passed reports whether a node of the loop runs only in the iterations that count.
func (r *Ragged) passed(values *scev.Evaluator, node *flow.Node) bool {
	return node.Loop == r.Loop && (!r.atTop || values.Reach(node).Includes(r.again))
}

// pad returns a condition without data that holds wherever one on the loop's iterations does.
func (r *Ragged) pad(g *sym.Algebra, c *sym.Cond) *sym.Cond {
	return g.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
		if leaf.Traits&sym.Unresolved == 0 {
			return leaf
		}
		// The bound is at most step·(Last + 1) - 1.
		step := -r.Runs.Poly.Coef(r.Loop.Dim)
		if rest := leaf.Poly.Sub(r.Runs.Poly.Without(r.Loop.Dim)); leaf.Kind == sym.GE && rest.Traits()&sym.Unresolved == 0 {
			return g.GE(rest.AddScaled(step, r.First.Add(r.Trips.Greatest.Poly())).Plus(-1))
		}
		return sym.True
	})
}

// enterRagged finds when the nodes of a ragged loop run. It reports false if the loop is under a condition on data, other than
// the one that skips it when it has no trips.
func (p *domainFinder) enterRagged(r *Ragged, entry occasion) bool {
	values := p.values
	l := r.Loop
	var vacuous []*sym.Cond
	if !r.atTop {
		skip := entry.guard
		if skip.Kind != sym.Data && skip.Kind != sym.NotData {
			return false
		}
		t := values.Condition(skip.Value, skip.Kind == sym.Data, l.Exits[0].Preds[0].From, false)
		if t.Cond != values.SubstCond(r.Runs, l.Dim, r.First) {
			return false
		}
		p.required.Meet(p.data.boundNeeds(values.Algebra, t.Needs), l.IR.Header.First(), l.Node, &p.Domains)
		entry.guard = sym.True
		vacuous = []*sym.Cond{r.again}
	}
	if entry.guard != sym.True {
		return false
	}
	last := r.First.Add(values.Max(sym.Const(0), r.Trips.Greatest.Poly()))
	p.extents[l.Dim] = sym.Bounds{Lo: r.First, Hi: last, HasLo: true, HasHi: true}
	l.Dim.Assumed = r.First.Assumed().Hull(last.Assumed())
	p.walk(l, entry, vacuous)
	return true
}

// boundingLoads returns the loads that would have to be data for a loop to be ragged, or nil. Some loop around it must
// leave its trips as they are. Otherwise there is nothing to run side by side, and a scan would take as long as the loops.
func (p *domainFinder) boundingLoads(l *flow.Loop) (loads []*ir.Instr) {
	exit := l.Exits[0].Preds[0]
	term := exit.Origin.Term()
	if len(l.Exits) > 1 || len(l.IR.Children) > 0 || term.Op != ir.OpCondBr || p.f.Options.NoNonAffineBranches || p.f.Options.AllowNonAffineLoops {
		return nil
	}
	test := p.values.Defines(term.Arg(0))
	if test == nil || test.Op != ir.OpICmp {
		return nil
	}
	loads = dataIn(p.f, p.values, test, exit.From, true)
	var moving []*sym.Atom
	for _, load := range loads {
		over, _ := dependsOn(p.values, load)
		moving = append(moving, over...)
	}
	if slices.Contains(moving, l.Dim) || len(dimsAmong(l, moving)) >= l.Depth-1 {
		return nil
	}
	return loads
}

// holdsInRagged strengthens what a node of a ragged loop requires as little as it can. The lengths of rows are compared
// with the loop's own trips, and not with the greatest.
func (ahead lookahead) holdsInRagged(c *sym.Cond, node *flow.Node) *sym.Cond {
	values := ahead.values
	r := ahead.data.raggedAt(node)
	if r == nil || !r.passed(values, node) {
		return ahead.data.boundCond(values, ahead.data.rowByRow(values, c), node)
	}
	counted := values.And(values.LE(r.First, r.Loop.Dim.Poly()), r.Runs)
	var parts []*sym.Cond
	for _, part := range c.Conjuncts() {
		if part.Traits&sym.NotAffine == sym.Unresolved && values.Never(values.And(counted, values.Not(part))) {
			continue
		}
		part = ahead.data.boundCond(values, part, node)
		if part.Traits&sym.Loaded != 0 && part.Involves(r.Loop.Dim) {
			part = values.Or(part, values.Not(values.GE(AsLoaded(values, r.Runs.Poly))))
		}
		parts = append(parts, part)
	}
	return values.And(parts...)
}

// rowByRow has the check load both ends of each row where c compares them, as entries[from:to] does. The greatest start
// of all rows lies beyond the least end.
func (data Data) rowByRow(values *scev.Evaluator, c *sym.Cond) *sym.Cond {
	return values.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
		ends := 0
		for _, d := range data {
			if d.bounds && leaf.Involves(d.unknown) {
				ends++
			}
		}
		if ends < 2 || leaf.Kind != sym.GE {
			return leaf
		}
		return values.GE(AsLoaded(values, leaf.Poly))
	})
}

// isPadded reports whether the address of a Load atom moves with a ragged loop, so that it may not exist beyond the loop's own trips.
func (data Data) isPadded(load *sym.Atom) bool {
	return slices.ContainsFunc(data, func(d *Datum) bool { return d.ragged != nil && load.Poly().Involves(d.ragged.Loop.Dim) })
}

// InOwnRow returns a bound on the accesses to one row of a table, given one that holds for all. Where the row's number decides the trips
// of the ragged loop that they are in, those take the place of the greatest.
func (n *Nest) InOwnRow(array *Array, bound sym.Poly, row *sym.Atom) sym.Poly {
	first := array.Accesses[0]
	r := n.Data.raggedAt(first.Node)
	differs := func(a *Access) bool {
		return a.Node.Loop != first.Node.Loop || !a.Subscripts[0].Equal(first.Subscripts[0])
	}
	if r == nil || len(array.Tables) != 1 || len(r.Trips.Over) != 1 || slices.ContainsFunc(array.Accesses, differs) {
		return bound
	}
	dim := r.Trips.Over[0]
	shift := first.Subscripts[0].Sub(dim.Poly())
	if shift.Varies() {
		return bound
	}
	trips := n.Subst(AsLoaded(n.Evaluator, r.Trips.Value), dim, row.Poly().Sub(shift))
	return n.Subst(bound, r.Trips.Greatest, n.Max(trips, sym.Const(0)))
}
