package ir

// ExtractElement emits one lane of a vector.
func (b *Builder) ExtractElement(vector, lane Value) Value {
	return b.emit(OpExtractElement, 0, 0, typeOf(vector).Elem(), vector, lane)
}

// InsertElement emits a vector with one lane replaced.
func (b *Builder) InsertElement(vector, x, lane Value) Value {
	return b.emit(OpInsertElement, 0, 0, typeOf(vector), vector, x, lane)
}

// Shuffle picks lanes from the concatenation of x and y. A lane of -1 is undefined.
func (b *Builder) Shuffle(x, y Value, lanes []int) Value {
	mask := make([]Value, len(lanes))
	for i, lane := range lanes {
		if mask[i] = Int(I32, int64(lane)); lane < 0 {
			mask[i] = Poison(I32)
		}
	}
	t := VectorType(len(lanes), typeOf(x).Elem())
	return b.emit(OpShuffleVector, 0, 0, t, x, y, Aggregate(VectorType(len(lanes), I32), mask...))
}

// Splat emits a vector with x in each of n lanes.
func (b *Builder) Splat(n int, x Value) Value {
	if c, ok := x.(*Const); ok {
		return Splat(n, c)
	}
	none := Poison(VectorType(n, typeOf(x)))
	return b.Shuffle(b.InsertElement(none, x, Int(I64, 0)), none, make([]int, n))
}

// MaskedLoad reads the lanes that mask selects, and takes the others from rest. The call's arguments are address,
// alignment, mask and rest, as before LLVM 22, which reads that form too.
func (b *Builder) MaskedLoad(addr, mask, rest Value) *Instr {
	t := typeOf(rest)
	return b.CallIntrinsic("masked.load", t, []Type{t, typeOf(addr)}, addr, b.laneAlign(t), mask, rest)
}

// MaskedStore writes the lanes of v that mask selects. The call's arguments are v, address, alignment and mask.
func (b *Builder) MaskedStore(v, addr, mask Value) *Instr {
	return b.CallIntrinsic("masked.store", Void, []Type{typeOf(v), typeOf(addr)}, v, addr, b.laneAlign(typeOf(v)), mask)
}

func (b *Builder) laneAlign(t Type) Value { return Int(I32, b.Module().Layout.AlignOf(t.Scalar())) }

// Reduce calls llvm.vector.reduce.OP, such as "add", "or" or "smax", on the last argument. "fadd" and "fmul" take a
// starting value first.
func (b *Builder) Reduce(op string, args ...Value) *Instr {
	var t Type
	if len(args) > 0 {
		t = typeOf(args[len(args)-1])
	}
	return b.CallIntrinsic("vector.reduce."+op, t.Elem(), []Type{t}, args...)
}
