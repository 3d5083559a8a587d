// Package object traces a pointer back to the object that it points into.
package object

import (
	"slices"

	"github.com/facet/facet/ir"
)

// These bound the cost of a query.
const (
	maxSteps  = 64
	maxMerges = 16
)

// Of returns the value on which p is based, looking through address arithmetic and through phis
// and selects whose inputs agree.
func Of(p ir.Value) ir.Value {
	p = strip(p)
	if len(inputs(p)) == 0 {
		return p
	}
	var found ir.Value
	merges := append(make([]ir.Value, 0, maxMerges), p)
	for i := 0; i < len(merges); i++ {
		for _, input := range inputs(merges[i]) {
			switch input = strip(input); {
			case input == found || slices.Contains(merges, input):
			case len(inputs(input)) > 0 && len(merges) < maxMerges:
				merges = append(merges, input)
			case found == nil:
				found = input
			default:
				return p
			}
		}
	}
	if found == nil {
		return p
	}
	return found
}

func inputs(p ir.Value) []ir.Value {
	if phi := ir.AsInstr(p, ir.OpPhi); phi != nil && len(phi.Args()) <= maxMerges {
		return phi.Args()
	}
	if choice := ir.AsInstr(p, ir.OpSelect); choice != nil {
		return choice.Args()[1:]
	}
	return nil
}

func strip(p ir.Value) ir.Value {
	for range maxSteps {
		switch v := p.(type) {
		case *ir.Instr:
			if v.Op != ir.OpGEP && v.Op != ir.OpBitcast {
				return p
			}
			p = v.Arg(0)
		case *ir.Const:
			if v.Op() != ir.OpGEP && v.Op() != ir.OpBitcast {
				return p
			}
			p = v.Elems()[0]
		default:
			return p
		}
	}
	return p
}
