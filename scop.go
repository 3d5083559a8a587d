package facet

import (
	"errors"
	"fmt"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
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

	// plan is the current order. Its Prediction is nil unless the optimizer chose it.
	plan optimize.Result

	region      *detect.Region
	share       float64 // of the phases' budgets
	reassociate bool

	// For the report, taken while the region was intact.
	name  string
	at    Position
	loops []Position

	// At most one of these is set: the model or its schedule failed, it is not worth it, or it has code.
	rejection *Rejection
	declined  string
	code      *codegen.Result
	// Besides declined: the regions inside gain as much, or a callee's own code serves instead.
	outdone, shared bool
	installed       bool

	// foundBy can look for the regions inside, and is nil if they are not to be tried. Inside has them once it has.
	foundBy *detect.Result
	inside  *search
	// parts lists those of them that gain by themselves, if the region is composite.
	parts []*Scop
	// If the region is a version for usual values, others has those that are tried after it, and general the one for any values.
	others  []*Scop
	general *Scop
}

type scopPass = passmgr.Pass[*Scop]

// A search is the result of detection in a function, or inside a region.
type search struct {
	result     *detect.Result // nil for a whole function
	scops      []*Scop
	rejections []Rejection
}

// all lists the SCoPs of a search, which may be nil, and those inside the ones that were given up.
func (found *search) all() (scops []*Scop) {
	if found == nil {
		return nil
	}
	for _, s := range found.scops {
		scops = append(scops, s)
		if s.givenUp() {
			scops = append(scops, s.inside.all()...)
		}
	}
	return scops
}

// Owner returns the SCoP's function.
func (s *Scop) Owner() *ir.Func { return s.region.Func }

// Alive reports whether passes still have anything to do: no pass has given the SCoP up or generated
// its code.
func (s *Scop) Alive(*passmgr.Manager) bool { return !s.givenUp() && s.code == nil }

func (s *Scop) givenUp() bool { return s.rejection != nil || s.declined != "" }

func (s *Scop) generalModel() *scop.Scop {
	if s.general == nil {
		return nil
	}
	return s.general.Model
}

func (s *Scop) isShared() bool { return s.shared }

func (s *Scop) String() string { return fmt.Sprintf("SCoP %s of %s", s.name, s.Owner().Ref()) }

// Schedule returns the current order, and the model whose statements it names. That is Model unless the order
// has private scalars or splits.
func (s *Scop) Schedule() (*scop.Scop, *schedule.Tree) { return s.plan.Scop, s.plan.Tree }

// SetSchedule makes tree the order to generate code for. It may be an edit of Model's order or of the current one.
// If it would break a dependence nothing changes, and the error is a [*deps.Violation].
func (s *Scop) SetSchedule(m *passmgr.Manager, tree *schedule.Tree) error {
	set, err := Dependences.Get(m, s)
	if err != nil {
		return err
	}
	if err := set.Check(s.budget(scheduleSteps), tree); err != nil {
		return err
	}
	return s.adopt(tree, "given schedule")
}

// adopt takes a legal order that came from outside, in place of all that the optimizer decided.
func (s *Scop) adopt(tree *schedule.Tree, origin string) error {
	model, err := s.Model.Under(s.budget(scheduleSteps), tree)
	if err == nil {
		s.plan = optimize.Result{Scop: model, Tree: tree, Transformations: []string{origin}}
	}
	return err
}

// Dependences is the analysis of the dependences of a SCoP's Model.
var Dependences = &passmgr.Analysis[*Scop, *deps.Set]{Name: "dependences", Run: dependences}

func dependences(_ *passmgr.Manager, s *Scop) (*deps.Set, error) {
	return deps.Options{Reassociate: s.reassociate}.Compute(s.budget(scheduleSteps), s.Model)
}

// Limits on the steps of each phase for one SCoP. The kernels in testdata need about a hundredth.
const (
	modelSteps    = 5_000_000
	scheduleSteps = 12_000_000
	codegenSteps  = 8_000_000
)

func (s *Scop) budget(steps float64) *iset.Budget { return iset.NewBudget(int64(steps * s.share)) }

// reject gives s up because an activity, such as "scheduling", failed.
func (s *Scop) reject(activity string, err error) {
	switch r, refused := errors.AsType[*detect.Rejection](err); {
	case refused:
		s.rejection = newRejection(s.Owner(), r)
	case errors.Is(err, iset.ErrBudget):
		message := activity + " this nest takes more steps than the budget allows; split the nest, or raise Options.Budget"
		s.rejection = &Rejection{Position: s.at, Kind: kindBudget, Message: message}
	default:
		s.rejection = &Rejection{Position: s.at, Kind: kindUnsupported, Message: activity + " this nest failed: " + err.Error()}
	}
}

func newRejection(f *ir.Func, r *detect.Rejection) *Rejection {
	return &Rejection{Position: position(f, r.Pos), Kind: string(r.Kind), Message: r.Message, Loops: loopPositions(f, r.Loops)}
}

// stage makes a pass of a step that leaves the SCoP's function as it is.
func stage(name string, run func(*passmgr.Manager, *Scop) error) scopPass {
	return scopPass{Name: name, Run: func(m *passmgr.Manager, s *Scop) (passmgr.Preserved, error) {
		if err := run(m, s); err != nil || s.Alive(m) {
			return passmgr.Unchanged(), err
		}
		return passmgr.KeepAll(), nil // a change, so that the passes after this one are skipped
	}}
}
