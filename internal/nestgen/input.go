package nestgen

import (
	"cmp"
	"math"
	"math/rand/v2"
)

// An Input gives the arguments of one call.
type Input struct {
	Sizes   [3]int64
	Buffers []Buffer
	Arrays  []Placement
}

// A Buffer is memory that one or more arrays lie in. Element i of buffer b starts as Fill(b, i).
type Buffer struct {
	Elem Type
	Len  int
}

// A Placement puts an array in a buffer. All counts are elements.
type Placement struct {
	Buffer, Offset, Len int
	// A table's row r has RowLen elements, from Offset + r·Pitch on.
	Rows, RowLen, Pitch int
}

// Fill returns the first value of an element. Floats get FillScale times that, so
// that their sums depend on the order.
func Fill(buffer, i int) int {
	return int(uint32(i+131*buffer+1)*2654435761>>16%(greatestFill-leastFill+1)) + leastFill
}

// The ends of what Fill returns.
const leastFill, greatestFill = -9, 13

// FillScale is explained at Fill.
const FillScale = 0.173

// Limits on one call.
const (
	maxSteps    = 100_000
	maxElements = 60_000
)

// Inputs returns calls that end soon and stay within their arrays: large and small
// sizes, zero and negative ones, and arrays and rows that overlap.
func (p *Program) Inputs() []Input {
	if p.inputs != nil {
		return p.inputs
	}
	for k := range 6 {
		r := rand.New(rand.NewPCG(p.seed, uint64(k)))
		size := func() int64 { return p.maxSize - r.Int64N(p.maxSize/2) }
		sizes := [3]int64{size(), size(), p.stride + r.Int64N(2)}
		switch k {
		case 1:
			sizes[0], sizes[1] = 1+r.Int64N(p.maxSize/2), 1+r.Int64N(p.maxSize)
		case 2:
			sizes[r.IntN(2)] = r.Int64N(5) - 2
		case 3:
			sizes[0], sizes[1] = r.Int64N(6)-1, r.Int64N(6)-1
		case 4, 5:
			sizes[0], sizes[1] = 1+sizes[0]/2, 1+sizes[1]/2
		}
		if k == 4 {
			sizes[2] = max(0, min(sizes[0], sizes[1])-1+r.Int64N(4))
		}
		for range 3 {
			if extents, ok := p.extents(sizes); ok {
				p.inputs = append(p.inputs, p.place(r, sizes, extents, k == 4, k == 5))
				break
			}
			sizes[0], sizes[1] = sizes[0]*2/3, sizes[1]*2/3
		}
	}
	return p.inputs
}

func (p *Program) place(r *rand.Rand, sizes [3]int64, extents [][2]int, shareRows, shareArrays bool) Input {
	in := Input{Sizes: sizes}
	for i, a := range p.Arrays {
		at := Placement{Buffer: len(in.Buffers), Len: extents[i][0] * a.rowSize()}
		if a.Rows {
			at.Rows, at.RowLen, at.Pitch = extents[i][0], extents[i][1], extents[i][1]+r.IntN(2)
			if shareRows && r.IntN(2) == 0 {
				at.Pitch = []int{0, 1, at.RowLen - 1}[r.IntN(3)]
			}
			at.Len = (at.Rows-1)*at.Pitch + at.RowLen
		}
		// An array that moves in with another leaves its own buffer, so that a table's number says what is in it.
		in.Buffers = append(in.Buffers, Buffer{Elem: a.Elem, Len: 1})
		other := r.IntN(max(i, 1))
		if shareArrays && i > 0 && p.Arrays[other].Elem == a.Elem && !a.Table && !p.Arrays[other].Table && r.IntN(3) > 0 {
			host := in.Arrays[other]
			at.Buffer, at.Offset = host.Buffer, host.Offset+[]int{0, 1, r.IntN(host.Len), host.Len - 1, host.Len}[r.IntN(5)]
		}
		in.Buffers[at.Buffer].Len = max(in.Buffers[at.Buffer].Len, at.Offset+at.Len)
		in.Arrays = append(in.Arrays, at)
	}
	return in
}

func (a Array) rowSize() int {
	size := 1
	for _, w := range a.Widths {
		size *= w
	}
	return size
}

// A walker runs a program's loops with no data but its tables, taking both sides of each
// condition on data, to find what it may access.
type walker struct {
	*Program
	values  [64]int64 // by slot
	extents [][2]int
	// greatest has the most that data may have chosen for each scalar that serves as a subscript, and in no condition.
	greatest map[string]int64
	steps    int // past maxSteps once the call is known to be unusable
}

