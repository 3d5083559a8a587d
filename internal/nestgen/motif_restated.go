package nestgen

// collapsed runs two or three dimensions in one loop, which divides its counter. It may cover only a part of them.
func (g *generator) collapsed() []*stmt {
	levels := pick(g, 2, 2, 3)
	g.maxDepth = levels + pick(g, 0, 0, 1)
	g.declare([...]int64{2: 39, 3: 15, 4: 9}[g.maxDepth], g.chance(50))
	extents := make([]ranged, levels) // the fastest first
	total := g.fixed(1)
	for k := range extents {
		extents[k] = pick(g, g.size(), g.size(), g.size(), g.plus(g.size(), 1), g.fixed(pick[int64](g, 3, 16)))
		total = times(total, extents[k])
	}
	low := pick(g, g.fixed(0), g.fixed(0), g.fixed(0), g.fixed(5), g.size(), g.fixed(-4))
	loop, index := g.header(low, pick(g, total, total, total, g.plus(total, -3), g.plus(total, 2)))
	typ := pick(g, loop.target.typ, loop.target.typ, g.p.sizeType, I32, U32, U64)
	if typ.Bytes() < 4 || !typ.isSigned() && low.low < 0 {
		typ = g.p.sizeType
	}
	digits := g.digits(convert(typ, loop.target), extents, low.low < 0)
	for k := range digits {
		g.counters = append(g.counters, digits[levels-1-k])
	}
	loop.body = g.block()
	if g.chance(40) { // the counter itself is a subscript too
		g.p.Arrays = append(g.p.Arrays, Array{Name: "flat", Elem: g.p.Arrays[0].Elem})
		g.ranks = append(g.ranks, 1)
		target := g.access(len(g.ranks)-1, []ranged{index})
		loop.body = append(loop.body, &stmt{target: target, value: g.fit(target.typ, g.element(0))})
	}
	g.counters = nil
	return []*stmt{loop}
}

func times(x, y ranged) ranged {
	if x.op == opConst && x.value == 1 {
		return y
	}
	return ranged{binary(opMul, x.expr, y.expr), x.low * y.low, x.high * y.high}
}

// digits cuts an index in one of the ways in which people write it.
func (g *generator) digits(index *expr, extents []ranged, mayBeNegative bool) (digits []ranged) {
	rest, place := index, g.fixed(1)
	for k, extent := range extents {
		radix := convert(index.typ, extent.expr)
		digit := rest
		if k+1 < len(extents) {
			digit = pick(g, binary(opRem, rest, radix), binary(opSub, rest, binary(opMul, binary(opDiv, rest, radix), radix)))
		}
		value := ranged{convert(g.p.sizeType, digit), 0, extent.high + 2}
		if mayBeNegative {
			value.low = -4
		}
		digits = append(digits, value)
		place = times(place, extent)
		rest = pick(g, binary(opDiv, rest, radix), binary(opDiv, index, convert(index.typ, place.expr)))
	}
	return digits
}

// exchanges repeats a sweep from one buffer to another, after which two or three buffers change places.
func (g *generator) exchanges() []*stmt {
	g.maxDepth = 3
	g.declare(23, true)
	g.exchange(pick(g, 2, 2, 3))
	loop := g.open(0)[0].loop
	body := []*stmt{g.sweep(0, 1), {kind: exchangeStmt}}
	g.Shuffle(pick(g, 0, 0, 2), func(i, j int) { body[i], body[j] = body[j], body[i] })
	list := []*stmt{g.close(loop, body...)}
	if g.chance(60) { // it matters where the buffers have ended up
		corner := func(array int) *expr { return g.access(array, []ranged{g.fixed(0), g.fixed(0)}) }
		list = append(list, &stmt{target: corner(0), value: binary(opAdd, corner(1), corner(1))})
	}
	return list
}

// exchange makes so many of the first arrays alike, to change places at an exchangeStmt.
func (g *generator) exchange(count int) {
	g.p.exchanged = count
	for i := range count {
		name := g.p.Arrays[i].Name
		g.p.Arrays[i] = g.p.Arrays[0] // they share their Widths, and so grow alike
		g.p.Arrays[i].Name = name
		g.ranks[i] = g.ranks[0]
	}
}
