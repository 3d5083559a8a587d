package optimize

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A planner turns a tree of linear loops into one with tiles, vectors and threads.
type planner struct {
	budget *iset.Budget
	scop   *scop.Scop
	graph  *deps.Set
	opts   Options
	stmts  map[string]*stmt
	edges  []edge
	// deepest is the greatest dimension of a statement's domain.
	deepest int
}

// A stmt is a statement with what the planner knows of it.
type stmt struct {
	*scop.Stmt
	space    iset.Space
	accesses []*access
	// extent is the dimension of its domain: the number of iterators that no equality fixes.
	extent int
	body   profile
	part   bool // of a statement that was split
	// In the source it has these loops around it, moves along original in the innermost, and shares
	// that with its neighbours, of which it is one.
	around     []axis
	original   direction
	neighbours []*stmt
	// baseline is the cycles that an instance takes in the original nest.
	baseline float64
}

// An axis is a loop as a row over each statement's constant, parameters and iterators.
type axis map[*stmt][]int64

// A site is a place in the tree being planned.
type site struct {
	outer    []axis
	edges    []edge // between the statements here, in one iteration of outer
	threaded bool   // one of the outer loops is spread over threads
}

// of narrows a site to some of its statements.
func (at site) of(stmts []*stmt) site {
	at.edges = among(at.edges, stmts...)
	return at
}

// A plan is a scheduled subtree.
type plan struct {
	node schedule.Node
	// cycles is the predicted time, in instances of the deepest statements.
	cycles  float64
	done    transformations
	reaches []reach
}

func newPlanner(m *rewrite, opts Options) *planner {
	s := m.Scop
	p := &planner{budget: m.budget, scop: s, opts: opts, stmts: map[string]*stmt{}}
	for _, model := range s.Stmts {
		st := &stmt{Stmt: model, space: iset.SetSpace(s.Params, model.Name, model.Domain.Dims()), extent: p.extent(model.Domain)}
		for _, op := range model.Body {
			if op.Access != nil {
				st.accesses = append(st.accesses, p.newAccess(op))
			}
		}
		bail.Out(p.budget.Spend(len(model.Body) * (1 + len(st.accesses))))
		_, whole := m.parts[model.Name]
		st.part, st.body = !whole, newProfile(st, opts.Target)
		p.stmts[model.Name], p.deepest = st, max(p.deepest, st.extent)
	}
	p.survey(s.Schedule.Root, nil, nil)
	return p
}

// survey notes where the statements below n stand in the source, given the loops around n and the
// statements directly in the last of those.
func (p *planner) survey(n schedule.Node, around []axis, neighbours []*stmt) {
	switch n := n.(type) {
	case *schedule.Band:
		p.survey(n.Child, slices.Concat(around, p.axes(n)), nil)
	case *schedule.Sequence:
		for _, child := range n.Children {
			if leaf, ok := child.(*schedule.Leaf); ok {
				neighbours = append(neighbours, p.stmts[leaf.Stmt])
			}
		}
		for _, child := range n.Children {
			p.survey(child, around, neighbours)
		}
	case *schedule.Leaf:
		s := p.stmts[n.Stmt]
		if s.around, s.neighbours = around, neighbours; neighbours == nil || s.part {
			s.neighbours = []*stmt{s}
		}
		if last := len(around) - 1; last >= 0 {
			s.original = p.direction(s, around[last], around[:last])
		}
	}
}

// learn takes in the dependences.
func (p *planner) learn(graph *deps.Set) {
	p.graph = graph
	for _, e := range graph.Edges {
		p.edges = append(p.edges, edge{p.stmts[p.scop.Stmts[e.From].Name], p.stmts[p.scop.Stmts[e.To].Name], e.System, e.Reduction})
	}
	for _, model := range p.scop.Stmts {
		s := p.stmts[model.Name]
		var recurs, blocked bool
		if last := len(s.around) - 1; last >= 0 && p.recursForAnySize(s) {
			recurs, blocked = p.recurrence(p.within(among(p.edges, s), s.around[:last]...), s.around[last])
		}
		s.baseline = p.baseline(s, recurs, blocked)
	}
}

