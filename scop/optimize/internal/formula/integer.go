package formula

import (
	"math"
	"slices"

	"github.com/facet/facet/scop"
)

// A Writer turns formulas into the integer expressions of a run-time check. Floating point would raise the
// program's exception flags, and is not allowed everywhere.
//
// A part that need not be whole is kept as a multiple of 1/256: 0.35*n becomes 90*n. Equal parts are
// written once.
type Writer struct {
	params  []*scop.Expr
	written map[*Expr]number
	shared  map[recipe]*scop.Expr
}

const unit = 256

// A number is an expression's value, or if scaled, that times unit.
type number struct {
	*scop.Expr
	scaled bool
}

type recipe struct {
	op      scop.ExprOp
	x, y, z *scop.Expr
	value   int64
}

// NewWriter returns a writer for formulas whose parameters have the given values.
func NewWriter(params []*scop.Expr) *Writer {
	return &Writer{params: params, written: map[*Expr]number{}, shared: map[recipe]*scop.Expr{}}
}

// Operations counts the arithmetic in an expression.
func Operations(e *scop.Expr) int {
	seen := map[*scop.Expr]bool{}
	for work := []*scop.Expr{e}; len(work) > 0; work = work[1:] {
		if next := work[0]; len(next.Args) > 0 && !seen[next] {
			seen[next] = true
			work = append(work, next.Args...)
		}
	}
	return len(seen)
}

// AtMost returns the condition x <= y.
func (w *Writer) AtMost(x, y *Expr) *scop.Expr {
	return w.aligned(scop.ExprLE, w.write(x), w.write(y)).Expr
}

func (w *Writer) make(r recipe) *scop.Expr {
	if w.shared[r] == nil {
		w.shared[r] = &scop.Expr{Op: r.op, Int: r.value}
		w.shared[r].Args = slices.DeleteFunc([]*scop.Expr{r.x, r.y, r.z}, func(arg *scop.Expr) bool { return arg == nil })
	}
	return w.shared[r]
}

func (w *Writer) whole(value float64) *scop.Expr {
	const largest = 1 << 60
	return w.make(recipe{op: scop.ExprConst, value: int64(math.Round(max(min(value, largest), -largest)))})
}

func (w *Writer) binary(op scop.ExprOp, x, y *scop.Expr) *scop.Expr {
	return w.make(recipe{op: op, x: x, y: y})
}

func isConst(e *scop.Expr) bool { return e.Op == scop.ExprConst }

// times multiplies, and puts a factor into a constant or a choice where that saves an operation.
func (w *Writer) times(x, y *scop.Expr) *scop.Expr {
	switch {
	case isConst(x) && isConst(y):
		return w.whole(float64(x.Int) * float64(y.Int))
	case isConst(x) && x.Int == 0:
		return x
	case isConst(x) && x.Int == 1:
		return y
	case x.Op == scop.ExprMul && isConst(x.Args[1]) && isConst(y):
		return w.times(x.Args[0], w.times(x.Args[1], y))
	case x.Op == scop.ExprSelect && isConst(x.Args[1]) && isConst(x.Args[2]) && (isConst(y) || x.Args[1].Int == 0 && x.Args[2].Int == 1):
		return w.choose(x.Args[0], w.times(x.Args[1], y), w.times(x.Args[2], y))
	}
	return w.binary(scop.ExprMul, x, y)
}

func (w *Writer) choose(condition, x, y *scop.Expr) *scop.Expr {
	return w.make(recipe{op: scop.ExprSelect, x: condition, y: x, z: y})
}

func (w *Writer) scale(n number) *scop.Expr {
	if n.scaled {
		return n.Expr
	}
	return w.times(n.Expr, w.whole(unit))
}

func (w *Writer) unscale(n number) *scop.Expr {
	if !n.scaled {
		return n.Expr
	}
	return w.binary(scop.ExprFloorDiv, n.Expr, w.whole(unit))
}

// aligned applies an operation whose operands must be in the same unit.
func (w *Writer) aligned(op scop.ExprOp, x, y number) number {
	if x.scaled || y.scaled {
		return number{w.binary(op, w.scale(x), w.scale(y)), true}
	}
	return number{w.binary(op, x.Expr, y.Expr), false}
}

func (w *Writer) write(e *Expr) number {
	n, known := w.written[e]
	if !known {
		n = w.translate(e)
		w.written[e] = n
	}
	return n
}

func (w *Writer) translate(e *Expr) number {
	switch value := e.values[0]; {
	case e.op == parameter:
		return number{w.params[e.param], false}
	case e.op == constant && value == math.Trunc(value):
		return number{w.whole(value), false}
	case e.op == constant:
		return number{w.whole(value * unit), true}
	case e.op == add && e.y.op == multiply && e.y.y.is(-1):
		return w.aligned(scop.ExprSub, w.write(e.x), w.write(e.y.x))
	}
	x := w.write(e.x)
	y := w.write(e.y)
	switch e.op {
	case add:
		return w.aligned(scop.ExprAdd, x, y)
	case minimum:
		return w.aligned(scop.ExprMin, x, y)
	case maximum:
		return w.aligned(scop.ExprMax, x, y)
	case multiply:
		product := number{w.times(x.Expr, y.Expr), x.scaled || y.scaled}
		if x.scaled && y.scaled {
			product.Expr = w.unscale(product)
		}
		return product
	case divide:
		return number{w.binary(scop.ExprFloorDiv, w.scale(x), w.binary(scop.ExprMax, w.unscale(y), w.whole(1))), true}
	case exceeds:
		return number{w.choose(w.aligned(scop.ExprLE, x, y).Expr, w.whole(0), w.whole(1)), false}
	case floor:
		return number{w.binary(scop.ExprFloorDiv, w.unscale(x), y.Expr), false}
	}
	return x
}
