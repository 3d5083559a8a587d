package selection

import (
	"slices"

	"github.com/facet/facet/ir"
)

// A Primitive is something that machine code needs from its host, and that the IR has no instruction for. It is written
// as a call, which every selector knows.
type Primitive uint8

const (
	// NoPrimitive stands for any other instruction.
	NoPrimitive Primitive = iota
	// MustPause gives an i1 that says whether the host wants the thread.
	MustPause
	// Pause lets the host have it. All registers keep their bits.
	Pause
	// LoadArgument gives the pointer that is now in the place of the parameter with a constant number.
	LoadArgument
	// StoreArgument puts its second operand, a pointer, in that place.
	StoreArgument
)

type primitive struct {
	name string
	sig  ir.Type
}

var primitives = [...]primitive{
	MustPause:     {"facet.must_pause", ir.FuncType(ir.I1)},
	Pause:         {"facet.pause", ir.FuncType(ir.Void)},
	LoadArgument:  {"facet.load_argument", ir.FuncType(ir.Ptr, ir.I64)},
	StoreArgument: {"facet.store_argument", ir.FuncType(ir.Void, ir.I64, ir.Ptr)},
}

// Call adds a call of p.
func (p Primitive) Call(b *ir.Builder, args ...ir.Value) *ir.Instr {
	return b.Call(b.Module().Declare(primitives[p].name, primitives[p].sig), args...)
}

// PrimitiveOf returns the primitive that in calls.
func PrimitiveOf(in *ir.Instr) Primitive {
	if in.Op != ir.OpCall || in.CalledFunc() == nil {
		return NoPrimitive
	}
	return Primitive(max(0, slices.Index(primitives[:], primitive{in.CalledFunc().Name(), in.CalledFunc().Sig()})))
}
