package deps

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
)

// An Edge is one convex piece of one or more dependences, in the form that facet's own scheduler
// works on.
type Edge struct {
	// From and To are indices of statements.
	From, To int
	// System is not empty. Its variables are the SCoP's parameters, the source's dimensions, the
	// target's dimensions, and then existentials.
	System poly.Polyhedron
	// Reduction reports that all the dependences are reductions.
	Reduction bool

	deps []*Dependence
}

// edge returns the edge for some pairs of instances of two sites, or nil after an error.
func (a *analysis) edge(pairs *poly.System, from, to site) *Edge {
	// The rows are put into a form that depends little on how they were found, so that equal
	// edges can be told by them.
	visible := a.fixed + from.dims + to.dims
	p := a.project(pairs.Polyhedron(), visible, poly.Polyhedron{})
	p = a.NewSystem(p).Polyhedron().Compact(visible)
	slices.SortFunc(p.Eqs, compareRows)
	slices.SortFunc(p.Ineqs, compareRows)
	if !a.Charge(&a.Solver) || !a.fitsWords(p) {
		return nil
	}
	key := binary.AppendUvarint(nil, uint64(from.stmt))
	key = binary.AppendUvarint(key, uint64(to.stmt))
	key = binary.AppendUvarint(key, uint64(p.Vars))
	key = appendRows(appendRows(key, p.Eqs), p.Ineqs)
	e := a.edges[string(key)]
	if e == nil {
		a.Hold(p.Size() + len(key)/8)
		e = &Edge{From: from.stmt, To: to.stmt, System: p, Reduction: true}
		a.edges[string(key)] = e
	}
	return e
}

func compareRows(a, b num.Vec) int {
	return cmp.Or(slices.Compare(a.Clamped()[1:], b.Clamped()[1:]), a.At(0).Cmp(b.At(0)))
}

func appendRows(key []byte, rows []num.Vec) []byte {
	key = binary.AppendUvarint(key, uint64(len(rows)))
	for _, r := range rows {
		for _, w := range r.Clamped() {
			key = binary.AppendVarint(key, w)
		}
	}
	return key
}

// Commutes reports whether the ends of all the edge's dependences may run in either order, if it is memory-based.
func (e *Edge) Commutes() bool {
	return !slices.ContainsFunc(e.deps, func(d *Dependence) bool { return !d.commutes })
}

// Folds reports whether all the edge's dependences are among the updates of one sum, whether or not those may be reordered.
func (e *Edge) Folds() bool {
	return !slices.ContainsFunc(e.deps, func(d *Dependence) bool { return !d.folds })
}

// ReadsAhead reports whether all the edge's dependences go from a load to a later store of the same statement, as in
// a[i] = a[i + 1]. A vector of instances makes all its loads before that store, and so keeps them.
func (e *Edge) ReadsAhead() bool {
	return e.From == e.To && !slices.ContainsFunc(e.deps, func(d *Dependence) bool { return !d.readsAhead() })
}

func (d *Dependence) readsAhead() bool {
	body := d.From.Stmt.Body
	load := slices.Index(body, d.From.Op())
	return d.Kind == Anti && load >= 0 && load < slices.Index(body, d.To.Op())
}

// Waits reports whether an instance may have to wait for the result of another. Within a statement it need not if it reads ahead,
// or if a value is only handed on, as by "previous = a[i]".
func (e *Edge) Waits() bool {
	return e.From != e.To || slices.ContainsFunc(e.deps, func(d *Dependence) bool { return !d.readsAhead() && d.feedsItself() })
}

// feedsItself reports whether the statement may store in the dependence's array what it has computed from that array.
func (d *Dependence) feedsItself() bool {
	own := d.From.Stmt.AccessesTo(d.From.Array)
	return d.From.Array != d.To.Array || slices.ContainsFunc(own, func(write *scop.Access) bool {
		store := write.Op()
		return store == nil || write.Kind != scop.Read && slices.ContainsFunc(own, func(read *scop.Access) bool {
			return read.Kind == scop.Read && store.Needs(read.Op())
		})
	})
}

// add records d, and those of its edges that are new.
func (s *Set) add(d *Dependence) {
	for _, e := range d.Edges {
		if len(e.deps) == 0 {
			s.Edges = append(s.Edges, e)
		}
		e.Reduction = e.Reduction && d.Reduction
		e.deps = append(e.deps, d)
	}
	d.rank = len(s.List)
	s.List = append(s.List, *d)
}
