package codegen

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
)

// Generated code has no lifetime markers, so a variable that the region declares must be alive during all of it.
// Outside the region it stays dead, which lets LLVM give its stack to other variables.

// takeLifetimes removes all markers of each variable that has one in the region. It returns a start and an end for those
// whose lives lay within it. The others are left alive throughout the function.
func (r region) takeLifetimes() (starts, ends []*ir.Instr) {
	var objects []ir.Value
	inOrder := map[ir.Value][]*ir.Instr{}
	for _, b := range r.Blocks {
		for in := range b.Instrs() {
			if marked := effects.Lifetime(in); marked != nil {
				object := alias.Object(marked)
				if inOrder[object] == nil {
					objects = append(objects, object)
				}
				inOrder[object] = append(inOrder[object], in)
			}
		}
	}
	for _, object := range objects {
		all := markersOf(object)
		first := inOrder[object][0]
		last := inOrder[object][len(inOrder[object])-1]
		isWhole := effects.Lifetime(first) == object && effects.Lifetime(last) == object
		if r.Exit != nil && isWhole && isLifetimeStart(first) && !isLifetimeStart(last) && !r.isUsedOutside(object) {
			starts = append(starts, first.Clone())
			ends = append(ends, last.Clone())
		}
		for _, marker := range all {
			marker.Erase()
		}
	}
	return starts, ends
}

func isLifetimeStart(in *ir.Instr) bool { return in.Intrinsic() == intrinsic.LifetimeStart }

// isUsedOutside reports whether code beyond the region names object, as a marker on an error path does.
func (r region) isUsedOutside(object ir.Value) bool {
	return slices.ContainsFunc(object.Uses(), func(use ir.Use) bool { return !r.inside[use.User.Block()] })
}

// markersOf lists the lifetime markers on a variable or on its parts.
func markersOf(object ir.Value) (markers []*ir.Instr) {
	for _, use := range object.Uses() {
		switch user := use.User; {
		case effects.Lifetime(user) != nil:
			markers = append(markers, user)
		case (user.Op == ir.OpGEP || user.Op == ir.OpBitcast) && use.Index == 0:
			markers = append(markers, markersOf(user)...)
		}
	}
	return markers
}

// placeLifetimes puts markers around both versions of the region.
func (r region) placeLifetimes(starts, ends []*ir.Instr) {
	for _, start := range starts {
		start.InsertBefore(r.Entry.Term())
	}
	for _, end := range ends {
		end.InsertBefore(r.Exit.FirstNonPhi())
	}
}
