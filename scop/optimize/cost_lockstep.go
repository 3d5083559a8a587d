package optimize

import (
	"maps"
	"math"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/simd"
)

func (w written) cost() cost {
	return w.source.plus(always(w.instances().Scale((w.body.newTrip - w.body.trip) / float64(len(w.neighbours)))))
}

func (k kept) cost() cost {
	if !k.isThreaded() {
		return k.inner.cost()
	}
	return k.shared(k.inner.cost(), formula.One)
}

// scalarLoss is how much longer than in the source an iteration takes that no vector covers.
const scalarLoss = 1.2

func (l *lockstep) cost() cost {
	first := l.stmts[0]
	trips := first.trips[l.depth]
	inside := trips.Minus(l.border)
	if slices.ContainsFunc(slices.Collect(maps.Values(l.channels)), func(c simd.Channel) bool { return c.HasGaps() }) {
		inside = inside.Add(-1)
	}
	// The vectors at the ends of a clamped row gather, which is about as slow as the source.
	if slices.ContainsFunc(l.stmts, func(s *stmt) bool {
		return s.accesses.Any(func(a *motion.Access) bool {
			return a.Access.Approximate && l.stride(a.Op) != 0 && l.varying[a.Args[len(a.Args)-1]]
		})
	}) {
		inside = inside.Add(-float64(l.lanes))
	}
	inside = inside.AtLeast(0)
	lanes := int64(l.lanes)
	size := int64(l.vectors) * lanes
	singles := inside.Mod(size).FloorDiv(lanes)
	covered := inside.FloorDiv(lanes).Scale(float64(lanes))
	if l.canRepeat() {
		fills := inside.Exceeds(float64(lanes - 1))
		singles = inside.Mod(size).CeilDiv(lanes).Times(fills)
		covered = inside.Times(fills)
	}
	team := l.teamCycles(l.vectors)
	single := team
	if l.vectors > 1 {
		single = l.teamCycles(1)
	}
	entry := first.across(l.order(first)[l.place:]...).Scale(l.entryCycles())
	alone := trips.Minus(covered).Over(trips).Scale(scalarLoss)
	total := func(team, single, source *formula.Expr) *formula.Expr {
		return inside.FloorDiv(size).Times(team).Plus(singles.Times(single), source.Times(alone), entry)
	}
	source := sourceOf(l.stmts)
	c := always(total(team.open, single.open, source.open).Max(l.streamCycles()).Plus(l.oversizeCycles(source.open)))
	if source.shut != source.open {
		c.shut = total(team.shut, single.shut, source.shut)
	}
	if l.isThreaded() {
		return l.shared(c, formula.One)
	}
	return c.plus(l.tailCost())
}

func (l *lockstep) canRepeat() bool {
	var accesses []*scop.Access
	for _, s := range l.stmts {
		accesses = append(accesses, s.Accesses...)
	}
	return simd.CanRepeat(accesses, l.isPrivate)
}

// entryCycles is finding the stretch, and getting the panels.
func (l *lockstep) entryCycles() float64 {
	body := l.stmts[0].body
	cycles := 2*body.vectorRun + body.edgeRun
	for _, s := range l.stmts {
		for _, a := range s.accesses {
			switch {
			case l.isPacked(s, a):
				cycles += body.allocation
			case a.Instr != nil:
				cycles += body.rowAddress
			}
		}
	}
	return cycles
}

// teamCycles is the time of one team of so many vectors, in each run of the loop.
func (l *lockstep) teamCycles(vectors int) cost {
	return sum(l.series(), func(series []*stmt) cost {
		first := series[0]
		inner := l.inner(first)
		trip := first.body.newTrip
		if len(inner) == 0 && len(first.neighbours) > len(series) {
			trip = 0
		}
		busy := trip
		latency := 0.0
		waits := formula.Zero
		for _, s := range series {
			busy += l.busyCycles(s, vectors)
			waits = waits.Plus(l.missCycles(s, vectors))
			if len(inner) > 0 && s.readsWhatItWrites(func(_, w *motion.Access) bool { return l.recurs(s, w) }) {
				latency = max(latency, l.latencyOf(s))
			}
		}
		steps := first.across(l.steps[first])
		cycles := steps.Times(waits.Add(max(busy, latency, minTrip))).Plus(l.packCycles(series, vectors))
		loops := formula.Zero
		if len(inner) > 0 {
			loops = first.across(l.steps[first], inner[len(inner)-1]).Times(l.leftoverCycles(series, vectors).Add(first.body.newRun))
		}
		isSkipped := func(s *stmt) bool {
			return s.gate != nil && !slices.ContainsFunc(s.body.guards, func(guard *scop.Op) bool { return l.varying[guard] })
		}
		if slices.ContainsFunc(series, isSkipped) {
			return cost{cycles.Plus(loops), steps.Scale(float64(len(series)) + trip).Plus(loops)}
		}
		return always(cycles.Plus(loops))
	})
}

