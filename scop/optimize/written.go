package optimize

import (
	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
)

// unknownTrips is the cycles that LLVM spends on each run of a vector loop, if it does not know its length: on choosing among
// its copies, and on adding up the lanes of each.
const unknownTrips = 8

// planAsWritten returns a plan that keeps a version's loops as they are, if LLVM gains enough from knowing their lengths.
// Otherwise it returns nil.
func planAsWritten(b *iset.Budget, s *scop.Scop, opts Options) (_ *Result, err error) {
	defer bail.Catch(&err)
	if opts.Target.SimpleBackEnd || opts.source.open != nil {
		return nil, nil
	}
	p := newPlanner(b, s, opts)
	p.learn(bail.Must(deps.Options{Reassociate: opts.Reassociate}.Compute(b, s)))
	known := sourceOf(p.ordered)
	p.opts.source = known
	for _, s := range p.ordered {
		_, isFixed := s.tripsAlong(s.original).Constant()
		if isFixed && !p.llvmUnrolls(s) && s.accesses.Accumulate(s.original) && p.llvmVectorizes(s, s.worstRecurrence()) {
			p.opts.source = p.opts.source.plus(always(s.across(s.original).Scale(unknownTrips)))
		}
	}
	prediction := p.predict(priced{known: known}, s.Schedule)
	if !prediction.everGains() {
		return nil, nil
	}
	return &Result{Scop: s, Tree: s.Schedule, Prediction: prediction, Gain: prediction.gain}, nil
}
