package nest

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// A shape writes the offset of each access to an array as Σ stride*subscript + rest.
//
// Any such sum gives the right addresses. It is a good guess at the array's real shape if the
// subscripts of each dimension span less than the next stride, which the run-time check confirms
// for an array that is written. So the guesses below decide speed, never correctness.
type shape struct {
	strides    []sym.Poly
	subscripts [][]sym.Poly // by dimension, then access
	rest       []sym.Poly   // by access
}

func (s shape) with(stride sym.Poly, subscripts, rest []sym.Poly) shape {
	return shape{append(slices.Clip(s.strides), stride), append(slices.Clip(s.subscripts), subscripts), rest}
}

// shortestRow is the least number of elements for which a constant stride makes a dimension.
const shortestRow = 8

func (n *Nest) findShape(array *Array) {
	var accesses []*Access
	var s shape
	for _, a := range array.Accesses {
		if !a.Unbounded {
			accesses, s.rest = append(accesses, a), append(s.rest, a.Offset)
		}
	}
	for stride, ok := n.nextStride(array, s); ok; stride, ok = n.nextStride(array, s) {
		if s = n.splitBy(s, stride, accesses); len(s.strides) > 8 {
			break
		}
	}
	var elem int64
	for i, a := range accesses {
		elem = num.GCD(num.GCD(elem, s.rest[i].CommonFactor()), a.Size.CommonFactor())
		if s.rest[i].Traits()&sym.NotAffine != 0 ||
			slices.ContainsFunc(s.subscripts, func(dim []sym.Poly) bool { return dim[i].Traits()&sym.NotAffine != 0 }) {
			n.refuse("NonAffineAccess", a.Instr, "this access does not fit the rows and columns of the others to %s", array.Name())
			return
		}
	}
	if array.Written && (n.hasRivalStrides(s) || hasRivalOffsets(s)) && n.separate(array) {
		return
	}
	if array.Written && n.hasRivalStrides(s) {
		n.refuse("NonAffineAccess", accesses[len(accesses)-1].Instr, "%s is accessed with two different row lengths", array.Name())
		return
	}
	elem = n.chooseElem(array, max(elem, 1))
	finer := s
	if !n.Func.Options.NoDelinearize && !array.Hoisted {
		finer = n.splitByConstants(s, elem, accesses)
	}
	if !n.adopt(array, finer, elem, accesses) && !n.adopt(array, s, elem, accesses) {
		n.refuse("NonAffineAccess", accesses[len(accesses)-1].Instr, "%s is accessed both by rows and across them", array.Name())
	}
}

// nextStride picks the greatest symbolic stride that is left in the offsets.
func (n *Nest) nextStride(array *Array, s shape) (sym.Poly, bool) {
	var candidates []sym.Poly
	for _, rest := range s.rest {
		_, factors, _ := n.Coefficients(rest)
		for _, f := range factors {
			if !f.Coef.IsConst() {
				candidates = append(candidates, f.Coef.Primitive())
			}
		}
	}
	if len(candidates) == 0 {
		return n.commonFactor(array, s)
	}
	// A diagonal makes n+1 look like a stride. The real one is that by which the source multiplies.
	votes := func(p sym.Poly) int {
		count := 0
		for _, q := range candidates {
			if p.Equal(q) {
				count++
			}
		}
		if slices.ContainsFunc(n.strides, p.Equal) {
			count += len(candidates)
		}
		return count
	}
	return slices.MaxFunc(candidates, func(p, q sym.Poly) int {
		if order := sym.Compare(p.Leading().Atom, q.Leading().Atom); order != 0 {
			return order
		}
		if order := votes(p) - votes(q); order != 0 {
			return order
		}
		return len(q.Terms) - len(p.Terms)
	}), true
}

// commonFactor finds the stride of a written array whose rows are picked outside the region, as
// the n of a[p*n+j] and a[q*n+j]. That keeps the columns of different rows apart.
func (n *Nest) commonFactor(array *Array, s shape) (sym.Poly, bool) {
	if !array.Written || len(s.strides) > 0 || n.Func.Options.NoDelinearize {
		return sym.Poly{}, false
	}
	var products []*sym.Atom
	for _, rest := range s.rest {
		for _, t := range rest.Terms {
			if t.Atom.Kind == sym.Product && !slices.Contains(products, t.Atom) {
				products = append(products, t.Atom)
			}
		}
	}
	if len(products) < 2 {
		return sym.Poly{}, false
	}
	for _, f := range products[0].Factors {
		if !slices.ContainsFunc(products, func(p *sym.Atom) bool { return !slices.Contains(p.Factors, f) }) {
			return f.Poly(), true
		}
	}
	return sym.Poly{}, false
}

