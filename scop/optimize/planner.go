package optimize

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A planner turns a tree of linear loops into one with tiles, vectors and threads.
//
// The files named candidates list the ways to run a subtree, those named cost price them, and those named
// build write the chosen ones as schedule nodes.
type planner struct {
	budget  *iset.Budget
	scop    *scop.Scop
	graph   *deps.Set
	opts    Options
	core    target.Core
	stmts   map[string]*stmt
	ordered []*stmt // as in the source
	probes  []*stmt
	users   map[*scop.Array][]*stmt
	edges   []edge
	// reordersSums says that the scheduler has ignored the order of reductions, whose distances may thus be negative.
	reordersSums bool
	// deepest is the greatest rank of a statement.
	deepest int
}

// A stmt is a statement with what the planner knows of it.
type stmt struct {
	*scop.Stmt
	*extent
	space    iset.Space
	accesses motion.Accesses
	body     profile
	part     bool // of a statement that was split
	// In the source it has these loops around it, moves along original in the innermost, and shares
	// that with its neighbours, of which it is one.
	around     []axis
	original   motion.Direction
	neighbours []*stmt
	// gate, if not nil, is a condition on data that lets the source skip whole loops around the statement.
	gate *gate
	// source is what the statement costs as it is written, and busy the least that one instance does.
	source cost
	busy   float64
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

func newPlanner(b *iset.Budget, s *scop.Scop, opts Options) *planner {
	p := &planner{budget: b, scop: s, opts: opts, core: opts.Target.Core, stmts: map[string]*stmt{}, users: map[*scop.Array][]*stmt{}}
	for _, model := range s.Stmts {
		st := &stmt{Stmt: model, space: iset.SetSpace(s.Params, model.Name, model.Domain.Dims())}
		st.accesses = bail.Must(motion.Of(b, s.Params, model))
		bail.Out(b.Spend(len(model.Body) * (1 + len(st.accesses))))
		st.part = slices.ContainsFunc(s.Schedule.Splits, func(split schedule.Split) bool { return slices.Contains(split.Parts, model.Name) })
		st.body = newProfile(st, opts.Target)
		p.stmts[model.Name] = st
		p.ordered = append(p.ordered, st)
		for _, a := range model.Accesses {
			if !slices.Contains(p.users[a.Array], st) {
				p.users[a.Array] = append(p.users[a.Array], st)
			}
		}
	}
	p.measure()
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
		s.around = around
		s.neighbours = neighbours
		if neighbours == nil || s.part {
			s.neighbours = []*stmt{s}
		}
		if last := len(around) - 1; last >= 0 {
			s.original = s.unit(last)
		}
		s.gate = p.findGate(s)
	}
}

// unit returns the step along one of the source's loops.
func (s *stmt) unit(dim int) motion.Direction {
	d := make(motion.Direction, s.Domain.Dims())
	d[dim] = 1
	return d
}

// units returns the steps along all the source's loops.
func (s *stmt) units() []motion.Direction {
	steps := make([]motion.Direction, s.Domain.Dims())
	for dim := range steps {
		steps[dim] = s.unit(dim)
	}
	return steps
}

// learn takes in the dependences, and with them prices the source.
func (p *planner) learn(graph *deps.Set) {
	p.graph = graph
	for _, e := range graph.Edges {
		p.edges = append(p.edges, edge{p.ordered[e.From], p.ordered[e.To], e.System, e.Reduction, e.Folds(), e.ReadsAhead(), e.Waits()})
	}
	for _, s := range p.ordered {
		var carried recurrence
		if last := len(s.around) - 1; last >= 0 && p.recursForAnySize(s) {
			waits := slices.DeleteFunc(among(p.edges, s), func(e edge) bool { return !e.waits })
			carried = p.recurrence(p.within(waits, s.around[:last]...), s.around[last])
		}
		if carried != chained && p.isInChainedCycle(s) {
			carried = chained
		}
		p.priceSource(s, carried)
	}
}

// isInChainedCycle reports whether s and a neighbour that recurs feed each other in the source's innermost loop.
func (p *planner) isInChainedCycle(s *stmt) bool {
	last := len(s.around) - 1
	if len(s.neighbours) < 2 || last < 0 || !slices.ContainsFunc(s.neighbours, p.recursForAnySize) {
		return false
	}
	edges := p.within(among(p.edges, s.neighbours...), s.around[:last]...)
	return slices.ContainsFunc(p.components(s.neighbours, edges), func(group []*stmt) bool { return len(group) > 1 && slices.Contains(group, s) })
}

func (p *planner) priceSource(s *stmt, carried recurrence) {
	s.source = p.sourceCost(s, carried)
	s.busy = p.sourceBusy(s, carried)
}

// recursForAnySize reports whether s reads an array that it writes at a distance that no parameter
// changes. Any other dependence is likely to be absent at run time, where the original gains by that.
func (p *planner) recursForAnySize(s *stmt) bool {
	params := len(p.scop.Params)
	sameParams := func(a, b []int64) bool { return a != nil && b != nil && slices.Equal(a[1:1+params], b[1:1+params]) }
	return s.readsWhatItWrites(func(r, w *motion.Access) bool { return slices.EqualFunc(r.Rows, w.Rows, sameParams) })
}

// readsWhatItWrites reports whether test holds for some read and some write of s to one array.
func (s *stmt) readsWhatItWrites(test func(r, w *motion.Access) bool) bool {
	return s.accesses.Any(func(w *motion.Access) bool {
		return w.Writes() && s.accesses.Any(func(r *motion.Access) bool { return !r.Writes() && r.Array() == w.Array() && test(r, w) })
	})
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

// steps returns how the instances of s advance along each of all the loops around it.
func (p *planner) steps(s *stmt, loops []axis) []motion.Direction {
	slopes := make([][]int64, len(loops))
	for i, a := range loops {
		slopes[i] = a[s][1+len(p.scop.Params):]
	}
	steps := make([]motion.Direction, len(loops))
	for i := range steps {
		steps[i] = motion.Along(slopes[i], without(slopes, i))
	}
	return steps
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

func indices(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
