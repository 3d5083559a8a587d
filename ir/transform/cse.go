package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
)

// CSE reuses values that are already computed, loaded or stored, and the outcomes of branches
// already taken. It keeps the control-flow graph.
//
// It carries no value out of a loop, and no content of memory into one: such scalars would tie
// together loops that the scheduler could otherwise move apart.
func CSE(f *ir.Func) bool { return apply(f, new(commoner).eliminate) }

// maxWrites bounds the writes that a load is compared with, and the blocks searched for them.
const maxWrites = 32

// A computation identifies a value. Flags are part of it, so that none has to be dropped.
type computation struct {
	op        ir.Op
	pred      ir.Pred
	flags     ir.Flags
	typ, elem ir.Type
	args      [4]ir.Value
}

type available struct {
	value  ir.Value
	source *ir.Instr // where it became available
	writes int       // the length of the write log at that point
}

type shadowed struct {
	key      computation
	previous available
}

// A commoner walks the dominator tree. Its table and logs describe the path from the root.
type commoner struct {
	dom    *dom.Tree
	loops  *loops.Forest
	alias  *alias.Analysis
	table  map[computation]available
	undo   []shadowed
	writes []*ir.Instr // nil stands for a write to anything
}

// eliminate runs on f, and keeps its room for the next run.
func (c *commoner) eliminate(f *ir.Func) {
	d := dom.New(f)
	if clear(c.table); c.table == nil {
		c.table = map[computation]available{}
	}
	*c = commoner{dom: d, loops: loops.New(f, d), alias: alias.New(f), table: c.table, undo: c.undo[:0]}
	type mark struct{ undo, writes int }
	var marks []mark
	for _, b := range d.Preorder() {
		if depth := d.Depth(b); depth < len(marks) {
			for len(c.undo) > marks[depth].undo {
				if s := pop(&c.undo); s.previous.value == nil {
					delete(c.table, s.key)
				} else {
					c.table[s.key] = s.previous
				}
			}
			c.writes, marks = c.writes[:marks[depth].writes], marks[:depth]
		}
		marks = append(marks, mark{len(c.undo), len(c.writes)})
		c.enter(b)
		for in := range b.Instrs() {
			c.visit(in)
		}
	}
}

func (c *commoner) record(key computation, v ir.Value, source *ir.Instr) {
	c.undo = append(c.undo, shadowed{key, c.table[key]})
	c.table[key] = available{v, source, len(c.writes)}
}

func outcomeOf(cond ir.Value) computation {
	return computation{op: ir.OpCondBr, args: [4]ir.Value{cond}}
}

// enter notes what happens between the end of b's immediate dominator and b.
func (c *commoner) enter(b *ir.Block) {
	if preds := b.Preds(); len(preds) == 1 {
		if branch := preds[0].Term(); branch.Op == ir.OpCondBr {
			c.record(outcomeOf(branch.Arg(0)), ir.Bool(branch.Succs()[0] == b), branch)
		}
		return
	}
	between := []*ir.Block{b}
	start := len(c.writes)
	for i := 0; i < len(between); i++ {
		for _, p := range between[i].Preds() {
			if p == b || len(between) > maxWrites || len(c.writes)-start > maxWrites || c.loops.IsHeader(between[i]) {
				c.writes = append(c.writes[:start], nil)
				return
			}
			if p != c.dom.Idom(b) && !slices.Contains(between, p) {
				between = append(between, p)
				for in := range p.Instrs() {
					c.logWrite(in)
				}
			}
		}
	}
}

func (c *commoner) logWrite(in *ir.Instr) {
	if !in.Op.IsPure() && effects.Of(in).Writes() {
		c.writes = append(c.writes, in)
	}
}

func (c *commoner) visit(in *ir.Instr) {
	if in.Op == ir.OpCondBr || in.Op == ir.OpSelect {
		if known := c.table[outcomeOf(in.Arg(0))].value; known != nil && known != in.Arg(0) {
			in.SetArg(0, known)
		}
	}
	if v := in.Fold(); v != nil {
		replace(in, v)
		return
	}
	c.logWrite(in)
	key, ok := identify(in)
	if !ok {
		return
	}
	if in.Op == ir.OpStore {
		c.record(key, in.Arg(0), in)
	} else if earlier := c.table[key]; earlier.value != nil && c.reusable(earlier, in) {
		// These make a value poison or less exact, which the later one was not.
		for _, kind := range [...]string{"range", "nonnull", "align", "nofpclass", "fpmath"} {
			if earlier.source.Metadata.Get(kind) != in.Metadata.Get(kind) {
				earlier.source.Metadata = earlier.source.Metadata.With(kind, nil)
			}
		}
		replace(in, earlier.value)
	} else {
		c.record(key, in, in)
	}
}

func identify(in *ir.Instr) (computation, bool) {
	if addr := in.Addr(); addr != nil {
		return computation{op: ir.OpLoad, typ: in.AccessType(), args: [4]ir.Value{addr}}, true
	}
	key := computation{op: in.Op, pred: in.Pred, flags: in.Flags, typ: in.Type(), elem: in.ElemType}
	switch {
	case len(in.Args()) > len(key.args):
		return key, false
	case in.Op == ir.OpCall:
		if !isPlainCall(in) || !effects.Of(in).Pure() || in.HasAttr("convergent") {
			return key, false
		}
	case !in.Op.IsPure():
		return key, false
	}
	copy(key.args[:], in.Args())
	if in.Op == ir.OpExtractValue || in.Op == ir.OpInsertValue {
		key.args[3] = ir.Int(ir.I64, int64(in.Indices()[0]))
		return key, len(in.Indices()) == 1
	}
	// Floating-point operands keep their order, which picks among NaNs.
	if in.Op.IsCommutative() && in.Op <= ir.OpXor && rank(key.args[0]) < rank(key.args[1]) {
		key.args[0], key.args[1] = key.args[1], key.args[0]
	}
	return key, true
}

// isPlainCall reports whether a call yields a value and makes no promise about it.
func isPlainCall(call *ir.Instr) bool {
	info := call.Call()
	return call.Type() != ir.Void && call.Type().Kind() != ir.KindOther && info.Tail != "musttail" && info.Bundles == "" &&
		len(info.ResultAttrs) == 0 && len(call.Metadata) == 0
}

func rank(v ir.Value) int {
	switch v := v.(type) {
	case *ir.Instr:
		return v.ID()
	case *ir.Param:
		return v.ID()
	}
	return -1
}

func (c *commoner) reusable(earlier available, in *ir.Instr) bool {
	if l := c.loops.Of(earlier.source.Block()); l != nil && !l.Contains(in.Block()) {
		return false
	}
	if in.Op != ir.OpLoad {
		return true
	}
	loc, since := c.alias.LocationOf(in), c.writes[earlier.writes:]
	return len(since) <= maxWrites && !slices.ContainsFunc(since, func(write *ir.Instr) bool {
		return write == nil || c.alias.ModRef(write, loc).Writes()
	})
}
