package nestgen

import "strconv"

// sideBySide has the shapes in which a part of the work must go in order, and the rest can run in lanes.
func (g *generator) sideBySide() []*stmt {
	g.maxDepth = 3
	g.declare(43, true)
	t := g.p.Arrays[0].Elem
	if t.Bytes() < 4 {
		t = U32
	}
	g.p.scalars = nil
	for len(g.p.scalars) < 2 {
		g.p.scalars = append(g.p.scalars, variable(t, "s"+strconv.Itoa(len(g.p.scalars))))
	}
	return pick(g, g.lists, g.search, g.runningSums, g.lookups, g.updateAndSum)(t)
}

// lists sums, for each row, over as many others as a table says: sparse matrices times dense ones, and resampling.
func (g *generator) lists(t Type) []*stmt {
	const row, column = 0, 1
	order := pick(g, []int{row, column}, []int{column, row})
	axes := make([]axis, 2)
	for _, i := range order {
		axes[i] = g.between(g.fixed(0), g.size())
	}
	r, j := axes[row].counter, axes[column].counter
	target := g.near(0, 15, r, j)
	sum := pick(g, g.p.scalars[0], g.p.scalars[0], target)
	weight := func(at ranged) *expr { return g.near(2, 0, pick(g, r, g.fixed(0)), at) }

	first, end := g.fixed(0), g.entry(r)
	switch g.IntN(3) {
	case 0:
		first, end = end, g.lastEntry(g.plus(r, 1))
	case 1:
		first = pick(g, first, g.fixed(1), g.fixed(-2))
	}
	taps := g.between(first, end)
	k := taps.counter
	var from ranged
	switch g.IntN(4) {
	case 0:
		from = k
	case 1:
		from = combine(opAdd, g.entry(r), k)
	default:
		from = g.entry(k)
	}
	body := []*stmt{g.guarded(g.gather(sum, g.near(pick(g, 1, 1, 1, 1, 0), 15, from, j), weight(k)))}
	results := []*expr{convert(t, sum)}
	if other := g.p.scalars[1]; g.chance(30) {
		body = append(body, pick(g, g.gather(other, weight(k), weight(k)), &stmt{target: other, value: convert(t, k.expr)}))
		results = append(results, other)
	}
	list := []*stmt{{target: sum, value: constant(sum.typ, 0)}, {target: g.p.scalars[1], value: constant(t, 1)}, g.close(taps.loop, body...)}
	list = append(list, &stmt{target: target, value: g.fit(target.typ, binary(g.operator(t), results[0], results[len(results)-1]))})
	return []*stmt{g.close(axes[order[0]].loop, g.close(axes[order[1]].loop, list...))}
}

// runningSums adds up terms that take long to compute, in their order, and may keep the terms or the sums so far.
func (g *generator) runningSums(t Type) []*stmt {
	rows := g.between(g.fixed(0), pick(g, g.size(), g.fixed(1)))
	columns := g.between(g.fixed(0), g.size())
	y, x := rows.counter, columns.counter
	operand := func() *expr { return g.fit(t, g.near(pick(g, 1, 2), 0, y, g.plus(x, g.Int64N(3)))) }
	term := func() *expr {
		e := operand()
		for range pick(g, 1, 4, 12, 20) {
			e = binary(pick(g, opAdd, opSub, opMul), e, pick(g, operand(), constant(t, 3)))
		}
		return e
	}
	var start, body []*stmt
	for _, sum := range g.p.scalars[:pick(g, 1, 1, 2)] {
		start = append(start, &stmt{target: sum, value: constant(t, 0)})
		added := term()
		body = append(body, g.guarded(&stmt{target: sum, value: binary(pick(g, opAdd, opAdd, opSub), sum, added)}))
		if target := g.near(0, 0, y, x); g.chance(60) {
			body = append(body, &stmt{target: target, value: g.fit(target.typ, pick(g, added, sum, binary(opMul, sum, term())))})
		}
	}
	loop := g.close(columns.loop, body...)
	total := g.near(0, 0, y, g.fixed(0))
	finish := &stmt{target: total, value: g.fit(total.typ, g.p.scalars[0])}
	return []*stmt{g.close(rows.loop, append(start[g.IntN(2):], loop, finish)...)}
}

