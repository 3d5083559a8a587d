package codegen

import (
	"fmt"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// generateOtherwise writes what is tried when the check fails, or returns nil if nothing is. That is the schedule for data
// that fails a probe, if there is one, and otherwise the next version.
func (r *Result) generateOtherwise(b *iset.Budget, sparse *schedule.Tree) (*Result, error) {
	options := r.options
	next := Version{Scop: r.scop, Tree: sparse}
	suffix := ".facet.sparse"
	switch {
	case sparse != nil && options.Gain != nil:
		next.Gain = options.Gain.Otherwise
	case sparse != nil:
	case len(options.Others) == 0:
		return nil, nil
	default:
		next = options.Others[0]
		options.Others = options.Others[1:]
		suffix = ".facet.next"
		if err := r.checkVersion(next); err != nil {
			return nil, err
		}
	}
	options.Gain = next.Gain
	other, err := generate(b, next.Scop, next.Tree, options, suffix)
	if err != nil {
		return nil, err
	}
	if len(r.options.Others) > 0 {
		r.tester = other.tester
	}
	r.Outlined = append(r.Outlined, other.funcs()...)
	r.AffineLoops += other.AffineLoops
	r.Loops += "otherwise\n" + other.Loops
	return other, nil
}

func (r *Result) checkVersion(v Version) error {
	sameValue := func(a, b scop.LiveOut) bool { return a.Value == b.Value }
	if v.Scop == nil || v.Tree == nil || v.Scop.Entry != r.scop.Entry || v.Scop.Exit != r.scop.Exit ||
		!slices.EqualFunc(v.Scop.LiveOuts, r.scop.LiveOuts, sameValue) {
		return fmt.Errorf("%w: one of Options.Others is for another region", ErrStale)
	}
	return nil
}
