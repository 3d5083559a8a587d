package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/rules"
)

// Domains says when each node runs: at those points of its domain, which is affine, where its guard is true. In
//
//	for (i = 0; i < n; i++) if (i > 2 && a[i] > 0) f();
//
// the call has the domain 0 <= i < n and i > 2, and the guard a[i] > 0.
type Domains struct {
	nodes   []occasion // by number
	extents map[*sym.Atom]sym.Bounds
}

type occasion struct{ reach, domain, guard *sym.Cond }

// Domain returns a node's domain, in the dimensions of the loops around it.
func (d *Domains) Domain(node *flow.Node) *sym.Cond { return d.nodes[node.Number].domain }

// Guard returns the tests on data that must hold for a node to run.
func (d *Domains) Guard(node *flow.Node) *sym.Cond { return d.nodes[node.Number].guard }

// Reached says when an iteration of its loop gets to a node.
func (d *Domains) Reached(node *flow.Node) *sym.Cond { return d.nodes[node.Number].reach }

// Bounds encloses the dimension of a loop, given those around it.
func (d *Domains) Bounds(dim *sym.Atom) sym.Bounds { return d.extents[dim] }

// implies reports whether, for any parameters, the domain of other plainly has a point if that of node has.
func (d *Domains) implies(node, other *flow.Node) bool {
	for other.IsHeader() {
		other = other.Loop.Node
	}
	return d.Domain(node).Includes(d.Domain(other))
}

type domainFinder struct {
	f          *Function
	values     *scev.Evaluator
	invariants *Invariants
	refs       *references
	data       Data

	Domains
	required Requirements
	verdict
}

// findDomains goes through the loops from the outside in. It also gives each dimension its assumed range.
func findDomains(f *Function, values *scev.Evaluator, invariants *Invariants, refs *references, data Data) (*Domains, Requirements, verdict) {
	p := &domainFinder{f: f, values: values, invariants: invariants, refs: refs, data: data}
	p.Domains = Domains{nodes: make([]occasion, len(values.Nodes)), extents: map[*sym.Atom]sym.Bounds{}}
	p.walk(values.Root, occasion{domain: sym.True, guard: sym.True}, nil)
	if len(p.refusals) == 0 && values.Err() == nil {
		p.checkBranches()
	}
	return &p.Domains, p.required, p.verdict
}

// walk finds when the nodes of a loop run, given when the loop does.
func (p *domainFinder) walk(l *flow.Loop, entry occasion, vacuous []*sym.Cond) {
	values := p.values
	known := map[*sym.Cond]occasion{}
	for _, node := range l.Nodes {
		reach := values.Reach(node)
		if values.Err() != nil {
			return
		}
		when, ok := known[reach]
		if !ok {
			when = occasion{reach, values.Relax(reach), entry.guard}
			if !l.IsRoot() {
				when.domain = values.And(entry.domain, values.Iterations(l, when.domain, vacuous))
			}
			if r := p.data.RaggedOf(l); r != nil {
				for _, c := range when.domain.Conjuncts() {
					if c.Traits&sym.Unresolved != 0 {
						when.guard = values.And(when.guard, c)
					}
				}
				when.domain = r.pad(values.Algebra, when.domain)
			}
			for _, c := range reach.Conjuncts() {
				if c.Traits&sym.OnData != 0 {
					when.guard = values.And(when.guard, c)
				}
			}
			known[reach] = when
		}
		p.nodes[node.Number] = when
		if node.Inner != nil {
			p.enter(node.Inner, when)
		}
	}
}

func (p *domainFinder) enter(l *flow.Loop, entry occasion) {
	s := p.values.Summarize(l)
	if r := p.data.RaggedOf(l); r != nil && p.enterRagged(r, entry) {
		return
	}
	if s == nil || p.values.Err() != nil || p.values.And(s.Falling...).Traits&sym.Unresolved != 0 {
		p.refuseBound(l)
		return
	}
	p.required.require(Shape, l.IR.Header.First(), entry.domain, s.Meets)
	vacuous := p.findVacuous(l, s, entry.domain)
	extent := p.values.Extent(l, entry.domain, vacuous)
	if !extent.HasHi {
		p.refuseBound(l)
		return
	}
	p.extents[l.Dim] = extent
	l.Dim.Assumed = interval.Between(extent.Lo.Assumed(), extent.Hi.Assumed())
	p.walk(l, entry, vacuous)
}

