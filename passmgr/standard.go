package passmgr

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// The analyses of ir/analysis. They fail on no defined function. The first two are in the group [CFG].
var (
	Dominators = &Analysis[*ir.Func, *dom.Tree]{Name: "dominator tree", Group: CFG, Run: dominators, Equal: (*dom.Tree).Equal}
	Loops      = &Analysis[*ir.Func, *loops.Forest]{Name: "loop forest", Group: CFG, Run: loopForest, Equal: (*loops.Forest).Equal}
	Aliases    = &Analysis[*ir.Func, *alias.Analysis]{Name: "alias analysis", Run: aliases}
)

func dominators(_ *Manager, f *ir.Func) (*dom.Tree, error)    { return dom.New(f), nil }
func aliases(_ *Manager, f *ir.Func) (*alias.Analysis, error) { return alias.New(f), nil }

func loopForest(m *Manager, f *ir.Func) (*loops.Forest, error) {
	return loops.New(f, Dominators.Must(m, f)), nil
}
