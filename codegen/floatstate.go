package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// A floatState says how a processor keeps a thread's floating-point modes, exception flags and traps. It is reached by
// assembly, since the functions of <fenv.h> would need libm.
type floatState struct {
	// save and load copy the state to and from an array of 32-bit words, whose address is the operand $0.
	save, load  string
	constraints string
	flags       []stateBits // set by exceptions, until the program clears them
	traps       []stateBits // have their quiet values unless an exception traps
}

// stateBits are some bits of one word of a saved state.
type stateBits struct{ word, mask, quiet int64 }

func floatStateType() ir.Type { return ir.ArrayType(8, ir.I32) }

// floatStateOf returns the state of the processor that f is compiled for. It returns nil if that is not known, or if f
// may not touch it.
func floatStateOf(f *ir.Func) *floatState {
	arch, _, _ := strings.Cut(tripleOf(f.Module()), "-")
	text, _ := f.Attrs.Get("target-features")
	has := func(feature string) bool { return slices.Contains(strings.Split(text, ","), feature) }
	soft, _ := f.Attrs.Get("use-soft-float")
	switch {
	case soft == "true", f.Attrs.Has("noimplicitfloat"), has("-sse"), has("-x87"), has("-hard-float"):
		return nil
	case slices.ContainsFunc(f.Attrs, func(a ir.Attr) bool { return strings.HasPrefix(a.Key, "aarch64_") }):
		return nil // the streaming mode and matrix state of SME
	case strings.HasPrefix(arch, "x86_64"), strings.HasSuffix(arch, "86") && has("+sse"):
		// The x87's environment, then MXCSR. fnstenv masks all exceptions, which fldcw undoes.
		return &floatState{
			save: "fnstenv ($0); fldcw ($0); stmxcsr 28($0)", load: "fldenv ($0); ldmxcsr 28($0)", constraints: "r",
			flags: []stateBits{{word: 1, mask: 0x3f}, {word: 7, mask: 0x3f}},
			traps: []stateBits{{word: 0, mask: 0x3f, quiet: 0x3f}, {word: 7, mask: 0x1f80, quiet: 0x1f80}},
		}
	case slices.Contains([]string{"aarch64", "arm64", "arm64e"}, arch) && !has("-fp-armv8"):
		return &floatState{
			save: "mrs x9, fpcr; mrs x10, fpsr; stp w9, w10, [$0]", load: "ldp w9, w10, [$0]; msr fpcr, x9; msr fpsr, x10",
			constraints: "r,~{x9},~{x10}",
			flags:       []stateBits{{word: 1, mask: 0x0800009f}},
			traps:       []stateBits{{word: 0, mask: 0x9f00}},
		}
	case has("+vfp2"): // 32-bit Arm
		return &floatState{
			save: "vmrs r3, fpscr; str r3, [$0]", load: "ldr r3, [$0]; vmsr fpscr, r3", constraints: "r,~{r3}",
			flags: []stateBits{{mask: 0x0800009f}},
			traps: []stateBits{{mask: 0x9f00}},
		}
	case arch == "riscv64" && has("+f"):
		return &floatState{
			save: "frcsr t0; sw t0, 0($0)", load: "lw t0, 0($0); fscsr t0", constraints: "r,~{x5}",
			flags: []stateBits{{mask: 0x1f}},
		}
	case arch == "powerpc64le", arch == "ppc64le":
		return &floatState{
			save: "mffs 0; stfd 0, 0($0)", load: "lfd 0, 0($0); mtfsf 255, 0", constraints: "b,~{f0}",
			flags: []stateBits{{mask: 0x9ff80700}},
			traps: []stateBits{{mask: 0xf8}},
		}
	case arch == "s390x":
		return &floatState{
			save: "stfpc 0($0)", load: "lfpc 0($0)", constraints: "a",
			flags: []stateBits{{mask: 0x00fc0000}},
			traps: []stateBits{{mask: 0xfc000000}},
		}
	}
	return nil
}

func (c *libc) saveFloatState(to ir.Value) { c.assembly(floatStateOf(c.Func()).save, to) }

func (c *libc) loadFloatState(from ir.Value) { c.assembly(floatStateOf(c.Func()).load, from) }

func (c *libc) assembly(text string, addr ir.Value) {
	lines := strings.ReplaceAll(text, "; ", `\0A`) // to some assemblers, a semicolon starts a comment
	constraints := floatStateOf(c.Func()).constraints
	c.unmodelled(ir.Void, fmt.Sprintf(`call void asm sideeffect "%s", "%s,~{memory}"(ptr _)`, lines, constraints), addr)
}

func (c *libc) wordOf(state ir.Value, bits stateBits) ir.Value {
	return c.Array(ir.I32, state).Addr(ir.Int(ir.I64, bits.word))
}

func (c *libc) readBits(state ir.Value, bits stateBits) ir.Value {
	return c.And(c.Load(ir.I32, c.wordOf(state, bits)), ir.Int(ir.I32, bits.mask))
}

// trapsOnFloats returns whether, in a saved state, some exception traps.
func (c *libc) trapsOnFloats(state ir.Value) ir.Value {
	var traps ir.Value = ir.Bool(false)
	for _, bits := range floatStateOf(c.Func()).traps {
		traps = c.Or(traps, c.ICmp(ir.NE, c.readBits(state, bits), ir.Int(ir.I32, bits.quiet)))
	}
	return traps
}

// addFloatExceptions adds the flags of this thread to a saved state that other threads share.
func (c *libc) addFloatExceptions(shared ir.Value) {
	own := c.Alloca(floatStateType())
	c.saveFloatState(own)
	for _, bits := range floatStateOf(c.Func()).flags {
		c.atomic("or", c.wordOf(shared, bits), c.readBits(own, bits))
	}
}
