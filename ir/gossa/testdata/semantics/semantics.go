// Package semantics has functions that tests both call and interpret.
package semantics

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"math/bits"
)

// All lists the functions by name.
var All = map[string]func(s []int64, a, b int64) int64{
	"Divide": Divide, "Shift": Shift, "Narrow": Narrow, "Index": Index, "Reslice": Reslice, "Floats": Floats,
	"Complex": Complex, "Structs": Structs, "Arrays": Arrays, "Strings": Strings, "Bulk": Bulk, "Bits": Bits,
	"Closure": Closure, "Generic": Generic, "Nil": Nil, "Checked": Checked, "Ranges": Ranges,
}

func Divide(s []int64, a, b int64) int64 {
	s[0], s[1] = a/-1, a%7
	s[2], s[3] = a/b, a%b
	s[4] = int64(uint64(a) / uint64(b))
	s[5] = int64(int8(a) / int8(b))
	return int64(uint16(a) % uint16(b))
}

func Shift(s []int64, a, b int64) int64 {
	s[0], s[1], s[2] = a<<uint64(b), a>>uint64(b), int64(uint64(a)>>uint8(b))
	s[3], s[4] = int64(int8(a)>>uint64(b)), int64(uint8(a)<<uint64(b))
	return a>>b ^ a&^b ^ ^a<<70
}

func Narrow(s []int64, a, b int64) int64 {
	s[0], s[1] = int64(int8(a)*int8(b)), int64(uint32(a)-uint32(b))
	s[2], s[3] = int64(min(uint8(a), uint8(b), 200)), max(a, -b)
	if uint32(a) < uint32(b) != (a >= b) {
		return 1
	}
	return 0
}

func Index(s []int64, a, b int64) int64 {
	s[uint8(b)]++
	s[int8(a)] += 2
	_ = s[b]
	return (*[3]int64)(s[a:])[2]
}

func Reslice(s []int64, a, b int64) int64 {
	t := s[a:b]
	s[0] = int64(len(t)*100 + cap(t))
	t = t[1:2:b]
	t[0]++
	return int64(len(t[:cap(t)]))
}

func Floats(s []int64, a, b int64) int64 {
	x, y := float64(a)/3, float64(uint64(b))
	s[0] = int64(math.Float32bits(float32(x)*0.1 + float32(b)))
	s[1] = int64(math.Float64bits(min(-x, y) + math.Floor(x) + math.Sqrt(y) + math.Atan2(x, y)))
	if nan := math.Sqrt(x); nan != nan || math.IsInf(1/x, 1) {
		return 1
	}
	return int64(int32(math.Mod(x, 1000)))
}

func Complex(s []int64, a, b int64) int64 {
	x, y := complex(float32(a%999)/7, 0.3), complex(1.1, float32(b%999)/3)
	z := complex128(x*y - -x)
	s[0], s[1] = int64(math.Float64bits(real(z))), int64(math.Float64bits(imag(z)))
	if x == y {
		return 1
	}
	return 0
}

type pair struct {
	flag bool
	a    int16
	image.Point
}

func (p *pair) bump(by int)       { p.X, p.flag = p.X+by, !p.flag }
func (p pair) split() (int, bool) { return p.X + int(p.a), p.flag }

func Structs(s []int64, a, b int64) int64 {
	p := pair{a: int16(a), Point: image.Pt(int(a), int(b))}
	q := p
	if a < b {
		q.bump(3)
	}
	n, flag := q.split()
	if p == q || flag && p.In(image.Rect(0, 0, 4, 4)) {
		s[0] = 1
	}
	return int64(n)
}

func Arrays(s []int64, a, b int64) int64 {
	small, large := [3]int64{a, b, 7}, [40]int64{5: a}
	for i, v := range small {
		small[2] = 0 // the loop ranges over a copy
		s[i] = v
	}
	for i, v := range large {
		large[39] += v + 1
		s[3] += v * int64(i)
	}
	return large[a] + small[b]
}

func Strings(s []int64, a, b int64) int64 {
	text := "hello, world"[a:]
	return int64(text[b]) + int64(len(text))
}

func Bulk(s []int64, a, b int64) int64 {
	n := copy(s[a:], s[b:])
	clear(s[:b])
	var bytes [8]byte
	copy(bytes[1:], "abcdefghij")
	return int64(n) + int64(binary.LittleEndian.Uint32(bytes[a:]))
}

func Bits(s []int64, a, b int64) int64 {
	s[0], s[1] = int64(bits.OnesCount32(uint32(a))), int64(bits.Len16(uint16(a)))
	s[2], s[3] = int64(bits.TrailingZeros8(uint8(a))), int64(bits.LeadingZeros(uint(a)))
	return int64(bits.RotateLeft32(bits.ReverseBytes32(uint32(a)), int(b)))
}

func Closure(s []int64, a, b int64) int64 {
	add := func(i int64) { a += s[i] }
	add(1)
	add(b)
	return a
}

func sum[T int8 | float32](values ...T) (total T) {
	for _, v := range values {
		total += v * 3
	}
	return total
}

func Generic(s []int64, a, b int64) int64 {
	return int64(sum(int8(a), int8(b), 100)) + int64(sum(float32(a%50), 0.5))
}

func Nil(s []int64, a, b int64) int64 {
	var p *int64
	if a > 0 {
		p = &s[2]
	}
	if b > 0 && p == nil || s == nil {
		return -1
	}
	*p += 5
	return *p
}

const debug = false

func fail(a int64) { panic(fmt.Sprintf("bad %d", a)) }

func Checked(s []int64, a, b int64) int64 {
	if s[0]++; a > b {
		fail(a)
	}
	if debug {
		fmt.Println(a)
	}
	switch s[1]++; a {
	case 1:
		panic(fmt.Errorf("%v", s))
	case 2:
		b++
		fallthrough
	case 3:
		b *= 2
	}
	return b
}

func Ranges(s []int64, a, b int64) int64 {
outer:
	for i := range uint8(a) {
		for j, v := range s {
			if int64(j) == b {
				continue outer
			}
			s[(j+1)%len(s)] += v ^ int64(i)
		}
	}
	return s[0]
}
