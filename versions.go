package facet

import (
	"cmp"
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
		for _, region := range slices.Backward(s.region.Versions()) {
			version := j.finder.newScop(region, s)
			version.general = &general
			if err := j.modelAndSchedule(m, version); err != nil {
				return err
			}
			if !version.givenUp() && beats(version, standIn(version, versions)) {
				version.testGuessesFirst()
				versions = slices.Insert(versions, 0, version)
				names = slices.Insert(names, 0, region.Version)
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

// standIn returns what would run in a version's place: the first of the later ones that covers it, or the general plan.
func standIn(version *Scop, later []*Scop) *Scop {
	for _, other := range later {
		if other.region.Description().Version.Covers(version.region.Description().Version) {
			return other
		}
	}
	return version.general
}

// beats reports whether a version is much faster than another plan for its region, at its own sample sizes.
func beats(version, other *Scop) bool {
	if other.givenUp() {
		return true
	}
	if done := version.plan.Transformations; slices.Contains(done, "register-tiled") && !slices.Contains(done, "vectorized") {
		return false // around loops of a few trips, such a tile is mostly edge
	}
	ours, theirs := version.plan.Prediction, other.plan.Prediction
	ownSizes, sizes := ours.Sizes(), theirs.Sizes()
	for i, param := range other.Model.ParamValues {
		isSame := func(own *scop.Expr) bool {
			return param.Op == scop.ExprValue && own.Op == scop.ExprValue && own.Value == param.Value
		}
		if own := slices.IndexFunc(version.Model.ParamValues, isSame); own >= 0 {
			sizes[i] = ownSizes[own]
		}
		sizes[i] = cmp.Or(version.guessFor(param), sizes[i])
	}
	_, after := ours.Cycles(ownSizes)
	original, planned := theirs.Cycles(sizes)
	return min(original, planned) >= versionGain*after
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
