package llvm

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

func (p *parser) literal(t ir.Type) ir.Value {
	at := p.next()
	if n, ok := parseInt(t, at.text); ok {
		return ir.Int(t, n)
	}
	if v, ok := parseFloat(t, at.text); ok {
		return ir.Float(t, v)
	}
	if t.IsFloat() && t != ir.F32 && t != ir.F64 && !isDecimal(at.text) {
		return ir.OtherConst(t, ir.Text{Template: at.text})
	}
	if len(at.text) > maxDigits {
		p.failAt(at, "this number is longer than the limit of %d digits", maxDigits)
	}
	n := parseBigInt(t, at.text)
	switch {
	case n == nil:
		p.failAt(at, "%s is not a constant of type %s", at.text, t)
	case n.IsInt64():
		return ir.Int(t, n.Int64())
	}
	return ir.OtherConst(t, ir.Text{Template: n.String()})
}

func isDecimal(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// parseInt reads a decimal literal of the integer type t, if it fits in an int64.
func parseInt(t ir.Type, text string) (int64, bool) {
	if !t.IsInt() || !isDecimal(text) {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// parseBigInt reads any literal of the integer type t, or returns nil. It wraps the value into t's signed range, so
// that every spelling gives the same constant.
func parseBigInt(t ir.Type, text string) *big.Int {
	base, signed := 10, strings.HasPrefix(text, "s0x")
	if signed || strings.HasPrefix(text, "u0x") {
		base, text = 16, text[3:]
	}
	n, ok := new(big.Int).SetString(text, base)
	if !ok || !t.IsInt() || text[0] == '+' {
		return nil
	}
	power := func(bits int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(bits)) }
	if signed && n.Sign() > 0 { // LLVM takes the highest bit that is set as the sign
		n.Sub(n, power(n.BitLen()))
	}
	if n.BitLen() >= t.Bits() {
		if n.Mod(n, power(t.Bits())); n.BitLen() == t.Bits() {
			n.Sub(n, power(t.Bits()))
		}
	}
	return n
}

// parseFloat reads a literal of type float or double. LLVM spells both as doubles, and a float must be exact.
func parseFloat(t ir.Type, text string) (v float64, ok bool) {
	if t != ir.F32 && t != ir.F64 || isDecimal(text) {
		return 0, false
	}
	var err error
	if hex, isHex := strings.CutPrefix(text, "0x"); isHex {
		var bits uint64
		bits, err = strconv.ParseUint(hex, 16, 64)
		v = math.Float64frombits(bits)
	} else {
		v, err = strconv.ParseFloat(text, 64)
	}
	const floatLacks = 1<<29 - 1 // bits of a double's fraction
	return v, err == nil && (t == ir.F64 || float64(float32(v)) == v || math.IsNaN(v) && math.Float64bits(v)&floatLacks == 0)
}

// table reads an array of plain numbers without making a constant of each. For any other value it returns nil, and
// consumes nothing.
func table[T int64 | float64](p *parser, t ir.Type, parse func(ir.Type, string) (T, bool)) ir.Value {
	start, elem := p.tok, t.Elem()
	var values []T
	for separator := "["; p.accept(separator) && p.accept(elem.String()); separator = "," {
		v, ok := parse(elem, p.tok.text)
		if !ok {
			break
		}
		p.next()
		if values = append(values, v); len(values) == t.Len() && p.accept("]") {
			return ir.Numbers(elem, values)
		}
	}
	p.tok = start
	return nil
}
