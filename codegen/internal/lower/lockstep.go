package lower

import (
	"maps"
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/simd"
)

// A lockstep is a vector loop around several statements, or around further loops. Each lane runs one iteration whole,
// and the private scalars become vectors. A team of several vectors hides the wait for their recurrences.
type lockstep struct {
	*emitter
	loop    *looptree.For
	v       int
	lanes   int // of one vector
	varying map[*scop.Op]bool
	narrow  simd.Narrowing
	// channels has the accesses that are made in bundles, by the run that makes them.
	channels map[*looptree.Run]map[*scop.Op]simd.Channel
	caches   []*laneCache
	// results has the first store of each scratch element that stays in a register until its iteration ends.
	results []runOp
}

// A runOp is an operation at one place in the tree.
type runOp struct {
	run *looptree.Run
	op  *scop.Op
}

// A member is one vector of a team.
type member struct {
	start   binding
	cells   map[*scop.Array]ir.Value
	waiting map[*scop.Op]ir.Value
	// given has the loads that were made ahead.
	given map[*scop.Op]ir.Value
}

// newLockstep returns nil for a loop that has to stay scalar.
func (e *emitter) newLockstep(f *looptree.For) *lockstep {
	if f.Lockstep == nil {
		return nil
	}
	l := &lockstep{emitter: e, loop: f, v: f.Var, channels: map[*looptree.Run]map[*scop.Op]simd.Channel{}}
	runs := looptree.Runs(f.Lockstep.Body)
	var stmts []*scop.Stmt
	for _, run := range runs {
		stmts = append(stmts, run.Stmt)
	}
	l.findResults(runs)
	l.varying = simd.VaryingTogether(stmts, l.isPrivate, func(op *scop.Op) bool {
		return slices.ContainsFunc(runs, func(run *looptree.Run) bool { return run.Varies(op, l.v) })
	})
	if e.Target.SimpleBackEnd {
		l.narrow = simd.Narrow(stmts, l.varying, nil)
	}
	l.lanes = simd.LanesTogether(stmts, l.varying, l.narrow, periodsOf(runs, l.v, l.varying), e.Target)
	if f.Lanes > 0 {
		l.lanes = min(l.lanes, f.Lanes)
	}
	if l.lanes == 1 || slices.ContainsFunc(runs, l.sharesResults) {
		return nil
	}
	if !e.b.Module().Layout.BigEndian() {
		l.findChannels(f.Lockstep.Body)
	}
	return l
}

func (l *lockstep) isPrivate(array *scop.Array) bool {
	return slices.Contains(l.loop.Private, array) || slices.ContainsFunc(l.results, func(at runOp) bool { return at.op.Access.Array == array })
}

// findResults looks for scratch arrays of which each iteration first sets an element of its own, and then uses no other.
func (l *lockstep) findResults(runs []*looptree.Run) {
	seen := map[*scop.Array]bool{}
	for _, run := range runs {
		for _, a := range run.Stmt.Accesses {
			if a.Array.Kind != scop.Temp || seen[a.Array] || l.isPrivate(a.Array) {
				continue
			}
			seen[a.Array] = true
			isElsewhere := func(other *looptree.Run) bool {
				return slices.ContainsFunc(other.Stmt.AccessesTo(a.Array), func(b *scop.Access) bool {
					return b.Approximate || b.Op() == nil || !slices.EqualFunc(run.Subscripts[a], other.Subscripts[b], looptree.Piecewise.Equal)
				})
			}
			isSure := a.Kind == scop.MustWrite && slices.Contains(l.loop.Lockstep.Body, looptree.Node(run))
			if isSure && run.Moves(a, l.v) && !slices.ContainsFunc(runs, isElsewhere) {
				l.results = append(l.results, runOp{run, a.Op()})
			}
		}
	}
}

// sharesResults reports whether lanes might write one element, as a legal schedule allows them to in a reduction.
func (l *lockstep) sharesResults(run *looptree.Run) bool {
	isOwn := func(p looptree.Piecewise) bool {
		slope, even := p.Slope(l.v)
		return even && slope != 0 && len(p) == 1 && p[0].Expr.LastVar() == l.v
	}
	return slices.ContainsFunc(reduction.Find(run.Stmt, true), func(r reduction.Reduction) bool {
		return !l.isPrivate(r.Store.Access.Array) && !slices.ContainsFunc(run.Subscripts[r.Store.Access], isOwn)
	})
}

