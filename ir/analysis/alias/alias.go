// Package alias decides whether two memory accesses can overlap.
package alias

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/internal/object"
	"github.com/facet/facet/ir/intrinsic"
)

// Unknown is the Size of a Location that may lie anywhere in its object, also before Ptr.
const Unknown = -1

// A Location is a range of bytes.
type Location struct {
	Ptr    ir.Value
	Size   int64
	Access *ir.Instr // whose type and scope metadata apply; may be nil
}

// Result is the answer to a query.
type Result uint8

const (
	// May means that nothing is known.
	May Result = iota
	// No means that the locations share no byte.
	No
	// Must means that the locations are the same bytes.
	Must
)

// An Analysis answers queries about one function. It stays valid while instructions are moved,
// replaced and erased, as long as no address is newly captured.
type Analysis struct {
	// IgnoreScopes turns off alias scopes. Those declared inside a loop say nothing about accesses
	// from different iterations.
	IgnoreScopes bool

	layout   ir.Layout
	captured map[ir.Value]bool
}

// New returns the analysis of f. It works on demand.
func New(f *ir.Func) *Analysis {
	a := &Analysis{captured: map[ir.Value]bool{}}
	if m := f.Module(); m != nil {
		a.layout = m.Layout
	}
	return a
}

// Object returns the value on which the pointer p is based.
func Object(p ir.Value) ir.Value { return object.Of(p) }

// LocationOf returns the bytes that a load or store touches.
func (a *Analysis) LocationOf(access *ir.Instr) Location {
	size := a.layout.StoreSize(access.AccessType())
	if size == 0 {
		size = Unknown
	}
	return Location{access.Addr(), size, access}
}

// Alias compares two locations, taking each SSA value to be the same in both. So the answer holds
// within one iteration of a loop, and across iterations if either pointer is invariant.
func (a *Analysis) Alias(x, y Location) Result {
	if x.Size != Unknown && y.Size != Unknown {
		if gap, ok := a.distance(x.Ptr, y.Ptr); ok {
			switch {
			case gap == 0 && x.Size == y.Size:
				return Must
			case gap >= x.Size || gap <= -y.Size:
				return No
			}
			return May
		}
	}
	if a.Disjoint(x, y) || !a.IgnoreScopes && scopesExclude(x.Access, y.Access) {
		return No
	}
	return May
}

// Disjoint reports whether x and y never overlap, at any offset and in any iterations of any loop.
// It goes by objects, noalias parameters and types. That is enough to move a load earlier.
func (a *Analysis) Disjoint(x, y Location) bool {
	return a.inOtherObjects(x, y) || typesExclude(tag(x.Access), tag(y.Access))
}

// Commute is like Disjoint, but strong enough to put x and y in any order. In C and C++ a store may
// give allocated memory a new type, so there types show only that a load does not read an earlier
// store: a later one may still overwrite it.
func (a *Analysis) Commute(x, y Location) bool {
	return a.inOtherObjects(x, y) || typesExclude(tag(x.Access), tag(y.Access)) && !isOfC(tag(x.Access))
}

func (a *Analysis) inOtherObjects(x, y Location) bool {
	p, q := Object(x.Ptr), Object(y.Ptr)
	return p != q && (identified(p) && identified(q) || a.hiddenFrom(p, q) || a.hiddenFrom(q, p))
}

// ModRef returns what in may do to loc.
func (a *Analysis) ModRef(in *ir.Instr, loc Location) effects.ModRef {
	e := effects.Of(in)
	switch {
	case !e.Reads() && !e.Writes():
		return effects.None
	case in.Addr() != nil:
		if a.Alias(a.LocationOf(in), loc) == No {
			return effects.None
		}
		return e.Args
	}
	base := Object(loc.Ptr)
	// Fences and atomics order even the accesses through a noalias parameter, so only allocas hide.
	private := ir.AsInstr(base, ir.OpAlloca) != nil && !a.isCaptured(base)
	if !in.IsCall() {
		if private {
			return effects.None
		}
		return effects.ModRefBoth
	}
	var result effects.ModRef
	if !private {
		result = e.Other
		if e.Errno&^result != 0 && a.mayBeErrno(loc) {
			result |= e.Errno
		}
	}
	for i, arg := range in.CallArgs() {
		if how := effects.OfArg(in, i); how&^result != 0 && a.Alias(a.argLocation(in, arg), loc) != No {
			result |= how
		}
	}
	if g, ok := base.(*ir.Global); ok && g.Constant {
		result &^= effects.Mod
	}
	return result
}

func (a *Analysis) argLocation(call *ir.Instr, arg ir.Value) Location {
	loc := Location{Ptr: arg, Size: Unknown}
	if t, ok := effects.AsTransfer(call); ok {
		if size, ok := ir.AsInt(t.Len); ok && size > 0 {
			loc.Size = size
		}
	} else if id := call.Intrinsic(); id == intrinsic.MaskedLoad || id == intrinsic.MaskedStore {
		loc.Access = call
	}
	return loc
}

// mayBeErrno reports whether loc may overlap errno, which is an int of the C library.
func (a *Analysis) mayBeErrno(loc Location) bool {
	switch base := Object(loc.Ptr).(type) {
	case *ir.Global:
		if base.Init != nil && base.Alias == "" && base.Name() != "errno" {
			return false
		}
	case *ir.Instr:
		if local(base) {
			return false
		}
	}
	return mayAccessInt(tag(loc.Access))
}