// extents returns the first two extents that each array needs, if the call is usable.
func (p *Program) extents(sizes [3]int64) ([][2]int, bool) {
	w := walker{Program: p, greatest: map[string]int64{}, extents: make([][2]int, len(p.Arrays))}
	copy(w.values[1:], sizes[:])
	for i := range w.extents {
		w.extents[i] = [2]int{1, 1}
	}
	w.run(p.body)
	for i := range p.exchanged {
		for _, other := range w.extents[:p.exchanged] {
			w.extents[i] = [2]int{max(w.extents[i][0], other[0]), max(w.extents[i][1], other[1])}
		}
	}
	for i, a := range p.Arrays {
		w.require(w.extents[i][0]*a.rowSize() <= maxElements && w.extents[i][0]*w.extents[i][1] <= maxElements)
	}
	return w.extents, w.steps <= maxSteps
}

func (w *walker) require(ok bool) {
	if !ok {
		w.steps = maxSteps + 1
	}
}

func (w *walker) run(list []*stmt) {
	for _, s := range list {
		w.steps++
		switch s.kind {
		case assignStmt:
			w.eval(s.target)
			if v, known := w.eval(s.value); s.target.op == opVar && s.target.typ == w.sizeType {
				w.require(known && v >= 0)
				w.greatest[s.target.name] = max(w.greatest[s.target.name], v)
			}
		case callStmt:
			w.run(s.body)
		case ifStmt:
			holds, known := w.eval(s.cond)
			if !known || holds != 0 {
				w.run(s.body)
			}
			if !known || holds == 0 {
				w.run(s.orElse)
			}
		case loopStmt:
			for i := w.known(s.value); w.steps <= maxSteps; i = s.target.typ.wrap(i + s.step) {
				if w.values[s.target.value] = i; w.known(s.cond) == 0 {
					break
				}
				w.run(s.body)
				w.steps++
			}
		}
	}
}

func (w *walker) known(e *expr) int64 {
	v, known := w.eval(e)
	w.require(known)
	return v
}

func (w *walker) eval(e *expr) (value int64, known bool) {
	switch e.op {
	case opConst:
		return e.value, !e.typ.IsFloat()
	case opVar:
		if v, isChoice := w.greatest[e.name]; isChoice {
			return v, true
		}
		return w.values[e.value], e.value > 0
	case opLoad:
		w.access(e)
		if !w.Arrays[e.value].Table {
			return 0, false
		}
		return int64(Fill(int(e.value), int(w.known(e.args[0])))), true
	case opConvert, opCall:
		value, known = w.eval(e.args[0])
		return e.typ.wrap(value), known && !e.typ.IsFloat()
	}
	x, knownX := w.eval(e.args[0])
	y, knownY := w.eval(e.args[1])
	if !knownX || !knownY {
		return 0, false
	}
	if (e.op == opDiv || e.op == opRem) && (y == 0 || e.typ == U64 && min(x, y) < 0) {
		w.require(false)
		return 0, false
	}
	if e.args[0].typ == U64 && e.op >= opMin { // order them as unsigned
		const sign = -1 << 63
		if value = arithmetic(e.op, x^sign, y^sign); e.op <= opMax {
			value ^= sign
		}
		return value, true
	}
	value = arithmetic(e.op, x, y)
	w.require(e.typ != I32 || value == I32.wrap(value))
	return e.typ.wrap(value), true
}

func (w *walker) access(e *expr) {
	a, extent := w.Arrays[e.value], &w.extents[e.value]
	for d, subscript := range e.args {
		x, known := w.eval(subscript)
		if !known {
			x = math.MaxUint8
			w.require(subscript.op == opConvert && subscript.args[0].typ == U8)
		}
		w.require(0 <= x && x < maxElements && (d == 0 || a.Rows || x < int64(a.Widths[d-1])))
		if d == 0 || a.Rows {
			extent[d] = max(extent[d], int(x)+1)
		}
	}
}

func arithmetic(o op, x, y int64) int64 {
	switch o {
	case opAdd:
		return x + y
	case opSub:
		return x - y
	case opMul:
		return x * y
	case opDiv:
		return x / y
	case opRem:
		return x % y
	case opXor:
		return x ^ y
	case opMin, opAnd:
		return min(x, y)
	case opMax, opOr:
		return max(x, y)
	}
	if order := cmp.Compare(x, y); o == opLess && order < 0 || o == opLessEq && order <= 0 ||
		o == opEq && order == 0 || o == opNotEq && order != 0 {
		return 1
	}
	return 0
}
