package machine

import (
	"fmt"
	"slices"
)

// A Set is all that this package needs to know of an instruction set, besides each instruction's [Opcode].
type Set struct {
	Files []File // by Class
}

// A Class is a kind of register, such as those for integers. It is an index in [Set.Files].
type Class uint8

// A File describes the registers of one class.
type File struct {
	// Registers may be handed out, the first by preference. No two files share a number.
	Registers []Reg
	Bytes     int
	// Near counts those, from the first on, that an opcode with [NamesNear] can name.
	Near int
	// These move a register from their first operand to their second. They must leave the flags alone.
	Copy, Load, Store *Opcode
}

func (s *Set) lastRegister() Reg {
	var last Reg
	for _, file := range s.Files {
		last = max(last, slices.Max(file.Registers))
	}
	return last
}

// An Opcode is a row of an instruction set's table.
type Opcode struct {
	Name   string
	Roles  []Role // of its operands
	Traits Trait
	// Implicit lists machine registers that it reads and writes without naming them.
	Implicit []Reg
}

// A Role says what an instruction does with an operand, and where that may be.
type Role uint8

const (
	// Read allows a register, which is read, or a constant.
	Read Role = 1 << iota
	// Write allows a register, which is written. With Read, it is updated in place.
	Write
	// Memory allows memory. With Read, the allocator may put a spilled register's slot there. An instruction has at most
	// one operand in memory.
	Memory
)

// A Trait is something that holds for an opcode.
type Trait uint8

const (
	// Commutes says that the first two operands may change places.
	Commutes Trait = 1 << iota
	// Compares says that it only sets the flags.
	Compares
	// ReadsFlags says that it tests the flags for [Instr.Cond].
	ReadsFlags
	// HasEffect says that it must run even if no register that it writes is needed.
	HasEffect
	// NamesNear says that it can name only the first [File.Near] registers of a file that has such a limit.
	NamesNear
	// OwnTrait is the first bit that an instruction set may give a meaning of its own.
	OwnTrait
)

// Has reports whether the opcode has one of the traits.
func (op *Opcode) Has(traits Trait) bool { return op.Traits&traits != 0 }

// A Cond is a condition on the flags. An instruction set numbers its conditions so that opposites differ in the lowest bit.
type Cond uint8

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// check returns an error if the operands of in are not what its opcode takes.
func (in *Instr) check() error {
	if len(in.Args) != len(in.Op.Roles) {
		return fmt.Errorf("%s has %d operands", in.Op.Name, len(in.Args))
	}
	for i, arg := range in.Args {
		allowing := Read | Write
		switch {
		case arg.IsMem():
			allowing = Memory
		case arg.Kind == Immediate:
			allowing = Read
		}
		if in.Op.Roles[i]&allowing == 0 {
			return fmt.Errorf("operand %d of %s is in the wrong kind of place", i, in.Op.Name)
		}
	}
	return nil
}
