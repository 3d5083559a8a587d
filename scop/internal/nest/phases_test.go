package nest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop/rules"
)

// function compiles a body in C.
func function(t *testing.T, body string, options rules.Options) *Function {
	t.Helper()
	text := testkit.CompileC(t, `#define FOR(i, n) for (int i = 0; i < n; i++)
void opaque(void), abort(void); double exp(double);
int f(int n, int m, int *a, int *b, int *restrict own, int **rows, unsigned char *bytes) { `+body+"; return 0; }",
		testkit.Raw, "-fno-discard-value-names")
	module, err := llvm.Parse("f.ll", []byte(text))
	require.NoError(t, err)
	f := module.Func("f")
	transform.Cleanup(f)
	return NewFunction(f, loops.New(f, dom.New(f)), false, options)
}

// early has the results of the phases up to the references, for a whole function, with no advice taken.
type early struct {
	f          *Function
	screened   *screening
	values     *scev.Evaluator
	invariants *Invariants
	refs       *references
}

func begin(t *testing.T, body string, options rules.Options) early {
	t.Helper()
	e := early{f: function(t, body, options)}
	var v verdict
	e.screened, v = screen(e.f, e.f.Whole())
	require.Empty(t, v.refusals)
	e.values, _ = buildGraph(e.f, e.screened, newChoices(), sym.New(nil))
	e.invariants = findInvariants(e.f, e.values, e.screened.errno, newChoices())
	e.refs, v = findReferences(e.f, e.values, e.invariants, nil, e.screened.errno)
	require.Empty(t, v.refusals)
	return e
}

// lookaheadOf goes on to the domains.
func lookaheadOf(t *testing.T, body string) (lookahead, early) {
	t.Helper()
	e := begin(t, body, rules.Options{})
	domains, _, v := findDomains(e.f, e.values, e.invariants, e.refs, nil)
	require.Empty(t, v.refusals)
	return lookahead{e.f, e.values, e.invariants, e.refs, domains, nil}, e
}

func memoryOf(t *testing.T, body string) (*Memory, verdict, early) {
	t.Helper()
	ahead, e := lookaheadOf(t, body)
	hoists, _, _ := placeHoists(ahead)
	memory, _, v := findArrays(ahead, hoists)
	return memory, v, e
}

func (e early) dim(k int) sym.Poly   { return e.values.Loops[k].Dim.Poly() }
func (e early) param(k int) sym.Poly { return e.values.Param(e.f.IR.Params[k]).Poly() }

func kinds(v verdict) (list []rules.Kind) {
	for _, r := range v.refusals {
		list = append(list, r.Kind)
	}
	return list
}

func TestScreen(t *testing.T) {
	f := function(t, "FOR(i, n) { opaque(); *(volatile int *)a = 0; }", rules.Options{})
	_, v := screen(f, f.Whole())
	assert.Equal(t, []rules.Kind{rules.FuncCall, rules.NonSimpleMemoryAccess}, kinds(v))

	screened := begin(t, "FOR(i, n) { if (m) opaque(); a[i] = exp(i); }", rules.Options{}).screened
	assert.Len(t, screened.rareCalls, 1)
	assert.Len(t, screened.skipped, 1)
	assert.Equal(t, errnoUse{isSet: true, needsOrder: true}, screened.errno)
}

func TestInvariantsAreGroupedAndRanked(t *testing.T) {
	e := begin(t, "FOR(i, n) { own[i] = **rows; a[i] = **rows + n / m; }", rules.Options{})
	var found []string
	for _, g := range e.invariants.groups {
		found = append(found, fmt.Sprint(g.Instr.Op, " ", e.invariants.rank(g.Instr), " ", e.invariants.isChained(g)))
	}
	assert.Equal(t, []string{"load 1 false", "load 2 true", "sdiv 3 false"}, found)
}

func TestCopiesOfAReloadedBound(t *testing.T) {
	e := begin(t, "int limit = *b; FOR(i, limit) if (own[i]) { a[i] = 0; limit = *b; }", rules.Options{})
	v := findCopies(e.values, e.invariants)
	require.NotEmpty(t, v.copies)
	for _, original := range v.copies {
		assert.Equal(t, ir.Value(e.invariants.groups[0].Instr), original)
	}
}

