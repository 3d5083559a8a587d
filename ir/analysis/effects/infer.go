package effects

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/internal/object"
)

// InferredAttribute names the string attribute in which Infer records its findings, one digit for each
// field of Effects. LLVM's own attributes are spelled differently from one version to the next.
const InferredAttribute = "facet-effects"

var anything = Effects{ModRefBoth, ModRefBoth, ModRefBoth, ModRefBoth, true, true}

func (e Effects) encode() string {
	text := []byte{'0' + byte(e.Args), '0' + byte(e.Errno), '0' + byte(e.Hidden), '0' + byte(e.Other), '0', '0'}
	for i, set := range [...]bool{e.MayThrow, e.MayNotReturn} {
		if set {
			text[4+i] = '1'
		}
	}
	return string(text)
}

func inferred(f *ir.Func) (Effects, bool) {
	text, _ := f.Attrs.Get(InferredAttribute)
	if len(text) != 6 {
		return anything, false
	}
	class := func(i int) ModRef { return ModRef(text[i]-'0') & ModRefBoth }
	return Effects{class(0), class(1), class(2), class(3), text[4] != '0', text[5] != '0'}, true
}

// Infer works out the effects of a set of mutually recursive functions from their bodies, and
// records them for Of and OfFunc. Call it on callees first. It reports whether it learned anything.
func Infer(scc []*ir.Func) bool {
	members := make(map[*ir.Func]bool, len(scc))
	for _, f := range scc {
		if f.IsDecl() || f.IsInterposable() || f.Attrs.Has("optnone") || f.Attrs.Has("naked") {
			return false
		}
		members[f] = true
	}
	var sum Effects
	recursive := false
	for _, f := range scc {
		for in := range f.Instrs() {
			if members[in.CalledFunc()] {
				recursive = true
			} else if sum.include(in); sum == anything {
				return false
			}
		}
		sum.MayNotReturn = sum.MayNotReturn || hasCycle(f)
	}
	if recursive {
		// The functions may pass each other any pointer.
		sum.Other |= sum.Args
		sum.Errno |= sum.Args
		sum.MayNotReturn = true
	}
	changed := false
	for _, f := range scc {
		if known, _ := inferred(f); known != sum {
			f.Attrs = f.Attrs.With(ir.Attr{Key: InferredAttribute, Value: sum.encode(), Quoted: true})
			changed = true
		}
	}
	return changed
}

// include adds what in does, as its function's callers see it.
func (e *Effects) include(in *ir.Instr) {
	if in.Op.IsPure() || IsMarker(in) {
		return
	}
	own := Of(in)
	e.Errno |= own.Errno
	e.Hidden |= own.Hidden
	e.Other |= own.Other
	e.Args |= own.Other // a pointer from memory may be one of the arguments
	e.MayThrow = e.MayThrow || own.MayThrow
	e.MayNotReturn = e.MayNotReturn || own.MayNotReturn
	if addr := in.Addr(); addr != nil {
		e.access(addr, own.Args)
	} else if in.IsCall() {
		for i, arg := range in.CallArgs() {
			if arg.Type().Scalar().IsPtr() {
				e.access(arg, OfArg(in, i))
			}
		}
	}
}

func (e *Effects) access(addr ir.Value, how ModRef) {
	switch base := object.Of(addr).(type) {
	case *ir.Param:
		e.Args |= how
		return
	case *ir.Global:
		if base.Constant {
			return
		}
	case *ir.Instr:
		if base.Op == ir.OpAlloca {
			return
		}
		e.Args |= how
	}
	e.Other |= how
	e.Errno |= how
}

func hasCycle(f *ir.Func) bool {
	d := dom.New(f)
	return slices.ContainsFunc(d.Order(), func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Succs(), func(s *ir.Block) bool { return d.Index(s) <= d.Index(b) })
	})
}
