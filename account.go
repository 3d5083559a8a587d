package facet

import (
	"cmp"
	"math"
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/rules"
)

// An accountant writes the report from what the parts of a run know about each function.
type accountant struct {
	bench  *workbench
	walker *walker
	finder *finder
	// source has the places of all the input's loops.
	source map[Position]bool
	// useful has the functions whose prepared body is part of an optimized function, their own or a caller's.
	useful map[*ir.Func]bool
}

// account returns the report, in the order of the input's functions, of which some may have been deleted.
func account(m *passmgr.Manager, input []*ir.Func, bench *workbench, walker *walker, finder *finder) *Report {
	a := accountant{bench, walker, finder, map[Position]bool{}, map[*ir.Func]bool{}}
	for f, w := range walker.funcs {
		for _, l := range w.loops {
			a.source[l.place()] = true
		}
		if bench.job(f).kept {
			a.markUseful(f)
		}
	}
	report := &Report{Version: ReportVersion, Errors: bench.errors}
	told := map[*ir.Func]bool{}
	for _, f := range slices.Concat(input, m.Module().Funcs()) {
		if !told[f] && (walker.funcs[f] != nil || finder.latest[f] != nil) {
			told[f] = true
			part := a.entries(f)
			a.explainLost(part, f)
			report.Add(part)
		}
	}
	report.Statistics = m.Counts()
	return report
}

func (a accountant) markUseful(f *ir.Func) {
	for work := []*ir.Func{f}; len(work) > 0; work = work[1:] {
		if !a.useful[work[0]] {
			a.useful[work[0]] = true
			work = append(work, a.walker.of(work[0]).callees...)
		}
	}
}

func (a accountant) entries(f *ir.Func) *Report {
	walked := a.walker.of(f)
	job := a.bench.job(f)
	r := &Report{Inlining: walked.inlining}
	var unrolled []Position
	if !job.failed {
		r.addSearch(a.finder.latest[f])
		unrolled = walked.unrolled
	}
	r.blameInliner()
	if !job.restored || a.useful[f] {
		r.Unrolled = unrolled
		return r
	}
	reason := "inlining it let nothing in " + f.Name() + " be optimized"
	if slices.ContainsFunc(a.finder.latest[f].all(), (*Scop).isShared) {
		reason = "inlining it made no larger nest, so its own kernels serve"
	}
	for i, call := range r.Inlining {
		if call.Inlined {
			r.Inlining[i].Inlined = false
			r.Inlining[i].Reason = reason
		}
	}
	for _, l := range unrolled {
		r.reject(kindSmallLoop, "the loop has only a few trips, and is not part of a nest that was optimized", l)
	}
	return r
}

// blameInliner adds to the rejection of a call why it was not inlined, which is what the user can change.
func (r *Report) blameInliner() {
	refused := map[Position]InlineReport{}
	for _, call := range r.Inlining {
		if !call.Inlined {
			refused[call.Position] = call
		}
	}
	for i, rejection := range r.Rejections {
		if call, ok := refused[rejection.Position]; ok && call.Line > 0 && rejection.Kind == string(rules.FuncCall) {
			r.Rejections[i].Message += " (" + call.Callee + ": " + call.Reason + ")"
		}
	}
}

func (r *Report) reject(kind, message string, loops ...Position) {
	r.Rejections = append(r.Rejections, Rejection{Position: loops[0], Kind: kind, Message: message, Loops: loops})
}