func TestReferences(t *testing.T) {
	e := begin(t, "FOR(i, n) own[i * m + 1] = a[bytes[i]] + b[i * i]", rules.Options{})
	require.Len(t, e.refs.all, 4)
	table, square, store := e.refs.all[1], e.refs.all[2], e.refs.all[3]
	assert.True(t, table.Approximate && !table.Unbounded && table.Size.Is(4*256))
	assert.True(t, square.Unbounded)
	assert.True(t, store.Write && store.Offset.Equal(e.values.Mul(e.dim(0), e.param(1)).Plus(1).Scale(4)))
}

func TestOverwrittenLoadsArePinned(t *testing.T) {
	e := begin(t, "FOR(i, n) a[i] = a[3] + b[3]", rules.Options{})
	assert.Equal(t, e.invariants.groups[0].members, findOverwritten(e.f, e.invariants, e.refs).pin)
}

func TestDomains(t *testing.T) {
	ahead, e := lookaheadOf(t, "FOR(i, n) if (i > 2 && a[i] > 0) own[i] = 0")
	g := e.values
	store := e.refs.all[1].Node
	got := ahead.domains.Domain(store)
	want := g.And(g.GE(e.dim(0).Plus(-3)), g.LE(e.dim(0).Plus(1), e.param(0)))
	assert.True(t, g.Never(g.And(got, g.Not(want))) && g.Never(g.And(want, g.Not(got))))
	assert.Equal(t, sym.Data, ahead.domains.Guard(store).Kind)
}

func TestLoopOnDataIsRefusedOrBoxed(t *testing.T) {
	for boxes, allowed := range []bool{false, true} {
		e := begin(t, "FOR(i, n) { int k = 0; while (a[k]) k++; own[i] = k; }", rules.Options{AllowNonAffineLoops: allowed})
		_, _, v := findDomains(e.f, e.values, e.invariants, e.refs, nil)
		assert.Equal(t, []rules.Kind{rules.LoopBound}, kinds(v))
		assert.Len(t, v.box, boxes)
	}
}

func TestHoistsWaitForTheirLoopOrStay(t *testing.T) {
	ahead, e := lookaheadOf(t, "FOR(i, n) { own[i] = *a; if (bytes[i]) own[i] = *b; }")
	hoists, _, v := placeHoists(ahead)
	assert.Same(t, e.values.GE(e.param(0).Plus(-1)), hoists[0].When)
	assert.Equal(t, hoists[1].members, v.pin)
}

func TestReferencesAreChecked(t *testing.T) {
	for body, want := range map[string][]rules.Kind{
		"FOR(i, n) own[i] = a[bytes[i]]":                     nil,
		"FOR(i, n) own[i * i] = 0":                           {rules.NonAffineAccess},
		"FOR(i, n) FOR(j, n) if (bytes[j]) rows[i][j] = 0":   {rules.VariantBasePtr},
		"FOR(i, n) FOR(j, n) rows[i][j] = bytes[j] ? 1 : 2;": nil,
	} {
		ahead, _ := lookaheadOf(t, body)
		_, v := checkReferences(ahead, errnoUse{})
		assert.Equal(t, want, kinds(v), body)
	}
}

func TestErrorPaths(t *testing.T) {
	ahead, e := lookaheadOf(t, "FOR(i, n) { if (i >= m) abort(); own[i] = 0; }")
	required, v := assumeNoErrors(ahead, nil)
	assert.Empty(t, v.refusals)
	require.Len(t, required, 1)
	assert.Same(t, e.values.LE(e.dim(0).Plus(1), e.param(1)), required[0].Holds)

	ahead, e = lookaheadOf(t, "FOR(i, n) { if (a[i]) abort(); if (i == m) opaque(); own[i] = 0; }")
	_, v = assumeNoErrors(ahead, e.screened.rareCalls)
	assert.Equal(t, []rules.Kind{rules.NonAffBranch, rules.FuncCall}, kinds(v))
}

