// Package lower writes a loop tree as IR: loops, statements, vectors, register tiles and the bodies
// of parallel loops. It keeps accumulators in allocas, and leaves invariant arithmetic in the loops:
// the clean-up passes see to both.
package lower

import (
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

// Storage says where an array's elements are.
type Storage struct {
	// Base is the address of the element whose subscripts are all zero, but for Offset. For a
	// scalar it is its alloca.
	Base ir.Value
	// Offset, if not nil, is an i64 number of bytes to add to Base.
	Offset ir.Value
	// Strides gives the i64 bytes between neighbours in each dimension.
	Strides []ir.Value
	// RowOffsets gives, for each indirect dimension, where in a table's entry the pointer is.
	RowOffsets []int64
}

// An Env ties a loop tree to the function that it is written into.
type Env struct {
	// Params holds the i64 values of the tree's parameters.
	Params []ir.Value
	// Value returns what stands for the value of an invariant operation.
	Value  func(ir.Value) ir.Value
	Arrays map[*scop.Array]Storage
	Target target.Target
	// SingleVectors rules out values that take several registers.
	SingleVectors bool
	// Annotate, if not nil, is told of each instruction that makes an access.
	Annotate func(in *ir.Instr, a *scop.Access)
	// AnnotateTable, if not nil, is told of each load of a row pointer.
	AnnotateTable func(in *ir.Instr)
	// NewFunc adds an internal function without blocks, for the body of a parallel loop.
	NewFunc func(suffix string, sig ir.Type) *ir.Func
}

type emitter struct {
	Env
	b      *ir.Builder
	vars   []binding
	bound  int // bindings made so far
	known  memo
	panels map[*looptree.Tile]ir.Value // the buffer of each tile that packs
	// cells gives the alloca of each scratch array that is private to the vector loop being written.
	cells    map[*scop.Array]ir.Value
	indexOps map[*scop.Stmt]map[*scop.Op]bool
	// passed has the tests that the bounds of the loop being written make true.
	passed map[*scop.Op]bool
	// limits narrows the loops over some variables.
	limits map[int]interval
	// cold is set in code that runs only at the edges of faster code.
	cold bool
	// inspect, if not nil, gets the result of each instance's last operation.
	inspect func(ir.Value)
}

func newEmitter(b *ir.Builder, env Env) *emitter {
	e := &emitter{Env: env, b: b, panels: map[*looptree.Tile]ir.Value{}, cells: map[*scop.Array]ir.Value{}}
	e.indexOps = map[*scop.Stmt]map[*scop.Op]bool{}
	e.passed = map[*scop.Op]bool{}
	e.limits = map[int]interval{}
	for v, value := range env.Params {
		e.bind(v, index{value: value})
	}
	return e
}

// Probe writes the loops of a [scop.Probe], which go to failed at the first instance that does not yield the value.
func Probe(b *ir.Builder, tree *looptree.Tree, env Env, value bool, failed *ir.Block) {
	e := newEmitter(b, env)
	e.cold = true
	e.inspect = func(condition ir.Value) {
		// The program itself need not branch on it, so it may be poison.
		frozen := b.Insert(ir.NewInstr(ir.OpFreeze, ir.I1, condition))
		next := b.NewBlock("open")
		if value {
			b.CondBr(frozen, next, failed)
		} else {
			b.CondBr(frozen, failed, next)
		}
		b.SetBlock(next)
	}
	e.nodes(tree.Body)
}

// Emit writes the tree where b stands, at the end of a block, and leaves b at the end of another.
func Emit(b *ir.Builder, tree *looptree.Tree, env Env) error {
	e := newEmitter(b, env)
	for _, nest := range tree.Body {
		e.withPanels([]looptree.Node{nest}, func() { e.node(nest) })
	}
	return b.Err()
}

func (e *emitter) nodes(nodes []looptree.Node) {
	for _, n := range nodes {
		e.node(n)
	}
}

func (e *emitter) node(n looptree.Node) {
	switch n := n.(type) {
	case *looptree.If:
		e.when(e.all(n.When), func() { e.nodes(n.Body) })
	case *looptree.Run:
		instance := e.instance(n)
		instance.emit()
		if e.inspect != nil {
			e.inspect(instance.values[n.Stmt.Body[len(n.Stmt.Body)-1]])
		}
	case *looptree.For:
		e.loop(n)
	}
}

func (e *emitter) loop(f *looptree.For) {
	e.clearPanels(f)
	for _, array := range f.Private {
		e.cells[array] = e.b.Alloca(array.Elem)
	}
	body := func() { e.nodes(f.Body) }
	if _, isLimited := e.limits[f.Var]; f.Once() && !isLimited {
		e.bind(f.Var, e.index(f.Lower[0]))
		body()
		return
	}
	first, last := e.bounds(f)
	switch {
	case f.Step != 1:
	case len(f.Tiles) > 0 && f.Tiles[0].HasRowsInLanes():
		e.stretch(f.Tiles[0], f.Var, interval{first, last}).sweepBetweenEdges()
		return
	case len(f.Tiles) > 0:
		e.tiled(f, first, last)
		return
	case spreads(f):
		e.parallel(f, first, last)
		return
	case f.Kind == schedule.Vector:
		e.vector(f, first, last)
		return
	case f.Kind == schedule.Unrolled && f.Lanes > 1:
		e.unrolled(f, first, last)
		return
	}
	e.upToEnd(f, first, last, nil, func(last ir.Value) {
		latch := e.count(f.Var, first, last, f.Step, body)
		if depth(f) == 1 && !e.cold {
			latch.Metadata = nil // the back end may still do better
		}
	})
}

// bounds returns a loop's first value, and one that its last does not exceed.
func (e *emitter) bounds(f *looptree.For) (first, last ir.Value) {
	first, last = e.span(f.Span)
	var least, greatest ir.Value
	for _, r := range f.Hull {
		lower, upper := e.span(r.Span)
		active := e.all(r.When)
		if lower != nil {
			least = e.min(least, e.choose(active, lower, number(looptree.Beyond)))
		}
		if upper != nil {
			greatest = e.max(greatest, e.choose(active, upper, number(-looptree.Beyond)))
		}
	}
	first = e.max(e.max(first, least), e.limits[f.Var].first)
	last = e.min(e.min(last, greatest), e.limits[f.Var].last)
	if f.Step > 1 {
		gap := e.op(ir.OpSub, e.value(f.Phase), first)
		first = e.op(ir.OpAdd, first, e.op(ir.OpSub, gap, e.op(ir.OpMul, e.floorDiv(gap, f.Step), number(f.Step))))
	}
	return first, last
}

// inGroups runs whole groups of iterations through groups, and each that is left over through one.
func (e *emitter) inGroups(v int, first, last ir.Value, size int, groups func(lastStart ir.Value), one func()) {
	groups(e.op(ir.OpAdd, last, number(int64(1-size))))
	trips := e.max(e.op(ir.OpAdd, e.op(ir.OpSub, last, first), number(1)), number(0))
	rest := e.op(ir.OpAdd, first, e.op(ir.OpMul, e.op(ir.OpUDiv, trips, number(int64(size))), number(int64(size))))
	e.coldly(func() { e.count(v, rest, last, 1, one) })
}

func (e *emitter) coldly(emit func()) {
	was := e.cold
	e.cold = true
	emit()
	e.cold = was
}

func (e *emitter) unrolled(f *looptree.For, first, last ir.Value) {
	e.inGroups(f.Var, first, last, f.Lanes, func(lastStart ir.Value) {
		e.count(f.Var, first, lastStart, int64(f.Lanes), func() {
			start := e.vars[f.Var]
			for i := range int64(f.Lanes) {
				e.vars[f.Var] = start.plus(i)
				e.nodes(f.Body)
			}
		})
	}, func() { e.nodes(f.Body) })
}
