// Package ir is facet's intermediate representation: typed SSA form that means what LLVM's does.
//
// A [Module] holds functions and globals, a [Func] holds blocks, and a [Block] holds instructions. A [Value] is
// anything that can be an operand. Types and constants are interned, so == compares them. A module is not safe for
// concurrent use, but separate modules are independent.
//
// # Building
//
// Start with [NewModule] and [Module.Define], which returns a [Builder]. With [Builder.For], [Builder.If],
// [Builder.Var] and [Builder.Array] you need no blocks and no phis, as the example shows. The types are [I64], [F64],
// [Ptr] and their kin; [Int], [Float] and [Zero] make constants. Mistakes are reported by [Builder.Err] and [Verify].
// A front end needs nothing below.
//
// # Reading and editing
//
// [Func.Instrs] visits a function's instructions. Every one is an [Instr], and [Op] lists the operands of each opcode.
// [Instr.Effects], [Instr.HasSideEffects] and [Instr.IsSpeculatable] say whether it may be moved or removed.
//
// Emit new code with [BuilderBefore], then use [Instr.ReplaceAllUsesWith] and [Instr.Erase]. [Block.SplitBefore],
// [Block.SplitEdge], [Block.SplitPreds] and [Block.Absorb] change the control flow and keep phis right; [CloneBlocks]
// copies it. Use lists and predecessor lists follow every edit. Slices returned by methods belong to the IR: do not
// modify them, and copy them before editing what they list.
//
// # What passes through
//
// So that a module read from LLVM text loses nothing, what facet does not model (exceptions, atomic and volatile
// accesses, inline assembly, sections) is kept as text around real operands and successors: see [OpOther] and [Text].
// Metadata is kept as a graph of [Node]s. A [DebugRecord] is neither an instruction nor a use.
//
// Later versions may add opcodes and kinds of type or constant, so do not store their numbers, and give a switch over
// them a default.
package ir
