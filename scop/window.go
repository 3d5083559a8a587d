package scop

import (
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A Window says that one dimension of a scratch array needs only Size places. The loop at Depth counts
// blocks of that many subscripts, so subscript x has the place x - Size*counter. Size is zero if there is no
// such loop. If the window rolls, the place is x mod Size instead.
type Window struct {
	Depth int
	Size  int64
	Rolls bool
}

// Windows returns a window for each dimension of a Temp, under a legal tree.
//
// A value of the array lives within one iteration of the source's loops around its users. A loop that all
// users share, and that counts the same function of that iteration in each of them, therefore never has a
// value alive between its own iterations. Neither has any run of such loops from the outermost on.
func (s *Scop) Windows(temp *Array, tree *schedule.Tree) []Window {
	if temp.Shrunk {
		return s.shrunkWindows(temp, tree)
	}
	users, names := s.Users(temp)
	iteration := iset.SetSpace(s.Params, "", temp.Loops)
	windows := make([]Window, temp.Dims)
	shared, _ := tree.Shared(names...)
	for depth, loop := range shared {
		counter, ok := commonCounter(loop, users, iteration)
		if !ok || !loop.IsPlain() {
			break
		}
		for dim := range temp.Counters() {
			if size := s.blockSize(counter, iset.Var(iteration, temp.Loops-temp.Counters()+dim)); size > 0 {
				windows[dim] = Window{Depth: depth, Size: size}
			}
		}
	}
	return windows
}

// commonCounter returns a loop as a function of the users' first iterators, if it is the same one for all.
func commonCounter(loop schedule.Loop, users []*Stmt, iteration iset.Space) (counter iset.PwAff, ok bool) {
	for i, user := range users {
		at := loop.At[user.Name]
		if at.Pieces() != 1 {
			return counter, false
		}
		instance := make([]iset.PwAff, user.Domain.Dims())
		for dim := range instance {
			switch {
			case dim < iteration.Out.Dims:
				instance[dim] = iset.Var(iteration, dim)
			case at.InvolvesDim(dim):
				return counter, false
			default:
				instance[dim] = iset.Constant(iteration, 0)
			}
		}
		own := at.Pullback(iteration, instance)
		if i > 0 && !own.IsObviouslyEqual(counter) {
			return counter, false
		}
		counter = own
	}
	return counter, true
}

// blockSize returns n if counter is floor(subscript/n), and otherwise zero.
func (s *Scop) blockSize(counter, subscript iset.PwAff) int64 {
	size := int64(1)
	if forms, err := counter.Forms(nil, s.Params); err == nil && len(forms) == 1 && len(forms[0].Where.Divs) == 1 {
		size = forms[0].Where.Divs[0].Den
	}
	if size < 1 || !counter.IsObviouslyEqual(subscript.FloorDiv(size)) {
		return 0
	}
	return size
}

// IsLanePrivate reports whether a Temp needs no memory under a legal tree, since each lane of a vector loop can hold its one
// live element. That is so if the loops that all users share, the vector loop among them, fix an iteration of the source's.
func (s *Scop) IsLanePrivate(temp *Array, tree *schedule.Tree) bool {
	users, names := s.Users(temp)
	iteration := iset.SetSpace(s.Params, "", temp.Loops)
	shared, _ := tree.Shared(names...)
	var fixed poly.Basis
	inVectors := false
	for _, loop := range shared {
		counter, ok := commonCounter(loop, users, iteration)
		if !ok || len(loop.Registers) > 0 {
			break
		}
		if row, isLinear := counter.Linear(s.Params); isLinear {
			fixed.Add(num.View(row[1+len(s.Params):]))
		}
		inVectors = inVectors || loop.Kind == schedule.Vector
	}
	return inVectors && !temp.Shrunk && temp.OwnDims == 0 && fixed.Rank() == temp.Loops
}

// Counters returns how many of the dimensions of a Temp that is not Shrunk are the innermost counters around its users.
func (a *Array) Counters() int { return a.Dims - a.OwnDims }
