package sym

import (
	"math"
	"math/bits"

	"github.com/facet/facet/internal/linear"
)

// Moderate bounds the parameters on which an Assumed interval relies. It is far above any size
// of memory, and far enough below 2^63 that sums of such numbers do not wrap.
const Moderate = 1 << 40

const infinity = math.MaxInt64

// An Interval is the integers from Lo to Hi. The ends of Everything stand for no bound.
type Interval struct{ Lo, Hi int64 }

// Everything is the interval without bounds.
var Everything = Interval{-infinity, infinity}

// TypeRange returns the values of an integer type.
func TypeRange(width int, unsigned bool) Interval {
	switch {
	case width >= 63 && unsigned:
		return Interval{0, infinity}
	case width >= 64:
		return Everything
	case unsigned:
		return Interval{0, 1<<width - 1}
	}
	return Interval{-1 << (width - 1), 1<<(width-1) - 1}
}

func (v Interval) meet(w Interval) Interval { return Interval{max(v.Lo, w.Lo), min(v.Hi, w.Hi)} }

// Within reports whether all of v lies in w.
func (v Interval) Within(w Interval) bool { return v.Lo >= w.Lo && v.Hi <= w.Hi }

func (v Interval) add(w Interval) Interval {
	return Interval{-addUp(-v.Lo, -w.Lo), addUp(v.Hi, w.Hi)}
}

// addUp adds two upper bounds.
func addUp(x, y int64) int64 {
	sum := x + y
	switch {
	case x == infinity || y == infinity || x > 0 && y > 0 && sum < 0:
		return infinity
	case x < 0 && y < 0 && (sum >= 0 || sum == math.MinInt64):
		return -infinity
	}
	return sum
}

func (v Interval) mul(w Interval) Interval {
	a, b, c, d := mulEnds(v.Lo, w.Lo), mulEnds(v.Lo, w.Hi), mulEnds(v.Hi, w.Lo), mulEnds(v.Hi, w.Hi)
	return Interval{min(a, b, c, d), max(a, b, c, d)}
}

func mulEnds(x, y int64) int64 {
	hi, lo := bits.Mul64(uint64(linear.Abs(x)), uint64(linear.Abs(y)))
	switch {
	case hi == 0 && lo < infinity:
		return x * y
	case (x < 0) != (y < 0):
		return -infinity
	}
	return infinity
}

// Known bounds p whatever the parameters and dimensions are.
func (p Poly) Known() Interval {
	return p.interval(func(a *Atom) Interval {
		if a.Kind == Dim {
			return Everything
		}
		return a.Known
	})
}

// NonNegative reports whether p is plainly at least zero wherever its loops run.
func (p Poly) NonNegative() bool {
	return p.interval(func(a *Atom) Interval { return a.Known }).Lo >= 0
}

// Least returns a lower bound of p wherever its loops run.
func (p Poly) Least() int64 { return p.interval(func(a *Atom) Interval { return a.Known }).Lo }

// Assumed bounds p wherever its loops run, if all parameters involved are moderate.
func (p Poly) Assumed() Interval { return p.interval(func(a *Atom) Interval { return a.Assumed }) }

func (p Poly) interval(leaf func(*Atom) Interval) Interval {
	sum := Interval{p.Const, p.Const}
	for _, t := range p.Terms {
		sum = sum.add(t.Atom.interval(leaf).mul(Interval{t.Coef, t.Coef}))
	}
	return sum
}

func (a *Atom) interval(leaf func(*Atom) Interval) Interval {
	if a.Kind <= Load {
		return leaf(a)
	}
	x, y := a.X.interval(leaf), a.Y.interval(leaf)
	switch a.Kind {
	case Product:
		product := Interval{1, 1}
		for _, f := range a.Factors {
			product = product.mul(f.interval(leaf))
		}
		return product
	case Div:
		if x.Lo > -infinity {
			x.Lo = linear.FloorDiv(x.Lo, a.Den)
		}
		if x.Hi < infinity {
			x.Hi = linear.FloorDiv(x.Hi, a.Den)
		}
		return x
	case Quotient:
		return Interval{min(x.Lo, 0), max(x.Hi, 0)}
	case Min:
		return Interval{min(x.Lo, y.Lo), min(x.Hi, y.Hi)}
	case Max:
		return Interval{max(x.Lo, y.Lo), max(x.Hi, y.Hi)}
	case Select:
		return Interval{min(x.Lo, y.Lo), max(x.Hi, y.Hi)}
	}
	return Everything
}
