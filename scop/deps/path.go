package deps

import (
	"fmt"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A path lists the choices from the root of a schedule tree down to one statement, and then the
// statement's own dimensions, which order the instances that a leaf is left with. The index of a
// step is its level.
type path []step

// A step is a loop, or else a position in a sequence. Two paths have the same steps up to the
// first sequence in which their positions differ.
type step struct {
	position int
	isLoop   bool
	band     *schedule.Band // nil for the dimensions of a leaf
	index    int            // in band
	linear   num.Vec        // the loop's function, if it is linear
	forms    []iset.Form    // its pieces, whether it is linear or not
	// isInnermost says that the loops up to this one leave one instance of the statement.
	isInnermost bool
}

func (st *step) isLinear() bool { return st.linear.Len() > 0 }

func (st *step) setLinear(row []int64) {
	st.linear = num.View(row)
	st.forms = []iset.Form{{Row: row}}
}

func (st *step) kind() schedule.LoopKind {
	if st.band == nil {
		return schedule.Sequential
	}
	return st.band.Loops[st.index].Kind
}

// An end is the source or the target of a dependence: a path, and where its dimensions lie.
type end struct {
	path path
	dims span
}

// CheckCovers returns an error unless tree gives a time to every instance of s, and to nothing else.
func CheckCovers(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) error {
	if err := s.Validate(); err != nil {
		return err
	}
	sv := newSolver(b, s)
	sv.paths(tree)
	return sv.Err
}

// paths returns the path of each statement, and fails unless tree orders all their instances.
func (sv *solver) paths(tree *schedule.Tree) []path {
	stmts := sv.scop.Stmts
	paths := make([]path, len(stmts))
	if !sv.Check(tree.Validate()) {
		return paths
	}
	index := make(map[string]int, len(stmts))
	for i, stmt := range stmts {
		index[stmt.Name] = i
	}
	var visit func(schedule.Node, path)
	visit = func(node schedule.Node, above path) {
		switch node := node.(type) {
		case *schedule.Sequence:
			for position, child := range node.Children {
				visit(child, append(above, step{position: position}))
			}
		case *schedule.Band:
			for i := range node.Loops {
				above = append(above, step{isLoop: true, band: node, index: i})
			}
			visit(node.Child, above)
		case *schedule.Leaf:
			if i, ok := index[node.Stmt]; !ok {
				sv.Check(fmt.Errorf("the schedule runs %s, which is no statement of the SCoP", node.Stmt))
			} else if sv.Err == nil {
				paths[i] = sv.pathTo(stmts[i], above)
			}
		}
	}
	visit(tree.Root, nil)
	for i, stmt := range stmts {
		if paths[i] != nil || sv.Err != nil {
			continue
		}
		if never, err := stmt.Domain.IsEmpty(sv.Budget); sv.Check(err) && !never {
			sv.Check(fmt.Errorf("the schedule leaves out %s", stmt.Name))
		}
	}
	return paths
}

func (sv *solver) pathTo(stmt *scop.Stmt, above path) path {
	dims := stmt.Domain.Dims()
	p := append(make(path, 0, len(above)+dims), above...)
	sv.Hold(cap(p) * (sv.fixed + dims))
	var fixed poly.Basis
	var last *step
	for i := range p {
		if st := &p[i]; st.isLoop && sv.Err == nil && sv.Check(sv.setFunction(st, stmt)) {
			if last = st; st.isLinear() {
				fixed.Add(st.linear.From(sv.fixed))
			}
		}
	}
	if last != nil {
		last.isInnermost = fixed.Rank() == dims
	}
	for dim := range dims {
		own := step{isLoop: true}
		own.setLinear(num.Unit(sv.fixed+dims, sv.fixed+dim).Clamped())
		p = append(p, own)
	}
	return p
}

func (sv *solver) setFunction(st *step, stmt *scop.Stmt) (err error) {
	f := st.band.Loops[st.index].At[stmt.Name]
	if got, want := f.Space().Out.Dims, stmt.Domain.Dims(); got != want {
		return fmt.Errorf("the schedule gives %s %d dimensions, but it has %d", stmt.Name, got, want)
	}
	if row, ok := f.Linear(sv.scop.Params); ok {
		st.setLinear(row)
		return nil
	}
	if st.forms, err = f.Forms(sv.Budget, sv.scop.Params); err != nil {
		return err
	}
	if len(st.forms) == 1 && len(st.forms[0].Where.Eqs)+len(st.forms[0].Where.Ineqs) == 0 {
		return nil
	}
	total, err := stmt.Domain.IntersectParams(sv.scop.Context).IsSubset(sv.Budget, f.Domain())
	if err == nil && !total {
		err = fmt.Errorf("the schedule's function %s leaves out some instances of %s", f, stmt.Name)
	}
	return err
}
