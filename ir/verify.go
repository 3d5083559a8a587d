package ir

import (
	"fmt"
	"slices"
)

// Verify checks every function of m as VerifyFunc does, and the initializers of its globals.
func Verify(m *Module) error {
	for _, g := range m.globals {
		if g.Init != nil && g.Alias == "" && g.Init.Type() != g.ElemType {
			return &Error{Pos: g.Pos, Message: fmt.Sprintf("%s holds a %s, but its initializer is a %s", g.Ref(), g.ElemType, g.Init.Type())}
		}
	}
	for _, f := range m.Funcs() {
		if err := VerifyFunc(f); err != nil {
			return err
		}
	}
	return nil
}

// VerifyFunc checks the structure of blocks, the types of operands, that phis match their predecessors, that
// definitions dominate their uses, and that debug locations belong to f. It returns the first fault as an *Error.
func VerifyFunc(f *Func) error {
	if f.misuse != nil {
		return f.misuse
	}
	for _, p := range f.Params {
		fault := attrFault(p.Attrs, p.typ)
		if !isValueType(p.typ) {
			fault = fmt.Sprintf("a parameter cannot have type %s", p.typ)
		}
		if fault != "" {
			return &Error{Pos: f.Pos, Message: "in " + f.Ref() + ": " + fault}
		}
	}
	if f.IsDecl() {
		return nil
	}
	for _, b := range f.Blocks() {
		if b.last == nil {
			return &Error{Pos: f.Pos, Message: fmt.Sprintf("in %s: block %s is empty", f.Ref(), b)}
		}
		for in := b.first; in != nil; in = in.next {
			if fault := in.localFault(); fault != "" {
				return in.error(fault)
			}
		}
	}
	v := verifier{fn: f, tree: dominators(f), edges: make([]int32, f.nextBlock), values: make([]Value, f.nextBlock)}
	v.subprogram = f.Metadata.Get("dbg")
	for _, b := range f.Blocks() {
		for in := b.first; in != nil; in = in.next {
			for _, check := range [...]func(*verifier, *Instr) string{(*verifier).phiFault, (*verifier).dominanceFault, (*verifier).debugFault} {
				if fault := check(&v, in); fault != "" {
					return in.error(fault)
				}
			}
		}
	}
	return nil
}

func (in *Instr) error(fault string) *Error {
	f, pos := in.Func(), in.Pos
	if in.line > 0 && f.module != nil {
		pos = Pos{f.module.Name, int(in.line), int(in.col)}
	}
	return &Error{Pos: pos, Instr: in, Message: fmt.Sprintf("%s, in `%s` of %s", fault, in, f.Ref())}
}

// localFault makes the checks that need no dominators.
func (in *Instr) localFault() string {
	b := in.block
	if fault := in.typeFault(); fault != "" {
		return fault
	}
	switch {
	case in.next == nil && !in.IsTerminator():
		return fmt.Sprintf("block %s does not end with a terminator", b)
	case in.next != nil && in.IsTerminator():
		return fmt.Sprintf("block %s goes on after its terminator", b)
	case in.Op == OpPhi && in.prev != nil && in.prev.Op != OpPhi:
		return "phis must come first in their block"
	case in.Op == OpOther && in.Mnemonic() == "landingpad" && in != b.FirstNonPhi():
		return "a landing pad must come first in its block"
	case in.Op == OpInvoke && !in.blocks[1].IsPad():
		return "an invoke must unwind to an exception pad"
	}
	for _, to := range in.blocks {
		if to.fn != b.fn {
			return fmt.Sprintf("block %s is not in this function", to)
		}
		if in.Op != OpPhi && to == b.fn.first {
			return "nothing may branch to the entry block"
		}
		if (in.Op == OpBr || in.Op == OpCondBr || in.Op == OpSwitch) && to.IsPad() {
			return "only unwinding may reach an exception pad"
		}
	}
	for _, v := range in.args {
		ok := true
		switch v := v.(type) {
		case *Instr:
			ok = v.Func() == b.fn
		case *Param:
			ok = v.fn == b.fn
		case *Func:
			ok = v.module == b.fn.module
		case *Global:
			ok = v.module == b.fn.module
		}
		if !ok {
			return v.Ref() + " was erased, or belongs to another function or module"
		}
	}
	return ""
}

type verifier struct {
	fn         *Func
	tree       []span
	edges      []int32 // by block ID; zero between checks
	values     []Value // by block ID; nil between checks
	subprogram *Node
	goodScopes map[*Node]bool
}

