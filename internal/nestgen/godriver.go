package nestgen

import (
	"fmt"
	"strings"
)

// goRuntime reads the inputs from tables and calls through reflection, because code
// for each call would take longer to compile than the programs do.
const goRuntime = `package main

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"unsafe"
)

type buffer struct {
	size, length int
	scale        float64
}

type placement struct{ buffer, offset, length, rows, rowLength, pitch int }

type input struct {
	sizes   [3]int64
	buffers []buffer
	arrays  []placement
}

type program struct {
	kernel any
	short  int
	inputs []input
}

func fill(b int, of buffer) unsafe.Pointer {
	p := unsafe.Pointer(&make([]uint64, of.length+2)[0])
	for i := range of.length {
		v := int(uint32(i+131*b+1)*2654435761>>16%23) - 9
		bits := uint64(v)
		if of.scale != 1 && of.size == 4 {
			bits = uint64(math.Float32bits(float32(float64(v) * of.scale)))
		} else if of.scale != 1 {
			bits = math.Float64bits(float64(v) * of.scale)
		}
		*(*uint64)(unsafe.Add(p, i*of.size)) = bits
	}
	return p
}

func digest(hash uint64, p unsafe.Pointer, of buffer) uint64 {
	for i := range of.length + 1 {
		bits := *(*uint64)(unsafe.Add(p, i*of.size)) & (1<<(8*of.size) - 1)
		if of.scale != 1 && (of.size == 4 && bits&(1<<31-1) > 0xff<<23 || bits&(1<<63-1) > 0x7ff<<52) {
			bits = 0
		}
		hash = (hash ^ bits ^ bits>>32) * 1099511628211
	}
	return hash
}

func view(t reflect.Type, p unsafe.Pointer, size int, at placement, cut int) reflect.Value {
	p = unsafe.Add(p, at.offset*size)
	if at.rows == 0 {
		return reflect.SliceAt(t.Elem(), p, at.length*size/int(t.Elem().Size())-cut)
	}
	table := reflect.MakeSlice(t, at.rows, at.rows)
	for r := range at.rows {
		table.Index(r).Set(reflect.SliceAt(t.Elem().Elem(), unsafe.Add(p, r*at.pitch*size), at.rowLength))
	}
	table.Index(at.rows / 2).SetLen(at.rowLength - cut)
	return table
}

func call(kernel reflect.Value, in input, short int) {
	var memory []unsafe.Pointer
	for b, of := range in.buffers {
		memory = append(memory, fill(b, of))
	}
	var args []reflect.Value
	for i, size := range in.sizes {
		args = append(args, reflect.ValueOf(size).Convert(kernel.Type().In(i)))
	}
	for k, at := range in.arrays {
		cut := 0
		if k == short {
			cut = 1
		}
		args = append(args, view(kernel.Type().In(len(args)), memory[at.buffer], in.buffers[at.buffer].size, at, cut))
	}
	defer func() {
		hash := uint64(1)
		for b, of := range in.buffers {
			hash = digest(hash, memory[b], of)
		}
		fmt.Printf("%v %x ", recover(), hash)
	}()
	kernel.Call(args)
}

func main() {
	first := 0
	if len(os.Args) > 1 {
		first, _ = strconv.Atoi(os.Args[1])
	}
	for _, p := range programs[first:] {
		for i, in := range p.inputs {
			call(reflect.ValueOf(p.kernel), in, -1)
			if i == 0 {
				call(reflect.ValueOf(p.kernel), in, p.short)
			}
		}
		fmt.Println()
	}
}
`

// GoDriver is CDriver for Go. It calls each program once more with a slice or row
// that is one element short, and prints the panic.
func GoDriver(programs []*Program) string {
	var text strings.Builder
	text.WriteString(goRuntime + "\nvar programs = []program{\n")
	for i, p := range programs {
		fmt.Fprintf(&text, "{%s, %d, []input{\n", KernelName(i), p.seed%2)
		for _, in := range p.Inputs() {
			fmt.Fprintf(&text, "\t{[3]int64{%d, %d, %d}, []buffer{", in.Sizes[0], in.Sizes[1], in.Sizes[2])
			for _, b := range in.Buffers {
				fmt.Fprintf(&text, "{%d, %d, %v},", b.Elem.Bytes(), b.Len, fillScale(b.Elem))
			}
			text.WriteString("}, []placement{")
			for _, at := range in.Arrays {
				fmt.Fprintf(&text, "{%d, %d, %d, %d, %d, %d},", at.Buffer, at.Offset, at.Len, at.Rows, at.RowLen, at.Pitch)
			}
			text.WriteString("}},\n")
		}
		text.WriteString("}},\n")
	}
	return text.String() + "}\n"
}