// findChannels bundles the accesses of each series of runs that share their instance.
func (l *lockstep) findChannels(nodes []looptree.Node) {
	var series []*looptree.Run
	finish := func() {
		var ops []*scop.Op
		for _, run := range series {
			ops = append(ops, run.Stmt.Body...)
		}
		channels := simd.Interleaved(ops, periodsOf(series, l.v, l.varying), l.lanes, l.Target)
		for _, run := range series {
			l.channels[run] = channels
		}
		series = nil
	}
	for _, n := range nodes {
		run, isRun := n.(*looptree.Run)
		if !isRun || len(series) > 0 && !canFollow(series, run) {
			finish()
		}
		switch n := n.(type) {
		case *looptree.Run:
			series = append(series, n)
		case *looptree.For:
			l.findChannels(n.Body)
		case *looptree.If:
			l.findChannels(n.Body)
		}
	}
	finish()
}

func canFollow(series []*looptree.Run, next *looptree.Run) bool {
	return !slices.ContainsFunc(series, func(run *looptree.Run) bool {
		return run.Stmt == next.Stmt || !slices.EqualFunc(run.Instance, next.Instance, looptree.Expr.Equal)
	})
}

func (l *lockstep) hasChannels() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.channels)), func(c map[*scop.Op]simd.Channel) bool { return len(c) > 0 })
}

func (l *lockstep) hasGaps() bool {
	for _, channels := range l.channels {
		for _, c := range channels {
			if c.HasGaps() {
				return true
			}
		}
	}
	return false
}

// canRepeat reports whether it does no harm to run an iteration twice: it reads nothing that the loop writes.
func (l *lockstep) canRepeat() bool {
	var accesses []*scop.Access
	for _, run := range looptree.Runs(l.loop.Lockstep.Body) {
		accesses = append(accesses, run.Stmt.Accesses...)
	}
	return simd.CanRepeat(accesses, l.isPrivate)
}

// emit writes the loop. One scalar copy of the body serves for what lies before the stretch and after its vectors.
func (l *lockstep) emit(first, last ir.Value) {
	from, to := l.span(l.loop.Lockstep.Stretch)
	from = l.max(first, from)
	to = l.min(last, to)
	if l.hasGaps() {
		to = l.add(to, number(-1))
	}
	runs := l.compare(ir.SLE, l.add(from, number(int64(l.lanes-1))), to)
	runs = l.op(ir.OpAnd, l.allocateCaches(interval{from, to}, runs), runs)
	start := l.choose(runs, from, number(looptree.Beyond))
	next := l.b.Alloca(ir.I64)
	l.repeat(first, last, func(counter ir.Value) ir.Value {
		l.either(l.b.ICmp(ir.EQ, counter, start), func() { l.b.Store(l.vectors(from, to), next) }, func() {
			l.bind(l.v, index{value: counter})
			l.coldly(func() { l.emitter.nodes(l.loop.Body) })
			l.b.Store(l.b.AddNSW(counter, number(1)), next)
		})
		return l.b.Load(ir.I64, next)
	})
	l.freeCaches()
}

// vectors runs iterations from first on, of which there are enough for one vector, and returns the first that is left.
func (l *lockstep) vectors(first, last ir.Value) ir.Value {
	sizes := []int{1}
	if team := l.teamSize(); team > 1 {
		sizes = []int{team, 1}
	}
	for _, size := range sizes {
		step := int64(size * l.lanes)
		lastStart := l.add(last, number(1-step))
		if size == 1 && l.canRepeat() {
			// The last vector moves back onto the end.
			l.unbounded(l.repeat(first, last, func(counter ir.Value) ir.Value {
				l.team(l.min(counter, lastStart), size)
				return l.b.AddNSW(counter, number(step))
			}))
			return l.add(last, number(1))
		}
		l.unbounded(l.repeat(first, lastStart, func(counter ir.Value) ir.Value {
			l.team(counter, size)
			return l.b.AddNSW(counter, number(step))
		}))
		left := l.op(ir.OpAnd, l.add(l.op(ir.OpSub, last, first), number(1)), number(step-1))
		first = l.op(ir.OpSub, l.add(last, number(1)), left)
	}
	return first
}

// maxTeam bounds the copies of the body.
const maxTeam = 8

func (l *lockstep) teamSize() int { return min(max(l.loop.Lanes/l.lanes, 1), maxTeam) }

// unbounded lets a loop with vectors pause, on a target that otherwise needs its trips bounded.
func (l *lockstep) unbounded(latch *ir.Instr) {
	if l.Target.MaxVectorTrips > 0 {
		hint.Unbounded(latch)
	}
}

// team writes the body for so many vectors of iterations from start on.
func (l *lockstep) team(start ir.Value, size int) {
	members := make([]member, size)
	for i := range members {
		l.bind(l.v, index{start, int64(i * l.lanes)})
		members[i] = member{start: l.vars[l.v], cells: map[*scop.Array]ir.Value{}, waiting: map[*scop.Op]ir.Value{}, given: map[*scop.Op]ir.Value{}}
	}
	for _, run := range looptree.Runs(l.loop.Lockstep.Body) {
		for _, op := range run.Stmt.Body {
			if op.Access != nil && l.isPrivate(op.Access.Array) && members[0].cells[op.Access.Array] == nil {
				l.giveCells(members, op)
			}
		}
	}
	l.emptyCaches()
	l.nodes(l.loop.Lockstep.Body, members)
	for _, at := range l.results {
		for _, m := range members {
			l.vars[l.v] = m.start
			cell := m.cells[at.op.Access.Array]
			l.instance(at.run).inLanes(l.v, l.lanes).store(at.op, l.b.Load(cellType(cell), cell), nil)
		}
	}
}

