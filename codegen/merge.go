package codegen

import (
	"slices"

	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
)

// mergeAll hands the results to the uses after the region.
func (r region) mergeAll(results []ir.Value, done *ir.Block) {
	for _, in := range r.handedOver {
		r.merge(in, results[r.liveOut[in]], done)
	}
}

// merge makes each use of original outside the region take result instead when control came through done.
//
// It walks back from the uses to the two definitions, puts a phi in each block on the way, and then removes the phis
// that merge only one value.
func (r region) merge(original *ir.Instr, result ir.Value, done *ir.Block) {
	atEnd := map[*ir.Block]ir.Value{done: result}
	var phis []*ir.Instr
	valueIn := func(b *ir.Block) ir.Value {
		if r.inside[b] {
			return original
		}
		if atEnd[b] == nil {
			phi := ir.NewBuilder(b).Phi(original.Type())
			phi.Name, atEnd[b], phis = original.Name, phi, append(phis, phi)
		}
		return atEnd[b]
	}
	for _, use := range slices.Clone(original.Uses()) {
		use.User.SetArg(use.Index, valueIn(use.Block()))
	}
	for i := 0; i < len(phis); i++ {
		for _, pred := range phis[i].Block().Preds() {
			phis[i].AddIncoming(valueIn(pred), pred)
		}
	}
	added := map[*ir.Instr]bool{}
	for _, phi := range phis {
		added[phi] = true
	}
	for work := phis; len(work) > 0; {
		phi := work[len(work)-1]
		work = work[:len(work)-1]
		if v := onlyValue(phi); v != nil && added[phi] {
			for _, use := range phi.Uses() {
				if added[use.User] {
					work = append(work, use.User)
				}
			}
			phi.ReplaceAllUsesWith(v)
			phi.Erase()
			delete(added, phi)
		}
	}
}

// onlyValue returns what a phi can be replaced by, or nil. One that takes nothing but itself is poison.
func onlyValue(phi *ir.Instr) ir.Value {
	if !slices.ContainsFunc(phi.Args(), func(v ir.Value) bool { return v != ir.Value(phi) }) {
		return ir.Poison(phi.Type())
	}
	return irquery.SoleInput(phi)
}
