package ir

import (
	"strings"

	"github.com/facet/facet/ir/intrinsic"
)

// ModRef says whether memory may be read, written or both.
type ModRef uint8

// The kinds of access.
const (
	Reads ModRef = 1 << iota
	Writes
	ReadsWrites = Reads | Writes
)

// Effects says what an instruction or function may do to each class of memory.
type Effects struct {
	Args         ModRef // reached through pointer operands
	Inaccessible ModRef // that the module cannot name
	Errno        ModRef
	Other        ModRef
}

// Any returns the union over all classes.
func (e Effects) Any() ModRef { return e.Args | e.Inaccessible | e.Errno | e.Other }

func (e Effects) intersect(o Effects) Effects {
	return Effects{e.Args & o.Args, e.Inaccessible & o.Inaccessible, e.Errno & o.Errno, e.Other & o.Other}
}

func everywhere(mr ModRef) Effects { return Effects{mr, mr, mr, mr} }

// effects returns what the function attributes in the list allow, in the old spelling or in memory(…).
func (list Attrs) effects() Effects {
	e := everywhere(ReadsWrites)
	for i := range list {
		if list[i].Quoted {
			continue
		}
		switch list[i].Key {
		case "memory":
			e = e.intersect(parseMemory(list[i].Value))
		case "readnone":
			return Effects{}
		case "readonly":
			e = e.intersect(everywhere(Reads))
		case "writeonly":
			e = e.intersect(everywhere(Writes))
		case "argmemonly":
			e = e.intersect(Effects{Args: ReadsWrites})
		case "inaccessiblememonly":
			e = e.intersect(Effects{Inaccessible: ReadsWrites})
		case "inaccessiblemem_or_argmemonly":
			e = e.intersect(Effects{Args: ReadsWrites, Inaccessible: ReadsWrites})
		}
	}
	return e
}

func parseMemory(text string) Effects {
	var e Effects
	for item := range strings.SplitSeq(text, ",") {
		class, access, qualified := strings.Cut(item, ":")
		if !qualified {
			class, access = "", item
		}
		mr := ReadsWrites
		switch strings.TrimSpace(access) {
		case "none":
			mr = 0
		case "read":
			mr = Reads
		case "write":
			mr = Writes
		}
		switch strings.TrimSpace(class) {
		case "":
			e = everywhere(mr)
		case "argmem":
			e.Args = mr
		case "inaccessiblemem":
			e.Inaccessible = mr
		case "errnomem":
			e.Errno = mr
		default:
			e.Inaccessible |= mr
		}
	}
	return e
}

// Effects returns what a call to f may do, going by its attributes or, for an intrinsic, its name.
func (f *Func) Effects() Effects {
	if f.intrinsic.IsModelled() {
		return intrinsicEffects(f.intrinsic)
	}
	return f.Attrs.effects()
}

// Effects returns what the instruction may do to memory. For a call it goes by attributes alone.
func (in *Instr) Effects() Effects {
	switch {
	case in.Op == OpLoad:
		return Effects{Args: Reads}
	case in.Op == OpStore:
		return Effects{Args: Writes}
	case in.Op == OpOther || in.IsCall() && (in.isVolatileCall() || in.rare != nil && in.rare.call.Bundles != "" && in.Intrinsic() != intrinsic.Assume):
		return everywhere(ReadsWrites)
	case !in.IsCall():
		return Effects{}
	}
	e := everywhere(ReadsWrites)
	if in.rare != nil {
		e = in.rare.call.Attrs.effects()
	}
	if f := in.CalledFunc(); f != nil {
		e = e.intersect(f.Effects())
	}
	for i := range in.CallArgs() {
		if e.Args&Reads == 0 && in.ArgHasAttr(i, "byval") {
			e.Args |= Reads // the call itself makes the copy
		}
	}
	return e
}

// isVolatileCall recognises a volatile memset, memcpy or memmove, and inline assembly with side effects.
func (in *Instr) isVolatileCall() bool {
	if c, ok := in.Callee().(*Const); ok {
		return strings.HasPrefix(c.text, "asm sideeffect")
	}
	args := in.CallArgs() // the flag is the fourth, or in old text the fifth
	return in.Intrinsic().Has(intrinsic.Transfer) && len(args) >= 4 && args[len(args)-1] != Value(Bool(false))
}

// MayRead reports whether the instruction may read memory.
func (in *Instr) MayRead() bool { return in.Effects().Any()&Reads != 0 }

// MayWrite reports whether the instruction may write memory.
func (in *Instr) MayWrite() bool { return in.Effects().Any()&Writes != 0 }

// AlwaysContinues reports whether control always goes on after the instruction: it cannot unwind, exit or hang.
func (in *Instr) AlwaysContinues() bool {
	if !in.IsCall() {
		return in.Op != OpOther && in.Op != OpUnreachable
	}
	return in.Intrinsic().IsModelled() || in.HasAttr("nounwind") && in.HasAttr("willreturn")
}

// HasSideEffects reports whether the instruction must stay even if its result is unused.
func (in *Instr) HasSideEffects() bool {
	return !in.Op.IsPure() && (in.IsTerminator() || in.MayWrite() || !in.AlwaysContinues())
}

// IsSpeculatable reports whether the instruction can run where it otherwise would not: it touches no memory and cannot
// trap, whatever its operands. Whoever moves a call there should drop its noundef attributes.
func (in *Instr) IsSpeculatable() bool {
	switch in.Op {
	case OpUDiv, OpURem, OpSDiv, OpSRem:
		d, ok := AsInt(in.args[1])
		return ok && d != 0 && (d != -1 || in.Op == OpUDiv || in.Op == OpURem)
	case OpCall:
		return in.Intrinsic().Has(intrinsic.Pure) && in.Effects().Any() == 0
	}
	return in.Op.IsPure()
}
