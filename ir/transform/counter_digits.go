package transform

import (
	"slices"

	"github.com/facet/facet/ir"
)

// digits says how a loop cuts its index into the digits of a mixed radix. For
//
//	x = i % w; y = i / w % h; z = i / (w * h);
//
// the places are 1, w and w·h, and each of x, y and z is a field of one digit; i / w is a field of two. That holds if the index
// is not negative, and the factors are positive and their product does not wrap, which the new loops test first.
type digits struct {
	// places starts with 1, and each divides the next.
	places []product
	fields map[*ir.Instr]field
	// order has the fields in the order of the loop.
	order []*ir.Instr
	// narrowest is the least width of the fields and of the factors.
	narrowest int
	// divisions counts those by a variable.
	divisions int
}

// A field is the index modulo high, divided by low. A zero high cuts nothing off.
type field struct{ low, high product }

// A product is a constant times some values.
type product struct {
	constant int64
	factors  []ir.Value
}

var one = product{constant: 1}

const (
	// maxPlace bounds the factors and the places, so that the product of two fits a word.
	maxPlace = 1<<31 - 1
	// A shorter digit of constant length is better left to the model, which knows remainders by constants.
	minConstantDigit = 16
	maxDigits        = 5
	maxFactors       = 8
)

func (p product) times(q product) product {
	return product{min(p.constant*q.constant, maxPlace+1), slices.Concat(p.factors, q.factors)}
}

