package facet

import (
	"slices"
	"strings"

	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
)

// versionGain is how much faster than the general plan a version must be, to be worth its code.
const versionGain = 1.5

// schedulePass schedules a SCoP, and then its versions for usual values. The first that is much faster takes the SCoP's
// place. When its check fails the others are tried, and last the general plan.
func (j *judge) schedulePass() scopPass {
	return stage("polly-opt-isl", func(m *passmgr.Manager, s *Scop) error {
		if err := j.stages.schedule(m, s); err != nil || s.rejection != nil {
			return err
		}
		j.finder.bench.begin("detect", s.Owner())
		general := *s
		var versions []*Scop
		var names []string
		for _, region := range s.region.Versions() {
			version := j.finder.newScop(region, s)
			version.general = &general
			if err := j.modelAndSchedule(m, version); err != nil {
				return err
			}
			if !version.givenUp() && beats(version, &general) {
				version.testGuessesFirst()
				versions = append(versions, version)
				names = append(names, region.Version)
			}
		}
		if len(versions) == 0 {
			return nil
		}
		*s = *versions[0]
		s.foundBy = general.foundBy
		s.others = versions[1:]
		if !general.givenUp() {
			s.others = append(s.others, &general)
		}
		s.plan.Transformations = slices.Insert(s.plan.Transformations, 0, "versioned for "+strings.Join(names, ", or "))
		return nil
	})
}

func beats(version, general *Scop) bool {
	if general.givenUp() {
		return true
	}
	ours, theirs := version.plan.Prediction, general.plan.Prediction
	// The two price the original differently where guards have become bounds, so there only the new code can be compared.
	if general.Model.HasGuards() && !version.Model.HasGuards() {
		return theirs.After() >= versionGain*ours.After()
	}
	guessed := map[int]int64{}
	for i, param := range general.Model.ParamValues {
		if guess := version.guessFor(param); guess != 0 {
			guessed[i] = guess
		}
	}
	return ours.SpeedUp() >= versionGain*max(theirs.SpeedUpWith(guessed), 1)
}

// guessFor returns the constant that a version takes a parameter for, or zero.
func (s *Scop) guessFor(param *scop.Expr) int64 {
	if param.Op != scop.ExprValue {
		return 0
	}
	return s.region.Guesses[param.Value]
}

// testGuessesFirst spares calls with other values the rest of the check.
func (s *Scop) testGuessesFirst() {
	var all *scop.Expr
	for _, param := range s.Model.ParamValues {
		if s.guessFor(param) == 0 {
			continue
		}
		test := &scop.Expr{Op: scop.ExprEQ, Args: []*scop.Expr{param, {Op: scop.ExprConst, Int: s.guessFor(param)}}}
		if all != nil {
			test = &scop.Expr{Op: scop.ExprAnd, Args: []*scop.Expr{all, test}}
		}
		all = test
	}
	for gain := s.plan.Gain; gain != nil; gain = gain.Otherwise {
		gain.Expects = all
	}
}