func (n *Nest) splitBy(s shape, stride sym.Poly, accesses []*Access) shape {
	subscripts, rest := make([]sym.Poly, len(accesses)), make([]sym.Poly, len(accesses))
	var unit int64
	for i, p := range s.rest {
		subscripts[i], rest[i] = n.divideChoices(p, stride)
		unit = num.GCD(unit, subscripts[i].CommonFactor())
	}
	unit = max(unit, 1)
	stride = stride.Scale(unit)
	for i, a := range accesses {
		subscripts[i] = subscripts[i].Shrink(unit)
		// Division took the n of a[i*n + n-1-j] for a row.
		if len(accesses) > 1 && n.isNegative(a.Node.Domain, rest[i]) {
			subscripts[i], rest[i] = subscripts[i].Plus(-1), rest[i].Add(stride)
		}
	}
	return s.with(stride, subscripts, rest)
}

// divideChoices divides by a stride, also within a choice such as t%2 ? n : 0.
func (n *Nest) divideChoices(p, stride sym.Poly) (rows, rest sym.Poly) {
	choices, plain := p.Split(func(a *sym.Atom) bool { return a.Kind == sym.Select && a.Varies() })
	rows, rest = n.Divide(plain, stride)
	for _, t := range choices.Terms {
		xRows, xRest := n.divideChoices(t.Atom.X.Scale(t.Coef), stride)
		yRows, yRest := n.divideChoices(t.Atom.Y.Scale(t.Coef), stride)
		if xRows.Is(0) && yRows.Is(0) || !xRest.Equal(yRest) {
			rest = rest.AddScaled(t.Coef, t.Atom.Poly())
			continue
		}
		unit := num.GCD(xRows.CommonFactor(), yRows.CommonFactor())
		rows, rest = rows.AddScaled(unit, n.Select(t.Atom.Cond, xRows.Shrink(unit), yRows.Shrink(unit))), rest.Add(xRest)
	}
	return rows, rest
}

// isNegative reports whether p is below zero throughout the domain, if no parameter is.
func (n *Nest) isNegative(domain *sym.Cond, p sym.Poly) bool {
	negative := func(t sym.Term) bool { return t.Coef < 0 }
	if p.Const >= 0 && !slices.ContainsFunc(p.Terms, negative) {
		return false
	}
	least, _, ok := n.Linearize(domain, p.Neg())
	if !ok {
		return false
	}
	b := n.Bound(domain, least)
	return b.HasLo && b.Lo.Const > 0 && !slices.ContainsFunc(b.Lo.Terms, func(t sym.Term) bool { return t.Coef < 0 || t.Atom.Kind > sym.Product })
}

// hasRivalStrides reports whether two strides are different views of the array, rather than
// dimensions of one: neither divides the other, and no access moves along both.
func (n *Nest) hasRivalStrides(s shape) bool {
	for k, inner := range s.strides {
		for j, outer := range s.strides[:k] {
			together := false
			for i := range s.rest {
				together = together || s.subscripts[j][i].Varies() && s.subscripts[k][i].Varies()
			}
			if !together && !n.divides(inner.Primitive(), outer.Primitive()) {
				return true
			}
		}
	}
	return false
}

// hasRivalOffsets reports whether the accesses start at distances that are no number of rows.
func hasRivalOffsets(s shape) bool {
	return slices.ContainsFunc(s.rest, func(rest sym.Poly) bool {
		return slices.ContainsFunc(rest.Sub(s.rest[0]).Terms, func(t sym.Term) bool {
			return !t.Atom.Varies() && !slices.ContainsFunc(s.strides, func(stride sym.Poly) bool { return stride.Involves(t.Atom) })
		})
	})
}

// separate arranges for the pointers that were carved from one block before the region to be
// arrays of their own in the next attempt. It reports whether there are any.
func (n *Nest) separate(array *Array) bool {
	var origins []ir.Value
	for _, a := range array.Accesses {
		pointer := n.Resolve(a.Pointer)
		for n.Defines(pointer) != nil && ir.AsInstr(pointer, ir.OpGEP) != nil {
			pointer = n.Resolve(n.Defines(pointer).Arg(0))
		}
		if !slices.Contains(origins, pointer) {
			origins = append(origins, pointer)
		}
	}
	for _, origin := range origins {
		gep := ir.AsInstr(origin, ir.OpGEP)
		if gep == nil || len(origins) == 1 || n.carved[gep] {
			continue
		}
		if x := n.value(gep); x != nil && !x.Poly.IsConst() {
			n.carved[gep] = true
			n.revise()
		}
	}
	return n.revised
}