// leftoverCycles is what it costs more, in each run of an innermost loop, to gather the steps that fill no block.
func (l *lockstep) leftoverCycles(series []*stmt, vectors int) *formula.Expr {
	steps := 0
	gathering := 0.0
	for _, s := range series {
		for _, a := range s.accesses {
			if c, isTransposed := l.transposed[a.Op]; isTransposed {
				steps = max(steps, c.Steps())
				gathering += float64(vectors*l.lanes) * (l.core.LaneLoad + s.body.rowAddress/2)
			}
		}
	}
	if steps == 0 {
		return formula.Zero
	}
	first := series[0]
	return first.tripsAlong(first.original).Mod(int64(steps)).Scale(gathering).Add(first.body.newRun + gathering/2)
}

// recurs reports whether the next step of the innermost loop may read what a store writes.
func (l *lockstep) recurs(s *stmt, w *motion.Access) bool {
	inner := l.inner(s)
	return w.Along(inner[len(inner)-1]) == motion.Still || s.accesses.Any(func(r *motion.Access) bool { return r.Array() == w.Array() && !r.SameElement(w) })
}

func (l *lockstep) latencyOf(s *stmt) float64 {
	if s.accesses.Any(func(a *motion.Access) bool { return a.Writes() && a.Array().Kind != scop.Scalar }) {
		return s.body.latency + 2*l.core.Forward
	}
	return s.body.latency
}

// busyCycles is how long the team's instances of s keep the core busy.
func (l *lockstep) busyCycles(s *stmt, vectors int) float64 {
	lanes := float64(l.lanes)
	once := 0.0
	each := 0.0 // vector
	for _, guard := range s.body.guards {
		if guard.Ends {
			continue
		}
		once += l.core.Branch
		if l.varying[guard] {
			each += l.core.Branch
		}
	}
	indices := simd.IndexOps(s.Stmt)
	for _, op := range s.Body {
		switch {
		case indices[op] && l.varying[op]:
			once += 3 * l.core.Simple.Interval // for the first lane and the last
		case op.Kind == scop.Compute && l.varying[op]:
			each += s.laneWork(op, lanes) * lanes
		case op.Kind == scop.Compute:
			once += timing(l.core, op).Interval
		case op.Kind == scop.Affine && l.varying[op]:
			each += l.core.Simple.Interval + l.core.Lane
		}
	}
	loads := 0.0
	for _, a := range s.accesses {
		switch {
		case a.Array().Kind == scop.Scalar:
		case a.Along(l.steps[s]) == motion.Still && !l.varying[a.Guard]:
			loads += l.core.VectorAccess + s.body.address/2
		case l.isPacked(s, a):
			once += l.core.Access + l.core.Branch
			loads += float64(vectors) * l.core.VectorAccess
		default:
			each += l.vectorAccess(s, a)
		}
	}
	work := once + float64(vectors)*each
	return max(work, loads) + competing*min(work, loads)
}

// vectorAccess is the cycles of one vector's load or store.
func (l *lockstep) vectorAccess(s *stmt, a *motion.Access) float64 {
	lanes := float64(l.lanes)
	masked := l.varying[a.Guard]
	c, isBundled := l.channels[a.Op]
	if isBundled && !c.InBlocks {
		whole := l.core.VectorAccess
		switch {
		case masked && !l.core.HasMasks(8*a.Bytes()*len(c.Channels)):
			whole = lanes * (2*l.core.Lane + l.core.Branch)
		case masked && a.Writes():
			whole = l.core.MaskedStore + 2*l.core.Branch
		case masked:
			whole = 2 * (l.core.VectorAccess + l.core.Branch)
		}
		own := 3 * l.core.Simple.Interval
		if !c.AsInteger {
			own = float64(len(c.Channels)) * l.core.Lane / 2
		}
		return own + whole/float64(len(c.Channels))
	}
	if _, isTransposed := l.transposed[a.Op]; isTransposed || isBundled {
		side := float64(simd.RowElements(a.Op))
		return lanes/side*(l.core.VectorAccess+s.body.address/2) + math.Log2(side)*l.core.Lane/2
	}
	moves := a.Along(l.steps[s])
	switch {
	case l.isGathered(s, a):
		if a.Access.Approximate {
			each := lanes * (s.laneAccess(a, motion.AcrossRows, masked, lanes) + s.indexCycles())
			if group := l.neighbours(a); group != nil {
				return each/float64(len(group)) + 2*l.core.Simple.Interval
			}
			return each
		}
		// Rows of their own take a register each, of which there are few.
		return lanes * (s.laneAccess(a, motion.AcrossRows, masked, lanes) + s.body.rowAddress/2 + l.choosingCycles(a))
	case moves != motion.Still:
		moves = motion.Contiguous
	}
	return lanes * s.laneAccess(a, moves, masked, lanes)
}

