package optimize

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/schedule"
)

const (
	// minGain is the least predicted speed-up that is worth a second copy of the code.
	minGain = 1.25
	// RunGain is the least for which that copy runs. It leaves room for the model's errors.
	RunGain = 1.15
	// shutLoss is how much slower than the source a plan may be when all gates are shut.
	shutLoss = 1.05
	// askShare is the most of the source's time that may go into finding that a plan does not pay.
	askShare = 1.0 / 12
)

// A Prediction holds the cycles of a SCoP before and after, as functions of its parameters.
type Prediction struct {
	before, after cost
	gain          *scop.Gain
	// shares has each statement's part of the source's cycles, at the first sample size.
	shares map[string]float64
	// sizes has the parameters' values there.
	sizes []int64
}

// Cycles returns the time of the original and of the new code with its check, for the given values of the
// model's Params. It takes all conditions on data to hold.
func (p *Prediction) Cycles(params []int64) (before, after float64) {
	return p.before.open.Func()(params), p.after.open.Func()(params)
}

// SpeedUp returns the ratio of those for loops of some hundred trips.
func (p *Prediction) SpeedUp() float64 {
	return p.before.open.Values()[0] / max(p.after.open.Values()[0], 1)
}

// Sizes returns the values of the model's Params at which SpeedUp is taken.
func (p *Prediction) Sizes() []int64 { return slices.Clone(p.sizes) }

// Share returns the part of the original's time that a statement takes at that size.
func (p *Prediction) Share(s *scop.Stmt) float64 { return p.shares[s.Name] }

// everGains reports whether the plan wins clearly at one of the sample sizes.
func (p *Prediction) everGains() bool {
	for i := range formula.Samples {
		gains := p.before.open.Values()[i] >= minGain*p.after.open.Values()[i]
		if gains && shutLoss*p.before.shut.Values()[i] >= p.after.shut.Values()[i] {
			return true
		}
	}
	return false
}

func (p *planner) predict(best candidate, tree *schedule.Tree) *Prediction {
	before := p.asCompiled(p.source())
	call := compilerOf(p.opts.Target).call
	overhead := p.checkCycles().Add(call)
	after := p.withShrinking(best.cost(), tree).plus(always(overhead.Plus(p.scratchCycles(tree))))
	if len(lockstepsIn(best)) == 0 && slices.ContainsFunc(p.ordered, isRagged) {
		after = after.plus(before) // in another order, a loop with trips from data may always run to its greatest length
	}
	if len(p.probes) > 0 {
		before, after = p.withProbes(before, after, overhead)
	}
	gain := p.threshold(margin(before, after))
	if gain == nil {
		w := formula.NewWriter(p.scop.ParamValues)
		asking := float64(formula.Operations(w.AtMost(after.open, before.open))) * p.core.Access
		after = after.plus(always(formula.Const(asking)))
		gain = &scop.Gain{Enough: p.enough((call + asking) / askShare)}
		if _, settled := margin(before, after).Constant(); !settled {
			gain.Pays = w.AtMost(formula.Zero, margin(before, after))
		}
	}
	gain.Busy = p.busy()
	prediction := &Prediction{before: before, after: after, gain: gain, shares: map[string]float64{}}
	for _, sample := range p.opts.samples {
		prediction.sizes = append(prediction.sizes, int64(sample.Values()[0]))
	}
	whole := max(sourceOf(p.ordered).open.Values()[0], 1)
	for _, s := range p.ordered {
		prediction.shares[s.Name] = s.source.open.Values()[0] / whole
	}
	return prediction
}

// busy returns a test that the loops with trips from data have one on average, or nil if there are none. The costs count on several.
func (p *planner) busy() (all *scop.Expr) {
	if !slices.ContainsFunc(p.ordered, isRagged) {
		return nil
	}
	for _, param := range p.scop.ParamValues {
		if param.Op != scop.ExprGreatest {
			continue
		}
		mean := &scop.Expr{Op: scop.ExprMean, Args: param.Args, Name: "mean of " + param.Name}
		test := &scop.Expr{Op: scop.ExprLE, Args: []*scop.Expr{{Op: scop.ExprConst, Int: 1}, mean}}
		if all != nil {
			test = &scop.Expr{Op: scop.ExprOr, Args: []*scop.Expr{all, test}}
		}
		all = test
	}
	return all
}

