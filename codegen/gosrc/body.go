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
		b.types[name], b.variables = goType, append(b.variables, name)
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
				live[word], work = true, append(work, sources[word]...)
			}
		}
	}
	return live
}

func (b *body) String() string {
	live := b.liveVariables()
	var out strings.Builder
	var types []string
	names := map[string][]string{}
	for _, name := range b.variables {
		if t := b.types[name]; live[name] {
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
	for _, s := range b.statements {
		if text := s.text(live); text != "" {
			out.WriteString(text + "\n")
		}
	}
	return out.String()
}

func (s statement) text(live map[string]bool) string {
	if len(s.targets) == 0 {
		return s.values[0]
	}
	var targets, values []string
	for i, target := range s.targets {
		switch {
		case s.isCall && !live[target]:
			targets, values = append(targets, "_"), s.values
		case s.isCall:
			targets, values = append(targets, target), s.values
		case live[target]:
			targets, values = append(targets, target), append(values, s.values[i])
		}
	}
	if len(targets) == 0 {
		return ""
	}
	text := strings.Join(targets, ", ") + " = " + strings.Join(values, ", ")
	if s.condition != "" {
		return "if " + s.condition + " {\n" + text + "\n}"
	}
	return text
}