// giveCells makes room for the private scalar that op accesses. The team shares one that does not vary.
func (l *lockstep) giveCells(members []member, op *scop.Op) {
	array := op.Access.Array
	for i, m := range members {
		switch {
		case l.varying[op]:
			m.cells[array] = l.b.Alloca(ir.VectorType(l.lanes, array.Elem))
		case i == 0:
			m.cells[array] = l.b.Alloca(array.Elem)
		default:
			m.cells[array] = members[0].cells[array]
		}
	}
}

func (l *lockstep) nodes(nodes []looptree.Node, members []member) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *looptree.If:
			l.when(l.all(n.When), func() { l.nodes(n.Body, members) })
		case *looptree.Run:
			l.run(n, members)
		case *looptree.For:
			if n.Once() {
				l.bind(n.Var, l.index(n.Lower[0]))
				l.nodes(n.Body, members)
				continue
			}
			first, last := l.bounds(n)
			l.vars[l.v] = members[0].start
			l.upToEnd(n, first, last, l.varying, func(last ir.Value) {
				rest := l.inBlocks(n, interval{first, last}, members)
				l.unbounded(l.count(n.Var, rest, last, n.Step, func() { l.nodes(n.Body, members) }))
			})
		}
	}
}

func (l *lockstep) run(run *looptree.Run, members []member) {
	instances := make([]*instance, len(members))
	for i, m := range members {
		instances[i] = l.instance(run).inLanes(l.v, l.lanes)
		instances[i].team.lanes = len(members) * l.lanes
		instances[i].team.before = i * l.lanes
		instances[i].cells = m.cells
		instances[i].narrow = l.narrow
		instances[i].channels = l.channels[run]
		instances[i].waiting = m.waiting
	}
	if gate := simd.Gate(run.Stmt); l.varying[gate] {
		l.gated(gate, instances, members)
	} else {
		l.operations(run.Stmt.Body, instances, members, maxForks)
	}
	for _, m := range members {
		maps.DeleteFunc(m.waiting, func(op *scop.Op, _ ir.Value) bool { return op.Kind == scop.Load })
	}
}

// gated writes a statement that has no effect in the lanes that fail a test. A vector in which all do skips the rest.
func (l *lockstep) gated(gate *scop.Op, instances []*instance, members []member) {
	body := instances[0].run.Stmt.Body
	tested := slices.Index(body, gate) + 1
	l.operations(body[:tested], instances, members, 0)
	for i, n := range instances {
		l.vars[l.v] = members[i].start
		l.when(n.anyLane(n.values[gate]), n.emit)
	}
}

// maxForks bounds the guards on which a statement's code branches as a whole, since each doubles what follows.
const maxForks = 2

// operations writes the rest of a statement. At a guard that is the same in all lanes, it goes on once for each outcome.
func (l *lockstep) operations(ops []*scop.Op, instances []*instance, members []member, forks int) {
	leader := instances[0]
	end := len(ops)
	if forks > 0 && len(leader.channels) == 0 {
		forksAt := func(op *scop.Op) bool {
			_, settled := leader.values[op.Guard].(*ir.Const)
			return op.Guard != nil && !l.varying[op.Guard] && !settled
		}
		if i := slices.IndexFunc(ops, forksAt); i >= 0 {
			end = i
		}
	}
	for i, n := range instances {
		l.vars[l.v] = members[i].start
		for _, op := range ops[:end] {
			switch cache := l.cacheOf(runOp{n.run, op}); {
			case i > 0 && !l.varying[op]:
				n.values[op] = leader.values[op]
			case members[i].given[op] != nil:
				n.values[op] = members[i].given[op]
			case cache != nil && n.values[op.Guard] != ir.Value(ir.Bool(false)):
				n.values[op] = n.valueWhen(n.values[op.Guard], func() ir.Value { return cache.read(members, i) })
			default:
				n.operation(op)
			}
		}
	}
	if end == len(ops) {
		return
	}
	guard := ops[end].Guard
	given := func(outcome bool) func() {
		return func() {
			copies := make([]*instance, len(instances))
			for i, n := range instances {
				copied := *n
				copied.values = maps.Clone(n.values)
				copied.gathered = maps.Clone(n.gathered)
				copied.values[guard] = ir.Bool(outcome)
				copies[i] = &copied
			}
			l.operations(ops[end:], copies, members, forks-1)
		}
	}
	l.either(leader.values[guard], given(true), given(false))
}
