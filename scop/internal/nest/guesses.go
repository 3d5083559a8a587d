package nest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A Version takes some fixed values of a nest for the constants that they usually are.
type Version struct {
	// Name says so in a few words.
	Name    string
	Guesses map[ir.Value]int64
}

// Versions lists those that may be worth having, the likeliest first. Each comes before any that covers it.
func (n *Nest) Versions() (versions []Version) {
	var steps, windowSteps, channels, groups []ir.Value
	leastChannels := int64(3)
	n.eachStride(func(array *Array, dim int, p *sym.Atom) {
		switch used := n.channelsUsed(array, dim, p); {
		case n.sizesGroups(array, dim, p):
			groups = append(groups, p.Value)
		case used > 0:
			channels = append(channels, p.Value)
			leastChannels = max(leastChannels, used)
		case n.boundsLoops(p):
		case !array.movesAlongRows() || n.stepsWindows(array, dim, p) && n.hasWeights(array):
			steps = append(steps, p.Value)
		case n.stepsWindows(array, dim, p):
			windowSteps = append(windowSteps, p.Value)
		}
	})
	if len(groups) > 0 {
		return []Version{Version{}.with("groups of 32", groups, 32), Version{}.with("groups of 64", groups, 64)}
	}
	// Windows without weights are those of pooling, which halves an image.
	withSteps := func(v Version) Version { return v.with("steps of one", steps, 1).with("steps of two", windowSteps, 2) }
	for count := int64(mostChannels); len(channels) > 0 && count >= leastChannels; count-- {
		versions = append(versions, withSteps(Version{}.with(fmt.Sprint(count, " channels"), channels, count)))
	}
	if len(channels) > 0 {
		return versions
	}
	if w := n.findWindow(); w != nil {
		versions = w.versions(steps, windowSteps)
	}
	if len(steps)+len(windowSteps) > 0 {
		versions = append(versions, withSteps(Version{}))
	}
	return versions
}

// Covers reports whether v applies wherever other does.
func (v Version) Covers(other Version) bool {
	for value, guess := range v.Guesses {
		if other.Guesses[value] != guess {
			return false
		}
	}
	return true
}

// mostChannels is those of a colour with its opacity.
const mostChannels = 4

// with adds a guess for those of the values that have none yet.
func (v Version) with(name string, values []ir.Value, constant int64) Version {
	all := map[ir.Value]int64{}
	for _, value := range values {
		all[value] = constant
	}
	if maps.Copy(all, v.Guesses); len(all) == len(v.Guesses) {
		return v
	}
	return Version{strings.TrimPrefix(v.Name+" and "+name, " and "), all}
}

// eachStride visits the dimensions whose stride is a parameter, counted in elements.
func (n *Nest) eachStride(visit func(array *Array, dim int, p *sym.Atom)) {
	for _, array := range n.Arrays {
		if array.Unbounded || len(array.Strides) < 2 {
			continue
		}
		element := array.Strides[len(array.Strides)-1]
		for i, stride := range array.Strides {
			if len(stride.Terms) == 1 && stride.Const == 0 && stride.Terms[0].Coef == element.Const && stride.Terms[0].Atom.Kind == sym.Param {
				visit(array, len(array.Tables)+i, stride.Terms[0].Atom)
			}
		}
	}
}

// sizesGroups reports whether p looks like the number of narrow integers that share a scale: the last subscript runs up to it,
// and a loop runs over a size divided by it.
func (n *Nest) sizesGroups(array *Array, dim int, p *sym.Atom) bool {
	dividesByIt := func(a *sym.Atom) bool {
		if in, ok := a.Value.(*ir.Instr); ok && a.Kind == sym.Param && (in.Op == ir.OpSDiv || in.Op == ir.OpUDiv) {
			return n.Invariant(in.Arg(1)) == p.Value
		}
		return a.Kind == sym.Quotient && a.Y.Equal(p.Poly())
	}
	return dim == array.lastDim()-1 && array.Elem.IsInt() && array.Elem.Bits() <= 16 && !array.Written &&
		array.Extents[len(array.Extents)-1].Hi.Plus(1).Equal(p.Poly()) &&
		slices.ContainsFunc(array.Accesses, func(a *Access) bool { return n.Domain(a.Node).Any(dividesByIt) })
}

