package ir

import "fmt"

// Ref returns the constant as an operand is written.
func (c *Const) Ref() string { return fmt.Sprint(c.Int()) }

func (in *Instr) String() string { return in.Ref() + " = " + in.Mnemonic() }

func (f *Func) String() string { return f.Ref() }
