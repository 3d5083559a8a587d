// Package irquery answers questions about IR that the clean-up passes, the model and the code generator share.
package irquery

import (
	"slices"

	"github.com/facet/facet/ir"
)

// SoleInput returns the one value other than itself that a phi can take, or nil if there are none or several.
func SoleInput(phi *ir.Instr) ir.Value {
	var sole ir.Value
	for _, v := range phi.Args() {
		if v != sole && v != ir.Value(phi) {
			if sole != nil {
				return nil
			}
			sole = v
		}
	}
	return sole
}

// StartsFunclet reports whether b is a handler of Windows-style exceptions.
func StartsFunclet(b *ir.Block) bool { return b.IsPad() && b.FirstNonPhi().Mnemonic() != "landingpad" }

// Boundary lists the values that some blocks take from outside, and those that they leave behind.
func Boundary(blocks []*ir.Block) (inputs []ir.Value, outputs []*ir.Instr) {
	inside := map[*ir.Block]bool{}
	for _, b := range blocks {
		inside[b] = true
	}
	for _, b := range blocks {
		for in := range b.Instrs() {
			for _, arg := range in.Args() {
				_, isParam := arg.(*ir.Param)
				if def, ok := arg.(*ir.Instr); (isParam || ok && !inside[def.Block()]) && !slices.Contains(inputs, arg) {
					inputs = append(inputs, arg)
				}
			}
			if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !inside[u.User.Block()] }) {
				outputs = append(outputs, in)
			}
		}
	}
	return inputs, outputs
}

// Size counts the instructions of some blocks.
func Size(blocks []*ir.Block) (instrs int) {
	for _, b := range blocks {
		for range b.Instrs() {
			instrs++
		}
	}
	return instrs
}