func (v *verifier) phiFault(in *Instr) string {
	if in.Op != OpPhi {
		return ""
	}
	for _, p := range in.block.preds {
		v.edges[p.id]++
	}
	for i, p := range in.blocks {
		if v.edges[p.id]--; v.edges[p.id] < 0 {
			return fmt.Sprintf("the phi has an entry for %s without an edge from it", p)
		}
		if other := v.values[p.id]; other != nil && other != in.args[i] && other.Ref() != in.args[i].Ref() {
			return fmt.Sprintf("the phi has different values for %s", p)
		}
		v.values[p.id] = in.args[i]
	}
	for _, p := range in.block.preds {
		if v.values[p.id] = nil; v.edges[p.id] != 0 {
			return fmt.Sprintf("the phi has no entry for the edge from %s", p)
		}
	}
	return ""
}

func (v *verifier) dominanceFault(in *Instr) string {
	for i, arg := range in.args {
		def, ok := arg.(*Instr)
		at := Use{in, i}.Block()
		if !ok || v.tree[at.id].size == 0 {
			continue
		}
		switch {
		case def.Op == OpInvoke:
			normal := def.blocks[0]
			ok = in.Op == OpPhi && at == def.block && in.block == normal || v.dominates(normal, at) &&
				!slices.ContainsFunc(normal.preds, func(p *Block) bool { return p != def.block && !v.dominates(normal, p) })
		case def.block == at:
			ok = in.Op == OpPhi || def.Before(in)
		default:
			ok = v.dominates(def.block, at)
		}
		if !ok {
			return def.Ref() + " is not defined on every path to its use"
		}
	}
	return ""
}

func (v *verifier) debugFault(in *Instr) string {
	if v.subprogram == nil {
		return ""
	}
	if f := in.CalledFunc(); in.Loc == nil && f != nil && !f.IsDecl() && !f.IsInterposable() && f.Metadata.Get("dbg") != nil {
		return "a call between functions with debug information needs a debug location"
	}
	if v.goodScopes == nil {
		v.goodScopes = map[*Node]bool{v.subprogram: true}
	}
	// Follow inlinedAt to the outermost location, then its scopes to their subprogram.
	var path []*Node
	for n := in.Loc; n != nil && !v.goodScopes[n]; {
		if n.Kind == "DISubprogram" || len(path) > 1<<16 {
			return "the debug location belongs to another function"
		}
		if n != in.Loc {
			path = append(path, n)
		}
		next := n.Field("inlinedAt").Node
		if next == nil {
			next = n.Field("scope").Node
		}
		if next == in.Loc {
			return "the debug location is its own scope"
		}
		n = next
	}
	for _, n := range path {
		v.goodScopes[n] = true
	}
	return ""
}

// A span is a block's subtree in a preorder of the dominator tree. Its size is 0 if the block is unreachable.
type span struct{ start, size int32 }

func (v *verifier) dominates(a, b *Block) bool {
	x, y := v.tree[a.id], v.tree[b.id]
	return y.size == 0 || x.start <= y.start && y.start < x.start+x.size
}

// dominators uses the iteration of Cooper, Harvey and Kennedy. It is separate from ir/analysis so as to check it.
func dominators(f *Func) []span {
	order := postorder(f)
	index := make([]int32, f.nextBlock) // in order, plus one
	for i, b := range order {
		index[b.id] = int32(i + 1)
	}
	root := int32(len(order))
	idom := make([]int32, root+1)
	idom[root] = root
	for changed := true; changed; {
		changed = false
		for i := root - 1; i > 0; i-- {
			var best int32
			for _, p := range slices.Backward(order[i-1].preds) {
				other := index[p.id]
				if idom[other] == 0 {
					continue
				}
				for best != 0 && best != other {
					if best < other {
						best = idom[best]
					} else {
						other = idom[other]
					}
				}
				best = other
			}
			changed = changed || idom[i] != best
			idom[i] = best
		}
	}
	tree := make([]span, f.nextBlock)
	for i := int32(1); i <= root; i++ {
		s := &tree[order[i-1].id]
		if s.size++; i < root {
			tree[order[idom[i]-1].id].size += s.size
		}
	}
	used := index // how much of each span its children have taken
	clear(used)
	for i := root - 1; i > 0; i-- {
		id, parent := order[i-1].id, order[idom[i]-1].id
		tree[id].start = tree[parent].start + 1 + used[parent]
		used[parent] += tree[id].size
	}
	return tree
}

func postorder(f *Func) []*Block {
	var order []*Block
	next := make([]int32, f.nextBlock) // the successor to visit, plus one; 0 if not seen
	next[f.first.id] = 1
	for stack := []*Block{f.first}; len(stack) > 0; {
		b := stack[len(stack)-1]
		if succs := b.Succs(); int(next[b.id]) > len(succs) {
			order, stack = append(order, b), stack[:len(stack)-1]
		} else {
			s := succs[next[b.id]-1]
			if next[b.id]++; next[s.id] == 0 {
				next[s.id], stack = 1, append(stack, s)
			}
		}
	}
	return order
}