// channelsUsed returns how many channels a pixel must at least have, if p looks like their number, and otherwise zero.
// It does in
//
//	rgb[i*p] + rgb[i*p + 1] + rgb[i*p + 2]
//
// and in an image whose last subscript runs up to p, if it is of bytes or is filtered.
func (n *Nest) channelsUsed(array *Array, dim int, p *sym.Atom) int64 {
	last := array.Extents[len(array.Extents)-1]
	switch {
	case dim != array.lastDim()-1 || !last.Lo.Is(0):
	case last.Hi.IsConst() && last.Hi.Const > 0 && last.Hi.Const < mostChannels:
		return last.Hi.Const + 1
	case last.Hi.Plus(1).Equal(p.Poly()) && dim > 0 && (array.Elem == ir.I8 || n.filtersChannels(array, dim)):
		return 1
	}
	return 0
}

// filtersChannels reports whether the loop over an array's last subscript holds one over a window in the dimension before.
func (n *Nest) filtersChannels(array *Array, dim int) bool {
	return !array.Written && slices.ContainsFunc(array.Accesses, func(a *Access) bool {
		inner := a.Node.Loop
		return !inner.IsRoot() && a.column().Varies() && !a.column().Involves(inner.Dim) && a.Subscripts[dim].Involves(inner.Dim) &&
			a.Subscripts[dim].Any(func(other *sym.Atom) bool { return other.Kind == sym.Dim && other != inner.Dim })
	})
}

func (a *Array) lastDim() int { return len(a.Tables) + len(a.Strides) - 1 }

// column returns the last subscript, or zero if there is none.
func (a *Access) column() sym.Poly {
	if len(a.Subscripts) == 0 {
		return sym.Poly{}
	}
	return a.Subscripts[len(a.Subscripts)-1]
}

func (a *Array) movesAlongRows() bool {
	return slices.ContainsFunc(a.Accesses, func(access *Access) bool { return access.column().Varies() })
}

// stepsWindows reports whether p, the stride of a dimension, looks like the step of a window. Such is s in
//
//	y[r][c] += x[(r*s + dr)*width + c*s + dc]
//
// It multiplies two strides of x. So does the width, but its counter dr is no other array's column.
func (n *Nest) stepsWindows(array *Array, dim int, p *sym.Atom) bool {
	return n.scalesAnotherStride(array, p) && n.countsColumns(array, dim)
}

// hasWeights reports whether another array has an element for each column of a window.
func (n *Nest) hasWeights(array *Array) bool { return n.countsColumns(array, array.lastDim()) }

func (n *Nest) scalesAnotherStride(array *Array, p *sym.Atom) bool {
	return slices.ContainsFunc(array.Strides, func(pitch sym.Poly) bool {
		return !pitch.IsConst() && !pitch.Involves(p) && slices.ContainsFunc(array.Strides, n.Mul(pitch, p.Poly()).Equal)
	})
}

// countsColumns reports whether a subscript of an array has a counter that goes along the rows of another.
func (n *Nest) countsColumns(array *Array, dim int) bool {
	isColumn := func(counter *sym.Atom) bool {
		return counter.Kind == sym.Dim && slices.ContainsFunc(n.Arrays, func(other *Array) bool {
			return other != array && slices.ContainsFunc(other.Accesses, func(a *Access) bool { return a.column().Involves(counter) })
		})
	}
	return slices.ContainsFunc(array.Accesses, func(a *Access) bool { return a.Subscripts[dim].Any(isColumn) })
}

func (n *Nest) boundsLoops(p *sym.Atom) bool {
	isIt := func(a *sym.Atom) bool { return a == p }
	return slices.ContainsFunc(n.Arrays, func(array *Array) bool {
		return slices.ContainsFunc(array.Accesses, func(a *Access) bool { return n.Domain(a.Node).Any(isIt) })
	})
}
