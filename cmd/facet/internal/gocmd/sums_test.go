package gocmd

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// sumsDriver prints a line for each function: a hash of what it computes from ordinary numbers, and from extreme ones.
const sumsDriver = `package main

import "unsafe"

type number interface{ ~float32 | ~float64 | ~complex64 | ~complex128 }

type pair[T number] struct{ u, v T }

func mul[T number](a, b T) T     { return a * b }
func add[T number](a, b T) T     { return a + b }
func lerp[T number](a, b, t T) T { return a + t*(b-a) }

//go:noinline
func apart[T number](a, b, c T) T { return a*b + c }

var state uint64

func parts[F float32 | float64, T number](data []T) []F {
	return unsafe.Slice((*F)(unsafe.Pointer(&data[0])), len(data)*int(unsafe.Sizeof(data[0])/unsafe.Sizeof(F(0))))
}

//facet:off
func try[F float32 | float64, T number](name string, huge F, f func(x, y, z []T, a, b T, p *pair[T]) T) {
	hash := uint64(0)
	for round := 0; round < 4; round++ {
		data := make([]T, 3*40+4)
		all := parts[F](data)
		for i := range all {
			state = state*6364136223846793005 + 1442695040888963407
			all[i] = F(int32(state>>32)) / 1777777777
			if round == 3 && i < len(all)*30/31 {
				all[i] = [...]F{0, -all[i] * 0, 1, -1, huge, -huge, 3 / huge / 7, all[i]}[state>>29&7]
			}
		}
		data[120] = f(data[:37], data[40:77], data[80:120], data[120], data[121], &pair[T]{data[122], data[123]})
		for _, v := range all {
			if wide := float64(v); v == v {
				hash = (hash>>32 ^ hash ^ *(*uint64)(unsafe.Pointer(&wide))) * 1099511628211
			}
		}
	}
	println("sums", name, hash)
}
`

// A sumWriter makes a random loop over floats, in the forms that decide what the compiler fuses.
type sumWriter struct {
	*rand.Rand
	typ    string
	leaves []string
	// earlier expressions are repeated, for the compiler to merge.
	earlier []string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *sumWriter) leaf() string { return pick(w.Rand, w.leaves...) }

func (w *sumWriter) product(depth int) string {
	switch w.IntN(12) {
	case 0:
		return fmt.Sprintf("%s * %s", pick(w.Rand, "2", "1", "-1", "0.3", "0.25"), w.factor(depth))
	case 1:
		return fmt.Sprintf("%s / %s", w.factor(depth), pick(w.Rand, "4", "3", "0.5", "-1"))
	case 2:
		return fmt.Sprintf("-(%s * %s)", w.factor(depth), w.factor(depth))
	case 3:
		return fmt.Sprintf("%s(%s * %s)", w.typ, w.factor(depth), w.factor(depth))
	}
	return w.factor(depth) + " * " + w.factor(depth)
}

func (w *sumWriter) factor(depth int) string {
	switch n := w.IntN(24); {
	case depth == 0 || n > 5:
		return w.leaf()
	case n == 0:
		return "-" + w.leaf()
	case n == 1:
		return "(" + w.product(depth-1) + ")"
	}
	return "(" + w.sum(depth-1) + ")"
}

func (w *sumWriter) term(depth int) string {
	switch n := w.IntN(32); {
	case n == 0:
		return fmt.Sprintf("%s(%s, %s)", pick(w.Rand, "mul", "add"), w.leaf(), w.term(0))
	case n == 1:
		return fmt.Sprintf("%s(%s, %s, %s)", pick(w.Rand, "lerp", "apart"), w.leaf(), w.leaf(), w.leaf())
	case n < 5 && len(w.earlier) > 0:
		return pick(w.Rand, w.earlier...)
	case n < 15:
		return w.leaf()
	}
	product := w.product(depth)
	w.earlier = append(w.earlier, product)
	return product
}

