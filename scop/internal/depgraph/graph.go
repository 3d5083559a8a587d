// Package depgraph computes the dependences of a SCoP as convex systems of rows, and checks
// schedules against them. Package deps presents the same facts as integer maps.
package depgraph

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// Kind says which of the two accesses write.
type Kind uint8

// The kinds of dependence.
const (
	Flow   Kind = iota // a write, then a read
	Anti               // a read, then a write
	Output             // two writes
)

func (k Kind) String() string { return [...]string{"flow", "anti", "output"}[k] }

// Options adjust Compute.
type Options struct {
	// Reassociate counts floating-point updates as reductions whatever their flags.
	Reassociate bool
	// MemoryBased keeps the pairs between which the element is overwritten. They forbid no more
	// schedules than the others, and are quicker to find, but their distances say less.
	MemoryBased bool
}

// A Graph holds the dependences of a SCoP.
type Graph struct {
	Scop *scop.Scop
	// Deps has one entry for each pair of accesses that depend on each other.
	Deps []*Dependence
	// Edges has the pieces of all of Deps, without duplicates.
	Edges []*Edge
	// Exact reports that every dependence is value-based. Otherwise some are memory-based.
	Exact bool
}

// A Dependence relates the instances of one access to the later instances of another that touch
// the same element, with no certain write to it in between.
type Dependence struct {
	Kind     Kind
	From, To *scop.Access
	// Reduction reports that both accesses belong to one associative update.
	Reduction bool
	// Pieces are not empty. Their variables are the SCoP's parameters, the source's dimensions,
	// the target's dimensions, and then existentials.
	Pieces []poly.System
}

// An Edge is one convex piece of one or more dependences.
type Edge struct {
	From, To int // indices of statements
	System   poly.System
	// Reduction reports that all of Deps are reductions.
	Reduction bool
	Deps      []*Dependence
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

// Relation returns the pairs of instances as a map.
func (g *Graph) Relation(d *Dependence) iset.Map {
	from, to := d.From.Stmt.Domain.Tuple(), d.To.Stmt.Domain.Tuple()
	pieces := make([]iset.Conjunction, len(d.Pieces))
	for i, p := range d.Pieces {
		pieces[i] = conjunction(p, len(g.Scop.Params)+from.Dims+to.Dims)
	}
	return iset.MapFromConjunctions(iset.MapSpace(g.Scop.Params, from, to), pieces...)
}

// add records d, which goes from one statement to another. Known holds the edges by their rows.
func (g *Graph) add(d *Dependence, from, to int, known map[string]*Edge) {
	g.Deps = append(g.Deps, d)
	var key []byte
	for _, p := range d.Pieces {
		key = appendRows(key[:0], []row{{int64(from), int64(to), int64(p.Vars)}})
		key = appendRows(appendRows(key, p.Eqs), p.Ineqs)
		e := known[string(key)]
		if e == nil {
			e = &Edge{From: from, To: to, System: p, Reduction: true}
			known[string(key)] = e
			g.Edges = append(g.Edges, e)
		}
		e.Reduction = e.Reduction && d.Reduction
		e.Deps = append(e.Deps, d)
	}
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
