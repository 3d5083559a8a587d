package deps

import (
	"fmt"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A path lists the choices from the root of a schedule tree down to one statement, and then the
// statement's own dimensions, which order the instances that a leaf is left with.
type path []step

// A step is a loop, or else a position in a sequence. Two paths have the same steps up to the
// first sequence in which their positions differ.
type step struct {
	position int
	isLoop   bool
	band     *schedule.Band // nil for the dimensions of a leaf
	index    int            // in band
	linear   row            // the loop's function, if it is linear
	forms    []iset.Form    // otherwise
}

func (st *step) kind() schedule.LoopKind {
	if st.band == nil {
		return schedule.Sequential
	}
	return st.band.Loops[st.index].Kind
}

// CheckCovers returns an error unless tree gives a time to every instance of s, and to nothing else.
func CheckCovers(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) error {
	_, err := (&solver{budget: b}).paths(s, tree)
	return err
}

// paths returns the path of each statement of s, and fails unless tree orders all their instances.
func (sv *solver) paths(s *scop.Scop, tree *schedule.Tree) ([]path, error) {
	if err := tree.Validate(); err != nil {
		return nil, err
	}
	index := make(map[string]int, len(s.Stmts))
	for i, stmt := range s.Stmts {
		index[stmt.Name] = i
	}
	paths := make([]path, len(s.Stmts))
	var visit func(schedule.Node, path) error
	visit = func(node schedule.Node, above path) (err error) {
		switch node := node.(type) {
		case *schedule.Sequence:
			for position, child := range node.Children {
				if err := visit(child, append(above, step{position: position})); err != nil {
					return err
				}
			}
		case *schedule.Band:
			for i := range node.Loops {
				above = append(above, step{isLoop: true, band: node, index: i})
			}
			return visit(node.Child, above)
		case *schedule.Leaf:
			i, ok := index[node.Stmt]
			if !ok {
				return fmt.Errorf("the schedule runs %s, which is no statement of the SCoP", node.Stmt)
			}
			paths[i], err = sv.pathTo(s, s.Stmts[i], above)
		}
		return err
	}
	if err := visit(tree.Root, nil); err != nil {
		return nil, err
	}
	for i, stmt := range s.Stmts {
		if paths[i] != nil {
			continue
		}
		if never, err := stmt.Domain.IsEmpty(sv.budget); err != nil {
			return nil, err
		} else if !never {
			return nil, fmt.Errorf("the schedule leaves out %s", stmt.Name)
		}
	}
	return paths, nil
}

func (sv *solver) pathTo(s *scop.Scop, stmt *scop.Stmt, above path) (path, error) {
	dims := stmt.Domain.Dims()
	p := append(make(path, 0, len(above)+dims), above...)
	for i := range p {
		if st := &p[i]; st.isLoop {
			if err := sv.setFunction(st, s, stmt); err != nil {
				return nil, err
			}
		}
	}
	for dim := range dims {
		unit := sv.newRow(1 + len(s.Params) + dims)
		unit[1+len(s.Params)+dim] = 1
		p = append(p, step{isLoop: true, linear: unit})
	}
	return p, nil
}

func (sv *solver) setFunction(st *step, s *scop.Scop, stmt *scop.Stmt) (err error) {
	f := st.band.Loops[st.index].At[stmt.Name]
	if got, want := f.Space().Out.Dims, stmt.Domain.Dims(); got != want {
		return fmt.Errorf("the schedule gives %s %d dimensions, but it has %d", stmt.Name, got, want)
	}
	if linear, ok := f.Linear(s.Params); ok {
		if !inRange(linear) {
			return iset.ErrOverflow
		}
		st.linear = sv.copyRow(linear, len(linear))
		return nil
	}
	if st.forms, err = f.Forms(sv.budget, s.Params); err != nil {
		return err
	}
	if len(st.forms) == 1 && len(st.forms[0].Where.Eqs)+len(st.forms[0].Where.Ineqs) == 0 {
		return nil
	}
	total, err := stmt.Domain.IntersectParams(s.Context).IsSubset(sv.budget, f.Domain())
	if err == nil && !total {
		err = fmt.Errorf("the schedule's function %s leaves out some instances of %s", f, stmt.Name)
	}
	return err
}

// An end is the source or the target of a dependence: a path, and where its dimensions lie.
type end struct {
	path path
	dims span
}

// difference returns to - from in a row of the given width, for functions of two ends. The first
// fixed columns are the constant and the parameters.
func (sv *solver) difference(s *system, fixed int, from row, fromDims span, to row, toDims span) row {
	d := sv.place(to, s.width, fixed, toDims)
	if !addMultiple(d, -1, sv.place(from, s.width, fixed, fromDims)) {
		s.overflow = true
	}
	return d
}
