package gosrc

import (
	"fmt"
	"slices"
	"strings"
)

// A body is the statements of a Go function. Go rejects variables that are never read, so it drops, when it is printed,
// every assignment whose result reaches no effect. It finds the variables that a statement reads in its text.
type body struct {
	types      map[string]string
	variables  []string
	statements []statement
}

// A statement is one of:
//
//	targets = values      in parallel
//	targets = values[0]   a call with several results, or with effects
//	values[0]             any other line, if there are no targets
//
// An assignment with a condition happens only if that holds.
type statement struct {
	targets, values []string
	condition       string
	isCall          bool
}

func (b *body) declare(name, goType string) string {
	if b.types[name] == "" {
		b.types[name] = goType
		b.variables = append(b.variables, name)
	}
	return name
}

func (b *body) line(format string, args ...any) {
	b.statements = append(b.statements, statement{values: []string{fmt.Sprintf(format, args...)}})
}

func (b *body) assign(target, value string) { b.assignIf("", target, value) }

func (b *body) assignIf(condition, target, value string) {
	b.statements = append(b.statements, statement{targets: []string{target}, values: []string{value}, condition: condition})
}

func (b *body) assignAll(targets, values []string) {
	if len(targets) > 0 {
		b.statements = append(b.statements, statement{targets: targets, values: values})
	}
}

func (b *body) call(targets []string, call string) {
	b.statements = append(b.statements, statement{targets: targets, values: []string{call}, isCall: true})
}

func (b *body) liveVariables() map[string]bool {
	sources := map[string][]string{}
	var work []string
	for _, s := range b.statements {
		if s.isCall || len(s.targets) == 0 {
			work = append(work, s.values[0])
			continue
		}
		for i, target := range s.targets {
			sources[target] = append(sources[target], s.values[i], s.condition)
		}
	}
	live := map[string]bool{}
	for len(work) > 0 {
		text := work[len(work)-1]
		work = work[:len(work)-1]
		for _, word := range identifiers(text) {
			if !live[word] {
				live[word] = true
				work = append(work, sources[word]...)
			}
		}
	}
	return live
}

// removeDead drops what is assigned to variables that nothing needs.
func (b *body) removeDead() {
	live := b.liveVariables()
	var kept []statement
	for _, s := range b.statements {
		var targets, values []string
		for i, target := range s.targets {
			switch {
			case s.isCall && !live[target]:
				targets = append(targets, "_")
			case s.isCall:
				targets = append(targets, target)
			case live[target]:
				targets = append(targets, target)
				values = append(values, s.values[i])
			}
		}
		if s.isCall || len(s.targets) == 0 {
			values = s.values
		}
		s.targets = targets
		s.values = values
		if len(values) > 0 && values[0] != "" {
			kept = append(kept, s)
		}
	}
	b.statements = kept
}

// joinExpressions puts the value of a variable in its place if only the next statement reads it. Nothing lies between
// the two, so the order of effects stays as it is. This shortens the text, for readers and for the compiler.
func (b *body) joinExpressions() {
	const longLine = 160
	mentions := map[string]int{}
	for _, s := range b.statements {
		for _, word := range identifiers(s.String()) {
			mentions[word]++
		}
	}
	var kept []statement
	for _, s := range b.statements {
		for len(kept) > 0 {
			last := kept[len(kept)-1]
			if len(last.targets) != 1 || mentions[last.targets[0]] != 2 || !b.isMovable(last) ||
				len(last.values[0])+len(s.String()) > longLine || !s.substitute(last.targets[0], last.values[0]) {
				break
			}
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, s)
	}
	b.statements = kept
}

// isMovable reports whether an assignment always happens, has no effect, and is not of a constant, which would follow
// other rules inside an expression.
func (b *body) isMovable(s statement) bool {
	return s.condition == "" && !s.isCall && slices.ContainsFunc(identifiers(s.values[0]), func(word string) bool {
		return b.types[word] != "" || word[0] == 'v' // a parameter
	})
}

// substitute replaces the variable that s reads by value, if that is safe and no slower.
func (s *statement) substitute(variable, value string) bool {
	// Work on one side of a condition, or of && or ||, would turn a conditional move into a branch.
	texts := []*string{&s.condition}
	for i := 0; i < len(s.values) && s.condition == ""; i++ {
		texts = append(texts, &s.values[i])
	}
	for _, text := range texts {
		start := wordIndex(*text, variable)
		if start < 0 || strings.Contains(*text, "&&") || strings.Contains(*text, "||") {
			continue
		}
		before := (*text)[:start]
		after := (*text)[start+len(variable):]
		opens := slices.ContainsFunc([]string{"(", ", ", " = ", "if ", "return "}, func(end string) bool { return strings.HasSuffix(before, end) })
		closes := after == "" || after[0] == ')' || after[0] == ',' || strings.HasPrefix(after, " {")
		if alone := (opens || before == "") && closes; !alone && !isPrimary(value) {
			value = "(" + value + ")"
		}
		*text = before + value + after
		return true
	}
	return false
}

// print returns the declarations and statements.
func (b *body) print() string {
	b.removeDead()
	b.joinExpressions()
	var code, out strings.Builder
	for _, s := range b.statements {
		code.WriteString(s.String() + "\n")
	}
	used := wordSet(code.String())
	var types []string
	names := map[string][]string{}
	for _, name := range b.variables {
		if t := b.types[name]; used[name] {
			if names[t] == nil {
				types = append(types, t)
			}
			names[t] = append(names[t], name)
		}
	}
	for _, t := range types {
		for row := range slices.Chunk(names[t], 16) {
			fmt.Fprintf(&out, "var %s %s\n", strings.Join(row, ", "), t)
		}
	}
	return out.String() + code.String()
}

func (s statement) String() string {
	text := strings.Join(s.values, ", ")
	if len(s.targets) > 0 {
		text = strings.Join(s.targets, ", ") + " = " + text
	}
	if s.condition != "" {
		return "if " + s.condition + " {\n" + text + "\n}"
	}
	return text
}