// recursForAnySize reports whether s reads an array that it writes at a distance that no parameter
// changes. Any other dependence is likely to be absent at run time, where the original gains by that.
func (p *planner) recursForAnySize(s *stmt) bool {
	params := len(p.scop.Params)
	sameParams := func(a, b []int64) bool { return a != nil && b != nil && slices.Equal(a[1:1+params], b[1:1+params]) }
	return s.readsWhatItWrites(func(r, w *access) bool { return slices.EqualFunc(r.rows, w.rows, sameParams) })
}

// readsWhatItWrites reports whether test holds for some read and some write of s to one array.
func (s *stmt) readsWhatItWrites(test func(r, w *access) bool) bool {
	return slices.ContainsFunc(s.accesses, func(w *access) bool {
		return w.writes() && slices.ContainsFunc(s.accesses, func(r *access) bool {
			return !r.writes() && r.Access.Array == w.Access.Array && test(r, w)
		})
	})
}

func (p *planner) extent(domain iset.Set) (extent int) {
	for _, c := range bail.Must(domain.RawConjunctions(p.scop.Params)) {
		var fixed poly.Basis
		for _, row := range c.Eqs {
			if iterators := num.View(row[1+len(p.scop.Params):]); iterators.Last() < domain.Dims() {
				fixed.Add(iterators)
			}
		}
		extent = max(extent, domain.Dims()-fixed.Rank())
	}
	return extent
}

func (p *planner) under(n schedule.Node) []*stmt {
	var stmts []*stmt
	for _, name := range n.Stmts() {
		stmts = append(stmts, p.stmts[name])
	}
	return stmts
}

// only returns the tree below n without the other statements.
func only(n schedule.Node, stmts []*stmt) schedule.Node {
	names := make([]string, len(stmts))
	for i, s := range stmts {
		names[i] = s.Name
	}
	return (&schedule.Tree{Root: n}).Only(names...).Root
}

func (p *planner) axes(band *schedule.Band) []axis {
	axes := make([]axis, len(band.Loops))
	for i, loop := range band.Loops {
		axes[i] = axis{}
		for _, s := range p.under(band) {
			row, ok := loop.At[s.Name].Linear(p.scop.Params)
			if !ok {
				bail.Out(fmt.Errorf("the loop at %v is not linear", loop.At[s.Name]))
			}
			axes[i][s] = row
		}
	}
	return axes
}

// path returns the axes of the loops in n that are around s.
func (p *planner) path(n schedule.Node, s *stmt) []axis {
	switch n := n.(type) {
	case *schedule.Band:
		return append(p.axes(n), p.path(n.Child, s)...)
	case *schedule.Sequence:
		for _, child := range n.Children {
			if slices.Contains(child.Stmts(), s.Name) {
				return p.path(child, s)
			}
		}
	}
	return nil
}

// best plans each nest of the scheduler's tree, in its new order or, if that is no better, the old.
func (p *planner) best(root schedule.Node) plan {
	nests := []schedule.Node{root}
	if seq, ok := root.(*schedule.Sequence); ok {
		nests = seq.Children
	}
	var plans []plan
	for _, nest := range nests {
		at := site{edges: among(p.edges, p.under(nest)...)}
		chosen := p.plan(nest, at)
		if !p.opts.Force && p.gain(chosen) < minGain {
			if old := p.plan(only(p.scop.Schedule.Root, p.under(nest)), at); old.cycles < chosen.cycles {
				chosen = old
			}
		}
		plans = append(plans, chosen)
	}
	all := inTurn(plans)
	if all.node == nil {
		all.node = root
	}
	all.done |= p.regrouped(root)
	return all
}

