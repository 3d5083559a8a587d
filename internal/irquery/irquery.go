// Package irquery answers questions about IR that both the clean-up passes and the code generator ask.
package irquery

import "github.com/facet/facet/ir"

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