// findVacuous looks at the tests at the bottom of a rotated loop. The guard before such a loop
// makes them true one step before the start. If the guard is out of sight, it is assumed.
func (p *domainFinder) findVacuous(l *flow.Loop, s *scev.Summary, entry *sym.Cond) (vacuous []*sym.Cond) {
	values := p.values
	top := l.IR.Header.First()
	late := p.invariants.after(p.invariants.groupsBefore(top))
	for _, c := range s.Falling {
		before := values.SubstCond(c, l.Dim, s.Lo.Plus(-1))
		switch {
		case before == sym.True:
		case values.TestedEarly(l, c) || before == sym.False:
			continue
		case entry.Includes(before):
		case before.Traits&sym.Varying == 0 && !before.Any(late):
			p.required.require(Shape, top, entry, before)
		case !values.Never(values.And(entry, values.Not(before))):
			continue
		}
		vacuous = append(vacuous, c)
	}
	return vacuous
}

func (p *domainFinder) refuseBound(l *flow.Loop) {
	values := p.values
	culprit := l.Exits[0].Preds[0].Origin.Term()
	var lengths []*ir.Instr
	for _, exit := range slices.Backward(l.Exits) {
		if values.Path(l.Nodes[0], exit).Traits&sym.OnData == 0 {
			continue
		}
		e := exit.Preds[0]
		culprit = e.Origin.Term()
		if culprit.Op == ir.OpCondBr && e.From.Block != nil {
			test := values.Condition(culprit.Arg(0), true, e.From, true)
			lengths = append(lengths, p.refs.rowLengths(p.f, test.Cond.Any)...)
		}
	}
	// The rows of a matrix are likely to be alike, but lists of places to read from are not.
	isList := p.refs.some(func(r *reference) bool {
		return r.Node.Loop == l && (p.data.Involve(r.Base) || r.Unbounded && slices.ContainsFunc(r.obstacles, hasEntry(l)))
	})
	if loads := p.boundingLoads(l); len(loads) > 0 && (isList || len(lengths) == 0) {
		p.scan = append(p.scan, loads...)
		p.ragged = append(p.ragged, l.IR.Header)
	} else {
		p.unify = append(p.unify, lengths...)
	}
	if p.f.Options.AllowNonAffineLoops && values.CanBox(l) {
		p.box = append(p.box, l.IR.Header)
	}
	p.refuse(rules.LoopBound, culprit,
		"the number of iterations is not known when the loop starts: this exit depends on data, or not linearly on the counters")
}

// hasEntry returns a test for addresses with an integer from a table that a loop goes through, or that is added to its counter.
func hasEntry(l *flow.Loop) func(sym.Poly) bool {
	return func(address sym.Poly) bool {
		return address.Involves(l.Dim) && address.Any(func(a *sym.Atom) bool { return a.Kind == sym.Load && a.Type.IsInt() })
	}
}

// checkBranches requires what the descriptions of the branches need, and refuses those on data that cannot be guards.
func (p *domainFinder) checkBranches() {
	for _, node := range p.values.Nodes {
		for _, e := range node.Succs {
			t := p.values.EdgeTest(e)
			if len(t.Needs) > 0 {
				p.required.Meet(p.data.boundNeeds(p.values.Algebra, t.Needs), e.Origin.Term(), node, &p.Domains)
			}
			switch {
			case t.Cond.Traits&sym.OnData == 0:
			case e.Exit != nil:
				p.refuse(rules.LoopHasMultipleExits, e.Origin.Term(), "it cannot be worked out when the loop is left here rather than elsewhere")
				return
			case p.f.Options.NoNonAffineBranches:
				p.refuse(rules.NonAffBranch, e.Origin.Term(), "this branch depends on data, and such branches are turned off")
				return
			}
		}
	}
}
