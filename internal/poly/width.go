package poly

import (
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// thinEnough is the number of slices below which no better direction is sought.
const thinEnough = 3

// thinDirection returns an integer direction in which the bounded polyhedron
// takes few integer values, and the least and greatest of them.
//
// It spans the polyhedron by one chord for each dimension, each the longest across
// those before it. The width in a direction is then, within a factor that depends
// on the dimension alone, the length of the direction's products with the chords,
// and lattice reduction finds a direction that makes this short.
func (t *tableau) thinDirection() (direction num.Vec, low, high num.Int, err error) {
	var chords []num.Vec
	var scales []num.Int
	for len(chords) < t.vars {
		m, rank, err := echelon(t.budget, t.vars, chords)
		if err != nil {
			return direction, low, high, err
		}
		across := num.Zeros(1 + t.vars)
		for i := 1; i <= t.vars; i++ {
			across.Set(i, m[i].At(1+rank))
		}
		e, err := t.extent(across)
		if err != nil || e.high.Sub(e.low).Cmp(num.Of(thinEnough)) < 0 {
			return across, e.low, e.high, err
		}
		chords = append(chords, e.chord)
		scales = append(scales, e.scale)
	}
	common := num.Of(1)
	for _, s := range scales {
		common = common.Mul(s.FloorDiv(s.GCD(common)))
	}
	lattice := make([]latticeVector, t.vars)
	for v := range lattice {
		image := num.Zeros(t.vars)
		for i, chord := range chords {
			image.Set(i, chord.At(1+v).Mul(common.FloorDiv(scales[i])))
		}
		lattice[v] = latticeVector{direction: num.Unit(1+t.vars, 1+v), image: image}
	}
	if err := reduceLattice(t.budget, lattice); err != nil {
		return direction, low, high, err
	}
	for i, candidate := range lattice {
		e, err := t.extent(candidate.direction)
		if err != nil {
			return direction, low, high, err
		}
		if i == 0 || e.high.Sub(e.low).Cmp(high.Sub(low)) < 0 {
			direction = candidate.direction
			low = e.low
			high = e.high
		}
	}
	return direction, low, high, nil
}

// An extent is the integer range of a direction, and the vector chord / scale
// from a vertex where it is least to one where it is greatest.
type extent struct {
	low, high num.Int
	chord     num.Vec
	scale     num.Int
}

func (t *tableau) extent(direction num.Vec) (extent, error) {
	least, _, err := t.minimize(direction)
	if err != nil {
		return extent{}, err
	}
	from := vertex(t.rows[:t.vars], constant)
	negatedGreatest, _, err := t.minimize(direction.Neg())
	if err != nil {
		return extent{}, err
	}
	to := vertex(t.rows[:t.vars], constant)
	return extent{
		low:   least.ceil(),
		high:  negatedGreatest.ceil().Neg(),
		chord: num.Combine(from.At(0), to, to.At(0).Neg(), from),
		scale: from.At(0).Mul(to.At(0)),
	}, nil
}

type latticeVector struct{ direction, image num.Vec }

// reduceLattice makes the images short by the algorithm of Lenstra, Lenstra and
// Lovász, in integers: gram[i] is the Gram determinant of the first i images, and
// mu[k][j] / gram[j+1] is the Gram-Schmidt coefficient of image k on image j.
func reduceLattice(b *budget.Budget, lattice []latticeVector) error {
	n := len(lattice)
	gram := make([]num.Int, n+1)
	gram[0] = num.Of(1)
	mu := make([][]num.Int, n)
	orthogonalize := func(k int) {
		mu[k] = make([]num.Int, k+1)
		for j := range mu[k] {
			u := lattice[k].image.Dot(lattice[j].image)
			for i := range j {
				u = gram[i+1].Mul(u).Sub(mu[k][i].Mul(mu[j][i])).FloorDiv(gram[i])
			}
			mu[k][j] = u
		}
		gram[k+1] = mu[k][k]
	}
	one := num.Of(1)
	two := num.Of(2)
	for k := 0; k < n; {
		orthogonalize(k)
		if err := b.Spend((k + 2) * (k + 2) * 20 * gram[k+1].Words()); err != nil {
			return err
		}
		for j := k - 1; j >= 0; j-- {
			q := two.Mul(mu[k][j]).Add(gram[j+1]).FloorDiv(two.Mul(gram[j+1])).Neg()
			lattice[k].direction.Combine(one, q, lattice[j].direction)
			lattice[k].image.Combine(one, q, lattice[j].image)
			for i := range j + 1 {
				mu[k][i] = mu[k][i].Add(q.Mul(mu[j][i]))
			}
		}
		if k > 0 {
			swapped := gram[k+1].Mul(gram[k-1]).Add(mu[k][k-1].Mul(mu[k][k-1]))
			if num.Of(4).Mul(swapped).Cmp(num.Of(3).Mul(gram[k]).Mul(gram[k])) < 0 {
				lattice[k], lattice[k-1] = lattice[k-1], lattice[k]
				k--
				continue
			}
		}
		k++
	}
	return nil
}