func (w *sumWriter) sum(depth int) string {
	text := w.term(depth)
	for range pick(w.Rand, 1, 1, 1, 2) {
		text += pick(w.Rand, " + ", " + ", " - ") + w.term(depth)
	}
	return text
}

// declare adds a variable, which later expressions favour.
func (w *sumWriter) declare(value string) string {
	name := fmt.Sprint("t", len(w.leaves))
	w.leaves = append(w.leaves, name, name, name)
	return fmt.Sprintf("var %s %s = %s\n_ = %[1]s\n", name, w.typ, value)
}

func (w *sumWriter) statement() string {
	switch w.IntN(9) {
	case 0:
		return w.declare(w.term(1))
	case 1:
		return w.declare(w.leaf())
	case 2:
		return fmt.Sprintf("%s = %s\n", pick(w.Rand, "x[i]", "y[i]"), w.term(0))
	case 3:
		return fmt.Sprintf("if %s != %s {\ny[i] += %s\n}\n", w.leaf(), w.leaf(), w.term(0))
	case 4:
		before, value := w.declare(w.term(0)), w.term(0)
		return fmt.Sprintf("%sif i%%3 == 0 {\n%s = %s\n}\n", before, w.leaves[len(w.leaves)-1], value)
	}
	return w.update()
}

func (w *sumWriter) update() string {
	if target := pick(w.Rand, "x[i]", "y[i]", "s"); target == "s" || w.IntN(2) == 0 {
		return target + pick(w.Rand, " += ", " -= ") + w.term(1) + "\n"
	}
	return "y[i] = " + w.sum(1) + "\n"
}

func (w *sumWriter) body() string {
	w.leaves = []string{"a", "b", "p.u"}
	text := pick(w.Rand, "", "y = y[:len(x)]\n")
	if w.IntN(3) == 0 {
		text += w.declare(pick(w.Rand, "a * b", "1", "2", "0.7"))
	}
	outer := w.leaves
	w.leaves = append(w.leaves, "x[i]", "x[i]", "y[i]", "y[i]", "z[i]", "z[i+1]")
	text += "for i := range x {\n_ = i\n"
	for range pick(w.Rand, 0, 0, 1, 2, 3) {
		text += w.statement()
	}
	text += w.update() + "}\n"
	w.leaves, w.earlier = append(outer, "s"), nil
	return text + "return " + pick(w.Rand, "s", "s", w.sum(0)) + "\n"
}

// randomSums returns a main function and the loops that it tries. Some have constants and products passed to them, which
// shows if they are inlined.
func randomSums(firstSeed, count uint64) string {
	var funcs, calls strings.Builder
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		w := &sumWriter{Rand: rand.New(rand.NewPCG(seed, 1))}
		of := pick(w.Rand, "float32", "float64", "float32", "float64", "float32", "float64", "complex64", "complex128")
		part, huge := "float64", "1.2e308"
		if of == "float32" || of == "complex64" {
			part, huge = "float32", "2.3e38"
		}
		name, generic := fmt.Sprint("seed", seed), ""
		if w.typ = of; w.IntN(6) == 0 {
			w.typ, generic = "T", "[T number]"
		}
		signature := "(x, y, z []%[1]s, a, b %[1]s, p *pair[%[1]s]) (s %[1]s)"
		fmt.Fprintf(&funcs, "func %s%s%s {\n%s}\n\n", name, generic, fmt.Sprintf(signature, w.typ), w.body())
		args := pick(w.Rand, "a, b", "a, b", "1, a*b", "2, b", "0.1, 0.7", "a*b, a")
		fmt.Fprintf(&calls, "try(%q, %s(%s), func%s { return %s(x, y, z, %s, p)%s })\n",
			name, part, huge, fmt.Sprintf(signature, of), name, args, pick(w.Rand, "", "", " + a*b"))
	}
	return "package main\n\n" + funcs.String() + "func main() {\n" + calls.String() + "}\n"
}
