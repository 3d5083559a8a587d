package nestgen

import (
	"slices"
	"strconv"
)

// windows computes each pixel from a window around it, in several sums and selections at once. The window may be clamped,
// wrapped, mirrored, cut off or slide along, or be missing; the channels of a pixel lie side by side.
func (g *generator) windows() []*stmt {
	t := g.p.Arrays[0].Elem
	if t.Bytes() < 4 && g.chance(70) {
		t = U32
	}
	channels := pick[int64](g, 1, 1, 2, 3, 4, 4)
	g.p.scalars = nil
	for len(g.p.scalars) < 2 {
		g.p.scalars = append(g.p.scalars, variable(t, "s"+strconv.Itoa(len(g.p.scalars))))
	}
	rows := g.between(g.fixed(0), g.size())
	width := g.size()
	columns := g.between(g.fixed(pick[int64](g, 0, 0, 1)), width)
	y := rows.counter
	x := columns.counter
	pixel := func(array int, row, column ranged, channel int64) *expr {
		return g.near(array, 0, row, g.plus(combine(opMul, column, g.fixed(channels)), channel))
	}
	operand := func(row, column ranged) *expr {
		return g.fit(t, pixel(pick(g, 1, 1, 2), row, column, g.Int64N(channels)))
	}
	var body []*stmt
	results := []*expr{operand(y, x), operand(y, x)}
	if g.chance(70) {
		for _, sum := range g.p.scalars {
			body = append(body, &stmt{target: sum, value: pick(g, constant(t, 0), operand(y, x))})
		}
		body = append(body, g.window(y, x, width, operand))
		results = g.p.scalars
	}
	var stores []*stmt
	for channel := range channels {
		if target := pixel(0, y, x, channel); channel == 0 || g.chance(92) {
			other := convert(t, pick(g, results[0], operand(y, x), target, pixel(0, y, x, g.Int64N(channels))))
			stores = append(stores, &stmt{target: target, value: convert(target.typ, binary(g.operator(t), pick(g, results...), other))})
		}
	}
	g.Shuffle(pick(g, 0, 0, len(stores)), func(i, j int) { stores[i], stores[j] = stores[j], stores[i] })
	if g.chance(25) {
		stores = []*stmt{{kind: ifStmt, cond: binary(opLess, pick(g, results...), operand(y, x)), body: stores}}
	}
	return []*stmt{g.close(rows.loop, g.close(columns.loop, slices.Concat(body, stores)...))}
}

// window returns a loop that gathers into each scalar from around the pixel y, x.
func (g *generator) window(y, x, width ranged, operand func(row, column ranged) *expr) *stmt {
	reach := pick(g, g.fixed(9), g.fixed(12), g.size())
	style := g.IntN(10)
	low, high := g.fixed(0), reach
	if style == 0 {
		low, high = combine(opMax, g.plus(x, -4), g.fixed(0)), combine(opMin, g.plus(x, 5), g.size())
	}
	taps := g.between(low, high)
	k := taps.counter
	row, column := y, g.plus(combine(opAdd, x, k), -2)
	weight := g.near(2, 0, g.fixed(0), k)
	switch style {
	case 0:
		column = k
		weight = g.near(2, 0, g.fixed(0), g.plus(combine(opSub, k, x), 4))
	case 1:
		column = g.clamped(column)
	case 2: // rows that neighbouring pixels gather, and that each y reads again
		row, column = x, k
		weight = g.near(2, 0, y, k)
	case 5:
		column = g.clamped(combine(opAdd, x, g.entry(k)))
	case 6:
		row = g.clamped(g.entry(pick(g, k, y)))
		column = pick(g, x, g.clamped(g.entry(x)))
	case 7: // it wraps around
		column = ranged{binary(opRem, binary(opAdd, binary(opAdd, x.expr, k.expr), g.plus(width, -1).expr), width.expr), 0, width.high}
	case 9:
		weight = g.lookUp(g.near(1, 0, y, column))
	case 8: // it is mirrored at the left
		column = combine(opMax, column, combine(opSub, g.fixed(0), column))
	}
	var body []*stmt
	for _, sum := range g.p.scalars {
		body = append(body, g.guarded(g.gather(sum, pick(g, operand(row, column), operand(row, column), weight), weight)))
	}
	if style == 3 {
		inside := binary(opAnd, binary(opLessEq, g.index(0), column.expr), binary(opLess, column.expr, g.size().expr))
		body = []*stmt{{kind: ifStmt, cond: inside, body: body}}
	}
	return g.close(taps.loop, body...)
}

func (g *generator) clamped(x ranged) ranged {
	return combine(opMin, combine(opMax, x, g.fixed(0)), g.size())
}

// entry returns a subscript from a new table.
func (g *generator) entry(at ranged) ranged {
	g.p.Arrays = append(g.p.Arrays, Array{Name: "table" + strconv.Itoa(len(g.p.Arrays)), Elem: g.p.sizeType, Table: true})
	g.ranks = append(g.ranks, 1)
	return g.lastEntry(at)
}

// lastEntry returns another subscript from the newest table.
func (g *generator) lastEntry(at ranged) ranged {
	return ranged{g.access(len(g.ranks)-1, []ranged{at}), leastFill, greatestFill}
}
