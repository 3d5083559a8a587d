package optimize

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// planWithWorkspaces returns a plan in which each line of a nest has workspaces of its own, so that the recurrences along several
// lines can run side by side. It returns nil unless that is clearly better than the rival, which may be nil.
func planWithWorkspaces(b *iset.Budget, s *scop.Scop, opts Options, rival *Result) (_ *Result, err error) {
	defer bail.Catch(&err)
	private := s
	for _, array := range s.Arrays {
		if opts.NoScratch || !isWorkspace(s, array) {
			continue
		}
		if next, err := private.Privatize(b, schedule.Private{Scalar: array.Name, Dims: 1}); !errors.Is(err, scop.ErrNotPrivate) {
			private = bail.Must(next, err)
		}
	}
	if private == s {
		return nil, nil
	}
	p := newPlanner(b, s, opts)
	p.learn(bail.Must(deps.Options{Reassociate: opts.Reassociate}.Compute(b, s)))
	opts.source, opts.samples = p.source(), p.opts.samples
	result, err := reshapeAndPlan(b, private, opts)
	if _, declined := errors.AsType[*Declined](err); declined || err == nil && rival != nil && result.Prediction.SpeedUp() < minGain*rival.Prediction.SpeedUp() {
		return nil, nil
	}
	return result, err
}

// isWorkspace reports whether an array seems to hold one line at a time: no subscript follows the innermost loop around all its users,
// and one of those has a recurrence along a loop further in.
func isWorkspace(s *scop.Scop, array *scop.Array) bool {
	users, names := s.Users(array)
	if array.Kind != scop.Memory || len(users) < 2 {
		return false
	}
	shared, _ := s.Schedule.Shared(names...)
	line := len(shared) - 1
	accesses := s.AccessesTo(array)
	followsLine := func(a *scop.Access) bool {
		return a.Approximate || slices.ContainsFunc(a.Subscripts, func(f iset.PwAff) bool { return f.InvolvesDim(line) })
	}
	recurs := func(user *scop.Stmt) bool {
		return user.Domain.Dims() == line+2 && slices.ContainsFunc(user.Accesses, needsEarlierCell)
	}
	return line >= 0 && accesses[0].Kind == scop.MustWrite && !slices.ContainsFunc(accesses, followsLine) && slices.ContainsFunc(users, recurs)
}