// seemsFlat reports whether some access runs across rows, as does a loop that clears a whole
// array. The rows would then never pass their check. Columns bounds each access's last subscript.
func seemsFlat(s shape, columns []sym.Bounds) bool {
	last := len(s.strides) - 1
	rowDims, stride, elem := s.subscripts[:last], s.strides[last-1], s.strides[last].Const
	startsArray := func(i int) bool {
		return !slices.ContainsFunc(rowDims, func(dim []sym.Poly) bool { return !dim[i].Is(0) })
	}
	isWidth := func(a *sym.Atom) bool {
		for i, b := range columns {
			if !startsArray(i) && b.Hi.Involves(a) {
				return true
			}
		}
		return stride.Involves(a)
	}
	for i, b := range columns {
		width := b.Hi.Sub(b.Lo)
		// Either its length is of a higher order than a row's, or it has nothing to do with that.
		if degree(width) > max(degree(stride), 1) || startsArray(i) && !width.IsConst() && !width.Any(isWidth) {
			return true
		}
		if stride.IsConst() && !width.IsConst() && width.Leading().Coef*elem >= stride.Const {
			return true
		}
	}
	return false
}

func degree(p sym.Poly) int {
	if p.IsConst() {
		return 0
	}
	return len(p.Leading().Atom.Factorize())
}

// chooseElem sets the type of the elements, whose size must divide that given, and returns their size.
func (n *Nest) chooseElem(array *Array, size int64) int64 {
	var first *ir.Instr
	same := true
	for _, a := range array.Accesses {
		switch {
		case a.Instr.Op == ir.OpCall:
			continue
		case first == nil:
			first = a.Instr
		case a.Instr.AccessType() != first.AccessType():
			if same = false; n.Func.Options.NoDifferingElementTypes && !array.Hoisted {
				n.refuse("DifferentArrayElementSize", a.Instr, "%s is accessed both as %v and as %v", array.Name(), first.AccessType(), a.Instr.AccessType())
			}
		}
		size = num.GCD(size, n.Func.Layout().StoreSize(a.Instr.AccessType()))
	}
	if first != nil && same && n.Func.Layout().StoreSize(first.AccessType()) == size {
		array.Elem = first.AccessType()
		return size
	}
	size = min(size&-size, 8)
	array.Elem = ir.IntType(int(8 * size))
	return size
}

// splitByConstants makes dimensions of constant strides, as in a[i*48+j].
func (n *Nest) splitByConstants(s shape, elem int64, accesses []*Access) shape {
	var steps []int64
	for _, rest := range s.rest {
		for _, t := range rest.Terms {
			if t.Atom.Varies() && !isRemainder(rest, t.Atom) {
				steps = append(steps, num.Abs(t.Coef))
			}
		}
	}
	slices.Sort(steps)
	var strides []int64
	for floor := elem * shortestRow; len(steps) > 0 && steps[len(steps)-1] >= floor; {
		from, _ := slices.BinarySearch(steps, floor)
		stride := likeliestStride(steps[from:])
		if from > 0 || len(s.strides) > 0 {
			strides = append(strides, stride)
		}
		floor = stride * shortestRow
	}
	for _, stride := range slices.Backward(strides) {
		subscripts, rest := make([]sym.Poly, len(accesses)), make([]sym.Poly, len(accesses))
		for i, a := range accesses {
			subscripts[i], rest[i] = n.divideByConstant(a.Node.Domain, s.rest[i], stride)
		}
		s = s.with(sym.Const(stride), subscripts, rest)
	}
	return s
}

// isRemainder reports whether a is the division in some x - d*floor(x/d) within p.
func isRemainder(p sym.Poly, a *sym.Atom) bool {
	if a.Kind != sym.Div && a.Kind != sym.Select {
		return false
	}
	return slices.ContainsFunc(p.Terms, func(t sym.Term) bool {
		return t.Atom != a && t.Atom.Varies() && (t.Coef < 0) != (p.Coef(a) < 0) && a.Poly().Involves(t.Atom)
	})
}

// likeliestStride picks among the least of some sorted steps the one that divides most of them.
func likeliestStride(steps []int64) int64 {
	score := func(stride int64) int {
		count := 0
		for _, step := range steps {
			if step%stride == 0 {
				count++
			}
		}
		return 64*count + bits.TrailingZeros64(uint64(stride))
	}
	best := steps[0]
	for _, step := range steps {
		if step != best && step < 2*steps[0] && score(step) > score(best) {
			best = step
		}
	}
	return best
}