// over returns p/q, and whether q plainly divides p.
func (p product) over(q product) (product, bool) {
	if p.constant == 0 || q.constant == 0 || p.constant%q.constant != 0 {
		return product{}, false
	}
	rest := slices.Clone(p.factors)
	for _, factor := range q.factors {
		i := slices.Index(rest, factor)
		if i < 0 {
			return product{}, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return product{p.constant / q.constant, rest}, true
}

func (p product) divides(q product) bool {
	_, ok := q.over(p)
	return ok
}

func (p product) equals(q product) bool {
	return p.constant == q.constant && len(p.factors) == len(q.factors) && (p.constant == 0 || p.divides(q))
}

// factorize looks through the casts between words, and through the select with which a front end keeps -1 out of a division.
func factorize(v ir.Value) product {
	p := one
	for work := []ir.Value{v}; len(work) > 0; {
		v := pop(&work)
		in, _ := v.(*ir.Instr)
		switch c, isConstant := ir.AsInt(v); {
		case isConstant && c > 0 && c <= maxPlace:
			p = p.times(product{constant: c})
		case in != nil && (in.Op == ir.OpSExt || in.Op == ir.OpZExt) && isWord(in.Arg(0).Type()):
			work = append(work, in.Arg(0))
		case in != nil && in.Op == ir.OpMul && len(work)+len(p.factors) < maxFactors && p.constant <= maxPlace:
			work = append(work, in.Args()...)
		case in != nil && comparedWithMinusOne(in) != nil && comparedWithMinusOne(in) == in.Arg(2):
			work = append(work, in.Arg(2))
		default:
			p.factors = append(p.factors, v)
		}
	}
	return p
}

// comparedWithMinusOne returns x for x == -1 ? … : …, and otherwise nil.
func comparedWithMinusOne(in *ir.Instr) ir.Value {
	if in.Op != ir.OpSelect {
		return nil
	}
	test := ir.AsInstr(in.Arg(0), ir.OpICmp)
	if test == nil || test.Pred != ir.EQ {
		return nil
	}
	if c, ok := ir.AsInt(test.Arg(1)); !ok || c != -1 {
		return nil
	}
	return test.Arg(0)
}

// findDigits returns nil if the loop does not divide its index, or only by small constants.
func findDigits(index *ir.Instr, ahead *lookahead) *digits {
	d := &digits{places: []product{one}, narrowest: index.Type().Bits()}
	d.findFields(index, ahead, func(field) bool { return true })
	if len(d.order) == 0 {
		return nil
	}
	// Where two divisors do not fit together, as in i % 2 beside i / w, the variable one wins.
	for _, variable := range []bool{true, false} {
		for _, in := range d.order {
			for _, place := range []product{d.fields[in].low, d.fields[in].high} {
				if len(place.factors) > 0 == variable {
					d.addPlace(place)
				}
			}
		}
	}
	d.findFields(index, ahead, func(f field) bool { return d.position(f.low) >= 0 && d.position(f.high) >= 0 })
	for _, in := range d.order {
		d.narrowest = min(d.narrowest, in.Type().Bits())
		if in.Op.IsDivision() && len(factorize(in.Arg(1)).factors) > 0 {
			d.divisions++
		}
	}
	if d.divisions == 0 && !d.hasLongConstantDigit() {
		return nil
	}
	return d
}

// findFields describes the instructions that are computed from the index by way of wanted fields alone.
func (d *digits) findFields(index *ir.Instr, ahead *lookahead, wanted func(field) bool) {
	d.fields = map[*ir.Instr]field{index: {low: one}}
	d.order = nil
	for _, b := range ahead.loop.Blocks() {
		for in := range b.Instrs() {
			if f, ok := d.describe(in, ahead); ok && wanted(f) {
				d.fields[in] = f
				d.order = append(d.order, in)
			}
		}
	}
}

// hasLongConstantDigit reports whether both sides of a large constant place are used.
func (d *digits) hasLongConstantDigit() bool {
	return slices.ContainsFunc(d.order, func(remainder *ir.Instr) bool {
		place := d.fields[remainder].high
		return place.constant >= minConstantDigit &&
			slices.ContainsFunc(d.order, func(quotient *ir.Instr) bool { return d.fields[quotient].low.equals(place) })
	})
}

// describe returns the field that an instruction computes from earlier ones.
func (d *digits) describe(in *ir.Instr, ahead *lookahead) (field, bool) {
	if !isWord(in.Type()) || len(in.Args()) == 0 {
		return field{}, false
	}
	source, ok := d.fieldOf(in.Arg(0))
	switch {
	case comparedWithMinusOne(in) != nil:
		// It mends the quotient by -1, which no positive divisor needs.
		quotient := ir.AsInstr(in.Arg(2), ir.OpSDiv)
		source, ok = d.fieldOf(in.Arg(2))
		return source, ok && quotient != nil && factorize(quotient.Arg(1)).equals(factorize(comparedWithMinusOne(in)))
	case !ok:
	case in.Op == ir.OpSExt || in.Op == ir.OpZExt || in.Op == ir.OpTrunc:
		return source, true
	case in.Op == ir.OpSub:
		return d.describeRest(source, factorize(in.Arg(1)))
	case in.Op.IsDivision():
		divisor := factorize(in.Arg(1))
		place := source.low.times(divisor)
		ok = place.constant <= maxPlace && (source.high.constant == 0 || place.divides(source.high)) &&
			!slices.ContainsFunc(divisor.factors, func(v ir.Value) bool { return !ahead.isFixed(v) })
		if in.Op == ir.OpSDiv || in.Op == ir.OpUDiv {
			return field{place, source.high}, ok
		}
		return field{source.low, place}, ok
	}
	return field{}, false
}

// describeRest recognises x - x/w*w, which is x % w.
func (d *digits) describeRest(x field, taken product) (field, bool) {
	for _, factor := range taken.factors {
		quotient, ok := d.fieldOf(factor)
		divisor, _ := taken.over(product{1, []ir.Value{factor}})
		if ok && quotient.high.equals(x.high) && quotient.low.equals(x.low.times(divisor)) {
			return field{x.low, quotient.low}, true
		}
	}
	return field{}, false
}

func (d *digits) fieldOf(v ir.Value) (field, bool) {
	in, _ := v.(*ir.Instr)
	f, ok := d.fields[in]
	return f, ok
}

// addPlace adds a place if it fits among the others.
func (d *digits) addPlace(p product) {
	if d.position(p) >= 0 || len(d.places) == maxDigits {
		return
	}
	i := 0
	for i < len(d.places) && d.places[i].divides(p) {
		i++
	}
	if i == len(d.places) || p.divides(d.places[i]) {
		d.places = slices.Insert(d.places, i, p)
	}
}

// position returns the number of the digits below a place, or -1. All are below zero.
func (d *digits) position(p product) int {
	if p.constant == 0 {
		return len(d.places)
	}
	return slices.IndexFunc(d.places, p.equals)
}

// radix returns the number of values of a digit other than the last.
func (d *digits) radix(k int) product {
	radix, _ := d.places[k+1].over(d.places[k])
	return radix
}
