package nestgen

// table fills each cell from some earlier and later ones nearby, and from a sequence along each side. It may run backwards.
func (g *generator) table() []*stmt {
	g.maxDepth = 2
	g.declare(61, true)
	order := pick(g, []int{0, 1}, []int{0, 1}, []int{0, 1}, []int{1, 0})
	axes := make([]axis, len(order))
	at := make([]ranged, len(order))
	for _, d := range order {
		size := g.size()
		axes[d] = g.between(g.fixed(0), size)
		if at[d] = axes[d].counter; g.chance(20) {
			at[d] = ranged{binary(opSub, size.expr, at[d].expr), 0, size.high}
		}
	}
	cell := func(array int, up, left int64) *expr {
		return g.near(array, 0, g.plus(at[0], 2-up), g.plus(at[1], 5-left))
	}
	target := cell(0, 0, 0)
	t := target.typ
	neighbour := func() *expr {
		return g.fit(t, cell(pick(g, 0, 0, 0, 1), pick[int64](g, 0, 1, 1, 1, 2, -1), pick[int64](g, 0, 0, 1, 1, 2, 5, -1)))
	}
	side := func(d int) *expr { return g.fit(t, g.near(2, 0, g.fixed(0), at[d])) }
	value := binary(g.operator(t), cell(0, 0, 1), pick(g, neighbour(), neighbour(), side(1)))
	for range g.IntN(3) {
		value = binary(g.operator(t), value, pick(g, neighbour(), neighbour(), side(0), side(1)))
	}
	body := &stmt{target: target, value: value}
	if g.chance(30) {
		other := &stmt{target: target, value: binary(opAdd, neighbour(), constant(t, 1))}
		body = &stmt{kind: ifStmt, cond: binary(opLess, side(0), side(1)), body: []*stmt{body}, orElse: []*stmt{other}}
	}
	return []*stmt{g.close(axes[order[0]].loop, g.close(axes[order[1]].loop, body))}
}
