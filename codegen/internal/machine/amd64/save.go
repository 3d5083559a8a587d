package amd64

import (
	"cmp"
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
)

// A usage has, for each register, the most bytes of it that some functions write. They cannot miss any others after a
// call or a pause. So code without wide vectors never moves one, which would slow the processor down.
type usage [k0 + 8]uint8

func (u *usage) add(f *machine.Func) {
	for _, r := range f.Changed() {
		u[r] = max(u[r], 8)
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i, arg := range in.Args {
				if in.Op.Roles[i]&write != 0 {
					u[arg.Reg()] = max(u[arg.Reg()], arg.Width)
				}
			}
		}
	}
}

// views returns what is used of some registers. The widest come first, so that all are aligned when they are saved.
func (u *usage) views(regs []machine.Reg) (views []machine.Operand) {
	for _, r := range regs {
		if u[r] > 0 {
			views = append(views, r.View(int(u[r])))
		}
	}
	slices.SortStableFunc(views, func(x, y machine.Operand) int { return cmp.Compare(y.Width, x.Width) })
	return views
}

func makesCalls(f *machine.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b *machine.Block) bool {
		return slices.ContainsFunc(b.Instrs, func(in machine.Instr) bool { return in.Op == call })
	})
}

func savedBytes(views []machine.Operand) (bytes int) {
	for _, view := range views {
		bytes += int(view.Width)
	}
	return bytes
}

func (a *assembler) save(views []machine.Operand, at int) {
	for i, view := range views {
		a.run(fileOf(view.Base).Store, view, onStack(at+savedBytes(views[:i])))
	}
}

func (a *assembler) restore(views []machine.Operand, at int) {
	for i, view := range views {
		a.run(fileOf(view.Base).Load, onStack(at+savedBytes(views[:i])), view)
	}
}
