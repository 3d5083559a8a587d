package alias

import (
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
)

// identified reports whether v is an object that overlaps no other identified one.
func identified(v ir.Value) bool {
	if g, ok := v.(*ir.Global); ok {
		return g.Alias == ""
	}
	return local(v)
}

// local reports whether v is an object that no argument of the function can reach.
func local(v ir.Value) bool {
	switch v := v.(type) {
	case *ir.Param:
		return v.Attrs.Has("noalias") || v.Attrs.Has("byval")
	case *ir.Instr:
		if !v.IsCall() {
			return v.Op == ir.OpAlloca
		}
		f := v.CalledFunc()
		return v.Call().ResultAttrs.Has("noalias") || f != nil && (f.ResultAttrs.Has("noalias") || f.Name() == "facet.alloc")
	}
	return false
}

// hiddenFrom reports whether other, a different base, cannot point into the object own.
func (a *Analysis) hiddenFrom(own, other ir.Value) bool {
	if !local(own) {
		return false
	}
	in, ok := other.(*ir.Instr)
	if !ok {
		return true
	}
	return (in.Op == ir.OpLoad || in.IsCall()) && !a.isCaptured(own)
}

// isCaptured reports whether the address of the object may get into memory, into an integer or
// out of a call.
func (a *Analysis) isCaptured(object ir.Value) bool {
	captured, known := a.captured[object]
	if !known {
		captured = findCapture(object)
		a.captured[object] = captured
	}
	return captured
}

func findCapture(object ir.Value) bool {
	seen := map[*ir.Instr]bool{}
	for work := []ir.Value{object}; len(work) > 0; {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		for _, use := range p.Uses() {
			switch user := use.User; user.Op {
			case ir.OpGEP, ir.OpBitcast, ir.OpPhi, ir.OpSelect:
				if !seen[user] {
					seen[user] = true
					work = append(work, user)
				}
			case ir.OpLoad, ir.OpICmp:
			case ir.OpStore:
				if use.Index == 0 {
					return true
				}
			default:
				if !user.IsCall() || capturesArg(user, use.Index) {
					return true
				}
			}
		}
	}
	return false
}

func capturesArg(call *ir.Instr, i int) bool {
	if i >= len(call.CallArgs()) {
		return true
	}
	if t, ok := effects.AsTransfer(call); ok {
		return t.Volatile
	}
	if id := call.Intrinsic(); effects.Lifetime(call) != nil || id == intrinsic.MaskedLoad || id == intrinsic.MaskedStore {
		return !call.Arg(i).Type().IsPtr()
	}
	if f := call.CalledFunc(); f != nil && i < len(f.Params) {
		if f.IsDecl() && strings.HasPrefix(f.Name(), "__kmpc_for_static_init_") {
			return false // OpenMP's run time only writes a thread's bounds there
		}
		if what, _ := f.Params[i].Attrs.Get("captures"); what == "none" {
			return false
		}
	}
	return !call.ArgHasAttr(i, "nocapture") && !call.ArgHasAttr(i, "byval")
}

// Readable reports whether size bytes at p can be read wherever p is defined, and p is a multiple of align.
func (a *Analysis) Readable(p ir.Value, size, align int64) bool {
	base, offset := ConstOffset(a.layout, p)
	extent, baseAlign := a.extent(base)
	align = max(align, 1)
	return size > 0 && offset >= 0 && offset <= extent-size && max(baseAlign, 1) >= align && offset%align == 0
}

// extent returns how many bytes are sure to exist at base, and its alignment.
func (a *Analysis) extent(base ir.Value) (size, align int64) {
	switch v := base.(type) {
	case *ir.Global:
		if v.Alias == "" && v.Linkage != "extern_weak" {
			return a.layout.SizeOf(v.ElemType), v.Align
		}
	case *ir.Instr:
		if v.Op == ir.OpAlloca && len(v.Args()) == 0 {
			return a.layout.SizeOf(v.ElemType), v.Align
		}
	case *ir.Param:
		for _, attr := range v.Attrs {
			n, _ := strconv.ParseInt(strings.TrimSpace(attr.Value), 10, 64)
			switch attr.Key {
			case "dereferenceable":
				size = n
			case "byval":
				size = a.layout.SizeOf(attr.Type)
			case "align":
				align = n
			}
		}
	}
	return size, align
}
