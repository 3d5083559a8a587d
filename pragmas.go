package facet

import (
	"slices"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/detect"
)

// pragmaIn returns a rejection if a loop of r has a pragma. A pragma speaks of the loop as it is written, and a new
// order would leave no such loop.
func pragmaIn(r *detect.Region, keepRolled bool) *Rejection {
	var nest *loops.Loop // the outermost loop around l
	var byFlag bool
	for _, l := range r.Loops {
		if nest == nil || !nest.Contains(l.Header) {
			nest = outermost(l)
			// -O1 and -fno-unroll-loops mark every loop as #pragma nounroll marks one.
			byFlag = !keepRolled && allHavePragmas(nest)
		}
		for _, name := range pragma.Of(l) {
			if name != pragma.NoUnroll || !byFlag {
				message := "a pragma or flag says how to compile this loop (" + name + "), so it is left as written"
				return &Rejection{Position: position(r.Func, l.Pos()), Kind: kindPragma, Message: message}
			}
		}
	}
	return nil
}

func outermost(l *loops.Loop) *loops.Loop {
	for l.Parent != nil {
		l = l.Parent
	}
	return l
}

func allHavePragmas(l *loops.Loop) bool {
	return len(pragma.Of(l)) > 0 && !slices.ContainsFunc(l.Children, func(inner *loops.Loop) bool { return !allHavePragmas(inner) })
}
