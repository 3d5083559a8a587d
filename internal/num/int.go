// Package num has exact integers and rows of them, which use machine words until a result no
// longer fits one. Arithmetic therefore cannot fail. Only where a result has to be a machine word,
// as in generated code, is there an error: ErrOverflow.
package num

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// An Int is an immutable integer of any size. The zero value is 0.
type Int struct {
	// word is the value clamped to ±MaxInt64, so it can always be negated and
	// always has the right sign.
	word int64
	big  *big.Int // the value, if and only if word had to be clamped
}

// Of returns v as an Int.
func Of(v int64) Int {
	if v == math.MinInt64 {
		return minInt64()
	}
	return Int{word: v}
}

//go:noinline
func minInt64() Int { return own(big.NewInt(math.MinInt64)) }

// OfBig returns v as an Int.
func OfBig(v *big.Int) Int { return own(new(big.Int).Set(v)) }

func own(v *big.Int) Int {
	if v.BitLen() < 64 {
		return Int{word: v.Int64()}
	}
	return Int{word: int64(v.Sign()) * math.MaxInt64, big: v}
}

// toBig returns x as a big.Int, which the caller must not change.
func (x Int) toBig() *big.Int {
	if x.big != nil {
		return x.big
	}
	return big.NewInt(x.word)
}

// Int64 returns x and whether it fits.
func (x Int) Int64() (int64, bool) {
	if x.big != nil {
		return x.big.Int64(), x.big.IsInt64()
	}
	return x.word, true
}

// Clamped returns x clamped to ±MaxInt64. Its sign and comparisons with smaller constants are exact.
func (x Int) Clamped() int64 { return x.word }

// Words returns the number of machine words that x takes.
func (x Int) Words() int {
	if x.big != nil {
		return 1 + x.big.BitLen()/64
	}
	return 1
}

// Is reports whether x equals v, which must not be ±MaxInt64.
func (x Int) Is(v int64) bool { return x.word == v }

// Sign returns -1, 0 or 1.
func (x Int) Sign() int { return int(x.word>>63) | int(uint64(-x.word)>>63) }

// Cmp returns the sign of x - y.
func (x Int) Cmp(y Int) int {
	if x.big == nil && y.big == nil || x.word != y.word {
		return cmp.Compare(x.word, y.word)
	}
	return x.toBig().Cmp(y.toBig())
}

// Neg returns -x.
func (x Int) Neg() Int {
	if x.big == nil {
		return Int{word: -x.word}
	}
	return x.negBig()
}

func (x Int) negBig() Int { return Int{word: -x.word, big: new(big.Int).Neg(x.big)} }

// Abs returns |x|.
func (x Int) Abs() Int {
	if x.word < 0 {
		return x.Neg()
	}
	return x
}

// Add returns x + y.
func (x Int) Add(y Int) Int {
	if sum, fits := Add(x.word, y.word); fits && x.big == nil && y.big == nil && sum != math.MinInt64 {
		return Int{word: sum}
	}
	return own(new(big.Int).Add(x.toBig(), y.toBig()))
}

// Plus returns x + v.
func (x Int) Plus(v int64) Int { return x.Add(Of(v)) }

// Sub returns x - y.
func (x Int) Sub(y Int) Int { return x.Add(y.Neg()) }

// Mul returns x · y.
func (x Int) Mul(y Int) Int {
	switch {
	case x.big == nil && y.big == nil:
		if product, fits := Mul(x.word, y.word); fits && product != math.MinInt64 {
			return Int{word: product}
		}
	case x.word == 0 || y.word == 1:
		return x
	case y.word == 0 || x.word == 1:
		return y
	}
	return own(new(big.Int).Mul(x.toBig(), y.toBig()))
}

// FloorDiv returns x / y rounded down; y must not be zero.
func (x Int) FloorDiv(y Int) Int {
	if y.word == 1 || x.word == 0 {
		return x
	}
	if x.big == nil && y.big == nil {
		return Int{word: FloorDiv(x.word, y.word)}
	}
	if y.word < 0 {
		x = x.Neg()
		y = y.Neg()
	}
	return own(new(big.Int).Div(x.toBig(), y.toBig()))
}

// CeilDiv returns x / y rounded up; y must not be zero.
func (x Int) CeilDiv(y Int) Int { return x.Neg().FloorDiv(y).Neg() }

// Mod returns x - y·floor(x / y).
func (x Int) Mod(y Int) Int { return x.Sub(y.Mul(x.FloorDiv(y))) }

// GCD returns the non-negative greatest common divisor of x and y.
func (x Int) GCD(y Int) Int {
	switch {
	case x.big == nil && y.big == nil:
		return Int{word: GCD(x.word, y.word)}
	case x.word == 1 || y.word == 0:
		return x.Abs()
	case y.word == 1 || x.word == 0:
		return y.Abs()
	}
	return own(new(big.Int).GCD(nil, nil, x.toBig(), y.toBig()))
}

func (x Int) String() string {
	if x.big != nil {
		return x.big.String()
	}
	return strconv.FormatInt(x.word, 10)
}
