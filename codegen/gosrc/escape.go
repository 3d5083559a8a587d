package gosrc

import (
	"maps"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// This file decides what must not be on a goroutine's stack, which moves when it grows.

func takesAddress(b *ir.Block) bool {
	return slices.ContainsFunc(slices.Collect(b.Instrs()), func(in *ir.Instr) bool { return in.Op == ir.OpPtrToInt })
}

// mayGrowStack reports whether in is printed as a call with a stack check.
func mayGrowStack(in *ir.Instr) bool {
	name := in.Intrinsic()
	inline := strings.HasSuffix(name, ".with.overflow") || slices.Contains([]string{"smin", "smax", "umin", "umax", "abs"}, name)
	return in.Op == ir.OpFRem || in.Op == ir.OpCall && !inline
}

// comparesAddressesAcrossCalls reports whether f can take an address as an integer, make a call, during which the stack
// may move, and then take another. Entering a kernel is a call.
func comparesAddressesAcrossCalls(f *ir.Func, kernels map[*ir.Block]*kernel) bool {
	const nothing, tookAddress, called = 1, 2, 3
	reached := map[*ir.Block]int{}
	var walk func(b *ir.Block, state int) bool
	walk = func(b *ir.Block, state int) bool {
		if reached[b] >= state {
			return false
		}
		reached[b] = state
		if k := kernels[b]; k != nil && k.region.entry == b && state == tookAddress {
			state = called
		}
		for in := range b.Instrs() {
			switch {
			case in.Op == ir.OpPtrToInt && state == called:
				return true
			case in.Op == ir.OpPtrToInt:
				state = tookAddress
			case state == tookAddress && mayGrowStack(in):
				state = called
			}
		}
		return slices.ContainsFunc(b.Succs(), func(next *ir.Block) bool { return walk(next, state) })
	}
	return walk(f.Entry(), nothing)
}

// showEscapes tells the compiler, which believes that no pointer outlives a call of assembly, where those of k may go.
// The assignments never run, since exit is not negative.
func (p *printer) showEscapes(k *kernel, exit string) {
	pins := p.pinning && slices.ContainsFunc(slices.Collect(maps.Keys(k.region.blocks)), takesAddress)
	for _, input := range k.inputs {
		if !input.Type().IsPtr() {
			continue
		}
		if pins {
			p.line("§Escape(%s)", p.scalar(input).text)
		}
		for _, out := range k.outputs {
			if out.Type().IsPtr() && input != ir.Value(out) {
				p.assignIf(exit+" < 0", p.scalar(out).text, p.scalar(input).text)
			}
		}
	}
}
