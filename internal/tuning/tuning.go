// Package tuning carries the optimizer's decisions about a loop to the code generator. They rest
// on facts that the optimizer proved for one schedule, so an edit of that schedule must drop them.
package tuning

// A Loop holds what is decided about one loop of a schedule beyond its place in the order.
type Loop struct {
	// MinThreadWork is the number of operations below which a parallel loop stays on one thread.
	MinThreadWork int64
	// Tiles lists the statements that run in register tiles along this loop.
	Tiles []RegisterTile
}

// Sealed is a Loop as a public type holds it, with nothing in it for users to read or set. The zero
// value has no decisions.
type Sealed struct{ loop *Loop }

// Seal returns l, closed to users.
func Seal(l Loop) Sealed { return Sealed{&l} }

// Open returns the decisions about a loop, which are zero if there are none.
func Open(s Sealed) Loop {
	if s.loop == nil {
		return Loop{}
	}
	return *s.loop
}

// A RegisterTile runs a rectangle of a statement's instances side by side.
//
// The statement's innermost loops, one over rows and then one over columns, cover at most
// Rows by Vectors*Lanes instances. Over the stretch of the tuned loop in which the whole rectangle
// lies in the statement's domain and no other statement runs, those two loops become
// straight-line code. Everywhere else the loops run as they are written.
type RegisterTile struct {
	Stmt    string
	Rows    int // zero if there is no row loop
	Vectors int // zero if there is no column loop
	Lanes   int
	// Hold keeps the elements that the statement writes in registers. They must differ from one
	// instance of the rectangle to the next, stay the same along the stretch, and be read under
	// no other subscripts during it.
	Hold bool
	// Pack, if not nil, copies operands to where the tile reads them in order.
	Pack *Packing
}

// A Packing is a cache of panels, each holding some operands' values for one strip of columns.
// A panel is filled when a tile first needs it, so nothing is read that the program would not read.
type Packing struct {
	// Accesses indexes the statement's accesses. Within one run of the loop at depth Scope, each
	// depends only on the column and the tuned loop, and is not overwritten between two reads.
	Accesses []int
	Scope    int
	// Panels bounds the trips of the loop around the tuned loop, and Depth those of the tuned
	// loop, whose values must lie in one aligned block of that size. Both are powers of two.
	Panels, Depth int
}
