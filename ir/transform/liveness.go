package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// maxLiveEdges bounds the search for the blocks in which one variable is live. Past it the variable
// counts as live everywhere, so that many long-lived variables do not cost quadratic time.
const maxLiveEdges = 128

// liveness finds where a promotable variable may be loaded before it is stored. Without it, the
// variable of every small scope would get a phi at the function's one return block.
type liveness struct {
	blocks     []blockLiveness // by block ID
	slot       *ir.Instr
	stores     []*ir.Block
	work       []*ir.Block
	everywhere bool
}

type blockLiveness struct {
	slot       *ir.Instr // to which the other fields apply
	firstStore *ir.Instr
	onEntry    bool
}

func (l *liveness) at(b *ir.Block) *blockLiveness {
	facts := &l.blocks[b.ID()]
	if facts.slot != l.slot {
		*facts = blockLiveness{slot: l.slot}
	}
	return facts
}

func (l *liveness) onEntry(b *ir.Block) bool { return l.everywhere || l.at(b).onEntry }

func (l *liveness) compute(slot *ir.Instr) {
	l.slot, l.stores, l.work, l.everywhere = slot, l.stores[:0], l.work[:0], false
	for _, use := range slot.Uses() {
		if in := use.User; in.Op != ir.OpLoad && in.Intrinsic() != intrinsic.LifetimeEnd {
			facts := l.at(in.Block())
			if facts.firstStore == nil {
				l.stores = append(l.stores, in.Block())
			}
			if facts.firstStore == nil || in.Before(facts.firstStore) {
				facts.firstStore = in
			}
		}
	}
	for _, use := range slot.Uses() {
		if in := use.User; in.Op == ir.OpLoad {
			if store := l.at(in.Block()).firstStore; store == nil || in.Before(store) {
				l.mark(in.Block())
			}
		}
	}
	for budget := maxLiveEdges + 4*len(slot.Uses()); len(l.work) > 0; {
		preds := pop(&l.work).Preds()
		if budget -= len(preds); budget < 0 {
			l.everywhere = true
			return
		}
		for _, p := range preds {
			if l.at(p).firstStore == nil {
				l.mark(p)
			}
		}
	}
}

func (l *liveness) mark(b *ir.Block) {
	if facts := l.at(b); !facts.onEntry {
		facts.onEntry, l.work = true, append(l.work, b)
	}
}
