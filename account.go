package facet

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/detect"
)

// The kinds of rejection that the driver gives.
const (
	kindBudget      = string(detect.Budget)
	kindSkipped     = string(detect.Skipped)
	kindUnsupported = "Unsupported"
	kindPragma      = "Pragma"
	kindUntracked   = "Untracked"
	kindSmallLoop   = "SmallLoop"
	kindRemoved     = "Removed"
	kindInternal    = "InternalError"
)

// account completes the report from what is known about each function, in the module's order.
func (o *optimizer) account(m *passmgr.Manager) *Report {
	report := o.report
	report.Version = ReportVersion
	source := map[Position]bool{}
	for _, s := range o.funcs {
		for _, l := range s.loops {
			source[l.place()] = true
		}
		if s.optimized {
			s.markUseful()
		}
	}
	for _, f := range m.Module().Funcs() {
		if s := o.funcs[f]; s != nil {
			part := s.entries(f)
			part.explainLost(s, source, o.Detect.NoTrackFailures)
			report.Add(part)
		}
	}
	report.Statistics = m.Counts()
	return &report
}

func (s *funcState) markUseful() {
	for work := []*funcState{s}; len(work) > 0; work = work[1:] {
		if !work[0].useful {
			work[0].useful, work = true, append(work, work[0].callees...)
		}
	}
}

// place is p without its function, which differs between the copies that inlining makes.
func (p Position) place() Position {
	p.Function = ""
	return p
}

func (s *funcState) entries(f *ir.Func) *Report {
	r := &Report{Inlining: s.inlining}
	r.addSearch(s.search)
	r.blameInliner()
	if !s.restored || s.useful {
		r.Unrolled = s.unrolled
		return r
	}
	for i, call := range r.Inlining {
		if call.Inlined {
			r.Inlining[i].Inlined, r.Inlining[i].Reason = false, "inlining it let nothing in "+f.Name()+" be optimized"
		}
	}
	for _, l := range s.unrolled {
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
		if call, ok := refused[rejection.Position]; ok && call.Line > 0 && rejection.Kind == string(detect.FuncCall) {
			r.Rejections[i].Message += " (" + call.Callee + ": " + call.Reason + ")"
		}
	}
}

func (r *Report) reject(kind, message string, loops ...Position) {
	r.Rejections = append(r.Rejections, Rejection{loops[0], kind, message, loops})
}

// addSearch gives each loop of a search to the one entry that best says what became of it.
func (r *Report) addSearch(found *search) {
	if found == nil {
		return
	}
	r.Rejections = append(r.Rejections, found.rejections...)
	for _, s := range found.scops {
		var inside Report
		if s.inside != nil {
			// The loops around the inner regions are explained by s itself.
			inside.addSearch(&search{scops: s.inside.scops})
		}
		if s.rejection == nil { // that the parts do not pay either is no news
			inside.Rejections, inside.Scops = nil, slices.DeleteFunc(inside.Scops, func(e ScopReport) bool { return !e.Optimized })
		}
		loops := without(s.loops, inside.loops())
		switch {
		case s.rejection != nil && s.rejection.Kind == kindPragma && len(loops) == 0: // a region inside names the pragma
		case s.rejection != nil:
			rejection := *s.rejection
			rejection.Loops = loops
			r.Rejections = append(r.Rejections, rejection)
		case s.Model != nil:
			r.Scops = append(r.Scops, s.entry(loops))
		}
		r.Add(&inside)
	}
}

func (s *Scop) entry(loops []Position) ScopReport {
	entry := ScopReport{
		Position: s.at, Region: s.name, Depth: s.region.Depth, Optimized: s.code != nil,
		Assumptions: s.assumptions, Loops: loops, Model: s.Model,
	}
	if entry.Optimized {
		entry.Transformations, entry.Transformed, entry.Schedule = s.transformations, s.ordered, s.tree
		entry.Prediction = s.prediction
	} else if entry.Reason = s.declined; entry.Reason == "" {
		entry.Reason = "the pipeline generated no code for it"
	}
	return entry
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

// explainLost adds an entry for the function's loops that detection never saw or, if untracked, did not explain.
func (r *Report) explainLost(s *funcState, source map[Position]bool, untracked bool) {
	named := r.loops()
	lost := without(s.loops, named)
	// Clean-up can move a loop's position. One that the source does not have stands for a lost one.
	moved := slices.DeleteFunc(named, func(l Position) bool { return source[l.place()] })
	switch lost = lost[min(len(moved), len(lost)):]; {
	case len(lost) == 0 || s.unused: // if unused, its copies are accounted for
	case s.failed:
		r.reject(kindInternal, "an internal error in facet left the function as it was; please report it", lost...)
	case s.refusal != "":
		r.reject(kindSkipped, s.refusal, lost...)
	case untracked && s.search != nil:
		r.reject(kindUntracked, "the reason was not recorded, because of -detect-track-failures=false", lost...)
	default:
		r.reject(kindRemoved, "the loop never repeats or has no effect, so there is nothing to optimize", lost...)
	}
}
