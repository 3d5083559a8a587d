package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// An address is a pointer into an array, and an offset from it. The two are joined only at the
// access, so that no pointer ever leaves its array.
type address struct{ base, offset ir.Value }

func (e *emitter) pointer(at address) ir.Value { return e.b.PtrAdd(at.base, at.offset) }

// address locates an element, following any tables of rows, and adds bytes, which may be nil, and shift.
// Skipped, if not nil, is bytes to add in the first table.
func (e *emitter) address(skipped ir.Value, array *scop.Array, subscripts []looptree.Piecewise, bytes ir.Value, shift int64) address {
	storage := e.Arrays[array]
	base, start := storage.Base, e.add(storage.Offset, skipped)
	for dim := range array.Indirect {
		entry := address{base, e.offset(start, subscripts[dim:dim+1], storage.Strides[dim:], storage.RowOffsets[dim])}
		// Tables never change while generated code runs.
		base, start = e.known.get(recipe{op: ir.OpLoad, x: entry.base, y: entry.offset}, func() ir.Value {
			row := e.b.Load(ir.Ptr, e.pointer(entry))
			if e.AnnotateTable != nil {
				e.AnnotateTable(row)
			}
			return row
		}), nil
	}
	return address{base, e.offset(e.add(start, bytes), subscripts[array.Indirect:], storage.Strides[array.Indirect:], shift)}
}

// A term is a value times a number of bytes.
type term struct {
	binding
	bytes ir.Value
}

// offset returns start, which may be nil, plus each subscript times its stride, plus constant. What
// changes least is summed first and the constant last, so that loops are left with one addition.
func (e *emitter) offset(start ir.Value, subscripts []looptree.Piecewise, strides []ir.Value, constant int64) ir.Value {
	var terms []term
	var rows ir.Value
	include := func(at binding, bytes ir.Value) {
		if i := slices.IndexFunc(terms, func(t term) bool { return t.value == at.value }); i >= 0 {
			terms[i].bytes = e.add(terms[i].bytes, bytes)
		} else if at.value != nil {
			terms = append(terms, term{at, bytes})
		}
	}
	for dim, subscript := range subscripts {
		if len(subscript) > 1 || len(subscript[0].Expr.Floors) > 0 {
			at := binding{index: index{value: e.piecewise(subscript)}}
			for v, b := range e.vars {
				if subscript.Uses(v) {
					at.time = max(at.time, b.time)
				}
			}
			include(at, strides[dim])
			continue
		}
		steps := subscript[0].Expr.Const()
		for v, coef := range subscript[0].Expr.Coefs() {
			if coef != 0 {
				include(e.vars[v], e.op(ir.OpMul, strides[dim], number(coef)))
				steps += coef * e.vars[v].offset
			}
		}
		if stride, ok := ir.AsInt(strides[dim]); ok {
			constant += steps * stride
		} else {
			rows = e.addScaled(rows, steps, strides[dim])
		}
	}
	if e.Target.SimpleBackEnd {
		start, rows = e.add(start, rows), nil
	}
	slices.SortStableFunc(terms, func(a, b term) int { return a.time - b.time })
	for _, t := range terms {
		start = e.add(start, e.op(ir.OpMul, t.value, t.bytes))
	}
	return e.add(e.add(start, rows), number(constant))
}
