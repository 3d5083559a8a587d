// Package check writes the code that runs ahead of generated loops: hoisted values, the test of a model's assumptions,
// and the test that there is enough work. That code cannot trap, and writes none of the program's memory.
package check

import (
	"maps"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// A Writer turns expressions and assumptions into IR.
//
// Conditions that must hold, and overflows that must not happen, pile up until Flush branches on them. Arithmetic
// wraps, so what follows an overflow is useless but harmless; only loads and loops need a Flush before them.
type Writer struct {
	b       *ir.Builder
	outside func(ir.Value) ir.Value
	fail    *ir.Block // nil if overflow is ignored
	freeze  bool

	hoisted map[ir.Value]ir.Value
	leaves  map[leaf]ir.Value
	known   map[*scop.Expr]ir.Value
	ranges  map[ir.Value]interval.Interval // of i64 values, if no overflow has happened
	indices []ir.Value
	// scans has the other results of each scan, by its least.
	scans   map[ir.Value]scanned
	ok      ir.Value
	learned []*scop.Expr // required since the last Flush
}

type leaf struct {
	value    ir.Value
	unsigned bool
}

// NewWriter returns a writer that goes to fail when a requirement is not met. Outside returns what stands for a value
// defined before the region. Freeze says whether values may be undefined.
func NewWriter(b *ir.Builder, outside func(ir.Value) ir.Value, fail *ir.Block, freeze bool) *Writer {
	return &Writer{
		b: b, outside: outside, fail: fail, freeze: freeze, ok: ir.Bool(true),
		scans: map[ir.Value]scanned{}, hoisted: map[ir.Value]ir.Value{}, leaves: map[leaf]ir.Value{}, known: map[*scop.Expr]ir.Value{}, ranges: map[ir.Value]interval.Interval{},
	}
}

// FailTo makes later failures go to another block.
func (w *Writer) FailTo(fail *ir.Block) { w.fail = fail }

// Failure returns the block to which a failure goes.
func (w *Writer) Failure() *ir.Block { return w.fail }

// Value returns what stands for a value that is hoisted or defined before the region.
func (w *Writer) Value(v ir.Value) ir.Value {
	if h, ok := w.hoisted[v]; ok {
		return h
	}
	return w.outside(v)
}

func number(n int64) ir.Value { return ir.Int(ir.I64, n) }

// Require adds a condition for the next Flush.
func (w *Writer) Require(e *scop.Expr) {
	if e.Op == scop.ExprAnd {
		w.Require(e.Args[0])
		w.Require(e.Args[1])
		return
	}
	w.RequireValue(w.Eval(e))
	w.learned = append(w.learned, e)
}

// RequireValue adds an i1 for the next Flush.
func (w *Writer) RequireValue(cond ir.Value) { w.ok = w.b.And(w.ok, cond) }

// Flush branches on all that was required, and on overflow.
func (w *Writer) Flush() {
	if w.ok != ir.Value(ir.Bool(true)) {
		next := w.b.NewBlock("passed")
		w.b.CondBr(w.ok, next, w.fail)
		w.b.SetBlock(next)
		w.ok = ir.Bool(true)
	}
	for _, e := range w.learned {
		w.known[e] = ir.Bool(true)
		if e.Op == scop.ExprLE {
			x, y := w.Eval(e.Args[0]), w.Eval(e.Args[1])
			w.narrow(x, interval.AtMost(w.rangeOf(y).Max))
			w.narrow(y, interval.AtLeast(w.rangeOf(x).Min))
		}
	}
	w.learned = w.learned[:0]
}

// Limit requires that no parameter's magnitude exceeds limit, and flushes.
func (w *Writer) Limit(params []*scop.Expr, limit int64) {
	for _, p := range params {
		if x := w.Eval(p); !w.rangeOf(x).Within(interval.Of(-limit, limit)) {
			w.RequireValue(w.b.ICmp(ir.ULE, w.b.Add(x, number(limit)), number(2*limit)))
		}
	}
	w.Flush()
	for _, p := range params {
		w.narrow(w.Eval(p), interval.Of(-limit, limit))
	}
}

// nested runs emit, whose code runs only sometimes, and then forgets what it computed and learned.
func (w *Writer) nested(emit func()) {
	known := maps.Clone(w.known)
	leaves := maps.Clone(w.leaves)
	ranges := maps.Clone(w.ranges)
	emit()
	w.Flush()
	w.known = known
	w.leaves = leaves
	w.ranges = ranges
}

// Eval returns e as an i64, an i1 or a pointer.
func (w *Writer) Eval(e *scop.Expr) ir.Value {
	v, ok := w.known[e]
	if !ok {
		v = w.eval(e)
		w.known[e] = v
	}
	return v
}

func (w *Writer) eval(e *scop.Expr) ir.Value {
	switch e.Op {
	case scop.ExprConst:
		return number(e.Int)
	case scop.ExprBool:
		return ir.Bool(e.Int != 0)
	case scop.ExprIndex:
		return w.indices[e.Int]
	case scop.ExprValue:
		key := leaf{e.Value, e.Unsigned}
		if w.leaves[key] == nil {
			w.leaves[key] = w.extend(w.Value(e.Value), e.Unsigned)
		}
		return w.leaves[key]
	case scop.ExprLoad:
		return w.extend(w.load(e), e.Unsigned)
	case scop.ExprApply:
		return w.extend(w.apply(e), false)
	case scop.ExprScan:
		return w.scan(e)
	case scop.ExprLeast:
		return w.Eval(e.Args[0])
	case scop.ExprGreatest:
		return w.scans[w.Eval(e.Args[0])].greatest
	case scop.ExprMean:
		return w.mean(w.scans[w.Eval(e.Args[0])])
	}
	x, y := w.Eval(e.Args[0]), w.Eval(e.Args[1])
	switch e.Op {
	case scop.ExprDistance:
		return w.bounded(w.b.Sub(w.address(x), w.address(y)), addresses)
	case scop.ExprAdd:
		return w.arithmetic(ir.OpAdd, x, y)
	case scop.ExprSub:
		return w.arithmetic(ir.OpSub, x, y)
	case scop.ExprMul:
		return w.arithmetic(ir.OpMul, x, y)
	case scop.ExprFloorDiv:
		return w.floorDiv(x, y)
	case scop.ExprMin:
		return w.min(x, y)
	case scop.ExprMax:
		return w.max(x, y)
	case scop.ExprSelect:
		z := w.Eval(e.Args[2])
		return w.bounded(w.b.Select(x, y, z), w.rangeOf(y).Hull(w.rangeOf(z)))
	case scop.ExprLE:
		return w.lessEqual(x, y)
	case scop.ExprEQ:
		return w.b.ICmp(ir.EQ, x, y)
	case scop.ExprAnd:
		return w.b.And(x, y)
	}
	return w.b.Or(x, y)
}

// defined makes sure that branching on v is not undefined behaviour, which it need not be in the original.
func (w *Writer) defined(v ir.Value) ir.Value {
	if c, ok := v.(*ir.Const); !w.freeze || ok && !c.IsUndef() {
		return v
	}
	switch v := v.(type) {
	case *ir.Global, *ir.Func:
		return v
	case *ir.Param:
		if v.Attrs.Has("noundef") {
			return v
		}
	}
	return w.b.Freeze(v)
}

func (w *Writer) extend(v ir.Value, unsigned bool) ir.Value {
	v = w.defined(v)
	bits := v.Type().Bits()
	switch {
	case !v.Type().IsInt():
		return v
	case bits > 64:
		narrow := w.b.IntCast(v, ir.I64, true)
		w.unless(w.b.ICmp(ir.NE, w.b.IntCast(narrow, v.Type(), true), v))
		return w.extend(narrow, unsigned)
	case bits == 64 && unsigned:
		w.unless(w.b.ICmp(ir.SLT, v, number(0)))
		return v
	case bits == 64:
		return v
	case unsigned:
		return w.bounded(w.b.IntCast(v, ir.I64, false), interval.Unsigned(bits))
	}
	return w.bounded(w.b.IntCast(v, ir.I64, true), interval.Signed(bits))
}

// unless fails the check if a value was lost.
func (w *Writer) unless(overflow ir.Value) {
	if w.fail != nil {
		w.RequireValue(w.b.Not(overflow))
	}
}

func (w *Writer) load(e *scop.Expr) *ir.Instr {
	base := w.Eval(e.Args[0])
	offset := w.Eval(e.Args[1])
	w.Flush()
	load := w.b.Load(e.Type, w.b.PtrAdd(base, offset))
	load.Align = 1 // the field may be in a packed struct
	return load
}

// addresses is the range claimed for addresses and their differences, which spares sums of them a test for overflow.
// Where the claim is false the objects are too far apart to overlap, whatever the check concludes.
var addresses = interval.Of(-1<<62, 1<<62)

// address is never reused: Go may move a stack at any call.
func (w *Writer) address(p ir.Value) ir.Value {
	return w.bounded(w.b.Cast(ir.OpPtrToInt, p, ir.I64), addresses)
}