// withProbes returns the costs of a model with openings. Data that shuts a gate costs what the source takes to skip
// the loops, and the overhead of finding out. So does data that shuts only the last one, after all the probing.
func (p *planner) withProbes(before, after cost, overhead *formula.Expr) (cost, cost) {
	probing := formula.Zero
	for _, s := range p.probes {
		each := minTrip + s.body.work + p.core.Access*float64(len(s.Accesses))
		probing = probing.Plus(s.instances().Scale(each))
	}
	first := p.probes[0]
	skipping := first.body.trip + first.body.work + (p.core.Access+first.body.address)*float64(len(first.Accesses))
	before.shut = first.instances().Scale(max(skipping, minTrip))
	wasted := probing.Minus(before.open.Scale(askShare)).AtLeast(0)
	return before, cost{after.open.Plus(probing), before.shut.Plus(overhead, wasted)}
}

// margin is not negative where the plan should run.
func margin(before, after cost) *formula.Expr {
	open := before.open.Minus(after.open.Scale(RunGain))
	if before.open == before.shut {
		return open
	}
	return open.Min(before.shut.Scale(shutLoss).Minus(after.shut))
}

// threshold returns a single comparison, if the margin depends on one size and stays positive from some value on.
// It gives up the gains below that value only if none lies below its half.
func (p *planner) threshold(margin *formula.Expr) *scop.Gain {
	params := margin.Params()
	if len(params) != 1 {
		return nil
	}
	// Every small size is tried, since remainders matter there. Larger ones are sampled.
	const (
		dense   = 160
		largest = 1 << 24
	)
	marginAt := margin.Func()
	sizes := make([]int64, len(p.scop.Params))
	var firstGain, lastRun int64 // where gains begin, and where they last began
	for size := int64(1); size < largest; size += 1 + size/dense*dense/8 {
		sizes[params[0]] = size
		if marginAt(sizes) < 0 {
			lastRun = 0
			continue
		}
		firstGain = cmp.Or(firstGain, size)
		lastRun = cmp.Or(lastRun, size)
	}
	if lastRun == 0 || lastRun > 2*firstGain {
		return nil
	}
	return &scop.Gain{Enough: p.atLeast(params[0], lastRun)}
}

func (p *planner) atLeast(param int, least int64) *scop.Expr {
	return formula.NewWriter(p.scop.ParamValues).AtMost(formula.Const(float64(least)), formula.Param(param, formula.Values{}))
}

// The cycles of the check for one row of a table. Rows that are written must be sorted, and may come in any order.
const (
	scannedRow = 4
	sortedRow  = 120
)

// checkCycles is the run-time check, whose loops go over the rows of tables.
func (p *planner) checkCycles() *formula.Expr {
	compiler := compilerOf(p.opts.Target)
	cycles := formula.Const(compiler.step * float64(len(p.scop.Setup)))
	perRow := 0.0
	for _, step := range p.scop.Setup {
		switch a := step.Assumption; {
		case a == nil:
		case len(a.Over) > 0:
			perRow += scannedRow / 2
		case a.NeedsSorting():
			perRow += sortedRow
			cycles = cycles.Add(compiler.allocation)
		case len(a.Apart) > 0:
			perRow += scannedRow
		}
	}
	cycles = cycles.Plus(p.scanCycles())
	for _, table := range p.scop.Arrays {
		if table.Indirect == 0 {
			continue
		}
		most := formula.Zero
		for _, s := range p.ordered {
			for _, a := range s.sweepsOf(table) {
				rows := formula.One
				for _, slopes := range a.Slopes[:min(table.Indirect, len(a.Slopes))] {
					rows = rows.Times(s.span(slopes, s.units()))
				}
				most = most.Max(rows)
			}
		}
		cycles = cycles.Plus(most.Scale(perRow))
	}
	return cycles
}

// scanCycles is finding the ends of the data that subscripts come from.
func (p *planner) scanCycles() *formula.Expr {
	cycles := formula.Zero
	seen := map[*ir.Instr]bool{}
	for _, s := range p.ordered {
		var work []*scop.Op
		for _, a := range s.accesses {
			work = append(work, a.Indices()...)
		}
		for ; len(work) > 0; work = work[1:] {
			switch op := work[0]; {
			case op.Kind == scop.Compute && op.Instr.Block() == nil:
				work = append(work, op.Args...)
			case op.Kind != scop.Load && op.Kind != scop.Compute, seen[op.Instr] && op.Instr != nil:
			default:
				seen[op.Instr] = true
				idle := slices.DeleteFunc(s.units(), func(d motion.Direction) bool { return s.accesses.Varying(s.Stmt, d)[op] })
				cycles = cycles.Plus(s.across(idle...).Scale(scannedRow))
			}
		}
	}
	return cycles
}

