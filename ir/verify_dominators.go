package ir

import "slices"

// A span is a block's subtree in a preorder of the dominator tree. Its size is 0 if the block is unreachable.
type span struct{ start, size int32 }

func (v *verifier) dominates(a, b *Block) bool {
	x, y := v.tree[a.id], v.tree[b.id]
	return y.size == 0 || x.start <= y.start && y.start < x.start+x.size
}

// dominators uses the iteration of Cooper, Harvey and Kennedy. It is separate from ir/analysis so as to check it.
func dominators(f *Func) []span {
	order := postorder(f)
	index := make([]int32, f.nextBlock) // in order, plus one
	for i, b := range order {
		index[b.id] = int32(i + 1)
	}
	root := int32(len(order))
	idom := make([]int32, root+1)
	idom[root] = root
	var preds []int32
	for changed := true; changed; {
		changed = false
		for i := root - 1; i > 0; i-- {
			var best int32
			preds = preds[:0]
			for _, p := range order[i-1].preds {
				preds = append(preds, index[p.id])
			}
			slices.Sort(preds) // deepest first, so that a chain of them is climbed once
			for _, other := range preds {
				if idom[other] == 0 {
					continue
				}
				for best != 0 && best != other {
					if best < other {
						best = idom[best]
					} else {
						other = idom[other]
					}
				}
				best = other
			}
			changed = changed || idom[i] != best
			idom[i] = best
		}
	}
	tree := make([]span, f.nextBlock)
	for i := int32(1); i <= root; i++ {
		s := &tree[order[i-1].id]
		if s.size++; i < root {
			tree[order[idom[i]-1].id].size += s.size
		}
	}
	used := index // how much of each span its children have taken
	clear(used)
	for i := root - 1; i > 0; i-- {
		id, parent := order[i-1].id, order[idom[i]-1].id
		tree[id].start = tree[parent].start + 1 + used[parent]
		used[parent] += tree[id].size
	}
	return tree
}

func postorder(f *Func) []*Block {
	var order []*Block
	next := make([]int32, f.nextBlock) // the successor to visit, plus one; 0 if not seen
	next[f.first.id] = 1
	for stack := []*Block{f.first}; len(stack) > 0; {
		b := stack[len(stack)-1]
		if succs := b.Succs(); int(next[b.id]) > len(succs) {
			order, stack = append(order, b), stack[:len(stack)-1]
		} else {
			s := succs[next[b.id]-1]
			if next[b.id]++; next[s.id] == 0 {
				next[s.id], stack = 1, append(stack, s)
			}
		}
	}
	return order
}
