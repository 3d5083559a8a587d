package callgraph

import "github.com/facet/facet/ir"

// scan returns the edges of f in order of first mention.
func (g *Graph) scan(f *ir.Func) []Edge {
	var edges []Edge
	// While the scan runs, a node's scratch field holds one more than the index of its edge.
	add := func(to *ir.Func, kind Kind) {
		switch n := g.Node(to); {
		case n == nil:
		case n.low == settled:
			edges = append(edges, Edge{n, kind})
			n.low = int32(len(edges))
		case kind == Call:
			edges[n.low-1].Kind = Call
		}
	}
	var seen map[*ir.Global]bool
	mention := func(v ir.Value) {
		var funcs []*ir.Func
		switch v := v.(type) {
		case *ir.Func:
			add(v, Ref)
		case *ir.Const:
			if len(v.Elems()) > 0 {
				funcs = mentionedBy(v)
			}
		case *ir.Global:
			if funcs = g.mentionedByGlobal(v); seen[v] || len(funcs) == 0 {
				return
			}
			if seen == nil {
				seen = map[*ir.Global]bool{}
			}
			seen[v] = true
		}
		for _, to := range funcs {
			add(to, Ref)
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
		e.To.low = settled
	}
	return edges
}

func (g *Graph) mentionedByGlobal(global *ir.Global) []*ir.Func {
	funcs, known := g.mentions[global]
	if !known {
		funcs = mentionedBy(global)
		g.mentions[global] = funcs
	}
	return funcs
}

// mentionedBy returns the functions that a constant or a global leads to, through any initializers.
func mentionedBy(root ir.Value) (funcs []*ir.Func) {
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
			work = append(work, v.Init)
		case *ir.Const:
			work = append(work, v.Elems()...)
		}
	}
	return funcs
}
