package nest

import (
	"slices"

	"github.com/facet/facet/ir"
)

// Blocks lists the region's blocks and the error blocks to which nothing else leads.
func (n *Nest) Blocks() []*ir.Block {
	blocks, _ := n.ownBlocks()
	return blocks
}

// ownBlocks returns Blocks as a list and as a set.
func (n *Nest) ownBlocks() ([]*ir.Block, map[*ir.Block]bool) {
	blocks := slices.Clone(n.Region.Blocks)
	own := map[*ir.Block]bool{}
	for _, b := range blocks {
		own[b] = true
	}
	for i := 0; i < len(blocks); i++ {
		for _, next := range blocks[i].Succs() {
			if !own[next] && next != n.Region.Exit && !slices.ContainsFunc(next.Preds(), func(p *ir.Block) bool { return !own[p] }) {
				own[next], blocks = true, append(blocks, next)
			}
		}
	}
	return blocks, own
}

func (n *Nest) findLiveOuts() {
	if n.Region.Exit == nil {
		if last := n.Root.Back.Preds; len(last) > 0 && len(last[0].Origin.Term().Args()) > 0 {
			n.LiveOuts = []*ir.Instr{last[0].Origin.Term()}
		}
		return
	}
	blocks, own := n.ownBlocks()
	shared := n.sharedErrorPaths(blocks, own)
	n.LiveOuts = slices.Collect(n.Region.Exit.Phis())
	for _, b := range n.Region.Blocks {
		for in := range b.Instrs() {
			escapes := false
			for _, use := range in.Uses() {
				at := use.Block()
				if at == nil || own[at] || n.Func.Place(at) < 0 {
					continue
				}
				if escapes = true; shared[at] {
					n.refuse("ErrorBlock", use.User, "an error path that the loop shares with later code uses a value of the loop")
					return
				}
			}
			if escapes {
				n.LiveOuts = append(n.LiveOuts, in)
			}
		}
	}
}

// sharedErrorPaths returns the blocks outside the region to which it leads other than through its exit.
func (n *Nest) sharedErrorPaths(blocks []*ir.Block, own map[*ir.Block]bool) map[*ir.Block]bool {
	shared := map[*ir.Block]bool{}
	for i := 0; i < len(blocks); i++ {
		for _, next := range blocks[i].Succs() {
			if !own[next] && !shared[next] && next != n.Region.Exit {
				shared[next], blocks = true, append(blocks, next)
			}
		}
	}
	n.Spend(len(shared))
	return shared
}