// sweepsOf returns one access of s for each way in which it moves through an array.
func (s *stmt) sweepsOf(array *scop.Array) (sweeps motion.Accesses) {
	for _, a := range s.accesses {
		if a.Array() == array && !sweeps.Any(a.MovesLike) {
			sweeps = append(sweeps, a)
		}
	}
	return sweeps
}

// reusedScratch is the size up to which allocators keep a freed block, so that its pages are there the next time.
const reusedScratch = 4 << 20

func (p *planner) scratchCycles(tree *schedule.Tree) *formula.Expr {
	bytes := formula.Zero
	for _, temp := range p.scop.Arrays {
		if temp.Kind == scop.Temp {
			bytes = bytes.Plus(p.scratchBytes(temp, tree))
		}
	}
	if bytes == formula.Zero {
		return bytes
	}
	return bytes.Add(-reusedScratch).AtLeast(0).Scale(p.core.FreshByte).Add(compilerOf(p.opts.Target).allocation)
}

// A term is some statements' share of the work that the source is sure to do.
type term struct {
	count  *formula.Expr
	cycles float64
}

// maxTerms bounds the products in the test for enough work.
const maxTerms = 3

// enough returns a cheap test that the source takes about so many cycles or more, or nil if it always does.
func (p *planner) enough(cycles float64) *scop.Expr {
	if len(p.ordered) == 0 {
		return nil
	}
	terms := p.sureWork()
	unit := slices.MinFunc(terms, func(a, b term) int { return cmp.Compare(a.cycles, b.cycles) }).cycles
	work := formula.Zero
	for _, t := range terms {
		work = work.Plus(t.count.Scale(math.Round(t.cycles / unit)))
	}
	needed := math.Ceil(cycles / unit)
	switch params := work.Params(); {
	case len(params) == 0:
		return nil
	case len(params) == 1 && work.Values()[0] > work.Values()[1]:
		// With one size, a comparison is all that it takes.
		at := make([]int64, len(p.scop.Params))
		workAt := work.Func()
		const largest = 1 << 20
		least := sort.Search(largest, func(size int) bool {
			at[params[0]] = int64(size)
			return workAt(at) >= needed
		})
		return p.atLeast(params[0], int64(least))
	}
	return formula.NewWriter(p.scop.ParamValues).AtMost(formula.Const(needed), work)
}

// sureWork returns the leading terms of the work that no gate can skip.
func (p *planner) sureWork() []term {
	if len(p.probes) > 0 {
		return []term{{formula.One.Times(p.probes[0].rough...), minTrip}}
	}
	type box struct {
		*extent
		loops int
	}
	var terms []term
	place := map[box]int{}
	for _, s := range p.ordered {
		key := box{s.extent, len(s.rough)}
		cycles := s.busy
		if trips, isFixed := s.tripsAlong(s.original).Constant(); isFixed && p.hasGuessedLength(s) {
			cycles += s.body.run / max(trips, 1)
		}
		if s.gate != nil {
			key.loops -= s.gate.loops
			cycles = minTrip
		}
		if _, known := place[key]; !known {
			place[key] = len(terms)
			terms = append(terms, term{count: formula.One.Times(s.rough[:key.loops]...)})
		}
		if !s.isBorder {
			terms[place[key]].cycles += cycles
		}
	}
	weight := func(t term) float64 { return t.count.Values()[1] * t.cycles }
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(weight(b), weight(a)) })
	const negligible = 8
	var kept []term
	var sizes []int
	for _, t := range terms {
		// A small term with a size of its own is all the work there is where the larger ones' loops are empty.
		hasOwnSize := slices.ContainsFunc(t.count.Params(), func(param int) bool { return !slices.Contains(sizes, param) })
		if len(kept) == 0 || len(kept) < maxTerms && (negligible*weight(t) > weight(terms[0]) || hasOwnSize && t.cycles > 0) {
			kept = append(kept, t)
			sizes = append(sizes, t.count.Params()...)
		}
	}
	kept[0].cycles = max(kept[0].cycles, 1.0/lineBytes)
	return kept
}
