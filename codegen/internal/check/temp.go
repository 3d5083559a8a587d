package check

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// maxTempBytes bounds the scratch arrays of one region. Past it the original runs.
const maxTempBytes = 24 << 20

// A Temp is the place of a scratch array in the block that holds them all.
type Temp struct {
	Array   *scop.Array
	Offset  ir.Value // in bytes, of the element whose subscripts are all zero
	Strides []ir.Value
}

// PlaceTemps lays out the model's scratch arrays, and requires that they are not too large. A dimension takes up its
// window if it has one, and otherwise its bounding box. It returns the total size in bytes.
func (w *Writer) PlaceTemps(budget *iset.Budget, s *scop.Scop, windows map[*scop.Array][]scop.Window) ([]Temp, ir.Value, error) {
	var temps []Temp
	total := constant(0)
	for _, array := range s.Arrays {
		if array.Kind != scop.Temp {
			continue
		}
		used := footprint(s, array)
		temp := Temp{Array: array, Strides: make([]ir.Value, array.Dims)}
		offset := total
		size := constant(w.b.Module().Layout.SizeOf(array.Elem))
		for dim := array.Dims - 1; dim >= 0; dim-- {
			lo, hi, err := bounds(budget, s, used, dim)
			if err != nil {
				return nil, nil, err
			}
			if own := windows[array]; own != nil && own[dim].Size > 0 {
				last := constant(own[dim].Size - 1)
				// Subscripts from zero up that do not fill one window keep their values.
				hi = apply(scop.ExprSelect, apply(scop.ExprLE, constant(0), lo), apply(scop.ExprMin, hi, last), last)
				lo = constant(0)
			}
			if n, known := ir.AsInt(w.Eval(size)); dim < array.Dims-1 && (!known || n >= 512) {
				size = oddLines(size)
			}
			temp.Strides[dim] = w.Eval(size)
			offset = apply(scop.ExprSub, offset, apply(scop.ExprMul, lo, size))
			last := apply(scop.ExprMax, apply(scop.ExprSub, hi, lo), constant(0))
			size = apply(scop.ExprMul, size, apply(scop.ExprAdd, last, constant(1)))
		}
		temp.Offset = w.Eval(offset)
		temps = append(temps, temp)
		total = apply(scop.ExprAdd, total, oddLines(size))
	}
	w.Require(apply(scop.ExprLE, total, constant(maxTempBytes)))
	w.Flush()
	return temps, w.Eval(total), nil
}

// oddLines rounds bytes up to an odd number of cache lines, so that a column does not fall into one set of the cache.
func oddLines(bytes *scop.Expr) *scop.Expr {
	pairs := apply(scop.ExprFloorDiv, apply(scop.ExprAdd, bytes, constant(63)), constant(128))
	return apply(scop.ExprAdd, apply(scop.ExprMul, pairs, constant(128)), constant(64))
}

// footprint returns the elements of array that each access touches.
func footprint(s *scop.Scop, array *scop.Array) iset.Set {
	used := iset.Empty(iset.SetSpace(s.Params, array.Name, array.Dims))
	for _, stmt := range s.Stmts {
		for _, access := range stmt.Accesses {
			if access.Array == array {
				used = used.Union(access.Relation.IntersectDomain(stmt.Domain).Range())
			}
		}
	}
	return used
}

func bounds(budget *iset.Budget, s *scop.Scop, used iset.Set, dim int) (lo, hi *scop.Expr, err error) {
	line, err := used.Project(dim+1, used.Dims()-dim-1).Project(0, dim).DropLocals(budget)
	if err != nil {
		return nil, nil, err
	}
	if line, err = line.Coalesce(budget); err != nil {
		return nil, nil, err
	}
	var ends [2]*scop.Expr
	for i, extreme := range [...]func(*iset.Budget, int) (iset.PwAff, error){line.DimMin, line.DimMax} {
		f, err := extreme(budget, 0)
		if err != nil {
			return nil, nil, err
		}
		forms, err := f.Forms(budget, s.Params)
		if err != nil {
			return nil, nil, err
		}
		ends[i] = piecewise(forms, s.ParamValues)
	}
	return ends[0], ends[1], nil
}
