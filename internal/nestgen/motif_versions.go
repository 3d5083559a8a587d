package nestgen

import "slices"

// usualValues makes a nest in which ld is no row length, but a step, a side or a number of channels. It often has a value for
// which there is a version, and often not.
func (g *generator) usualValues() []*stmt {
	g.maxDepth = 3
	g.declare(41, true)
	isImage := g.chance(50)
	for i := range g.p.Arrays {
		array := &g.p.Arrays[i]
		*array = Array{Name: array.Name, Elem: array.Elem}
		if isImage && (i < 2 || g.chance(50)) {
			array.Elem = U8
		}
		g.ranks[i] = 1
	}
	g.p.scalars = []*expr{variable(pick(g, F32, F64, U32), "s0")}
	if isImage {
		g.p.stride = pick[int64](g, 2, 3, 3, 3, 4)
		return pick(g, g.image, g.image, g.squares)()
	}
	g.p.stride = pick[int64](g, 1, 1, 1, 0, 2)
	g.p.scalars[0] = variable(g.p.Arrays[0].Elem, "s0")
	return g.convolution()
}

// flat returns an element of an array with one dimension, given subscripts with the lengths of rows between them.
func (g *generator) flat(array int, first *expr, lengthsAndSubscripts ...*expr) *expr {
	for pair := range slices.Chunk(lengthsAndSubscripts, 2) {
		first = binary(opAdd, binary(opMul, first, pair[0]), pair[1])
	}
	return &expr{op: opLoad, typ: g.p.Arrays[array].Elem, value: int64(array), args: []*expr{first}}
}

// image filters each of ld channels, or mixes the first three.
func (g *generator) image() []*stmt {
	width := ranged{g.p.size(1), 1, g.p.maxSize}
	channels := g.p.size(2)
	sum := g.p.scalars[0]
	rows := g.between(g.fixed(0), combine(opDiv, g.size(), g.fixed(4)))
	columns := g.between(g.fixed(0), width)
	pixel := func(array int, x ranged, channel *expr) *expr {
		return g.flat(array, rows.counter.expr, width.expr, x.expr, channels, channel)
	}
	x := columns.counter
	var body []*stmt
	if g.chance(40) {
		for channel := range pick[int64](g, 1, 3, 3, 4) {
			operand := func() *expr { return g.fit(sum.typ, pixel(pick(g, 1, 1, 1, 0), x, g.index(g.Int64N(3)))) }
			target := pixel(0, x, g.index(channel))
			body = append(body, &stmt{target: target, value: g.fit(target.typ, binary(g.operator(sum.typ), operand(), operand()))})
		}
		return []*stmt{g.close(rows.loop, g.close(columns.loop, body...))}
	}
	each := g.between(g.fixed(0), ranged{channels, 1, 5})
	channel := each.counter.expr
	body = append(body, &stmt{target: sum, value: g.fit(sum.typ, pixel(1, x, channel))})
	if g.chance(70) {
		taps := g.between(g.fixed(0), g.fixed(pick[int64](g, 3, 9)))
		near := g.plus(combine(opAdd, x, taps.counter), -2)
		clamped := combine(opMin, combine(opMax, near, g.fixed(0)), g.plus(width, -1))
		body = append(body, g.close(taps.loop, g.gather(sum, pixel(1, clamped, channel), g.flat(2, taps.counter.expr))))
	}
	target := pixel(0, x, channel)
	body = append(body, &stmt{target: target, value: g.fit(target.typ, sum)})
	return []*stmt{g.close(rows.loop, g.close(columns.loop, g.close(each.loop, body...)))}
}

// squares takes the means of windows with a side of ld, which move by one pixel or by their side.
func (g *generator) squares() []*stmt {
	width, side := g.p.size(1), ranged{g.p.size(2), 1, 5}
	step := pick(g, side.expr, g.index(1))
	sum := variable(pick(g, I32, I64, U32), "s0")
	g.p.scalars[0] = sum
	rows := g.between(g.fixed(0), combine(opDiv, g.size(), g.fixed(8)))
	columns := g.between(g.fixed(0), ranged{width, 1, g.p.maxSize})
	down := g.between(g.fixed(0), side)
	across := g.between(g.fixed(0), side)
	place := func(corner, offset axis) *expr {
		return binary(opAdd, binary(opMul, corner.counter.expr, step), offset.counter.expr)
	}
	pixel := convert(sum.typ, g.flat(1, place(rows, down), binary(opMul, width, g.index(5)), place(columns, across)))
	window := g.close(down.loop, g.close(across.loop, &stmt{target: sum, value: binary(opAdd, sum, pixel)}))
	area := convert(sum.typ, binary(opAdd, binary(opMul, side.expr, side.expr), g.index(1)))
	target := g.flat(0, rows.counter.expr, width, columns.counter.expr)
	mean := &stmt{target: target, value: convert(target.typ, binary(pick(g, opDiv, opDiv, opRem), sum, area))}
	return []*stmt{g.close(rows.loop, g.close(columns.loop, &stmt{target: sum, value: constant(sum.typ, 0)}, window, mean))}
}

// convolution has padding, a step of ld or one, and its loops in any order.
func (g *generator) convolution() []*stmt {
	const filter, column, plane, tap = 0, 1, 2, 3
	width := g.p.size(1)
	counts := []ranged{combine(opDiv, g.size(), g.fixed(4)), {width, 1, g.p.maxSize}, g.fixed(8), g.fixed(pick[int64](g, 3, 8))}
	order := pick(g, []int{filter, column, plane, tap}, []int{filter, plane, tap, column}, g.Perm(4))
	axes := make([]axis, len(order))
	for _, i := range order {
		axes[i] = g.between(g.fixed(0), counts[i])
	}
	at := func(i int) *expr { return axes[i].counter.expr }
	step := pick(g, g.p.size(2), g.p.size(2), g.index(1))
	source := binary(opAdd, binary(opMul, at(column), step), binary(opMul, at(tap), pick(g, step, g.index(1))))
	source = binary(opSub, source, g.index(pick[int64](g, 1, 2)))
	update := g.gather(g.flat(0, at(filter), width, at(column)), g.flat(1, at(plane), width, source),
		g.flat(2, at(filter), counts[plane].expr, at(plane), counts[tap].expr, at(tap)))
	inside := binary(opAnd, binary(opLessEq, g.index(0), source), binary(opLess, source, width))
	nest := &stmt{kind: ifStmt, cond: inside, body: []*stmt{update}}
	for _, i := range slices.Backward(order) {
		nest = g.close(axes[i].loop, nest)
	}
	return []*stmt{nest}
}