// regrouped compares which statements share their outermost loop before and after scheduling.
func (p *planner) regrouped(root schedule.Node) (done transformations) {
	nestOf := func(n schedule.Node) map[string]int {
		nests := map[string]int{}
		if seq, ok := n.(*schedule.Sequence); ok {
			for i, child := range seq.Children {
				for _, name := range child.Stmts() {
					nests[name] = i
				}
			}
		}
		return nests
	}
	before, after := nestOf(p.scop.Schedule.Root), nestOf(root)
	for _, a := range p.scop.Stmts {
		for _, b := range p.scop.Stmts {
			switch was, is := before[a.Name] == before[b.Name], after[a.Name] == after[b.Name]; {
			case was && !is:
				done |= distributed
			case is && !was:
				done |= fused
			}
		}
	}
	return done
}

func inTurn(plans []plan) (all plan) {
	nodes := make([]schedule.Node, len(plans))
	for i, p := range plans {
		nodes[i], all.cycles, all.done = p.node, all.cycles+p.cycles, all.done|p.done
		all.reaches = append(all.reaches, p.reaches...)
	}
	all.node = sequence(nodes)
	return all
}

func (p *planner) plan(n schedule.Node, at site) plan {
	switch n := n.(type) {
	case *schedule.Sequence:
		plans := make([]plan, len(n.Children))
		for i, child := range n.Children {
			plans[i] = p.plan(child, at.of(p.under(child)))
		}
		return inTurn(plans)
	case *schedule.Band:
		if !n.Permutable && len(n.Loops) > 1 {
			n = &schedule.Band{Loops: n.Loops[:1], Child: &schedule.Band{Loops: n.Loops[1:], Child: n.Child}}
		}
		return p.planBand(&band{planner: p, site: at, stmts: p.under(n), axes: p.axes(n), child: n.Child})
	}
	s := p.under(n)[0]
	var d direction
	if len(at.outer) > 0 {
		last := len(at.outer) - 1
		d = p.direction(s, at.outer[last], at.outer[:last])
	}
	return plan{node: n, cycles: p.weight(s) * (s.scalarCycles(d) + s.memoryCycles(d))}
}

// direction returns how the instances of s advance along an axis while the others stand still.
func (p *planner) direction(s *stmt, along axis, others []axis) direction {
	first, dims := 1+len(p.scop.Params), s.Domain.Dims()
	var fixed poly.Basis
	for _, a := range others {
		fixed.Add(num.View(a[s][first:]))
	}
	if fixed.Rank() != dims-1 {
		return nil
	}
	d := fixed.Normal(dims)
	switch step := num.View(along[s][first:]).Dot(d).Sign(); {
	case step == 0:
		return nil
	case step < 0:
		d = d.Neg()
	}
	return bail.Must(d.Words())
}

// loop makes a schedule loop over floor(a/size), for the given statements.
func loop(stmts []*stmt, a axis, size int) schedule.Loop {
	at := make(map[string]iset.PwAff, len(stmts))
	for _, s := range stmts {
		if at[s.Name] = iset.Linear(s.space, a[s]); size > 1 {
			at[s.Name] = at[s.Name].FloorDiv(int64(size))
		}
	}
	return schedule.Loop{At: at}
}

// wavefront makes a loop over the sum of the loops.
func wavefront(loops ...schedule.Loop) schedule.Loop {
	at := map[string]iset.PwAff{}
	for name, sum := range loops[0].At {
		for _, l := range loops[1:] {
			sum = sum.Add(l.At[name])
		}
		at[name] = sum
	}
	return schedule.Loop{At: at}
}

// inside puts loops around a plan.
func (pl plan) inside(loops ...schedule.Loop) plan {
	if len(loops) > 0 {
		pl.node = &schedule.Band{Loops: loops, Child: pl.node}
	}
	return pl
}

// without returns a copy of a list that lacks the given places; negative ones are ignored.
func without[T any](list []T, places ...int) []T {
	var out []T
	for i, x := range list {
		if !slices.Contains(places, i) {
			out = append(out, x)
		}
	}
	return out
}
