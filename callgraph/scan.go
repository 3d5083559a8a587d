package callgraph

import "github.com/facet/facet/ir"

// scan returns the edges of f in order of first mention.
func (g *Graph) scan(f *ir.Func) []Edge {
	var edges []Edge
	// While the scan runs, a node's scratch field holds one more than the index of its edge.
	add := func(to *ir.Func, kind Kind) {
		switch n := g.Node(to); {
		case n == nil:
		case n.place == unlisted:
			edges = append(edges, Edge{n, kind})
			n.place = int32(len(edges))
		case kind == Call:
			edges[n.place-1].Kind = Call
		}
	}
	seen := map[ir.Value]bool{}
	var work []ir.Value
	mention := func(v ir.Value) {
		for work = append(work, v); len(work) > 0; {
			switch v := pop(&work).(type) {
			case *ir.Func:
				add(v, Ref)
			case *ir.Const:
				if len(v.Elems()) > 0 && !seen[v] {
					seen[v] = true
					work = append(work, v.Elems()...)
				}
			case *ir.Global:
				if funcs := g.mentionedBy(v); len(funcs) > 0 && !seen[v] {
					seen[v] = true
					for _, to := range funcs {
						add(to, Ref)
					}
				}
			}
		}
	}
	for _, v := range f.Trailer.Values {
		mention(v)
	}
	for in := range f.Instrs() {
		if callee, ok := in.Callee().(*ir.Func); ok {
			add(callee, Call)
		}
		for _, v := range in.Args() {
			mention(v)
		}
	}
	for _, e := range edges {
		e.To.place = unlisted
	}
	return edges
}

// mentionedBy returns the functions that a global leads to, through any initializers.
func (g *Graph) mentionedBy(root *ir.Global) []*ir.Func {
	funcs, known := g.mentions[root]
	if known {
		return funcs
	}
	var globals []*ir.Global
	seen := map[ir.Value]bool{}
	for work := []ir.Value{root}; len(work) > 0; work = work[1:] {
		if c, ok := work[0].(*ir.Const); ok && len(c.Elems()) == 0 || seen[work[0]] {
			continue
		}
		seen[work[0]] = true
		switch v := work[0].(type) {
		case *ir.Func:
			funcs = append(funcs, v)
		case *ir.Global:
			if inner, known := g.mentions[v]; !known || len(inner) > 0 {
				globals = append(globals, v)
				work = append(work, v.Init)
			}
		case *ir.Const:
			work = append(work, v.Elems()...)
		}
	}
	g.mentions[root] = funcs
	if len(funcs) == 0 { // so data that holds no function is searched once, however it is linked
		for _, global := range globals {
			g.mentions[global] = nil
		}
	}
	return funcs
}

func pop(stack *[]ir.Value) ir.Value {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}
