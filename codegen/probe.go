package codegen

import (
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// probeLoops returns the loops of each of the model's probes.
func probeLoops(b *iset.Budget, s *scop.Scop) ([]*looptree.Tree, error) {
	trees := make([]*looptree.Tree, len(s.Probes))
	for i, probe := range s.Probes {
		alone := &scop.Scop{Params: s.Params, Context: s.Context, Stmts: []*scop.Stmt{probe.Stmt}}
		var err error
		if trees[i], err = looptree.Build(b, alone, &schedule.Tree{Root: &schedule.Leaf{Stmt: probe.Name}}); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
