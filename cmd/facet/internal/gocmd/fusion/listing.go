package fusion

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A Listing is what the compiler made of the sums in some marked packages.
type Listing struct {
	marks Marks
	// ways holds the outcomes of all the copies of a sum. Inlining and generics make copies.
	ways    map[sum]map[outcome]bool
	rounded map[Line]bool                 // the products that some instruction computes on their own
	users   map[Line][]string             // the symbols that have code from each line
	symbols map[string]map[string]*symbol // by name, then by unit: tests and generics have one compiled in several
}

// A symbol counts the fused sums and the calls in a compiled function.
type symbol struct {
	fused map[fusedSum]int
	calls map[string]int
	// passesProduct has the callees that may get a product as an argument.
	passesProduct map[string]bool
}

type fusedSum struct {
	sum
	outcome
}

type sum struct {
	line Line
	bits int
}

type outcome struct {
	fused   bool
	addend  Line // of a fused sum, if that is a product
	negated bool // see machine.negatesResult
}

// Read takes in what the compiler prints under -S for source with these marks.
func Read(output io.Reader, goarch string, marks Marks) (*Listing, error) {
	l := &Listing{
		marks: marks, ways: map[sum]map[outcome]bool{}, rounded: map[Line]bool{},
		users: map[Line][]string{}, symbols: map[string]map[string]*symbol{},
	}
	unit := ""
	f := newFunction("", "")
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		if in, ok := parseInstruction(lines.Text()); ok {
			f.add(in)
		} else if name, _, ok := strings.Cut(lines.Text(), " STEXT"); ok {
			l.add(f, machines[goarch])
			f = newFunction(unit, name)
		} else if strings.HasPrefix(lines.Text(), "# ") {
			unit = lines.Text()
		}
	}
	l.add(f, machines[goarch])
	return l, lines.Err()
}

func (l *Listing) add(f *function, m machine) {
	counts := &symbol{map[fusedSum]int{}, map[string]int{}, map[string]bool{}}
	for i, in := range f.code {
		if users := l.users[in.line]; len(users) == 0 || users[len(users)-1] != f.name {
			l.users[in.line] = append(users, f.name)
		}
		if callee := in.callee(); callee != "" && !strings.HasPrefix(callee, "runtime.") {
			counts.calls[callee]++
			counts.passesProduct[callee] = counts.passesProduct[callee] || f.holdsProduct(i, m)
		}
		if !in.has("ADD", "SUB", "MUL") || !m.isRegister(in.result()) {
			continue
		}
		if in.line.isProduct() {
			l.rounded[in.line] = true
		}
		if in.has("MUL") {
			continue
		}
		s := sum{in.line, in.bits()}
		o := f.outcome(i, m)
		if l.ways[s] == nil {
			l.ways[s] = map[outcome]bool{}
		}
		l.ways[s][o] = true
		if o.fused && !f.isExact(in) {
			counts.fused[fusedSum{s, o}]++
		}
	}
	if l.symbols[f.name] == nil {
		l.symbols[f.name] = map[string]*symbol{}
	}
	l.symbols[f.name][f.unit] = counts
}

func (f *function) outcome(i int, m machine) outcome {
	in := f.code[i]
	if !in.has("MADD", "MSUB") {
		return outcome{}
	}
	o := outcome{fused: true, negated: m.negatesResult != "" && in.has(m.negatesResult)}
	o.addend = f.productIn(holder{in.operands[m.addend], i})
	return o
}

// isExact recognises a sum within a product of complex64s, whose terms are widened and so cannot be rounded.
func (f *function) isExact(sum instruction) bool {
	return sum.line.isProduct() && slices.ContainsFunc(f.code, func(in instruction) bool { return in.line == sum.line && in.has("CVT") })
}

// productIn returns the line of the product that a holder holds, or "".
func (f *function) productIn(h holder) Line {
	if source := f.source(h); source != nil && (source.line.isProduct() || source.has("MUL")) {
		return source.line
	}
	return ""
}

// holdsProduct reports whether a register that can pass an argument holds a product before instruction i.
func (f *function) holdsProduct(i int, m machine) bool {
	const registers = 18
	for n := range registers {
		if f.productIn(holder{m.register + strconv.Itoa(n), i}) != "" {
			return true
		}
	}
	return false
}

// isInlined reports whether the code of a line is in several functions. The instances of a generic one count as one.
func (l *Listing) isInlined(line Line) bool {
	declared := func(symbol string) string {
		name, _, _ := strings.Cut(symbol, "[")
		return name + symbol[max(strings.LastIndex(symbol, "]")+1, len(name)):]
	}
	symbols := l.users[line]
	return slices.ContainsFunc(symbols, func(other string) bool { return declared(other) != declared(symbols[0]) })
}

// Summaries returns, for each marked file, a text that changes if a verdict on one of its sums might.
func (l *Listing) Summaries() map[string]string {
	facts := map[string][]string{}
	for at, line := range l.marks {
		fact := fmt.Sprint(l.ways[sum{line, 32}], l.ways[sum{line, 64}], l.rounded[line], l.isInlined(LineOf(at)))
		facts[at.Filename] = append(facts[at.Filename], at.String()+fact)
	}
	summaries := map[string]string{}
	for path, list := range facts {
		summaries[path] = strings.Join(slices.Sorted(slices.Values(list)), "\n")
	}
	return summaries
}
