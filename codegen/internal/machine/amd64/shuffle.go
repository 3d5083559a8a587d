package amd64

import (
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

func (c *compiler) Shuffle(x, y value, lanes []int) value {
	if x.IsMask() {
		bits := min(x.Bits, max(256/len(lanes), 8))
		x = c.Resize(x, bits, true)
		y = c.Resize(y, bits, true)
	}
	size := x.Bits / 8
	picks := make([]int, len(lanes)*size)
	for i := range picks {
		lane := max(lanes[i/size], 0)
		picks[i] = lane/x.Lanes*second + lane%x.Lanes*size + i%size
	}
	to := shape{Kind: x.Kind, Bits: x.Bits, Lanes: len(lanes)}
	for _, zip := range zips {
		place := func(i int) int {
			return i/zip.bytes%2*second + i/16*16 + zip.half*8 + i%16/(2*zip.bytes)*zip.bytes + i%zip.bytes
		}
		if len(picks) == x.Width() && picksAre(picks, place) {
			return c.Emit(to, zip.op, c.R(y), c.R(x))
		}
	}
	if isZMM(x.Shape) || isZMM(to) {
		return c.permuteZMM(x, y, picks).With(to)
	}
	return c.permute(x, y, picks).With(to)
}

// second is the number of the first byte of a shuffle's second operand.
const second = 64

// zips take so many bytes from each operand in turn, out of one half of each 16 bytes.
var zips = []struct {
	op          *machine.Opcode
	bytes, half int
}{{vunpcklps, 4, 0}, {vunpckhps, 4, 1}, {vunpcklpd, 8, 0}, {vunpckhpd, 8, 1}}

func picksAre(picks []int, wanted func(i int) int) bool {
	for i, pick := range picks {
		if pick != wanted(i) {
			return false
		}
	}
	return true
}

// movesGroups reports whether picks moves aligned groups of n bytes.
func movesGroups(picks []int, n int) bool {
	return picksAre(picks, func(i int) int { return picks[i/n*n]/n*n + i%n })
}

// permute returns a register whose byte i is byte picks[i] of x, or byte picks[i]-second of y. The caller gives it a shape.
func (c *compiler) permute(x, y value, picks []int) value {
	bytes := shape{Bits: 8, Lanes: max(x.Width(), len(picks))}
	switch {
	case movesGroups(picks, 32) && picks[0] == 0:
		return c.InRegister(x)
	case movesGroups(picks, 16) && picks[0] == 16 && len(picks) <= 16:
		return c.upperHalf(x)
	case movesGroups(picks, 4) && len(picks) >= 4 && bytes.Lanes == 32:
		return c.permuteDwords(x, y, picks)
	}
	// VPSHUFB stays within halves, and gives zero where its control is negative. So each source is used as it is and
	// with its halves exchanged, and the results are joined.
	var result value
	for source, v := range []value{x, y} {
		for crossed := range 2 {
			control := byteControl(bytes.Lanes, func(i int) int {
				if i >= len(picks) || picks[i]/second != source || (picks[i]%32/16)^(i/16) != crossed {
					return -1
				}
				return picks[i] % 16
			})
			if slices.Max(control.Known) < 0 {
				continue
			}
			part := c.Retag(v, bytes)
			if crossed == 1 {
				part = c.Emit(bytes, vpermq, machine.Imm(0b01_00_11_10), c.R(part))
			}
			if part = c.op2(vpshufb, part, control); result.Reg != 0 {
				part = c.Binary(ir.OpOr, result, part)
			}
			result = part
		}
	}
	return result
}

func (c *compiler) permuteDwords(x, y value, picks []int) value {
	dwords := shape{Bits: 32, Lanes: 8}
	control := value{Shape: dwords, Known: make([]int64, 8)}
	var fromY int64
	for i := range len(picks) / 4 {
		control.Known[i] = int64(picks[4*i] % 32 / 4)
		fromY |= int64(picks[4*i]/second) << i
	}
	result := c.op2(vpermd, control, c.Retag(x, dwords))
	if fromY == 0 {
		return result
	}
	return c.Emit(dwords, vpblendd, machine.Imm(fromY), c.R(c.op2(vpermd, control, c.Retag(y, dwords))), c.R(result))
}

// permuteZMM is permute where an operand or the result has 64 bytes.
func (c *compiler) permuteZMM(x, y value, picks []int) value {
	bytes := shape{Bits: 8, Lanes: 64}
	x = c.Retag(x, bytes)
	y = c.Retag(y, bytes)
	if slices.Min(picks) >= second {
		x = y
	}
	if x.Reg == y.Reg {
		for i := range picks {
			picks[i] %= second
		}
	}
	isSingle := slices.Max(picks) < second
	at := func(i int) int { return picks[i%len(picks)] }
	// groups returns the groups of n bytes in which the picks lie that are so far into each group of the result.
	groups := func(n, offset int) value {
		s := bytes.Regrouped(8 * n)
		control := selection.Tabulate(s, func(i int) int { return at(i*n+offset) / n })
		if isSingle {
			return c.Emit(s, vperm.of(s), c.R(x), c.R(control))
		}
		return c.Update(vpermt2.of(s), x, c.R(y), c.R(control))
	}
	isRun := isSingle && movesGroups(picks, max(len(picks), 16))
	switch {
	case isRun && picks[0] == 0:
		return x
	case isRun && len(picks) == 32:
		return c.upperHalf(x)
	case isRun:
		return c.block(x, picks[0]/16)
	case picksAre(picks, func(i int) int { return i/16*16 + picks[i]%16 }):
		return c.op2(vpshufb, x, byteControl(64, func(i int) int { return at(i) % 16 }))
	case len(picks) >= 4 && movesGroups(picks, 4):
		return groups(4, 0)
	case movesGroups(picks, 2):
		return groups(2, 0)
	}
	// Single bytes cannot leave their 16. So the words that hold the even ones move, and then those that hold the odd ones.
	everyOther := func(parity int) value {
		return c.op2(vpshufb, groups(2, parity), byteControl(64, func(i int) int {
			if i%2 != parity {
				return -1
			}
			return i%16 - parity + at(i)%2
		}))
	}
	return c.Binary(ir.OpOr, everyOther(0), everyOther(1))
}

func byteControl(n int, at func(i int) int) value {
	return selection.Tabulate(shape{Bits: 8, Lanes: n}, at)
}
