package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// Generators returns the vertices and rays of a rational polyhedron that holds p, with each line
// as two rays. A vector with a positive first entry d is the vertex rest/d, and one that starts
// with 0 is a direction in which the polyhedron is unbounded. For 0 <= i < n, as (1, n, i), they
// are the vertex (1, 1, 0) and the rays (0, 1, 0) and (0, 1, 1).
//
// By Farkas' lemma a row is non-negative on the polyhedron exactly if its inner product with each
// generator is. A row of p is left out if it would make the generators too many or too large.
func (p Polyhedron) Generators(b *budget.Budget) ([]num.Vec, error) {
	width := 1 + p.Vars
	if err := b.Spend(width * width / 8); err != nil {
		return nil, err
	}
	c := cone{arena: num.NewArena(2 * width * width), lines: make([]num.Vec, width)}
	for i := range c.lines {
		c.lines[i] = c.arena.Zeros(width)
		c.lines[i].Set(i, num.Of(1))
	}
	for _, r := range p.Eqs {
		if isModerate(r) {
			c.cutLines(r)
		}
	}
	c.cut(num.Unit(1, 0)) // the first entry is not negative
	for _, r := range p.Ineqs {
		if err := b.Spend(10 + len(c.rays)*len(c.rays) + width*width/16); err != nil {
			return nil, err
		}
		if isModerate(r) && c.cuts < maxCuts {
			c.cut(r)
		}
	}
	all := make([]num.Vec, 0, len(c.rays)+2*len(c.lines))
	for _, r := range c.rays {
		all = append(all, r.vector)
	}
	for _, line := range c.lines {
		all = append(all, line, c.negated(line))
	}
	return all, nil
}

// A cone is the sums of multiples of lines and of non-negative multiples of rays. It starts as the
// whole space and is cut by one row at a time: the double description method of Motzkin and others
// (1953) and Chernikova (1965).
type cone struct {
	arena *num.Arena
	lines []num.Vec
	rays  []ray
	cuts  int // inequalities so far
}

// A ray has bit i of touches set if it lies on the boundary of inequality i.
type ray struct {
	vector  num.Vec
	touches uint64
}

// A row that would pass these limits is left out. Large entries come from the ranges of types, and
// would only slow the integer programs that are made of the generators.
const (
	maxRays  = 256
	maxCuts  = 64
	maxEntry = 1 << 28
)

func isModerate(v num.Vec) bool {
	return !slices.ContainsFunc(v.Clamped(), func(w int64) bool { return num.Abs(w) >= maxEntry })
}

func (c *cone) negated(v num.Vec) num.Vec {
	v = c.arena.Resized(v, v.Len())
	v.Negate()
	return v
}

// cancel returns the combination of v and by, with a positive weight for v, on which r is zero.
// It reports whether that is moderate.
func (c *cone) cancel(r, v, by num.Vec) (num.Vec, bool) {
	excess := r.Dot(v)
	if excess.Is(0) {
		return v, true
	}
	rate := r.Dot(by)
	if rate.Sign() > 0 {
		excess = excess.Neg()
	}
	v = c.arena.Resized(v, v.Len())
	v.Combine(rate.Abs(), excess, by)
	v.Shorten()
	return v, isModerate(v)
}

// cutLines looks for a line that crosses r = 0. If there is one, it slides the other generators
// along it onto r = 0, removes it, and returns its half on which r is positive. That half is the
// zero vector if r had to be left out.
func (c *cone) cutLines(r num.Vec) (half num.Vec, crosses bool) {
	pivot := -1
	var least num.Int
	for i, line := range c.lines {
		if rate := r.Dot(line).Abs(); !rate.Is(0) && (pivot < 0 || rate.Cmp(least) <= 0) {
			pivot, least = i, rate
		}
	}
	if pivot < 0 {
		return num.Vec{}, false
	}
	half = c.lines[pivot]
	lines := slices.Concat(c.lines[:pivot], c.lines[pivot+1:])
	rays := slices.Clone(c.rays)
	var ok bool
	for i := range lines {
		if lines[i], ok = c.cancel(r, lines[i], half); !ok {
			return num.Vec{}, true
		}
	}
	for i := range rays {
		if rays[i].vector, ok = c.cancel(r, rays[i].vector, half); !ok {
			return num.Vec{}, true
		}
	}
	c.lines, c.rays = lines, rays
	if r.Dot(half).Sign() < 0 {
		half = c.negated(half)
	}
	return half, true
}

// cut intersects the cone with r >= 0.
func (c *cone) cut(r num.Vec) {
	bit := uint64(1) << c.cuts
	if half, crosses := c.cutLines(r); crosses {
		if !half.IsZero() {
			for i := range c.rays {
				c.rays[i].touches |= bit
			}
			c.rays = append(c.rays, ray{half, bit - 1}) // as a line it lay on all earlier boundaries
			c.cuts++
		}
		return
	}
	sides := make([]int, len(c.rays))
	var kept []ray
	for i, g := range c.rays {
		sides[i] = r.Dot(g.vector).Sign()
		if sides[i] == 0 {
			g.touches |= bit
		}
		if sides[i] >= 0 {
			kept = append(kept, g)
		}
	}
	if len(kept) == len(c.rays) {
		return
	}
	// A new ray lies wherever an edge of the cone crosses the boundary.
	for i, inside := range c.rays {
		for j, outside := range c.rays {
			if sides[i] <= 0 || sides[j] >= 0 || !c.areAdjacent(i, j) {
				continue
			}
			crossing, ok := c.cancel(r, outside.vector, inside.vector)
			if !ok || len(kept) == maxRays {
				return
			}
			kept = append(kept, ray{crossing, inside.touches&outside.touches | bit})
		}
	}
	c.rays = kept
	c.cuts++
}

// areAdjacent reports whether the least face that holds rays i and j holds no other.
func (c *cone) areAdjacent(i, j int) bool {
	common := c.rays[i].touches & c.rays[j].touches
	for k, other := range c.rays {
		if k != i && k != j && common&^other.touches == 0 {
			return false
		}
	}
	return true
}
