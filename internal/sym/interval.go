package sym

import "github.com/facet/facet/internal/interval"

// Moderate bounds the parameters on which an Assumed interval relies. It is far above any size
// of memory, and far enough below 2^63 that sums of such numbers do not wrap.
const Moderate = 1 << 40

// TypeRange returns the values of an integer type. An end near 2^63 is left open: it would tell
// nothing, and no arithmetic on it would fit.
func TypeRange(width int, unsigned bool) interval.Interval {
	switch {
	case unsigned && width >= 63:
		return interval.AtLeast(0)
	case unsigned:
		return interval.Unsigned(width)
	case width >= 64:
		return interval.Interval{}
	}
	return interval.Signed(width)
}

// Known bounds p whatever the parameters and dimensions are.
func (p Poly) Known() interval.Interval {
	return p.bound(func(a *Atom) interval.Interval {
		if a.Kind == Dim {
			return interval.Interval{}
		}
		return a.Known
	})
}

// InLoops bounds p wherever its loops run.
func (p Poly) InLoops() interval.Interval {
	return p.bound(func(a *Atom) interval.Interval { return a.Known })
}

// NonNegative reports whether p is plainly at least zero wherever its loops run.
func (p Poly) NonNegative() bool { return p.InLoops().Low() >= 0 }

// Assumed bounds p wherever its loops run, if all parameters involved are moderate.
func (p Poly) Assumed() interval.Interval {
	return p.bound(func(a *Atom) interval.Interval { return a.Assumed })
}

// bound evaluates p on intervals, given those of its variables and loads.
func (p Poly) bound(leaf func(*Atom) interval.Interval) interval.Interval {
	sum := interval.Point(p.Const)
	for _, t := range p.Terms {
		sum = sum.Add(t.Atom.bound(leaf).Scale(t.Coef))
	}
	return sum
}

func (a *Atom) bound(leaf func(*Atom) interval.Interval) interval.Interval {
	if a.Kind <= Load {
		return leaf(a)
	}
	x := a.X.bound(leaf)
	y := a.Y.bound(leaf)
	switch a.Kind {
	case Product:
		product := interval.Point(1)
		for _, f := range a.Factors {
			product = product.Mul(f.bound(leaf))
		}
		return product
	case Div:
		return x.FloorDiv(a.Den)
	case Quotient:
		return x.Hull(interval.Point(0))
	case Min:
		return x.Lesser(y)
	case Max:
		return x.Greater(y)
	case Select:
		return x.Hull(y)
	}
	return interval.Interval{}
}
