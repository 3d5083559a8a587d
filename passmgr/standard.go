package passmgr

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/analysis/scev"
)

// The analyses of ir/analysis. They fail on no defined function. The first four are in the group [CFG].
var (
	Dominators     = &Analysis[*ir.Func, *dom.Tree]{Name: "dominator tree", Group: CFG, Run: dominators, Equal: (*dom.Tree).Equal}
	PostDominators = &Analysis[*ir.Func, *dom.Tree]{Name: "post-dominator tree", Group: CFG, Run: postDominators, Equal: (*dom.Tree).Equal}
	Loops          = &Analysis[*ir.Func, *loops.Forest]{Name: "loop forest", Group: CFG, Run: loopForest, Equal: (*loops.Forest).Equal}
	Regions        = &Analysis[*ir.Func, *region.Tree]{Name: "region tree", Group: CFG, Run: regions, Equal: (*region.Tree).Equal}
	Evolution      = &Analysis[*ir.Func, *scev.Analysis]{Name: "scalar evolution", Run: evolution}
	Aliases        = &Analysis[*ir.Func, *alias.Analysis]{Name: "alias analysis", Run: aliases}
)

func dominators(_ *Manager, f *ir.Func) (*dom.Tree, error)     { return dom.New(f), nil }
func postDominators(_ *Manager, f *ir.Func) (*dom.Tree, error) { return dom.NewPost(f), nil }
func aliases(_ *Manager, f *ir.Func) (*alias.Analysis, error)  { return alias.New(f), nil }

func loopForest(m *Manager, f *ir.Func) (*loops.Forest, error) {
	return loops.New(f, Dominators.Must(m, f)), nil
}

func regions(m *Manager, f *ir.Func) (*region.Tree, error) {
	return region.New(f, Dominators.Must(m, f), PostDominators.Must(m, f)), nil
}

func evolution(m *Manager, f *ir.Func) (*scev.Analysis, error) {
	return scev.New(f, Dominators.Must(m, f), Loops.Must(m, f)), nil
}
