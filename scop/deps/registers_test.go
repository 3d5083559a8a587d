package deps_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/internal/scoptest"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

func TestRegisterTilesAreProved(t *testing.T) {
	for _, c := range []struct {
		body    string
		packed  string // the array whose first read is packed
		refusal string
	}{
		{"c[i][j] += a[i][k] * b[k][j];", "b", ""},
		{"if (k < i) c[i][j] -= a[i][k] * c[k][j];", "", ""},
		{"c[i][j] -= a[i][k] * c[k][j];", "", "may touch a held element"},
		{"c[k][j] += a[i][k] * b[i][j];", "", "does not keep updating the same elements"},
		{"c[0][j] += a[i][k] * b[k][j];", "", "of its own at each place"},
		{"if (a[i][k] > 0) c[i][j] += b[k][j];", "", "only under a condition"},
		{"c[i][j] += a[i][j] * b[k][j];", "a", "which moves with loop"},
		{"c[i][j] += a[i][k] * b[k][j];", "c", "no plain load"},
		{"c[i][j] += a[i][k] > 0 ? b[k][j] : 1;", "b", "no plain load"},
	} {
		s := scoptest.FromC(t, "FOR(k, n) FOR(i, n) FOR(j, n)"+c.body)
		tile := schedule.RegisterTile{Stmt: "S0", Rows: 2, Vectors: 2, Lanes: 4, Hold: true}
		if c.packed != "" {
			tile.Pack = &schedule.Packing{Accesses: []int{firstAccess(s, c.packed)}, Loops: 2, Panels: 4, Depth: 4}
		}
		tree, err := s.Schedule.Apply(schedule.Tile("S0", 0, 4, 2, 8), schedule.TileRegisters(3, tile))
		require.NoError(t, err, c.body)
		set, err := deps.Compute(nil, s)
		require.NoError(t, err)
		around, _ := tree.Shared("S0")
		err = set.CheckRegisterTile(nil, around, 3, tile)
		if c.refusal == "" {
			assert.NoError(t, err, c.body)
			continue
		}
		require.ErrorIs(t, err, deps.ErrRegisterTile, c.body)
		require.ErrorContains(t, err, c.refusal, c.body)
		assert.Error(t, set.Check(nil, tree), c.body)
	}
}

// firstAccess returns the place of the first access to one of the arrays a, b and c.
func firstAccess(s *scop.Scop, array string) int {
	param := s.Func.Params[1+array[0]-'a']
	return slices.IndexFunc(s.Stmts[0].Accesses, func(a *scop.Access) bool { return a.Array.Base == param })
}

func TestPanelsDoNotOutliveTheirElements(t *testing.T) {
	// Each strip of rows reads what the one before it left in b.
	s := scoptest.FromC(t, `FOR(strip, n) {
  FOR(k, n) FOR(j, 8) c[strip][j] += b[k][j];
  FOR(j, 8) b[0][j] = c[strip][j];
}`)
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	around, _ := s.Schedule.Shared("S0")
	blocks := schedule.Loop{At: map[string]iset.PwAff{"S0": around[1].At["S0"].FloorDiv(4), "S1": around[0].At["S1"].Scale(0)}}
	around = slices.Insert(around, 0, blocks)
	pack := &schedule.Packing{Accesses: []int{firstAccess(s, "b")}, Loops: 1, Panels: 1, Depth: 4}
	err = set.CheckRegisterTile(nil, around, 2, schedule.RegisterTile{Stmt: "S0", Vectors: 2, Lanes: 4, Hold: true, Pack: pack})
	require.ErrorContains(t, err, "whose elements change")

	pack.Depth = 8
	err = set.CheckRegisterTile(nil, around, 2, schedule.RegisterTile{Stmt: "S0", Vectors: 2, Lanes: 4, Hold: true, Pack: pack})
	assert.ErrorContains(t, err, "needs a loop over")
}
