package jscop

import (
	"slices"

	"github.com/facet/facet/scop/schedule"
)

// A registerTile is a schedule.RegisterTile, with its loops given as dimensions of the statement's schedule.
type registerTile struct {
	Dimension int      `json:"dimension"`
	Rows      int      `json:"rows"`
	Vectors   int      `json:"vectors"`
	Lanes     int      `json:"lanes"`
	Hold      bool     `json:"hold"`
	Pack      *packing `json:"pack,omitempty"`
}

type packing struct {
	Accesses []int `json:"accesses"`
	// From is the dimension of the outermost loop over which the panels are kept.
	From   int `json:"from"`
	Panels int `json:"panels"`
	Depth  int `json:"depth"`
}

// exportTile returns a tile as the file has it, given the dimensions of the loops down to its own.
func exportTile(tile schedule.RegisterTile, loops []int) *registerTile {
	own := len(loops) - 1
	t := &registerTile{Dimension: loops[own], Rows: tile.Rows, Vectors: tile.Vectors, Lanes: tile.Lanes, Hold: tile.Hold}
	if p := tile.Pack; p != nil {
		t.Pack = &packing{Accesses: p.Accesses, From: loops[own-p.Loops], Panels: p.Panels, Depth: p.Depth}
	}
	return t
}

// forStmt is the inverse of exportTile, given the dimensions of the loops around the tile's own.
func (t *registerTile) forStmt(stmt string, outer []int) schedule.RegisterTile {
	tile := schedule.RegisterTile{Stmt: stmt, Rows: t.Rows, Vectors: t.Vectors, Lanes: t.Lanes, Hold: t.Hold}
	if p := t.Pack; p != nil {
		further, _ := slices.BinarySearch(outer, p.From)
		tile.Pack = &schedule.Packing{Accesses: p.Accesses, Loops: len(outer) - further, Panels: p.Panels, Depth: p.Depth}
	}
	return tile
}
