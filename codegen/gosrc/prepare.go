package gosrc

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/intrinsic"
)

// workingCopy clones f into a module of its own, without unreachable blocks, hints and constant expressions.
// The copy refers to declarations that stand in for functions and globals; originals leads back from those.
func workingCopy(f *ir.Func) (clone *ir.Func, originals map[ir.Value]ir.Value) {
	m := ir.NewModule(f.Name())
	m.Layout = f.Module().Layout
	clone = m.NewFunc(f.Name(), f.Sig())
	originals = map[ir.Value]ir.Value{}
	entry := clone.NewBlock("entry")
	var mapping ir.CloneMap
	for i, p := range f.Params {
		mapping.Set(p, clone.Params[i])
	}
	var adopt func(v ir.Value) ir.Value
	adopt = func(v ir.Value) ir.Value {
		if known, ok := mapping.Values[v]; ok {
			return known
		}
		switch v := v.(type) {
		case *ir.Func:
			mapping.Set(v, m.NewFunc(v.Name(), v.Sig()))
		case *ir.Global:
			mapping.Set(v, m.NewGlobal(v.Name(), v.ElemType, nil))
		case *ir.Const:
			if v.Kind() != ir.ConstExpr {
				return v
			}
			in := ir.NewInstr(v.Op(), v.Type())
			in.ElemType = v.ElemType()
			for _, operand := range v.Elems() {
				in.AddArg(adopt(operand))
			}
			entry.Append(in)
			mapping.Set(v, in)
		default:
			return v
		}
		originals[mapping.Value(v)] = v
		return mapping.Value(v)
	}
	for in := range f.Instrs() {
		for _, arg := range in.Args() {
			adopt(arg)
		}
	}
	first := ir.CloneBlocks(clone, f.Blocks(), &mapping)[0]
	ir.NewBuilder(entry).Br(first)
	entry.Absorb(first)

	tree := dom.New(clone)
	for _, b := range clone.Blocks() {
		if !tree.Reachable(b) {
			b.Erase()
		}
	}
	for in := range clone.Instrs() {
		switch id := in.Intrinsic(); {
		case in.Op == ir.OpFreeze, id == intrinsic.Expect, id == intrinsic.ExpectWithProbability, in.Op == ir.OpBitcast && in.Type().IsPtr():
			in.ReplaceAllUsesWith(in.Arg(0))
			in.Erase()
		case id.Has(intrinsic.Marker):
			in.Erase()
		}
	}
	return clone, originals
}

// unfuse turns each llvm.fmuladd into a multiplication and an addition.
func unfuse(f *ir.Func) {
	for in := range f.Instrs() {
		if in.Intrinsic() == intrinsic.FMulAdd {
			b := ir.BuilderBefore(in)
			in.ReplaceAllUsesWith(b.FAdd(b.FMul(in.Arg(0), in.Arg(1)), in.Arg(2)))
			in.Erase()
		}
	}
}

// An address is a pointer that arithmetic did not produce, and a distance from it in bytes.
type address struct{ base, offset ir.Value }

// separateOffsets moves all pointer arithmetic into integers. Afterwards every getelementptr adds an i64 to a base,
// in bytes, and directly precedes its only user, which is neither a phi nor a select. Go's collector thus never sees
// a pointer that has left its array, however far the IR's pointers stray.
func separateOffsets(f *ir.Func) {
	addresses := map[ir.Value]address{}
	split := func(v ir.Value) address {
		if a, ok := addresses[v]; ok {
			return a
		}
		return address{v, ir.Int(ir.I64, 0)}
	}
	derived := derivedPointers(f)
	var phis, geps []*ir.Instr
	for _, b := range dom.New(f).Order() {
		for _, in := range slices.Collect(b.Instrs()) {
			builder := ir.BuilderBefore(in)
			switch {
			case in.Op == ir.OpGEP:
				a := split(in.Arg(0))
				addresses[in] = address{a.base, builder.Add(a.offset, byteOffset(builder, in))}
				geps = append(geps, in)
			case derived[in] && in.Op == ir.OpPhi:
				addresses[in] = address{in, builder.Phi(ir.I64)}
				phis = append(phis, in)
			case derived[in]:
				x := split(in.Arg(1))
				y := split(in.Arg(2))
				in.SetArg(1, x.base)
				in.SetArg(2, y.base)
				addresses[in] = address{in, builder.Select(in.Arg(0), x.offset, y.offset)}
			default:
				for i, arg := range in.Args() {
					if a, ok := addresses[arg]; ok {
						gep := ir.NewInstr(ir.OpGEP, ir.Ptr, a.base, a.offset)
						gep.ElemType = ir.I8
						in.SetArg(i, builder.Insert(gep))
					}
				}
			}
		}
	}
	for _, phi := range phis {
		for i, pred := range phi.IncomingBlocks() {
			a := split(phi.Arg(i))
			phi.SetArg(i, a.base)
			addresses[phi].offset.(*ir.Instr).AddIncoming(a.offset, pred)
		}
	}
	for _, gep := range geps {
		gep.Erase()
	}
	removeTrivialPhis(f)
}

// derivedPointers returns the phis and selects that may yield the result of a getelementptr.
func derivedPointers(f *ir.Func) map[*ir.Instr]bool {
	derived := map[*ir.Instr]bool{}
	var follow func(in *ir.Instr)
	follow = func(in *ir.Instr) {
		for _, use := range in.Uses() {
			if user := use.User; (user.Op == ir.OpPhi || user.Op == ir.OpSelect) && !derived[user] {
				derived[user] = true
				follow(user)
			}
		}
	}
	for in := range f.Instrs() {
		if in.Op == ir.OpGEP {
			follow(in)
		}
	}
	return derived
}

func byteOffset(b *ir.Builder, gep *ir.Instr) ir.Value {
	if gep.Type() != ir.Ptr {
		refuse(gep, "an address of type %s", gep.Type())
	}
	layout := b.Module().Layout
	t := gep.ElemType
	var offset ir.Value = ir.Int(ir.I64, 0)
	for i, index := range gep.Args()[1:] {
		if i > 0 && t.Kind() == ir.KindStruct {
			field, _ := ir.AsInt(index)
			offset = b.Add(offset, ir.Int(ir.I64, layout.FieldOffset(t, int(field))))
			t = t.Member(int(field))
			continue
		}
		if i > 0 {
			t = t.Elem()
		}
		offset = b.Add(offset, b.Mul(b.IntCast(index, ir.I64, true), ir.Int(ir.I64, layout.SizeOf(t))))
	}
	return offset
}

func removeTrivialPhis(f *ir.Func) {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks() {
			for phi := range b.Phis() {
				others := slices.Compact(slices.DeleteFunc(slices.Clone(phi.Args()), func(v ir.Value) bool { return v == phi }))
				if len(others) == 1 {
					phi.ReplaceAllUsesWith(others[0])
					phi.Erase()
					changed = true
				}
			}
		}
	}
}
