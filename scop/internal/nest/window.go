package nest

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A window is two nested loops of one length, which go over a square around a place that outer loops move:
//
//	for (v = -r; v <= r; v++) for (u = -r; u <= r; u++) sum += image[y + v][x + u]
//
// Its side is slope*size + extra, here 2*r + 1.
type window struct {
	size         ir.Value
	slope, extra int64
	// isStep says that the window moves by its own side.
	isStep bool
}

// findWindow returns the last whose side depends on one parameter, or nil.
func (n *Nest) findWindow() *window {
	for _, inner := range slices.Backward(n.Loops) {
		outer := inner.Parent
		if outer.IsRoot() || outer.Parent.IsRoot() {
			continue
		}
		side := n.lengthOf(inner)
		if len(side.Terms) != 1 || side.Terms[0].Atom.Kind != sym.Param || !side.Equal(n.lengthOf(outer)) {
			continue
		}
		size := side.Terms[0].Atom
		w := &window{size: size.Value, slope: side.Terms[0].Coef, extra: side.Const}
		slides := false
		n.eachSubscript(inner.Dim, func(a *Access, dim int) {
			isOuter := func(other *sym.Atom) bool { return other.Kind == sym.Dim && other.Depth < outer.Dim.Depth }
			step := n.stepOfWindow(a)
			switch {
			case step != nil && dim == a.Array.lastDim():
				slides = true
				w.isStep = w.isStep || step == size
			case a.Subscripts[dim].Any(isOuter):
				slides = true
			}
		})
		if slides && (w.slope == 1 || w.slope == 2) {
			return w
		}
	}
	return nil
}

// eachSubscript visits those that have a counter.
func (n *Nest) eachSubscript(counter *sym.Atom, visit func(a *Access, dim int)) {
	for _, array := range n.Arrays {
		for _, a := range array.Accesses {
			for dim, subscript := range a.Subscripts {
				if subscript.Involves(counter) {
					visit(a, dim)
				}
			}
		}
	}
}

// stepOfWindow returns the parameter by which an access's window seems to move, or nil.
func (n *Nest) stepOfWindow(a *Access) (step *sym.Atom) {
	n.eachStride(func(array *Array, dim int, p *sym.Atom) {
		if array == a.Array && n.stepsWindows(array, dim, p) {
			step = p
		}
	})
	return step
}

// versions pairs the usual sides with the usual steps: those of filters, and those of pooling.
func (w *window) versions(steps, poolingSteps []ir.Value) (versions []Version) {
	add := func(side int64, stepName string, steps []ir.Value, step int64) {
		if size := (side - w.extra) / w.slope; size > 0 && size*w.slope+w.extra == side {
			versions = append(versions, Version{}.with(fmt.Sprint("windows of ", side), []ir.Value{w.size}, size).with(stepName, steps, step))
		}
	}
	if w.isStep || len(poolingSteps) > 0 {
		add(2, "steps of two", poolingSteps, 2)
		add(3, "steps of two", poolingSteps, 2)
		return versions
	}
	add(3, "steps of one", steps, 1)
	if len(steps) == 1 {
		add(3, "steps of two", steps, 2)
	}
	add(5, "steps of one", steps, 1)
	return versions
}
