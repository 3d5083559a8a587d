package fusion

import (
	"maps"
	"slices"
)

// Disturbed returns the lines of the functions that may round otherwise in a second listing of the program.
func (l *Listing) Disturbed(changed *Listing) map[Line]bool {
	moved := map[string]bool{} // the functions that are inlined differently
	for name, units := range l.symbols {
		for unit, before := range units {
			for _, callee := range changedCalls(before, changed.find(unit, name)) {
				moved[callee] = true
			}
		}
	}
	disturbed := map[string]bool{}
	for name, units := range l.symbols {
		for unit := range units {
			disturbed[name] = disturbed[name] || !l.roundsAs(changed, moved, unit, name)
		}
	}
	lines := map[Line]bool{}
	for line, users := range l.users {
		if slices.ContainsFunc(users, func(name string) bool { return disturbed[name] }) {
			lines[line] = true
		}
	}
	return lines
}

func changedCalls(before, after *symbol) []string {
	callees := slices.AppendSeq(slices.Collect(maps.Keys(before.calls)), maps.Keys(after.calls))
	return slices.DeleteFunc(callees, func(callee string) bool { return before.calls[callee] == after.calls[callee] })
}

// roundsAs reports whether a function fuses the same sums in both listings, in the same ways and as often. A callee
// that has moved counts as part of it in both, since inlining may have folded its sums.
func (l *Listing) roundsAs(changed *Listing, moved map[string]bool, unit, name string) bool {
	fused := l.fusedWith(moved, unit, name)
	others := changed.fusedWith(moved, unit, name)
	maps.DeleteFunc(others, func(s fusedSum, _ int) bool { return !s.line.isMarked() && l.users[s.line] == nil }) // those of kernels
	if !maps.Equal(fused, others) {
		return false
	}
	// Two changes do not show in those counts. Both need other code in the function, and that comes with other calls.
	before := l.find(unit, name)
	after := changed.find(unit, name)
	callees := changedCalls(before, after)
	if len(callees) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(fused)), fusedSum.isVague) {
		return false
	}
	// Inlined with a factor of 1, a callee fuses the caller's product in place of its own.
	return !slices.ContainsFunc(callees, func(callee string) bool {
		passed := before.passesProduct[callee] || after.passesProduct[callee]
		return passed && len(l.fusedWith(moved, unit, callee)) > 0
	})
}

// isVague reports whether a sum's two products may have one line, so that it would not show if they changed places.
// So it is within a complex product, and in f(a) + f(b).
func (s fusedSum) isVague() bool { return s.addend != "" && !s.line.isSumBeside(s.addend) }

// find returns a symbol as the unit has it, or else as any other does. It is empty if none does.
func (l *Listing) find(unit, name string) *symbol {
	units := l.symbols[name]
	if len(units) == 0 {
		return &symbol{}
	}
	if units[unit] == nil {
		unit = slices.Min(slices.Collect(maps.Keys(units)))
	}
	return units[unit]
}

// fusedWith counts the fused sums of a function as if the chosen callees were inlined into it.
func (l *Listing) fusedWith(inlined map[string]bool, unit, name string) map[fusedSum]int {
	total := map[fusedSum]int{}
	open := map[string]bool{}
	var include func(name string, times int)
	include = func(name string, times int) {
		open[name] = true
		defer delete(open, name)
		s := l.find(unit, name)
		for fused, count := range s.fused {
			total[fused] += times * count
		}
		for callee, count := range s.calls {
			if inlined[callee] && !open[callee] {
				include(callee, times*count)
			}
		}
	}
	include(name, 1)
	return total
}