// search finds for each row the best of many short sums, and then adds to a total, or to the row of the winner.
func (g *generator) search(t Type) []*stmt {
	sum, least := g.p.scalars[0], g.p.scalars[1]
	best := variable(g.p.sizeType, "best")
	g.p.scalars = nil // nothing that is made at random may use them
	points := g.between(g.fixed(0), g.size())
	p := points.counter
	centres := g.between(g.fixed(pick[int64](g, 0, 0, 1)), pick(g, g.size(), g.size(), g.fixed(9)))
	c := centres.counter
	length := pick(g, g.size(), g.fixed(3), g.fixed(8))
	along := g.between(g.fixed(0), length)
	terms := g.close(along.loop, g.gather(sum, g.near(1, 5, p, along.counter), g.near(2, 15, c, along.counter)))
	better := &stmt{kind: ifStmt, cond: binary(pick(g, opLess, opLessEq), sum, least)}
	better.body = []*stmt{{target: least, value: sum}, {target: best, value: g.plus(c, pick[int64](g, 0, 0, 1)).expr}}
	body := []*stmt{
		{target: least, value: constant(t, pick[int64](g, 0, 99))},
		{target: best, value: g.index(pick[int64](g, 0, 0, 2))},
		g.close(centres.loop, &stmt{target: sum, value: constant(t, 0)}, terms, better),
	}
	winner := ranged{best, 0, g.p.maxSize + 10}
	for range pick(g, 1, 1, 2) {
		row := pick(g, winner, winner, p, g.fixed(0))
		array := pick(g, 0, 0, 0, 0, 0, 2)
		if g.chance(40) {
			target := g.near(array, 0, row, g.fixed(0))
			body = append(body, &stmt{target: target, value: binary(opAdd, target, g.fit(target.typ, pick(g, least, best)))})
			continue
		}
		columns := g.between(g.fixed(0), length)
		target := g.near(array, 0, row, columns.counter)
		added := g.fit(target.typ, pick(g, g.near(1, 0, p, columns.counter), g.near(2, 0, winner, columns.counter)))
		body = append(body, g.close(columns.loop, &stmt{target: target, value: binary(opAdd, target, added)}))
	}
	g.p.scalars = []*expr{sum, least, best}
	return []*stmt{g.close(points.loop, body...)}
}

// lookups blends neighbours at places from a table, as resampling does.
func (g *generator) lookups(t Type) []*stmt {
	rows := g.between(g.fixed(0), g.size())
	columns := g.between(g.fixed(0), g.size())
	y, x := rows.counter, columns.counter
	target := g.near(0, 0, y, x)
	place := g.plus(combine(opMul, g.entry(x), g.fixed(pick[int64](g, 1, 1, 2, 4))), 40)
	from := pick(g, 1, 1, 1, 1, 0)
	value := convert(t, x.expr)
	for _, offset := range g.Perm(pick(g, 2, 2, 3, 4, 5)) {
		if !g.chance(10) {
			value = binary(g.operator(t), value, g.fit(t, g.near(from, 0, y, g.plus(place, int64(offset)))))
		}
	}
	return []*stmt{g.close(rows.loop, g.close(columns.loop, g.guarded(&stmt{target: target, value: g.fit(target.typ, value)})))}
}

// updateAndSum has one inner loop that both adds to a row and sums along it, as a product with a symmetric matrix does.
func (g *generator) updateAndSum(t Type) []*stmt {
	sum, shared := g.p.scalars[0], g.p.scalars[1]
	rows := g.between(g.fixed(0), g.size())
	columns := g.between(g.fixed(0), g.size())
	r, c := rows.counter, columns.counter
	along := g.between(g.fixed(0), pick(g, c, c, g.size()))
	k := along.counter
	body := []*stmt{
		g.gather(g.near(0, 0, r, k), g.near(1, 0, r, c), shared),
		g.gather(sum, g.near(pick(g, 1, 1, 1, 0), 0, r, k), shared),
	}
	first := g.IntN(2)
	loop := g.close(along.loop, &stmt{target: shared, value: g.fit(t, g.near(2, 10, c, k))}, body[first], body[1-first])
	target := g.near(0, 0, r, c)
	finish := &stmt{target: target, value: binary(opAdd, target, g.fit(target.typ, sum))}
	return []*stmt{g.close(rows.loop, g.close(columns.loop, &stmt{target: sum, value: constant(t, 0)}, loop, finish))}
}
