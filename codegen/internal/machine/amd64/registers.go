package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
)

// The registers, in the order of their encodings.
const (
	ax machine.Reg = 1 + iota
	cx
	dx
	bx
	sp
	bp
	si
	di
	r8
	y0 = r8 + 8
	k0 = y0 + 32
)

const (
	general = selection.General
	vector  = selection.Vector
	opmask  = vector + 1
)

// Number returns the encoding of a machine register, and whether it is a vector register.
func Number(r machine.Reg) (number int, isVector bool) {
	switch {
	case r >= k0:
		return int(r - k0), false
	case r >= y0:
		return int(r - y0), true
	}
	return int(r - ax), false
}

var avx2 = &machine.Set{Files: []machine.File{
	// Profilers follow BP.
	general: {Registers: append(machine.Span(ax, 4), machine.Span(si, 10)...), Bytes: 8, Copy: movq, Load: movq, Store: movStore.ofBits(64)},
	vector:  {Registers: machine.Span(y0, 16), Bytes: 32, Copy: vmovups, Load: vmovups, Store: vmovupsStore},
}}

var avx512 = &machine.Set{Files: []machine.File{
	general: avx2.Files[general],
	vector:  {Registers: machine.Span(y0, 32), Near: 16, Bytes: 64, Copy: vmovups, Load: vmovups, Store: vmovupsStore},
	// In the place of a mask, K0 stands for none.
	opmask: {Registers: machine.Span(k0+1, 7), Bytes: 8, Copy: kmovq, Load: kmovq, Store: kmovqStore},
}}

func fileOf(r machine.Reg) *machine.File {
	switch {
	case r >= k0:
		return &avx512.Files[opmask]
	case r >= y0:
		return &avx512.Files[vector]
	}
	return &avx512.Files[general]
}

// The conditions, by their encodings.
const (
	below      machine.Cond = 2
	notBelow   machine.Cond = 3
	equal      machine.Cond = 4
	notEqual   machine.Cond = 5
	notAbove   machine.Cond = 6
	above      machine.Cond = 7
	less       machine.Cond = 12
	notLess    machine.Cond = 13
	notGreater machine.Cond = 14
	greater    machine.Cond = 15
)

var condNames = [...]string{
	below: "CS", notBelow: "CC", equal: "EQ", notEqual: "NE", notAbove: "LS", above: "HI",
	less: "LT", notLess: "GE", notGreater: "LE", greater: "GT",
}

// CondName returns what follows J, or the name of an opcode that reads the flags, in Go's assembly language.
func CondName(c machine.Cond) string { return condNames[c] }