// choosingCycles is finding which cases of an access's subscripts apply, in one lane.
func (l *lockstep) choosingCycles(a *motion.Access) (cycles float64) {
	const stepsForEach = 3 // its value, its test, and the choice
	for _, subscript := range a.Access.Subscripts {
		cycles += float64(subscript.Pieces()-1) * stepsForEach * l.core.Simple.Interval
	}
	return cycles
}

// missCycles is the wait, in each step of the innermost loop, for lines that no prefetcher foresees.
func (l *lockstep) missCycles(s *stmt, vectors int) *formula.Expr {
	inner := l.inner(s)
	innermost := l.steps[s]
	if len(inner) > 0 {
		innermost = inner[len(inner)-1]
	}
	order := l.order(s)
	cycles := formula.Zero
	for _, a := range s.sweeps(innermost) {
		if a.Along(innermost) != motion.AcrossRows || l.isPacked(s, a) {
			continue
		}
		lines := math.Ceil(float64(vectors*l.lanes*a.Bytes()) * float64(num.Abs(l.stride(a.Op))) / lineBytes)
		if a.Along(l.steps[s]) == motion.AcrossRows {
			lines = float64(vectors * l.lanes)
		}
		// A line comes back with the loop that reuses its element, or with an inner one that goes on to the next.
		back := reuseLoop(a, order)
		if next := contiguousStep(a, order); next > l.place {
			back = max(back, next)
		}
		touched := s.footprint(a, order[back+1:])
		pages := touched.Exceeds(float64(l.core.L3) / 2).Scale(l.core.PageMiss)
		cycles = cycles.Plus(l.lineCycles(touched).Scale(max(lines, 1)*unforeseen), pages)
	}
	return cycles
}

// packCycles is filling the panels once.
func (l *lockstep) packCycles(series []*stmt, vectors int) *formula.Expr {
	cycles := formula.Zero
	for _, s := range series {
		for _, a := range s.accesses {
			if l.isPacked(s, a) {
				line := float64(vectors*l.lanes)*(minTrip+l.core.Access+s.body.address) + s.body.tileRun/2
				cycles = cycles.Plus(s.across(append(l.reuses(s, a), l.steps[s])...).Scale(line))
			}
		}
	}
	return cycles
}

// panelBytes is the size of an operand's panel.
func (l *lockstep) panelBytes(s *stmt, a *motion.Access) *formula.Expr {
	bytes := formula.Const(float64(l.vectors*l.lanes*a.Bytes() + 1))
	for _, d := range l.inner(s) {
		if a.Along(d) != motion.Still {
			bytes = bytes.Times(s.tripsAlong(d))
		}
	}
	return bytes
}

// oversizeCycles is the source's time where a panel would be too large, so that no vector runs. Samples never are.
func (l *lockstep) oversizeCycles(source *formula.Expr) *formula.Expr {
	largest := formula.Zero
	for _, s := range l.stmts {
		for _, a := range s.accesses {
			if l.isPacked(s, a) {
				largest = largest.Max(l.panelBytes(s, a))
			}
		}
	}
	return largest.Exceeds(simd.MaxPanelBytes).Taken(formula.Values{}).Times(source)
}

// streamCycles is the least time in which the data can arrive.
func (l *lockstep) streamCycles() *formula.Expr {
	cycles := formula.Zero
	var counted motion.Accesses
	for _, s := range l.stmts {
		order := l.order(s)
		for _, a := range s.accesses {
			if a.Array().Kind == scop.Scalar || counted.Any(func(b *motion.Access) bool { return b.Array() == a.Array() }) {
				continue
			}
			counted = append(counted, a)
			// All that an iteration of the vector loop reads again stays near. Each team reads again what it does not move.
			bytes := s.footprint(a, order[l.place:])
			passes := s.across(order[l.place:]...)
			if a.Along(l.steps[s]) == motion.Still {
				passes = passes.Times(s.pieces(l.steps[s], l.vectors*l.lanes))
			}
			workingSet := s.footprint(a, order[reuseLoop(a, order[:l.place+1])+1:])
			if a.Writes() {
				bytes = bytes.Scale(writtenBack)
			}
			cycles = cycles.Plus(bytes.Times(passes, l.byteCycles(workingSet)))
		}
	}
	return cycles
}