func TestShapes(t *testing.T) {
	memory, v, e := memoryOf(t, "FOR(i, n) FOR(j, m) a[i * m + j] = rows[i][j] + b[48 * (i + 1) + j]")
	require.Empty(t, v.refusals)
	same := func(got []sym.Poly, want ...sym.Poly) bool { return slices.EqualFunc(got, want, sym.Poly.Equal) }
	shapes := map[string]*Array{}
	for _, array := range memory.Arrays {
		shapes[array.Name()] = array
	}
	assert.True(t, same(shapes["a"].Strides, e.param(1).Scale(4), sym.Const(4)))
	assert.Same(t, sym.True, shapes["a"].Injective)
	assert.True(t, same(shapes["b"].Accesses[0].Subscripts, e.dim(0).Plus(1), e.dim(1)))
	assert.Equal(t, []Table{{Stride: 8}}, shapes["the rows of rows"].Tables)

	_, v, _ = memoryOf(t, "int *c = a + n * n; FOR(i, n) FOR(j, n) c[i * m + j] = a[i * n + j]")
	assert.Equal(t, []rules.Kind{rules.NonAffineAccess}, kinds(v))
}

func TestPointersIntoOneBlockBecomeArraysInASecondAttempt(t *testing.T) {
	f := function(t, "int *c = a + n * n; FOR(i, n) FOR(j, n) c[i * m + j] = a[i * n + j]", rules.Options{})
	n, refusals := Describe(f, firstNest(t, f))
	require.Empty(t, refusals)
	assert.Len(t, n.Overlaps, 1)
}

func firstNest(t *testing.T, f *Function) region.Region {
	t.Helper()
	l := f.Loops.All[0]
	r, ok := f.Between(l.Header, l.Exits()[0])
	require.True(t, ok)
	return r
}

func TestOverlaps(t *testing.T) {
	memory, _, e := memoryOf(t, "FOR(i, n) a[i] = b[i] + own[i]")
	overlaps, v := findOverlaps(e.f, e.values.Algebra, memory.Arrays)
	assert.Empty(t, v.refusals)
	require.Len(t, overlaps, 1)
	assert.Equal(t, "a b", overlaps[0].Written.Name()+" "+overlaps[0].Other.Name())
}

func TestLiveOuts(t *testing.T) {
	f := function(t, "int sum = 0; FOR(i, n) sum += a[i]; *b = sum", rules.Options{})
	values, _ := buildGraph(f, &screening{region: firstNest(t, f)}, newChoices(), sym.New(nil))
	liveOuts, _ := findLiveOuts(f, values)
	require.Len(t, liveOuts, 1)
	assert.Equal(t, ir.OpPhi, liveOuts[0].Op)
}

func TestOnlyNewAdviceCounts(t *testing.T) {
	in, header := new(ir.Instr), new(ir.Block)
	c := newChoices()
	assert.True(t, c.adopt(advice{copies: map[*ir.Instr]ir.Value{in: ir.Bool(true)}}))
	both := advice{unify: []*ir.Instr{in}, box: []*ir.Block{header}}
	assert.True(t, c.adopt(both))
	assert.Empty(t, c.boxed, "a box is the last resort")
	assert.Empty(t, c.copies)
	assert.True(t, c.adopt(both))
	assert.True(t, c.boxed[header])
	assert.False(t, c.adopt(both))
}

func TestBudgetMayEndInAnyPhase(t *testing.T) {
	f := function(t, `int k = 0;
FOR(i, *b) { if (i >= m) abort(); for (int j = i; j != n; j++, k += m) if (bytes[j] && j % 3) own[k + j] += rows[i][j] / *a; }`, rules.Options{})
	for steps := 1.0; ; steps += 37 {
		f.Options.Budget = steps / 5e6
		n, refusals := Describe(f, f.Whole())
		if n != nil || refusals[0].Kind != rules.Budget {
			assert.Greater(t, steps, 1000.0)
			return
		}
	}
}
