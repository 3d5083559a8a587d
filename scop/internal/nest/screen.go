package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
)

// screen refuses the instructions that no model has room for, and finds the blocks that run.
func (n *Nest) screen() {
	n.inside, n.position = make(map[*ir.Block]*Node, len(n.Region.Blocks)), map[*ir.Instr]int{}
	hasLoop := slices.ContainsFunc(n.Region.Blocks, n.Func.Loops.IsHeader)
	for _, b := range n.Region.Blocks {
		n.inside[b] = nil
		if b != n.Region.Entry && !slices.ContainsFunc(b.Preds(), n.runs) {
			if n.Func.Loops.IsHeader(b) {
				n.refuseRareCalls()
				return
			}
			continue
		}
		before := len(n.refusals)
		for in := range b.Instrs() {
			n.position[in] = len(n.position)
			n.screenInstr(in)
		}
		if len(n.refusals) > before && n.refusals[before].Kind == "FuncCall" && hasLoop && n.mayBeRare(b) {
			if n.rareCalls == nil {
				n.rareCalls = map[*ir.Block]*ir.Instr{}
			}
			n.rareCalls[b], n.refusals = n.refusals[before].Instr, n.refusals[:before]
			continue
		}
		n.inside[b] = &Node{Block: b}
	}
	n.screenStack()
	for _, e := range n.Func.Loops.Irreducible() {
		if _, inside := n.inside[e.From]; inside {
			n.refuse("IrreducibleRegion", e.From.Term(), "this jump enters a loop somewhere other than at its top")
		}
	}
	for _, b := range n.Region.Blocks {
		if n.runs(b) && b.Term().Op != ir.OpRet && !slices.ContainsFunc(b.Succs(), n.reaches) {
			if n.refuseRareCalls(); len(n.refusals) == 0 {
				n.refuse("UnreachableInExit", b.Term(), "the program never goes on from here")
			}
			return
		}
	}
}

// screenStack refuses variables that take turns on the stack, since in generated code all are alive at once.
func (n *Nest) screenStack() {
	const slack = 1 << 10
	var total, alive, peak int64
	isAlive := map[*ir.Instr]bool{}
	for _, b := range n.Region.Blocks {
		for in := range b.Instrs() {
			variable := ir.AsInstr(effects.Lifetime(in), ir.OpAlloca)
			if variable == nil {
				continue
			}
			size := n.Func.Layout().SizeOf(variable.ElemType)
			wasAlive, seen := isAlive[variable]
			isAlive[variable] = in.Intrinsic() == intrinsic.LifetimeStart
			if wasAlive {
				alive -= size
			}
			if isAlive[variable] {
				alive += size
				peak = max(peak, alive)
			}
			if !seen && isAlive[variable] {
				total += size
			}
			if total > peak+peak/2+slack {
				n.refuse("Alloca", in, "this variable shares its stack with an earlier one, and reordering would need room for both")
				return
			}
		}
	}
}

// runs reports whether b is a block of the region that is not assumed away.
func (n *Nest) runs(b *ir.Block) bool { return n.inside[b] != nil }

// reaches reports whether control may go to b.
func (n *Nest) reaches(b *ir.Block) bool { return n.runs(b) || b == n.Region.Exit }

// mayBeRare reports whether b is one side of a branch, so that a call in it might be assumed away.
func (n *Nest) mayBeRare(b *ir.Block) bool {
	l := n.Func.Loops.Of(b)
	if n.Func.Options.NoErrorBlocks || b == n.Region.Entry || n.Func.Loops.IsHeader(b) {
		return false
	}
	for _, p := range b.Preds() {
		if !slices.ContainsFunc(p.Succs(), func(s *ir.Block) bool { return s != b && n.Func.lives(s) && (l == nil || l.Contains(s)) }) ||
			n.Func.Loops.Of(p) != l {
			return false
		}
	}
	return true
}

func (n *Nest) refuseRareCalls() {
	for _, b := range n.Region.Blocks {
		if call := n.rareCalls[b]; call != nil {
			n.refuseCall(call)
		}
	}
}

func (n *Nest) screenInstr(in *ir.Instr) {
	switch in.Op {
	case ir.OpCall:
		n.screenCall(in)
	case ir.OpInvoke:
		n.refuse("FuncCall", in, "the call of %s may throw an exception", calleeName(in))
	case ir.OpAlloca:
		if n.Region.Exit != nil || in.Block() != n.Region.Entry {
			n.refuse("Alloca", in, "a variable is allocated here; declare it before the loops")
		}
	case ir.OpCallBr:
		n.refuse("InvalidTerminator", in, "inline assembly jumps from here")
	case ir.OpUnreachable:
		n.refuse("UnreachableInExit", in, "the program never goes on from here")
	case ir.OpOther:
		switch name := in.Mnemonic(); {
		case in.IsTerminator():
			n.refuse("InvalidTerminator", in, "control leaves by %s, which cannot be followed", name)
		case slices.Contains([]string{"load", "store", "atomicrmw", "cmpxchg", "fence"}, name):
			n.refuse("NonSimpleMemoryAccess", in, "this access is volatile or atomic, so its place in the order is fixed")
		default:
			n.refuse("UnknownInst", in, "the instruction %s is not modelled", name)
		}
	case ir.OpLoad, ir.OpStore:
		if t := in.AccessType(); t.Kind() == ir.KindOther || n.Func.Layout().StoreSize(t) == 0 || in.Addr().Type() != ir.Ptr {
			n.refuse("UnknownInst", in, "an access to %v, or to this address space, is not modelled", t)
		}
	}
}

func (n *Nest) screenCall(call *ir.Instr) {
	if effects.IsMarker(call) {
		return
	}
	if transfer, ok := effects.AsTransfer(call); ok {
		if transfer.Volatile {
			n.refuse("NonSimpleMemoryAccess", call, "this access is volatile, so its place in the order is fixed")
		}
		return
	}
	switch e := effects.Of(call); {
	case call.CalledFunc() == nil || call.HasAttr("convergent"):
		n.refuseCall(call)
	case e.Pure():
	case e.OnlyErrno():
		n.setsErrno = true
		name, _ := effects.Libm(call)
		n.OrdersErrno = n.OrdersErrno || !slices.Contains(onlyDomainErrors, name)
	case !n.Func.Options.AllowModRefCalls || e.MayThrow || e.MayNotReturn || e.Other.Writes() || e.Hidden.Writes() || e.Errno.Writes():
		n.refuseCall(call)
	}
}

func (n *Nest) refuseErrno(in *ir.Instr) {
	n.refuse("FuncCall", in, "errno may be used here, among calls that set it")
}

// onlyDomainErrors are the libm functions that set errno to EDOM or not at all.
var onlyDomainErrors = []string{"sqrt", "acos", "acosh", "cos", "fmod", "remainder"}

func (n *Nest) refuseCall(call *ir.Instr) {
	if f := call.CalledFunc(); f != nil && !f.IsDecl() {
		n.refuse("FuncCall", call, "the call of %s was not inlined, and may touch memory or not return", f.Name())
		return
	}
	n.refuse("FuncCall", call, "the call of %s may have side effects; move it out of the loop, or make its body visible", calleeName(call))
}

func calleeName(call *ir.Instr) string {
	if f := call.CalledFunc(); f != nil {
		return f.Name()
	}
	return "an unknown function"
}
