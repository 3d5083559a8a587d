package deps

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/iset"
)

// An Edge is one convex piece of one or more dependences, in the form that facet's own scheduler
// works on.
type Edge struct {
	// From and To are indices of statements.
	From, To int
	// System is not empty. Its variables are the SCoP's parameters, the source's dimensions, the
	// target's dimensions, and then existentials.
	System poly.System
	// Reduction reports that all the dependences are reductions.
	Reduction bool

	deps []*Dependence
}

// conjunction returns the rows of s, whose variables after the first visible are existential.
func conjunction(s poly.System, visible int) iset.Conjunction {
	c := iset.Conjunction{Divs: make([]iset.Div, s.Vars-visible)}
	for _, r := range s.Eqs {
		c.Eqs = append(c.Eqs, r)
	}
	for _, r := range s.Ineqs {
		c.Ineqs = append(c.Ineqs, r)
	}
	return c
}

// add records d, which goes from one statement to another. Known holds the edges by their rows.
func (s *Set) add(d *Dependence, pieces []poly.System, from, to int, known map[string]*Edge) {
	var key []byte
	for _, p := range pieces {
		key = appendRows(key[:0], []row{{int64(from), int64(to), int64(p.Vars)}})
		key = appendRows(appendRows(key, p.Eqs), p.Ineqs)
		e := known[string(key)]
		if e == nil {
			e = &Edge{From: from, To: to, System: p, Reduction: true}
			known[string(key)] = e
			s.Edges = append(s.Edges, e)
		}
		e.Reduction = e.Reduction && d.Reduction
		e.deps = append(e.deps, d)
		d.Edges = append(d.Edges, e)
	}
	d.rank = len(s.List)
	s.List = append(s.List, *d)
}

func appendRows(key []byte, rows []row) []byte {
	key = binary.AppendVarint(key, int64(len(rows)))
	for _, r := range rows {
		for _, v := range r {
			key = binary.AppendVarint(key, v)
		}
	}
	return key
}

// finish hides the columns of s from visible on, and puts the rest into a form that depends
// little on how it was found, so that duplicates can be told by their rows.
func (sv *solver) finish(s *system, visible int) (poly.System, error) {
	if s.overflow {
		return poly.System{}, iset.ErrOverflow
	}
	p, err := sv.project(&system{width: visible}, s.equalities(), s.ineqs, visible, s.width)
	if err != nil {
		return poly.System{}, err
	}
	solved := &system{width: s.width}
	sv.addAll(solved, p.eqs, p.ineqs)
	eqs := solved.equalities()
	for i := range solved.solved {
		later := system{width: s.width, solved: solved.solved[i+1:]}
		eqs[i] = sv.reduce(&later, eqs[i])
		solved.overflow = solved.overflow || later.overflow
	}
	if solved.overflow {
		return poly.System{}, iset.ErrOverflow
	}
	result := sv.compact(eqs, solved.ineqs, visible, s.width)
	slices.SortFunc(result.Eqs, compareRows)
	slices.SortFunc(result.Ineqs, compareRows)
	return result, nil
}

func compareRows(a, b row) int {
	return cmp.Or(slices.Compare(a[1:], b[1:]), cmp.Compare(a[0], b[0]))
}
