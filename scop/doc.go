// Package scop is the polyhedral model of a static control part: its statements, the integer
// points at which they run, the array elements they touch, and what was assumed to say so.
//
// [Build] makes a [Scop] from a region that package detect found. Treat the result as read-only.
//
// # What to read
//
// An analysis or a schedule needs only these, and may rely on what their comments say:
//
//   - of a [Scop]: Func, Entry, Exit, Blocks, Depth, Params, Context, Arrays, Stmts and Schedule,
//     and its methods
//   - of a [Stmt]: Name, Domain, Accesses and Pos
//   - all of an [Access]
//   - of an [Array]: Name, Kind, Dims, Elem, Indirect, LiveOut and Base
//
// How a region is cut into statements, which values become scalars, and the names of both are the
// builder's choice. They are the same on every run, but may change between releases.
//
// # What code generation reads
//
// The rest is the contract with package codegen: what to do before the region ([Step], [Hoist],
// [Assumption], [Range], [Span], [Expr]), inside a statement ([Op]) and after it ([LiveOut]), and how
// to find an array's elements. It keeps its meaning too, but a later release may add kinds of
// operation, expression and assumption. Another back end must refuse a model with one that it does not know.
package scop