func (n *Nest) divideByConstant(domain *sym.Cond, p sym.Poly, stride int64) (row, rest sym.Poly) {
	for _, t := range p.Terms {
		if !isRemainder(p, t.Atom) {
			row = row.AddScaled(nearest(t.Coef, stride), t.Atom.Poly())
		}
	}
	for _, t := range p.Terms {
		if isRemainder(p, t.Atom) && slices.ContainsFunc(row.Terms, func(u sym.Term) bool { return u.Atom != t.Atom && t.Atom.Poly().Involves(u.Atom) }) {
			row = row.AddScaled(nearest(t.Coef, stride), t.Atom.Poly())
		}
	}
	rest = p.AddScaled(-stride, row)
	// The constant goes to the row in which most of the columns then lie.
	inside := rest.Const + stride/4
	switch b := n.Bound(domain, rest); {
	case b.HasLo && b.HasHi && b.Lo.IsConst() && b.Hi.IsConst():
		inside = b.Lo.Const/2 + b.Hi.Const/2
	case b.HasLo && b.Lo.IsConst():
		inside = b.Lo.Const + stride/4
	case b.HasHi && b.Hi.IsConst():
		inside = b.Hi.Const
	}
	shift := num.FloorDiv(inside, stride)
	return row.Plus(shift), rest.Plus(-shift * stride)
}

// nearest returns how many strides a step takes, allowing for a diagonal.
func nearest(step, stride int64) int64 {
	rows := (num.Abs(step) + stride/4) / stride
	if step < 0 {
		return -rows
	}
	return rows
}

// adopt gives the array a shape, unless its rows are sure to run into one another.
func (n *Nest) adopt(array *Array, s shape, elem int64, accesses []*Access) bool {
	last := make([]sym.Poly, len(accesses))
	for i, rest := range s.rest {
		last[i], accesses[i].Count = rest.Shrink(elem), accesses[i].Size.Shrink(elem)
	}
	s = s.with(sym.Const(elem), last, nil)
	array.Strides, array.Extents, array.Injective = s.strides, nil, sym.True
	for dim, subscripts := range s.subscripts {
		var parts []sym.Bounds
		for i, a := range accesses {
			b := n.Bound(a.Node.Domain, subscripts[i])
			if dim == len(s.strides)-1 && !a.Count.Is(1) {
				end := n.Bound(a.Node.Domain, subscripts[i].Add(a.Count).Plus(-1))
				b.Hi, b.HasHi = end.Hi, end.HasHi
			}
			parts = append(parts, b)
		}
		extent := n.Hull(parts)
		if !extent.HasLo || !extent.HasHi || array.Written && dim > 0 && dim == len(s.strides)-1 && seemsFlat(s, parts) {
			return false
		}
		array.Extents = append(array.Extents, extent)
	}
	if array.Written {
		if array.Injective = n.injective(array); array.Injective == sym.False {
			return false
		}
	}
	for i, a := range accesses {
		for _, subscripts := range s.subscripts {
			a.Subscripts = append(a.Subscripts, subscripts[i])
		}
	}
	return true
}

// injective asks that each stride exceed all that the dimensions with lesser strides span together.
func (n *Nest) injective(array *Array) *sym.Cond {
	last := len(array.Strides) - 1
	holds := sym.True
	for k, stride := range array.Strides[:last] {
		needed := array.Strides[last]
		for j, other := range array.Strides {
			span := n.Mul(array.Extents[j].Hi.Sub(array.Extents[j].Lo), other)
			switch {
			case j == k:
			case j == last || j > k && n.divides(other, stride):
				needed = needed.Add(span)
			case j > k:
				needed = needed.Add(n.Select(n.LE(other, stride), span, sym.Poly{}))
			case !n.divides(stride, other):
				needed = needed.Add(n.Select(n.LE(stride, other), sym.Poly{}, span))
			}
		}
		if last > 1 {
			holds = n.And(holds, n.GE(stride)) // or its span would cancel that of another
		}
		holds = n.And(holds, n.LE(needed, stride))
	}
	return holds
}

// divides reports whether a stride is plainly a factor of another, and so ranks below it.
func (n *Nest) divides(small, large sym.Poly) bool {
	if small.IsConst() {
		return large.IsConst() && small.Const < large.Const || !large.IsConst() && large.CommonFactor()%small.Const == 0
	}
	_, rest := n.Divide(large, small)
	return rest.Is(0)
}
