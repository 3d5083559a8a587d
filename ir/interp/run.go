package interp

import (
	"slices"

	"github.com/facet/facet/ir"
)

const maxDepth = 20_000

// A step runs one instruction on a frame, which has words for each of the function's values and constants.
type step func(frame []uint64)

// A function is compiled to steps when it is first called.
type function struct {
	source  *ir.Func
	initial []uint64 // a frame with the constants in place; the parameters come first
	params  int      // how many words they take
	entry   *block
	calls   int
	returns [2]int
}

type block struct {
	steps  []step
	instrs []*ir.Instr // the source of each step
	term   *ir.Instr
	value  int // the condition or the result
	cases  []uint64
	edges  []edge
}

type edge struct {
	to       *block
	from, at []int // the words that phis take, and where they put them
}

func (m *Machine) function(f *ir.Func) *function {
	if m.functions[f] == nil {
		m.functions[f] = &function{source: f}
	}
	return m.functions[f]
}

// run calls a defined function.
func (m *Machine) run(f *function, args, result []uint64) {
	if f.entry == nil {
		newCompiler(m).function(f)
	}
	if m.depth++; m.depth > maxDepth {
		fail(ErrTrap, "calls are nested more than %d deep", maxDepth)
	}
	f.calls++
	frame := slices.Clone(f.initial)
	copy(frame[:f.params], args) // a variadic function may get more
	stack := len(m.allocas)
	m.copyByValue(f.source, frame)

	var moving []uint64
	for b := f.entry; ; {
		if m.stepsLeft -= int64(len(b.steps) + 1); m.stepsLeft < 0 {
			m.current = b.term
			panic(fault{ErrSteps})
		}
		for i, step := range b.steps {
			m.current = b.instrs[i]
			step(frame)
		}
		taken := 0
		switch b.term.Op {
		case ir.OpBr, ir.OpInvoke:
		case ir.OpCondBr:
			taken = int(frame[b.value] ^ 1)
		case ir.OpSwitch:
			taken = slices.Index(b.cases, frame[b.value]) + 1
		case ir.OpRet:
			copy(result, frame[b.value:])
			if f.source.Sig().Result() == ir.I1 {
				f.returns[result[0]]++
			}
			m.unwindStack(stack)
			m.depth--
			return
		case ir.OpUnreachable:
			m.current = b.term
			fail(ErrTrap, "unreachable code was reached")
		default:
			m.current = b.term
			fail(ErrUnsupported, "%s", b.term.Mnemonic())
		}
		e := &b.edges[taken]
		moving = moving[:0]
		for _, from := range e.from {
			moving = append(moving, frame[from])
		}
		for i, at := range e.at {
			frame[at] = moving[i]
		}
		b = e.to
	}
}

// copyByValue gives the callee its own copy of each byval argument.
func (m *Machine) copyByValue(f *ir.Func, frame []uint64) {
	at := 0
	for _, p := range f.Params {
		if i := slices.IndexFunc(p.Attrs, func(a ir.Attr) bool { return a.Key == "byval" }); i >= 0 {
			size := m.module.Layout.SizeOf(p.Attrs[i].Type)
			original := m.readable(frame[at], size)
			frame[at] = m.push(size)
			copy(m.writable(frame[at], size), original)
		}
		at += wordCount(p.Type())
	}
}

func (m *Machine) push(size int64) uint64 {
	address := m.allocate(size, stackObject)
	m.allocas = append(m.allocas, address)
	return address
}

func (m *Machine) unwindStack(height int) {
	for _, address := range m.allocas[height:] {
		m.release(address)
	}
	m.allocas = m.allocas[:height]
}

type compiler struct {
	*Machine
	initial []uint64
	slots   map[ir.Value]int
}

func newCompiler(m *Machine) *compiler { return &compiler{Machine: m, slots: map[ir.Value]int{}} }

func (c *compiler) reserve(t ir.Type) int {
	start := len(c.initial)
	c.initial = append(c.initial, make([]uint64, wordCount(t))...)
	return start
}

// slot returns the first word of v in the frame.
func (c *compiler) slot(v ir.Value) int {
	start, ok := c.slots[v]
	if !ok {
		start = len(c.initial)
		switch v.(type) {
		case *ir.Instr, *ir.Param:
			c.reserve(v.Type())
		default:
			c.initial = c.constant(c.initial, v)
		}
		c.slots[v] = start
	}
	return start
}

// words lists the words of values.
func (c *compiler) words(values ...ir.Value) []int {
	var words []int
	for _, v := range values {
		start := c.slot(v)
		for i := range wordCount(v.Type()) {
			words = append(words, start+i)
		}
	}
	return words
}

func (c *compiler) function(f *function) {
	for _, p := range f.source.Params {
		c.slot(p)
	}
	f.params = len(c.initial)
	blocks := map[*ir.Block]*block{}
	for _, b := range f.source.Blocks() {
		blocks[b] = &block{term: b.Term()}
	}
	for _, b := range f.source.Blocks() {
		out := blocks[b]
		for in := range b.Instrs() {
			if in.Op != ir.OpPhi && (!in.IsTerminator() || in.Op == ir.OpInvoke) {
				out.steps, out.instrs = append(out.steps, c.deferFaults(in)), append(out.instrs, in)
			}
		}
		if c.current = out.term; len(out.term.Args()) > 0 {
			out.value = c.slot(out.term.Arg(0))
		}
		if out.term.Op == ir.OpSwitch {
			for _, value := range out.term.Args()[1:] {
				out.cases = c.constant(out.cases, narrow(value))
			}
		}
		for _, to := range b.Succs() {
			e := edge{to: blocks[to]}
			for phi := range to.Phis() {
				e.from, e.at = append(e.from, c.words(phi.IncomingFor(b))...), append(e.at, c.words(phi)...)
			}
			out.edges = append(out.edges, e)
		}
	}
	f.initial, f.entry = c.initial, blocks[f.source.Entry()]
}

// deferFaults compiles in. If that fails, the run stops only when it gets there.
func (c *compiler) deferFaults(in *ir.Instr) (compiled step) {
	defer func() {
		if p := recover(); p != nil {
			compiled = func([]uint64) { panic(p) }
		}
	}()
	return c.instr(in)
}
