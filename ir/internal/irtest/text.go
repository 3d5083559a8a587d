package irtest

import (
	"fmt"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
)

// Parse returns the function @f of LLVM text, which must be valid.
func Parse(text string) *ir.Func {
	m, err := llvm.Parse("test.ll", []byte(text))
	if err != nil {
		panic(err)
	}
	return m.Func("f")
}

// Find returns the instruction of f with the given name, or nil.
func Find(f *ir.Func, name string) *ir.Instr {
	for in := range f.Instrs() {
		if in.Name == name {
			return in
		}
	}
	return nil
}

// Count tallies the instructions of f by mnemonic, or for an intrinsic by its name. With inBlocks,
// the keys are "block:mnemonic".
func Count(f *ir.Func, inBlocks bool) map[string]int {
	counts := map[string]int{}
	for in := range f.Instrs() {
		key := in.Intrinsic().String()
		if key == "" {
			key = in.Mnemonic()
		}
		if inBlocks {
			key = fmt.Sprintf("%v:%s", in.Block(), key)
		}
		counts[key]++
	}
	return counts
}
