package callgraph

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/facet/facet/ir"
)

// A program is a module whose functions' bodies can be set from lists of edges.
type program struct {
	*ir.Module
	edges map[*ir.Func]map[*ir.Func]Kind
}

func newProgram(count int) *program {
	p := &program{ir.NewModule("test"), map[*ir.Func]map[*ir.Func]Kind{}}
	for range count {
		p.add()
	}
	return p
}

func (p *program) add() *ir.Func {
	f := p.NewFunc(fmt.Sprint("f", len(p.edges)), ir.FuncType(ir.Void))
	p.edges[f] = map[*ir.Func]Kind{}
	p.write(f)
	return f
}

func (p *program) link(from, to int, kind Kind) {
	p.edges[p.Funcs()[from]][p.Funcs()[to]] = kind
	p.write(p.Funcs()[from])
}

func (p *program) write(f *ir.Func) {
	f.DropBody()
	b := ir.NewBuilder(f.NewBlock("entry"))
	targets := make([]*ir.Func, 0, len(p.edges[f]))
	for to := range p.edges[f] {
		targets = append(targets, to)
	}
	slices.SortFunc(targets, func(a, b *ir.Func) int { return slices.Compare([]byte(a.Name()), []byte(b.Name())) })
	for _, to := range targets {
		if p.edges[f][to] == Call {
			b.Call(to)
		} else {
			b.Store(to, ir.Zero(ir.Ptr))
		}
	}
	b.Ret(nil)
}

// reaches is the oracle: plain search over the wanted edges.
func (p *program) reaches(from, to *ir.Func, least Kind) bool {
	seen := []*ir.Func{from}
	for i := 0; i < len(seen); i++ {
		for next, kind := range p.edges[seen[i]] {
			if kind >= least && !slices.Contains(seen, next) {
				seen = append(seen, next)
			}
		}
	}
	return slices.Contains(seen, to)
}

func (p *program) check(t require.TestingT, g *Graph) {
	order := slices.Collect(g.PostOrder())
	place, members := map[*SCC]int{}, 0
	for i, c := range order {
		place[c], members = i, members+len(c.Nodes())
		require.False(t, c.Dead() || c.RefSCC().Dead())
		require.Contains(t, c.RefSCC().SCCs(), c)
	}
	require.Len(t, p.Funcs(), members)
	for _, f := range p.Funcs() {
		n, got := g.Node(f), map[*ir.Func]Kind{}
		for _, e := range n.Edges() {
			got[e.To.Func()] = e.Kind
			if to := e.To.SCC(); e.Kind == Call || to.RefSCC() != n.SCC().RefSCC() {
				require.LessOrEqual(t, place[to], place[n.SCC()])
				require.False(t, n.SCC().RefSCC().Before(to.RefSCC()))
			}
		}
		require.True(t, len(got) == len(n.Edges()) && maps.Equal(p.edges[f], got), "edges of %s", n)
		for _, other := range p.Funcs() {
			c := g.Node(other).SCC()
			require.Equal(t, p.reaches(f, other, Call) && p.reaches(other, f, Call), c == n.SCC())
			require.Equal(t, p.reaches(f, other, Ref) && p.reaches(other, f, Ref), c.RefSCC() == n.SCC().RefSCC())
		}
	}
}

// edit makes one random change to the program and tells the graph in one of the ways it allows.
func (p *program) edit(t *rapid.T, g *Graph) {
	pick := rapid.SampledFrom(p.Funcs())
	from, to := pick.Draw(t, "from"), pick.Draw(t, "to")
	kind, rescan := Kind(rapid.IntRange(0, 1).Draw(t, "kind")), rapid.Bool().Draw(t, "rescan")
	switch action := rapid.IntRange(0, 9).Draw(t, "action"); {
	case action < 4:
		p.edges[from][to] = kind
		if p.write(from); !rescan {
			g.SetEdge(g.Node(from), g.Node(to), kind)
		}
	case action < 7:
		delete(p.edges[from], to)
		if p.write(from); !rescan {
			g.RemoveEdge(g.Node(from), g.Node(to))
		}
	case action == 7:
		added := p.add()
		p.edges[added][to], p.edges[from][added], rescan = kind, Call, true
		p.write(added)
		p.write(from)
	case action == 8:
		p.edges[from], p.edges[to], rescan = p.edges[to], p.edges[from], true
		p.write(to)
		p.write(from)
		g.Update(to)
	case len(p.Funcs()) > 1:
		used := slices.ContainsFunc(from.Uses(), func(u ir.Use) bool { return u.User.Func() != from })
		require.Equal(t, used, g.Remove(from) != nil)
	}
	if rescan {
		g.Update(from)
	}
}

func randomProgram(t *rapid.T) *program {
	count := rapid.IntRange(1, 8).Draw(t, "functions")
	p, index := newProgram(count), rapid.IntRange(0, count-1)
	for range rapid.IntRange(0, 2*count).Draw(t, "edges") {
		p.link(index.Draw(t, "from"), index.Draw(t, "to"), Kind(rapid.IntRange(0, 1).Draw(t, "kind")))
	}
	return p
}

func TestEditedGraphEqualsFreshGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomProgram(t)
		g := New(p.Module)
		for range 30 {
			switch rapid.IntRange(0, 9).Draw(t, "step") {
			case 0:
				p.check(t, g)
			case 1, 2:
				g.Node(rapid.SampledFrom(p.Funcs()).Draw(t, "formed")).SCC()
			default:
				p.edit(t, g)
			}
		}
		p.check(t, g)
		p.check(t, New(p.Module))
	})
}

func TestWalkSurvivesEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomProgram(t)
		g, seen, edits := New(p.Module), map[*SCC]bool{}, 20
		for c := range g.PostOrder() {
			require.False(t, c.Dead())
			seen[c] = true
			for _, n := range c.Nodes() {
				for _, e := range n.Edges() {
					require.True(t, e.Kind == Ref || seen[e.To.SCC()], "%s came before its callee %s", n, e.To)
				}
			}
			for range min(edits, rapid.IntRange(0, 3).Draw(t, "edits")) {
				p.edit(t, g)
				edits--
			}
		}
		for _, f := range p.Funcs() {
			require.True(t, seen[g.Node(f).SCC()], f.Name())
		}
		p.check(t, g)
	})
}

func TestCallerIsVisitedAgainAfterItsNewCallee(t *testing.T) {
	p := newProgram(2)
	p.link(0, 1, Ref)
	p.link(1, 0, Ref)
	g := New(p.Module)
	var order []string
	for c := range g.PostOrder() {
		if order = append(order, c.String()); len(order) == 1 {
			p.link(0, 1, Call)
			g.Update(p.Funcs()[0])
		}
	}
	assert.Equal(t, []string{"(f0)", "(f1)", "(f0)"}, order)
}

func TestScanningIsLazy(t *testing.T) {
	p := newProgram(4)
	p.link(0, 1, Call)
	p.link(2, 0, Call)
	g := New(p.Module)
	for c := range g.PostOrder() {
		assert.Equal(t, "(f1)", c.String())
		break
	}
	assert.True(t, g.Node(p.Funcs()[0]).Formed())
	assert.False(t, g.Node(p.Funcs()[2]).scanned || g.Node(p.Funcs()[3]).scanned)
}

func TestReferencesThroughInitializers(t *testing.T) {
	p := newProgram(3)
	user, first, second := p.Funcs()[0], p.Funcs()[1], p.Funcs()[2]
	pair := ir.ArrayType(2, ir.Ptr)
	table := p.NewGlobal("table", pair, nil)
	outer := p.NewGlobal("outer", ir.Ptr, table)
	table.Init = ir.Aggregate(pair, first, outer)
	b := ir.BuilderBefore(user.Entry().Term())
	b.Load(ir.Ptr, outer)
	b.Call(p.NewFunc("declared", user.Sig()))

	g := New(p.Module)
	assert.Equal(t, []Edge{{g.Node(first), Ref}}, g.Node(user).Edges())
	require.ErrorContains(t, g.Remove(first), "still used")

	table.Init = ir.Aggregate(pair, second, outer)
	g.UpdateGlobals()
	assert.Equal(t, []Edge{{g.Node(second), Ref}}, g.Node(user).Edges())
}

// Searching the list afresh for each function would take count * count steps.
func TestLinkedDataIsSearchedOnce(t *testing.T) {
	const count = 20_000
	module := ir.NewModule("list")
	var next ir.Value = ir.Zero(ir.Ptr)
	for i := range count {
		global := module.NewGlobal(fmt.Sprint("g", i), ir.Ptr, next)
		second, err := ir.Expr(ir.OpGEP, 0, ir.Ptr, ir.I8, global, ir.Int(ir.I64, 1))
		require.NoError(t, err)
		ir.NewBuilder(module.NewFunc(fmt.Sprint("f", i), ir.FuncType(ir.Ptr)).NewBlock("")).Ret(second)
		next = global
	}
	g := New(module)
	require.Empty(t, g.Node(module.Funcs()[count-1]).Edges())
	require.Len(t, g.mentions, count)
	require.Len(t, slices.Collect(g.PostOrder()), count)
}

func TestLongRingSplitsIntoAChain(t *testing.T) {
	const count = 30_000
	p := newProgram(count)
	for i := range count {
		p.link(i, (i+1)%count, Call)
	}
	g := New(p.Module)
	last := g.Node(p.Funcs()[count-1])
	ring := last.SCC()
	require.Len(t, ring.Nodes(), count)
	g.RemoveEdge(last, g.Node(p.Funcs()[0]))
	assert.True(t, ring.Dead())
	order := slices.Collect(g.PostOrder())
	require.Len(t, order, count)
	assert.Same(t, last.SCC(), order[0])
}

func TestRanksSurviveManyInsertionsAtOnePlace(t *testing.T) {
	p := newProgram(2)
	g := New(p.Module)
	require.Len(t, slices.Collect(g.PostOrder()), 2)
	for range 2000 {
		added := p.add()
		g.SetEdge(g.Node(p.Funcs()[len(p.Funcs())-2]), g.Node(added), Call)
	}
	for r := &g.head; r.next != nil; r = r.next {
		require.True(t, r.Before(r.next))
	}
}
