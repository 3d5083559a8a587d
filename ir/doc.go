// Package ir is facet's intermediate representation: typed SSA form, shaped like LLVM's.
//
// A [Module] holds functions and globals, a [Func] holds blocks, and a [Block] holds instructions. Types and constants
// are interned, so == compares them. Use lists and predecessor lists follow every edit. Slices returned by methods
// belong to the IR: do not modify them, and copy them before editing what they list.
//
// What facet does not model (exceptions, atomic and volatile accesses, inline assembly) is kept as text around real
// operands and successors: see [OpOther]. Debug records are not instructions and not uses: see [DebugRecord].
//
// A module is not safe for concurrent use. Separate modules are independent.
package ir
