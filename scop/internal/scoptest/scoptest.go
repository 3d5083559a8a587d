// Package scoptest builds models for tests from a short notation, and runs them point by point.
package scoptest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

type parser struct {
	model  *scop.Scop
	prefix string // of every set: "[n, m] -> "
	lines  []string
	access *regexp.Regexp
}

// Parse returns the model of a nest such as
//
//	for i: 0 <= i < n
//	  S: sum[] = zero[]
//	  for j: 0 <= j < n
//	    T: sum[] = sum[] + a[i, j] if j != i
//
// Indentation gives the nesting, and conditions and subscripts are in isl's notation. Whatever is
// left of "=" is written, and of "?=" perhaps written. A subscript "*" stands for any value.
// The statements have no body. Parse panics on a mistake.
func Parse(params, text string) *scop.Scop {
	p := &parser{model: &scop.Scop{Params: strings.Fields(params)}, access: regexp.MustCompile(`(\w+)\[([^\]]*)\]`)}
	p.prefix = "[" + strings.Join(p.model.Params, ", ") + "] -> "
	p.lines = slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	p.model.Context = iset.Universe(iset.ParamSpace(p.model.Params...))
	root := p.block(nil, []string{"0 <= 0"})
	var domains []iset.Set
	for _, stmt := range p.model.Stmts {
		domains = append(domains, stmt.Domain)
	}
	p.model.Schedule = &schedule.Tree{Domain: iset.NewUnionSet(domains...), Root: root}
	return p.model
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (p *parser) block(counters, conditions []string) schedule.Node {
	var children []schedule.Node
	for level := indent(p.lines[0]); len(p.lines) > 0 && indent(p.lines[0]) == level; {
		head, rest, _ := strings.Cut(strings.TrimSpace(p.lines[0]), ":")
		p.lines = p.lines[1:]
		counter, isLoop := strings.CutPrefix(head, "for ")
		if !isLoop {
			children = append(children, p.statement(head, rest, counters, conditions))
			continue
		}
		first := len(p.model.Stmts)
		child := p.block(append(slices.Clip(counters), counter), append(slices.Clip(conditions), rest))
		loop := schedule.Loop{At: map[string]iset.PwAff{}}
		for _, stmt := range p.model.Stmts[first:] {
			loop.At[stmt.Name] = iset.Var(stmt.Domain.Space(), len(counters))
		}
		children = append(children, &schedule.Band{Loops: []schedule.Loop{loop}, Child: child})
	}
	if len(children) == 1 {
		return children[0]
	}
	return &schedule.Sequence{Children: children}
}

func (p *parser) statement(name, text string, counters, conditions []string) schedule.Node {
	text, condition, guarded := strings.Cut(text, " if ")
	if guarded {
		conditions = append(slices.Clip(conditions), condition)
	}
	tuple := name + "[" + strings.Join(counters, ", ") + "]"
	stmt := &scop.Stmt{Name: name, Domain: iset.MustParseSet(p.prefix + "{ " + tuple + " : (" + strings.Join(conditions, ") and (") + ") }")}
	written, read, _ := strings.Cut(text, "=")
	kind := scop.MustWrite
	if strings.HasSuffix(written, "?") {
		kind = scop.MayWrite
	}
	p.accesses(stmt, tuple, read, scop.Read)
	p.accesses(stmt, tuple, written, kind)
	p.model.Stmts = append(p.model.Stmts, stmt)
	return &schedule.Leaf{Stmt: name}
}

func (p *parser) accesses(stmt *scop.Stmt, tuple, text string, kind scop.AccessKind) {
	for _, match := range p.access.FindAllStringSubmatch(text, -1) {
		access := &scop.Access{Stmt: stmt, Kind: kind, Approximate: strings.Contains(match[2], "*")}
		var outputs []string
		conditions := []string{"0 <= 0"}
		for i, subscript := range strings.FieldsFunc(match[2], func(r rune) bool { return r == ',' }) {
			outputs = append(outputs, fmt.Sprint("out", i))
			if strings.TrimSpace(subscript) == "*" {
				conditions = append(conditions, fmt.Sprintf("-2 <= out%d <= 9", i))
				subscript = "0"
			} else {
				conditions = append(conditions, fmt.Sprintf("out%d = %s", i, subscript))
			}
			access.Subscripts = append(access.Subscripts, iset.MustParsePwAff(p.prefix+"{ "+tuple+" -> [("+subscript+")] }"))
		}
		access.Array = p.array(match[1], len(outputs))
		access.Relation = iset.MustParseMap(fmt.Sprintf("%s{ %s -> %s[%s] : %s }",
			p.prefix, tuple, match[1], strings.Join(outputs, ", "), strings.Join(conditions, " and ")))
		stmt.Accesses = append(stmt.Accesses, access)
	}
}

func (p *parser) array(name string, dims int) *scop.Array {
	for _, array := range p.model.Arrays {
		if array.Name == name {
			return array
		}
	}
	array := &scop.Array{Name: name, Dims: dims, Elem: ir.F64}
	if dims == 0 {
		array.Kind = scop.Scalar
	}
	p.model.Arrays = append(p.model.Arrays, array)
	return array
}
