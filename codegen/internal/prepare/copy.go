// Package prepare holds the work on IR that the two back ends share: Go source, and code in memory.
package prepare

import (
	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/intrinsic"
)

// WorkingCopy clones f into a module of its own, without unreachable blocks, hints and constant expressions.
// The copy refers to declarations that stand in for functions and globals; originals leads back from those.
func WorkingCopy(f *ir.Func) (clone *ir.Func, originals map[ir.Value]ir.Value) {
	m := ir.NewModule(f.Name())
	m.Layout = f.Module().Layout
	clone = m.NewFunc(f.Name(), f.Sig())
	originals = map[ir.Value]ir.Value{}
	entry := clone.NewBlock("entry")
	mapping := ir.CloneMap{Values: make(map[ir.Value]ir.Value, irquery.Size(f.Blocks()))}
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

// Unfuse turns each llvm.fmuladd into a multiplication and an addition.
func Unfuse(f *ir.Func) {
	for in := range f.Instrs() {
		if in.Intrinsic() == intrinsic.FMulAdd {
			b := ir.BuilderBefore(in)
			in.ReplaceAllUsesWith(b.FAdd(b.FMul(in.Arg(0), in.Arg(1)), in.Arg(2)))
			in.Erase()
		}
	}
}

// ByteOffset emits the distance in bytes from the base of a getelementptr to its result, which is not a vector.
func ByteOffset(b *ir.Builder, gep *ir.Instr) ir.Value {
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
