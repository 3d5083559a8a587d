package optimize

import (
	"maps"
	"math"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// A lockstep keeps the source's loops, and runs one of them in vectors with all that is inside it. Each lane does a whole
// iteration, so any number of sums, selections and conditions can go along, in the variables that the source has.
//
//	for o { s = 0; for i { s += x[i] * w[o][i] }; y[o] = s }
//
// becomes the same loops on a vector s, with x[i] broadcast and w gathered from as many rows as there are lanes.
type lockstep struct {
	*planner
	stmts []*stmt
	// depth is that of the loop in the source. It moves out or in to place, past loops that have nothing else inside.
	depth, place int
	top          *schedule.Band // the source's loop at the lesser of those
	// tail is the end of the loop's body, if that must go in order. It follows each block of iterations, and rest has its statements.
	tail inTurn
	rest []*stmt
	// steps has each statement's step from lane to lane. An inner loop that slides along takes part in it.
	steps map[*stmt]motion.Direction
	// border counts the iterations at the ends, in which inner bounds or clamps differ from lane to lane.
	border   *formula.Expr
	varying  map[*scop.Op]bool
	strides  map[*scop.Op]int64
	channels map[*scop.Op]simd.Channel
	// transposed has the gathered loads that are made in blocks.
	transposed map[*scop.Op]simd.Channel
	// The loop runs a team of so many vectors at once.
	lanes, vectors int
}

// written is a statement that stays as it is, and kept is such a loop around a candidate.
type (
	written struct{ *stmt }
	kept    struct {
		*planner
		loop  *schedule.Band
		depth int
		inner candidate
	}
)

// eachNest returns a candidate that keeps the order of a subtree of the source, and has choose decide on its outermost loops.
func (p *planner) eachNest(n schedule.Node, choose func(*schedule.Band) candidate) candidate {
	switch n := n.(type) {
	case *schedule.Sequence:
		parts := make(inTurn, len(n.Children))
		for i, child := range n.Children {
			parts[i] = p.eachNest(child, choose)
		}
		return parts
	case *schedule.Band:
		return choose(n)
	}
	return written{p.under(n)[0]}
}

// bestInLockstep returns the cheapest choice of vector loops in a subtree of the source, which has so many loops around it.
func (p *planner) bestInLockstep(n schedule.Node, depth int) candidate {
	return p.eachNest(n, func(top *schedule.Band) candidate {
		var list []candidate
		for band, at := top, depth; band != nil; at++ {
			list = append(list, p.lockstepCandidates(top, depth, at)...)
			if at > depth && p.paysToSink(p.under(top), depth, at) {
				list = append(list, p.lockstepCandidates(top, at, depth)...)
			}
			band, _ = band.Child.(*schedule.Band)
		}
		// An inner loop that needs a tail is seldom the long one.
		inner := kept{p, top, depth, p.bestInLockstep(top.Child, depth+1)}
		if len(list) == 0 || !slices.ContainsFunc(lockstepsIn(inner), func(l *lockstep) bool { return l.tail != nil }) {
			list = slices.Insert(list, 0, candidate(inner))
		}
		return cheapest(list)
	})
}

// paysToSink reports whether the loop at depth should move inside those up to place, which pick the row that it writes along.
// Only around a ragged loop does the scheduler not see to that.
func (p *planner) paysToSink(stmts []*stmt, depth, place int) bool {
	return slices.ContainsFunc(stmts, isRagged) && slices.ContainsFunc(stmts, func(s *stmt) bool {
		return s.accesses.Any(func(a *motion.Access) bool {
			return a.Writes() && a.Along(s.unit(depth)) != motion.AcrossRows && a.Along(s.unit(place)) == motion.AcrossRows
		})
	})
}

// isRagged reports whether the innermost loop around s has its trips from data.
func isRagged(s *stmt) bool {
	return slices.ContainsFunc(s.Body, func(op *scop.Op) bool { return op.Ends })
}

// maxTeamOps bounds the code of a team.
const maxTeamOps = 192

func (p *planner) lockstepCandidates(top *schedule.Band, place, depth int) (list []candidate) {
	l := lockstep{planner: p, stmts: p.under(top), depth: depth, place: place, top: top}
	if !p.seemsParallel(l.stmts, min(place, depth), depth) && !l.findTail() || !l.findSteps() {
		return nil
	}
	models := make([]*scop.Stmt, len(l.stmts))
	moving := map[*scop.Op]bool{}
	l.strides = map[*scop.Op]int64{}
	ops := 0
	for i, s := range l.stmts {
		models[i] = s.Stmt
		ops += len(s.Body)
		for _, op := range s.Body {
			moving[op] = s.accesses.Moves(op, l.steps[s])
		}
	}
	bail.Out(p.budget.Spend(10 * ops))
	l.varying = simd.VaryingTogether(models, l.isPrivate, func(op *scop.Op) bool { return moving[op] })
	for _, s := range l.stmts {
		if isRagged(s) && (s.End() == nil || l.varying[s.End()]) {
			return nil // the loop would run to its greatest length
		}
		for _, a := range s.accesses {
			l.strides[a.Op] = l.findStride(s, a)
		}
	}
	var narrow simd.Narrowing
	if p.opts.Target.SimpleBackEnd {
		narrow = simd.Narrow(models, l.varying, nil)
	}
	if l.lanes = simd.LanesTogether(models, l.varying, narrow, l.stride, p.opts.Target); l.lanes == 1 {
		return nil
	}
	l.findChannels()
	l.findTransposed()
	// A loop around one statement is another candidate's, and only packing repays a move.
	isPlain := len(l.stmts) == 1 && l.tail == nil && len(l.channels) == 0 && place == len(l.stmts[0].around)-1
	sharesGathers := func(a *motion.Access) bool { return l.isGathered(l.stmts[0], a) && l.neighbours(a) != nil }
	if isPlain && !l.stmts[0].accesses.Any(sharesGathers) || place < depth && !l.packs() {
		return nil
	}
	copied := len(l.varying)
	for _, model := range models {
		for op := range simd.IndexOps(model) {
			if l.varying[op] {
				copied--
			}
		}
	}
	for l.vectors = 1; l.vectors <= 8; l.vectors *= 2 {
		if l.vectors > 1 && (isPlain || l.vectors*copied > maxTeamOps || l.vectors*l.accumulators() > p.opts.Target.Registers*5/8 || l.vectors*l.lanes > l.mostLanes()) {
			break
		}
		sized := l
		list = append(list, &sized)
	}
	return list
}

// isPrivate reports whether an array is a scalar that lives in one iteration.
func (l *lockstep) isPrivate(array *scop.Array) bool {
	return l.isLocal(array, slices.Concat(l.stmts, l.rest)) && slices.Contains(l.stmts, l.users[array][0])
}

// isLocal reports whether an array is a scalar that only some statements use, of which the first sets it.
func (p *planner) isLocal(array *scop.Array, stmts []*stmt) bool {
	users := p.users[array]
	return array.Kind == scop.Scalar && !array.LiveOut && len(users) > 1 && users[0].AccessesTo(array)[0].Kind == scop.MustWrite &&
		!slices.ContainsFunc(users, func(s *stmt) bool { return !slices.Contains(stmts, s) })
}

// seemsParallel reports whether the source's loop at some depth would carry no dependence if it stood at place. That is
// plain if each array that is written has a dimension that tells its iterations apart.
func (p *planner) seemsParallel(stmts []*stmt, place, depth int) bool {
	return p.keepsApart(stmts, place, depth, func(*scop.Array) bool { return true })
}

// keepsApart is seemsParallel for some of the arrays.
func (p *planner) keepsApart(stmts []*stmt, place, depth int, matters func(*scop.Array) bool) bool {
	byArray := map[*scop.Array]motion.Accesses{}
	for _, s := range stmts {
		for _, a := range s.accesses {
			byArray[a.Array()] = append(byArray[a.Array()], a)
		}
	}
	for array, accesses := range byArray {
		tellsApart := func(dim int) bool { return p.tellsApart(accesses, dim, place, depth) }
		if matters(array) && accesses.Any((*motion.Access).Writes) && !p.isLocal(array, stmts) && !slices.ContainsFunc(indices(array.Dims), tellsApart) {
			return false
		}
	}
	return true
}

// tellsApart reports whether some accesses to one array differ in a dimension whenever the counter at depth does, given
// those outside place. So do a[4x] and a[4x + 3], or a[3x + c] for c up to 2, but not a[x] and a[x + 1].
func (p *planner) tellsApart(accesses motion.Accesses, dim, place, depth int) bool {
	first := 1 + len(p.scop.Params)
	var constants []int64
	for _, a := range accesses {
		if !a.Access.HasSubscripts() || a.Rows[dim] == nil {
			return false
		}
		row := num.View(a.Rows[dim])
		least, greatest, isShort := p.stmts[a.Access.Stmt.Name].offsets(a.Rows[dim], first+depth+1)
		if !isShort || row.HasAny(first+place, first+depth) || !slices.Equal(a.Rows[dim][1:first+depth+1], accesses[0].Rows[dim][1:first+depth+1]) {
			return false
		}
		constants = append(constants, least, greatest)
	}
	return slices.Max(constants)-slices.Min(constants) < num.Abs(accesses[0].Rows[dim][first+depth])
}

// findSteps decides which inner loops slide along, and how wide the border is. It reports false if the lanes would seldom
// or never take the same way.
func (l *lockstep) findSteps() bool {
	l.steps = map[*stmt]motion.Direction{}
	l.border = formula.Zero
	for _, s := range l.stmts {
		if s.piece == nil || !s.piece.isPlain(l.depth) || s.trips[l.depth].Values() != l.stmts[0].trips[l.depth].Values() {
			return false
		}
		l.steps[s] = s.unit(l.depth)
		for dim := min(l.place, l.depth); dim < len(s.around); dim++ {
			if dim != l.depth && !l.untie(s, dim) {
				return false
			}
		}
	}
	// Statements that share an inner loop must agree on it.
	return !slices.ContainsFunc(l.stmts, func(s *stmt) bool {
		return slices.ContainsFunc(indices(len(s.around)), func(dim int) bool {
			return slices.ContainsFunc(l.stmts, func(other *stmt) bool { return s.around[dim][other] != nil && l.steps[other][dim] != l.steps[s][dim] })
		})
	})
}

// untie looks at one loop inside the vector loop. If its bounds or a clamp tie it to that, it must be a window: a short
// loop with bounds of its own, or with bounds that slide along.
func (l *lockstep) untie(s *stmt, dim int) bool {
	isClamped := s.accesses.Any(func(a *motion.Access) bool {
		return slices.ContainsFunc(indices(len(a.Rows)), func(i int) bool {
			return a.Rows[i] == nil && !a.Access.Approximate && a.Uses(i, dim) && a.Uses(i, l.depth)
		})
	})
	isTied := s.slantsAlong(s.unit(l.depth), s.unit(dim)) > 0
	if !isTied && !isClamped {
		return true
	}
	if dim <= max(l.depth, l.place) {
		return false
	}
	width := s.piece.width(dim, l.depth, 0)
	if sliding := s.piece.width(dim, l.depth, 1); sliding != nil && (width == nil || sliding.Values()[0] < width.Values()[0]) {
		width = sliding
		l.steps[s][dim] = 1
	}
	if width == nil || len(width.Params()) > 0 && slices.Equal(width.Params(), s.trips[l.depth].Params()) {
		return false
	}
	l.border = l.border.Max(width.Add(-1).AtLeast(0).Taken(usualBorder))
	return true
}

// usualBorder is what plans count on, whatever the samples make of a window's width.
var usualBorder = formula.Values{4, 2, 8}

func (l *lockstep) stride(op *scop.Op) int64 { return l.strides[op] }

// findStride returns by how many elements an access advances along its row from lane to lane, away from the border.
// It is zero if the access stays, or leaves its row.
func (l *lockstep) findStride(s *stmt, a *motion.Access) int64 {
	d := l.steps[s]
	if kind := a.Along(d); kind == motion.Still || kind == motion.AcrossRows || simd.IsLookup(a.Op) || a.Type != a.Array().Elem {
		return 0
	}
	last := len(a.Rows) - 1
	if a.Rows[last] != nil {
		return d.Step(a.Slopes[last][0])
	}
	if a.Access.Approximate {
		return l.courseStride(s, a)
	}
	var forms []simd.Form
	first := 1 + len(l.scop.Params)
	for _, form := range bail.Must(a.Access.Subscripts[last].Forms(l.budget, l.scop.Params)) {
		if len(form.Where.Divs) > 0 {
			return 0
		}
		forms = append(forms, simd.FormOf(form.Row[1:first], d.Step(form.Row[first:][:len(d)])))
	}
	if main := simd.MainForm(forms); main >= 0 {
		return forms[main].Step
	}
	return 0
}

// courseStride is findStride for a last subscript that has a part from data.
func (l *lockstep) courseStride(s *stmt, a *motion.Access) int64 {
	d := l.steps[s]
	first := 1 + len(l.scop.Params)
	index := a.Args[len(a.Args)-1]
	course, ok := simd.CourseOf(index, func(op *scop.Op) bool { return l.varying[op] }, func(op *scop.Op) (int64, bool) {
		row, isLinear := op.Affine.Linear(l.scop.Params)
		if !isLinear {
			return 0, false
		}
		return d.Step(row[first:]), true
	})
	if !ok || a.Column == nil || a.Writes() && l.varying[index] {
		return 0
	}
	return course.Slope + d.Step(a.Column[first:])
}

func (l *lockstep) findChannels() {
	l.channels = map[*scop.Op]simd.Channel{}
	for _, series := range l.series() {
		var ops []*scop.Op
		for _, s := range series {
			ops = append(ops, s.Body...)
		}
		maps.Copy(l.channels, simd.Interleaved(ops, l.stride, l.lanes, l.opts.Target))
	}
}

func (l *lockstep) findTransposed() {
	l.transposed = map[*scop.Op]simd.Channel{}
	for _, series := range l.series() {
		first := series[0]
		if len(l.inner(first)) == 0 || len(first.around) == max(l.depth, l.place)+1 || l.holdsLoops(first) {
			continue
		}
		var ops []*scop.Op
		steps := map[*scop.Op]int64{}
		for _, s := range series {
			ops = append(ops, s.Body...)
			for _, a := range s.accesses {
				if l.walksRows(s, a) && a.Rows[len(a.Rows)-1] != nil && !l.isWritten(a.Array()) {
					steps[a.Op] = s.original.Step(a.Slopes[len(a.Rows)-1][0])
				}
			}
		}
		maps.Copy(l.transposed, simd.Transposed(ops, func(op *scop.Op) int64 { return steps[op] }, l.lanes))
	}
}

// holdsLoops reports whether the innermost loop around s has another in it.
func (l *lockstep) holdsLoops(s *stmt) bool {
	return len(s.around[len(s.around)-1]) > len(s.neighbours)
}

// walksRows reports whether each lane goes along a row of its own in the source's innermost loop.
func (l *lockstep) walksRows(s *stmt, a *motion.Access) bool {
	moves := a.Along(s.original)
	return len(s.around) > l.depth+1 && a.Along(l.steps[s]) == motion.AcrossRows && !l.isPacked(s, a) && (moves == motion.Contiguous || moves == motion.AlongRow)
}

// mostLanes bounds a team. More rows than this crowd each other out of a set of the cache, and confuse the prefetcher.
func (l *lockstep) mostLanes() int {
	const mostRows = 16
	rows := 0
	for _, s := range l.stmts {
		for _, a := range s.sweeps(s.original) {
			if l.walksRows(s, a) && s.tripsAlong(s.original).Values()[0] > mostRows {
				rows++
			}
		}
	}
	if rows == 0 {
		return math.MaxInt
	}
	return mostRows / rows
}

// series groups the statements that follow one another in one loop.
func (l *lockstep) series() (all [][]*stmt) {
	for i, s := range l.stmts {
		if i == 0 || !slices.Contains(s.neighbours, l.stmts[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// inner returns the steps of the loops inside the vector loop, outermost first.
func (l *lockstep) inner(s *stmt) []motion.Direction {
	return l.order(s)[l.place+1:]
}

// order returns the steps of all loops around s, outermost first.
func (l *lockstep) order(s *stmt) []motion.Direction {
	return slices.Insert(without(s.units(), l.depth), l.place, l.steps[s])
}

func (l *lockstep) isGathered(s *stmt, a *motion.Access) bool {
	_, isBundled := l.channels[a.Op]
	return a.Along(l.steps[s]) != motion.Still && num.Abs(l.stride(a.Op)) != 1 && !isBundled
}

// neighbours returns the loads that a gather makes together with a, or nil.
func (l *lockstep) neighbours(a *motion.Access) []*scop.Op {
	return simd.Neighbours(a.Op, l.lanes, l.opts.Target)
}

// isPacked reports whether an operand comes from a panel.
func (l *lockstep) isPacked(s *stmt, a *motion.Access) bool {
	return !l.opts.NoScratch && !a.Access.Approximate && l.isGathered(s, a) && !l.isWritten(a.Array()) && !l.varying[a.Guard] && !l.varying[simd.Gate(s.Stmt)] && len(l.reuses(s, a)) > 0
}

func (l *lockstep) isWritten(array *scop.Array) bool {
	return len(array.InPlace) > 0 || slices.ContainsFunc(l.users[array], func(user *stmt) bool {
		return slices.Contains(l.stmts, user) && user.accesses.Any(func(w *motion.Access) bool { return w.Writes() && w.Array() == array })
	})
}

// reuses returns the inner loops that read the same elements again.
func (l *lockstep) reuses(s *stmt, a *motion.Access) []motion.Direction {
	return slices.DeleteFunc(l.inner(s), func(d motion.Direction) bool { return a.Along(d) != motion.Still })
}

func (l *lockstep) packs() bool {
	return slices.ContainsFunc(l.stmts, func(s *stmt) bool {
		return s.accesses.Any(func(a *motion.Access) bool { return l.isPacked(s, a) })
	})
}

// accumulators counts the vectors that one member of the team keeps at once, at the most.
func (l *lockstep) accumulators() (most int) {
	for _, series := range l.series() {
		kept := map[*scop.Array]bool{}
		for _, s := range series {
			for _, a := range s.accesses {
				if l.varying[a.Op] && l.isPrivate(a.Array()) {
					kept[a.Array()] = true
				}
			}
		}
		most = max(most, len(kept))
	}
	return most
}