// addSearch gives each loop of a search to the one entry that best says what became of it.
func (r *Report) addSearch(found *search) {
	if found == nil {
		return
	}
	r.Rejections = append(r.Rejections, found.rejections...)
	for _, s := range found.scops {
		if s.shared {
			continue // the callee's entry tells of these loops
		}
		var inside Report
		if s.inside != nil && s.givenUp() {
			// The loops around the inner regions are explained by s itself.
			inside.addSearch(&search{scops: s.inside.scops})
		}
		if s.rejection == nil { // that the parts do not pay either is no news
			inside.Rejections = nil
			inside.Scops = slices.DeleteFunc(inside.Scops, func(e ScopReport) bool { return !e.Optimized })
		}
		loops := without(s.loops, inside.loops())
		switch {
		case s.rejection != nil && s.rejection.Kind == kindPragma && len(loops) == 0: // a region inside names the pragma
		case s.rejection != nil:
			rejection := *s.rejection
			rejection.Loops = loops
			r.Rejections = append(r.Rejections, rejection)
		case s.outdone && len(loops) == 0, s.outdone && slices.ContainsFunc(s.inside.all(), (*Scop).isShared):
		case s.Model != nil:
			r.Scops = append(r.Scops, s.entry(loops))
		}
		r.Add(&inside)
	}
}

func (s *Scop) entry(loops []Position) ScopReport {
	entry := ScopReport{
		Position: s.at, Region: s.name, Depth: s.region.Depth, Optimized: s.code != nil,
		Assumptions: cmp.Or(s.plan.Scop, s.Model).Assumptions(), Loops: loops, Model: s.Model, Composite: len(s.parts) > 0,
	}
	if !entry.Optimized {
		entry.Reason = cmp.Or(s.declined, "the pipeline generated no code for it")
		return entry
	}
	entry.Transformations = carriedOut(s.plan.Transformations, s.code.Facts)
	entry.Transformed = s.plan.Scop
	entry.Schedule = s.plan.Tree
	if entry.Prediction = s.plan.Prediction; entry.Prediction != nil {
		entry.SpeedUp = math.Round(10*entry.Prediction.SpeedUp()) / 10
	}
	return entry
}

// carriedOut returns those of a plan's transformations that its code shows.
func carriedOut(planned []string, facts codegen.Facts) (done []string) {
	for _, name := range planned {
		switch name {
		case "vectorized":
			if !facts.Vectors {
				continue
			} else if !facts.DeepVectors {
				name = "vectorized outside the deepest loops"
			}
		case "register-tiled", "unrolled and jammed":
			if !facts.RegisterTiles {
				continue
			}
		case "operands packed":
			if !facts.RegisterTiles && !facts.Vectors {
				continue
			}
		case "parallelized":
			if !facts.Threads {
				continue
			}
		}
		done = append(done, name)
	}
	return done
}

// loops returns all the loops that r names.
func (r *Report) loops() []Position {
	loops := slices.Clone(r.Unrolled)
	for _, s := range r.Scops {
		loops = append(loops, s.Loops...)
	}
	for _, rejection := range r.Rejections {
		loops = append(loops, rejection.Loops...)
	}
	return loops
}

// without returns list less one occurrence of each element of taken.
func without(list, taken []Position) (rest []Position) {
	count := map[Position]int{}
	for _, p := range taken {
		count[p]++
	}
	for _, p := range list {
		if count[p]--; count[p] < 0 {
			rest = append(rest, p)
		}
	}
	return rest
}

// explainLost adds an entry for the function's loops that detection never saw, or was told not to explain.
func (a accountant) explainLost(r *Report, f *ir.Func) {
	walked := a.walker.of(f)
	named := r.loops()
	lost := without(walked.loops, named)
	// Clean-up can move a loop's position. One that the source does not have stands for a lost one.
	moved := slices.DeleteFunc(named, func(l Position) bool { return a.source[l.place()] })
	switch lost = lost[min(len(moved), len(lost)):]; {
	case len(lost) == 0 || walked.unused: // if unused, its copies are accounted for
	case a.bench.job(f).failed:
		r.reject(kindInternal, "an internal error in facet left the function as it was; please report it", lost...)
	case walked.refusal != "":
		r.reject(kindSkipped, walked.refusal, lost...)
	case a.finder.options.Detect.NoTrackFailures && a.finder.latest[f] != nil:
		r.reject(kindUntracked, "the reason was not recorded, because of Options.Detect.NoTrackFailures", lost...)
	default:
		r.reject(kindRemoved, "the loop never repeats or has no effect, so there is nothing to optimize", lost...)
	}
}
