package nest

import (
	"slices"

	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/scop/rules"
)

// Blocks lists the region's blocks and the error blocks to which nothing else leads.
func (n *Nest) Blocks() []*ir.Block {
	blocks, _ := ownBlocks(n.Region)
	return blocks
}

// ownBlocks returns Blocks as a list and as a set.
func ownBlocks(r region.Region) ([]*ir.Block, map[*ir.Block]bool) {
	blocks := slices.Clone(r.Blocks)
	own := map[*ir.Block]bool{}
	addAll(own, blocks)
	isForeign := func(b *ir.Block) bool { return !own[b] }
	for i := 0; i < len(blocks); i++ {
		for _, next := range blocks[i].Succs() {
			if !own[next] && next != r.Exit && !slices.ContainsFunc(next.Preds(), isForeign) {
				own[next] = true
				blocks = append(blocks, next)
			}
		}
	}
	return blocks, own
}

// findLiveOuts lists the exit's phis and the instructions that are used after the region, or a whole function's ret.
func findLiveOuts(f *Function, values *scev.Evaluator) (liveOuts []*ir.Instr, v verdict) {
	r := values.Region
	if r.Exit == nil {
		if last := values.Root.Back.Preds; len(last) > 0 && len(last[0].Origin.Term().Args()) > 0 {
			liveOuts = []*ir.Instr{last[0].Origin.Term()}
		}
		return liveOuts, v
	}
	blocks, own := ownBlocks(r)
	shared := sharedErrorPaths(blocks, own, r.Exit)
	values.Charge(len(shared))
	liveOuts = slices.Collect(r.Exit.Phis())
	for _, b := range r.Blocks {
		for in := range b.Instrs() {
			escapes := false
			for _, use := range in.Uses() {
				switch at := use.Block(); {
				case at == nil || own[at] || f.Place(at) < 0:
				case shared[at]:
					v.refuse(rules.ErrorBlock, use.User, "an error path that the loop shares with later code uses a value of the loop")
					return nil, v
				default:
					escapes = true
				}
			}
			if escapes {
				liveOuts = append(liveOuts, in)
			}
		}
	}
	return liveOuts, v
}

// sharedErrorPaths returns the blocks outside a region to which it leads other than through its exit.
func sharedErrorPaths(blocks []*ir.Block, own map[*ir.Block]bool, exit *ir.Block) map[*ir.Block]bool {
	shared := map[*ir.Block]bool{}
	for i := 0; i < len(blocks); i++ {
		for _, next := range blocks[i].Succs() {
			if !own[next] && !shared[next] && next != exit {
				shared[next] = true
				blocks = append(blocks, next)
			}
		}
	}
	return shared
}
