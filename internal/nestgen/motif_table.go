package nestgen

import (
	"slices"
	"strconv"
)

// table fills each cell from some earlier and later ones nearby, and from a sequence along each side. It may run backwards, fill
// a second table too, or keep only one row, or two that change places.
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
	swaps := g.chance(20)
	if swaps {
		g.exchange(2)
	}
	rolls := []bool{swaps || g.chance(30), swaps || g.chance(30)}
	cell := func(array int, up, left int64) *expr {
		if rolls[array] {
			return g.near(array, 0, g.fixed(0), g.plus(at[1], 5-left))
		}
		return g.near(array, 0, g.plus(at[0], 2-up), g.plus(at[1], 5-left))
	}
	t := g.p.Arrays[0].Elem
	neighbour := func() *expr {
		if swaps && g.chance(85) {
			return cell(1, 0, pick[int64](g, 0, 1, 1, -1))
		}
		return g.fit(t, cell(pick(g, 0, 0, 0, 1), pick[int64](g, 0, 1, 1, 1, 2, -1), pick[int64](g, 0, 0, 1, 1, 2, 5, -1)))
	}
	side := func(d int) *expr { return g.fit(t, g.near(2, 0, g.fixed(0), at[d])) }
	mixed := func(value *expr) *expr {
		for range 1 + g.IntN(3) {
			value = binary(g.operator(t), value, pick(g, neighbour(), neighbour(), side(0), side(1)))
		}
		return value
	}
	target := cell(0, 0, 0)
	update := &stmt{target: target, value: mixed(cell(0, 0, 1))}
	if g.chance(20) {
		update.value = binary(opAdd, update.value, g.fit(t, g.lookUp(g.near(2, 0, g.fixed(0), at[1]))))
	}
	body := []*stmt{update}
	if g.chance(30) {
		other := &stmt{target: target, value: binary(opAdd, neighbour(), constant(t, 1))}
		body = []*stmt{{kind: ifStmt, cond: binary(opLess, side(0), side(1)), body: body, orElse: []*stmt{other}}}
	}
	if second := cell(1, 0, 0); !swaps && g.chance(40) {
		body = slices.Insert(body, g.IntN(2), &stmt{target: second, value: g.fit(second.typ, mixed(neighbour()))})
	}
	var start []*stmt
	if g.chance(30) { // a variable carries the cell above on to the next column
		carried := variable(t, "s0")
		g.p.scalars = []*expr{carried, variable(t, "s1")}
		start = []*stmt{{target: carried, value: side(order[0])}}
		update.value = binary(g.operator(t), update.value, carried)
		body = slices.Concat([]*stmt{{target: g.p.scalars[1], value: cell(0, 1, 0)}}, body, []*stmt{{target: carried, value: g.p.scalars[1]}})
	}
	row := append(start, g.close(axes[order[1]].loop, body...))
	if swaps {
		row = append(row, &stmt{kind: exchangeStmt})
	}
	return []*stmt{g.close(axes[order[0]].loop, row...)}
}

// lookUp returns the element of a new table that a byte of some data picks.
func (g *generator) lookUp(data *expr) *expr {
	g.p.Arrays = append(g.p.Arrays, Array{Name: "lookup" + strconv.Itoa(len(g.p.Arrays)), Elem: pick(g, U8, data.typ)})
	g.ranks = append(g.ranks, 1)
	return g.access(len(g.ranks)-1, []ranged{{convert(g.p.sizeType, g.fit(U8, data)), 0, 255}})
}

// lines sweeps forwards along each row into a workspace, and then back out of it. At times it reads what another row has left there.
func (g *generator) lines() []*stmt {
	g.maxDepth = 2
	g.declare(45, true)
	rows := g.between(g.fixed(0), g.size())
	length := g.size()
	cell := func(at ranged) *expr { return g.near(0, 0, rows.counter, at) }
	work := func(at ranged) *expr { return g.near(1, 0, g.fixed(0), at) }
	update := func(target, x, y *expr) *stmt {
		return &stmt{target: target, value: binary(g.operator(target.typ), g.fit(target.typ, x), g.fit(target.typ, y))}
	}
	body := []*stmt{update(work(g.fixed(pick[int64](g, 0, 0, 0, 0, 1))), cell(g.fixed(0)), cell(g.fixed(1)))}
	forwards := g.between(g.fixed(0), pick(g, length, length, length, length, rows.counter))
	j := forwards.counter
	body = append(body, g.close(forwards.loop, update(work(g.plus(j, 1)), work(j), cell(j))))
	if g.chance(50) {
		body = append(body, update(cell(length), work(length), cell(length)))
	}
	backwards := g.between(g.fixed(0), length)
	j = ranged{binary(opSub, g.plus(length, -1).expr, backwards.counter.expr), 0, length.high}
	body = append(body, g.close(backwards.loop, update(pick(g, cell, cell, cell, work)(j), work(j), cell(g.plus(j, 1)))))
	return []*stmt{g.close(rows.loop, body...)}
}
