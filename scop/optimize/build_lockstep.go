package optimize

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

func (w written) build() schedule.Node { return &schedule.Leaf{Stmt: w.Name} }

// isThreaded reports whether the loop is an outermost one that threads can share. Its variables must be the lanes' own.
func (k kept) isThreaded() bool {
	stmts := k.under(k.loop)
	private := slices.DeleteFunc(privateIn(k.inner), handedOnIn(k.inner))
	isShared := func(a *motion.Access) bool {
		return a.Writes() && a.Array().Kind == scop.Scalar && !slices.Contains(private, a.Array())
	}
	return k.depth == 0 && k.usesThreads() && k.seemsParallel(stmts, 0, 0) && !slices.ContainsFunc(stmts, func(s *stmt) bool { return s.accesses.Any(isShared) })
}

func (k kept) build() schedule.Node {
	loop := k.loop.Loops[0]
	if k.isThreaded() {
		loop = k.parallel(loop)
	}
	return inside([]schedule.Loop{loop}, k.inner.build())
}

func (l *lockstep) isThreaded() bool {
	return min(l.place, l.depth) == 0 && l.tail == nil && l.usesThreads()
}

// threadTeams is the teams that a thread takes at a time.
const threadTeams = 4

func (l *lockstep) build() schedule.Node {
	along := l.stmts[0].around[l.depth]
	vector := loop(l.stmts, along, 1)
	vector.Kind = schedule.Vector
	vector.Lanes = l.vectors * l.lanes
	vector.Packs = l.packs()
	loops := []schedule.Loop{vector}
	if l.isThreaded() {
		loops = slices.Insert(loops, 0, l.parallel(loop(l.stmts, along, threadTeams*vector.Lanes)))
	}
	if l.tail != nil {
		return l.withTail(inside(loops, l.buildInside(l.top, l.place)))
	}
	if l.place <= l.depth {
		return inside(loops, l.buildInside(l.top, l.place))
	}
	band := l.top
	var passed []schedule.Loop
	for range l.place - l.depth {
		band = band.Child.(*schedule.Band)
		passed = append(passed, band.Loops[0])
	}
	if l.isThreaded() {
		passed, loops = slices.Insert(passed, 0, loops[0]), loops[1:]
	}
	return inside(slices.Concat(passed, loops), l.buildInside(band.Child, l.place+1))
}

// buildInside returns the source's subtree without the vector loop, and with the loops that slide counted from it.
func (l *lockstep) buildInside(n schedule.Node, depth int) schedule.Node {
	switch n := n.(type) {
	case *schedule.Sequence:
		children := make([]schedule.Node, len(n.Children))
		for i, child := range n.Children {
			children[i] = l.buildInside(child, depth)
		}
		return schedule.InTurn(children...)
	case *schedule.Band:
		child := l.buildInside(n.Child, depth+1)
		if depth == l.depth {
			return child
		}
		at := map[string]iset.PwAff{}
		for _, s := range l.under(n) {
			at[s.Name] = iset.Var(s.space, depth).Sub(iset.Var(s.space, l.depth).Scale(l.steps[s][depth]))
		}
		return inside([]schedule.Loop{{At: at}}, child)
	}
	return n
}

// lockstepsIn lists the vector loops of a candidate.
func lockstepsIn(c candidate) (all []*lockstep) {
	switch c := c.(type) {
	case priced:
		return lockstepsIn(c.candidate)
	case kept:
		return lockstepsIn(c.inner)
	case inTurn:
		for _, part := range c {
			all = append(all, lockstepsIn(part)...)
		}
	case *lockstep:
		return []*lockstep{c}
	}
	return all
}

// privateIn lists the scalars that the lanes of those loops keep.
func privateIn(c candidate) (scalars []*scop.Array) {
	for _, l := range lockstepsIn(c) {
		for _, array := range l.scop.Arrays {
			if l.isPrivate(array) {
				scalars = append(scalars, array)
			}
		}
	}
	return scalars
}

// handedOnIn returns a test for those of them that a tail uses.
func handedOnIn(c candidate) func(*scop.Array) bool {
	return func(scalar *scop.Array) bool {
		return slices.ContainsFunc(lockstepsIn(c), func(l *lockstep) bool { return l.handsOn(scalar) })
	}
}

// searchBias is how much longer than its rival a search in lockstep may take at the samples. Their sums are long, but those of
// most searches are short, and then a rival that passes each through memory is several times as slow.
const searchBias = 3

// planLockstep returns a plan that keeps the source's loops and runs some in vectors. It returns nil unless that beats
// the rival, which may be nil.
func planLockstep(b *iset.Budget, s *scop.Scop, opts Options, rival *Result) (_ *Result, err error) {
	defer bail.Catch(&err)
	if opts.Target.VectorBits == 0 || len(opts.TileSizes) > 0 && rival != nil && !opts.Force {
		return nil, nil
	}
	p := newPlanner(b, s, opts)
	beats := func(c candidate) bool {
		if len(lockstepsIn(c)) == 0 {
			return false
		}
		score := c.cost().score()
		if rival != nil && slices.ContainsFunc(lockstepsIn(c), (*lockstep).searches) {
			return score < searchBias*rival.Prediction.after.score() && minGain*score < p.source().score()
		}
		if rival != nil {
			return score < rival.Prediction.after.score()
		}
		return minGain*score < p.source().score()
	}
	// A first look needs no dependences.
	for _, s := range p.ordered {
		if s.body.vectors {
			return nil, nil
		}
		p.priceSource(s, s.worstRecurrence())
	}
	if !beats(p.bestInLockstep(s.Schedule.Root, 0)) {
		return nil, nil
	}
	options := deps.Options{Reassociate: opts.Reassociate}
	p.learn(bail.Must(options.Compute(b, s)))
	best := p.bestInLockstep(s.Schedule.Root, 0)
	if !beats(best) {
		return nil, nil
	}
	for _, scalar := range privateIn(best) {
		_, users := s.Users(scalar)
		shared, _ := s.Schedule.Shared(users...)
		if handedOnIn(best)(scalar) {
			shared = shared[:1]
		}
		if s, err = s.Privatize(b, schedule.Private{Scalar: scalar.Name, Dims: len(shared)}); errors.Is(err, scop.ErrNotPrivate) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	tree := s.Schedule.WithRoot(best.build())
	result := &Result{Scop: s, Tree: tree, Transformations: p.describe(tree).names(), Prediction: p.predict(best, tree)}
	if !opts.Force {
		if !result.Prediction.everGains() {
			return nil, nil
		}
		result.Gain = result.Prediction.gain
	}
	return result, checkOwn(b, bail.Must(options.Compute(b, s)), tree)
}
