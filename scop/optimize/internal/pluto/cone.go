package pluto

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A cone is the double description of a polyhedron (Motzkin and others, 1953; Chernikova, 1965).
// A vector with a positive first entry d is the vertex rest/d, and one that starts with 0 is a
// direction in which the polyhedron is unbounded. For 0 <= i < n, as (1, n, i), they are the
// vertex (1, 1, 0) and the rays (0, 1, 0) and (0, 1, 1).
//
// By Farkas' lemma an affine function is non-negative on the polyhedron exactly if it is so on
// each of these generators. That gives the scheduler its constraints with no multipliers to
// eliminate, and lets it test a row by a few inner products.
type cone struct {
	lines [][]int64
	rays  []ray
	cuts  int // inequalities so far
}

// A ray has bit i of touches set if it lies on the boundary of inequality i.
type ray struct {
	vector  []int64
	touches uint64
}

// A constraint that would pass these limits is left out. The polyhedron then grows, which is safe.
const (
	maxRays  = 256
	maxCuts  = 64
	maxEntry = 1 << 28
)

// generators returns the vertices and rays of s, with each line as two rays.
func generators(b *budget.Budget, s poly.System) ([][]int64, error) {
	width := 1 + s.Vars
	var c cone
	identity := make([]int64, width*width)
	for i := range width {
		identity[i*width+i] = 1
		c.lines = append(c.lines, identity[i*width:(i+1)*width])
	}
	homogeneous := slices.Clone(c.lines[0])
	for _, r := range s.Eqs {
		if isSmall(r) {
			c.cutLines(r)
		}
	}
	c.cut(homogeneous)
	for _, r := range s.Ineqs {
		if err := b.Spend(10 + len(c.rays)*len(c.rays)); err != nil {
			return nil, err
		}
		if isSmall(r) && c.cuts < maxCuts {
			c.cut(r)
		}
	}
	var all [][]int64
	for _, r := range c.rays {
		all = append(all, r.vector)
	}
	for _, line := range c.lines {
		all = append(all, line, combine(-1, line, 0, line))
	}
	return all, nil
}

func isSmall(v []int64) bool { return slices.Min(v) > -maxEntry && slices.Max(v) < maxEntry }

// dot does not check for overflow: generators stay below maxEntry, and the finished schedule is
// checked against the dependences in exact arithmetic.
func dot(a, b []int64) (sum int64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// combine returns p·u + q·v, divided by the gcd of its entries.
func combine(p int64, u []int64, q int64, v []int64) []int64 {
	sum := make([]int64, len(u))
	for i := range sum {
		sum[i] = p*u[i] + q*v[i]
	}
	return linear.Primitive(sum)
}

// cancel returns the combination of v and by, with a positive weight for v, on which r is zero.
func cancel(r, v, by []int64) (_ []int64, ok bool) {
	p, q := dot(r, by), dot(r, v)
	if q == 0 {
		return v, true
	}
	if p < 0 {
		p, q = -p, -q
	}
	if p >= maxEntry || num.Abs(q) >= maxEntry {
		return nil, false
	}
	v = combine(p, v, -q, by)
	return v, isSmall(v)
}

// cutLines looks for a line that crosses r == 0. If there is one, it slides the other generators
// along it onto r == 0, removes it, and returns its half on which r is positive.
func (c *cone) cutLines(r []int64) (half []int64, crosses bool) {
	pivot := -1
	for i, line := range c.lines {
		if d := num.Abs(dot(r, line)); d != 0 && (pivot < 0 || d <= num.Abs(dot(r, c.lines[pivot]))) {
			pivot = i
		}
	}
	if pivot < 0 {
		return nil, false
	}
	half = c.lines[pivot]
	lines, rays := slices.Delete(slices.Clone(c.lines), pivot, pivot+1), slices.Clone(c.rays)
	var ok bool
	for i := range lines {
		if lines[i], ok = cancel(r, lines[i], half); !ok {
			return nil, true
		}
	}
	for i := range rays {
		if rays[i].vector, ok = cancel(r, rays[i].vector, half); !ok {
			return nil, true
		}
	}
	c.lines, c.rays = lines, rays
	if dot(r, half) < 0 {
		half = combine(-1, half, 0, half)
	}
	return half, true
}

// cut intersects the cone with r >= 0.
func (c *cone) cut(r []int64) {
	bit := uint64(1) << c.cuts
	if half, crosses := c.cutLines(r); crosses {
		if half != nil {
			for i := range c.rays {
				c.rays[i].touches |= bit
			}
			c.rays = append(c.rays, ray{half, bit - 1})
			c.cuts++
		}
		return
	}
	sides := make([]int64, len(c.rays))
	var kept []ray
	for i, g := range c.rays {
		if sides[i] = dot(r, g.vector); sides[i] == 0 {
			g.touches |= bit
		}
		if sides[i] >= 0 {
			kept = append(kept, g)
		}
	}
	if len(kept) == len(c.rays) {
		return
	}
	for i, inside := range c.rays {
		for j, outside := range c.rays {
			if sides[i] <= 0 || sides[j] >= 0 || !c.areAdjacent(i, j) {
				continue
			}
			crossing, ok := cancel(r, outside.vector, inside.vector)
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
