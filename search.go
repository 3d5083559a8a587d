package facet

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize"
	"github.com/facet/facet/scop/schedule"
)

// A Scop is the unit of the passes inside scop(…): a model, and the order in which it is to run.
// A pass that sets a new order changes no code, so it returns [passmgr.Unchanged].
type Scop struct {
	// Model is the region as it is written.
	Model *scop.Scop

	// ordered is the model that tree orders. The optimizer may split statements and expand scalars.
	ordered         *scop.Scop
	tree            *schedule.Tree
	transformations []string
	gain            *scop.Gain
	prediction      *optimize.Prediction

	region      *detect.Region
	share       float64 // of the phases' budgets
	reassociate bool

	// For the report, taken while the region was intact.
	name        string
	at          Position
	loops       []Position
	assumptions []string

	// At most one of these is set: the model or its schedule failed, it is not worth it, or it has code.
	rejection *Rejection
	declined  string
	code      *codegen.Result
	inside    *search // tried after a rejection or a decline
}

// Owner returns the SCoP's function.
func (s *Scop) Owner() *ir.Func { return s.region.Func }

// Alive reports whether passes still have anything to do: no pass has given the SCoP up or generated
// its code.
func (s *Scop) Alive(*passmgr.Manager) bool { return !s.givenUp() && s.code == nil }

func (s *Scop) givenUp() bool { return s.rejection != nil || s.declined != "" }

func (s *Scop) String() string { return fmt.Sprintf("SCoP %s of %s", s.name, s.Owner().Ref()) }

// Schedule returns the current order, and the model whose statements it names. That is Model unless
// polly-opt-isl or polly-import-jscop has replaced it.
func (s *Scop) Schedule() (*scop.Scop, *schedule.Tree) { return s.ordered, s.tree }

// A search is the result of detection in a function, or inside a region that was given up.
type search struct {
	result     *detect.Result
	scops      []*Scop
	rejections []Rejection
}

// Limits on the steps of each phase for one SCoP. The kernels in testdata need about a hundredth.
const (
	modelSteps    = 5_000_000
	scheduleSteps = 12_000_000
	codegenSteps  = 8_000_000

	// minShare is the least part of those limits that a region inside a failed one gets.
	minShare = 1.0 / 16
	// maxBudget bounds Options.Budget, so that the limits fit in 64 bits.
	maxBudget = 1e9
)

func (s *Scop) budget(steps float64) *iset.Budget { return iset.NewBudget(int64(steps * s.share)) }

func detectAnalyses(m *passmgr.Manager, f *ir.Func) detect.Analyses {
	return detect.Analyses{Dom: passmgr.Dominators.Must(m, f), Loops: passmgr.Loops.Must(m, f)}
}

func (o *optimizer) findScops(m *passmgr.Manager, f *ir.Func) (*search, error) {
	o.begin("detect", f)
	result := detect.Find(f, detectAnalyses(m, f), o.Detect)
	for name, n := range result.Statistics() {
		m.Count(name, n)
	}
	if o.PrintDetected {
		_, _ = fmt.Fprint(o.Output, result.Report())
	}
	return o.newSearch(result, nil), nil
}

func (o *optimizer) newSearch(result *detect.Result, outer *Scop) *search {
	found := &search{result: result}
	for _, r := range result.Rejections {
		found.rejections = append(found.rejections, *newRejection(result.Func, r))
	}
	for _, r := range result.Regions {
		s := &Scop{region: r, name: r.String(), at: position(r.Func, r.Pos()), loops: loopPositions(r.Func, r.Loops), share: cmp.Or(o.Budget, 1)}
		s.reassociate = o.Reassociate
		s.rejection = o.pragmaIn(r)
		if outer != nil {
			// A region that is most of the one around it is likely to fail again, and should do so sooner.
			if s.share = outer.share; 2*len(r.Blocks) > len(outer.region.Blocks) {
				s.share = max(outer.share/2, cmp.Or(o.Budget, 1)*minShare)
			}
		}
		found.scops = append(found.scops, s)
	}
	return found
}

func newRejection(f *ir.Func, r *detect.Rejection) *Rejection {
	return &Rejection{position(f, r.Pos), string(r.Kind), r.Message, loopPositions(f, r.Loops)}
}

func loopPositions(f *ir.Func, list []*loops.Loop) []Position {
	positions := make([]Position, len(list))
	for i, l := range list {
		positions[i] = position(f, l.Pos())
	}
	return positions
}

// visit yields the SCoPs of a search in order, building each model on first use. In place of one that
// has no model, and after one that the loop's body gives up, come the SCoPs inside it.
func (o *optimizer) visit(m *passmgr.Manager, found *search, yield func(*Scop) bool) bool {
	for _, s := range found.scops {
		if m.Context().Err() != nil {
			return false
		}
		if s.Model == nil && s.rejection == nil {
			o.buildModel(m, s)
		}
		if !s.givenUp() && !yield(s) {
			return false
		}
		if s.givenUp() && s.inside == nil && found.result != nil {
			o.begin("detect", s.Owner())
			s.inside = o.newSearch(found.result.Inside(s.region), s)
		}
		if s.inside != nil && !o.visit(m, s.inside, yield) {
			return false
		}
	}
	return true
}

func (o *optimizer) buildModel(m *passmgr.Manager, s *Scop) {
	o.begin("model", s.Owner())
	b := s.budget(modelSteps)
	model, err := scop.Build(b, s.region)
	m.Count("steps.model", int(b.Used()))
	if err != nil {
		s.reject("modelling", err)
		return
	}
	s.Model, s.ordered, s.tree, s.assumptions = model, model, model.Schedule, model.Assumptions()
}

// searchOf returns the SCoPs of f, and keeps them for the report unless earlier ones were optimized.
func (o *optimizer) searchOf(m *passmgr.Manager, f *ir.Func) *search {
	found := o.searches.Must(m, f)
	if s := o.state(f); !s.optimized {
		s.search = found
	}
	return found
}

func (o *optimizer) visitScops(p scopPass) funcPass {
	return passmgr.ForEachPart("scop", func(m *passmgr.Manager, f *ir.Func) iter.Seq[*Scop] {
		return func(yield func(*Scop) bool) { o.visit(m, o.searchOf(m, f), yield) }
	}, p)
}

// forEachScop runs p on each SCoP of a function, and then wires in the code that p generated. Until
// then the function does not change, so every model stays valid.
func (o *optimizer) forEachScop(p scopPass) funcPass {
	each := o.visitScops(p)
	both := passmgr.Sequence(each, passmgr.When(o.hasNewCode, funcPass{Name: "polly-install", Required: true, Run: o.install}))
	both.Name = each.Name
	return passmgr.When(func(f *ir.Func) bool { return !o.state(f).failed }, contained(o, justFunc, both))
}
