package num

import (
	"errors"
	"math/bits"
)

// ErrOverflow reports a number that had to fit an int64 and did not. Users know it as iset.ErrOverflow.
var ErrOverflow = errors.New("a number does not fit in 64 bits")

// Add returns x + y, and whether that fits a word.
func Add(x, y int64) (sum int64, fits bool) {
	sum = x + y
	return sum, (sum^x)&(sum^y) >= 0
}

// Mul returns x · y, and whether that fits a word.
func Mul(x, y int64) (product int64, fits bool) {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	// The signed high word is the unsigned one less each factor where the other is negative.
	signedHi := int64(hi) - x&(y>>63) - y&(x>>63)
	return int64(lo), signedHi == int64(lo)>>63
}

// Abs returns the magnitude of x.
func Abs(x int64) int64 { return max(x, -x) }

// GCD returns the non-negative greatest common divisor.
func GCD(a, b int64) int64 {
	x := magnitude(a)
	y := magnitude(b)
	for y > 1 {
		x, y = y, x%y
	}
	if y == 1 {
		return 1
	}
	return int64(x)
}

// FloorDiv returns x / d rounded down.
func FloorDiv(x, d int64) int64 {
	q := x / d
	if q*d != x && x^d < 0 {
		q--
	}
	return q
}

func magnitude(x int64) uint64 { return uint64(Abs(x)) }
