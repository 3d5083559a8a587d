package facet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// mislead damages the model of a square nest so that only the optimizer's final check can notice.
// The scheduler keeps the original loops where distances are too large for it, and these now claim
// to be permutable although a dependence runs backwards along the inner one.
func mislead(_ *passmgr.Manager, s *Scop) error {
	for _, access := range s.Model.Stmts[0].Accesses {
		if access.Kind == scop.Read {
			access.Relation = iset.MustParseMap("{ S0[i, j] -> [i - 1000000000, j + 1000000000] }")
		} else {
			access.Relation = iset.MustParseMap("{ S0[i, j] -> [i, j] }")
		}
	}
	s.Model.Context = iset.Universe(s.Model.Context.Space())
	outer := s.Model.Schedule.Root.(*schedule.Band)
	inner := outer.Child.(*schedule.Band)
	*outer = schedule.Band{Loops: append(outer.Loops, inner.Loops...), Permutable: true, Child: inner.Child}
	return nil
}

func TestIllegalScheduleOfTheOptimizerIsAnInternalError(t *testing.T) {
	options := forced()
	options.TileSizes = []int{8}
	options.Passes = "polly-prepare,mislead,polly-opt-isl,polly-codegen"
	options.Register = func(r *passmgr.Registry) { passmgr.Register(r, stage("mislead", mislead)) }
	module := parse(t, carried())
	report, err := Optimize(t.Context(), module, options)
	require.NoError(t, err)
	require.Len(t, report.Errors, 1)
	assert.Equal(t, "schedule", report.Errors[0].Phase)
	assert.Contains(t, report.Errors[0].Message, "the schedule breaks the flow dependence")
	assert.NotContains(t, module.String(), "@f.facet")
}
