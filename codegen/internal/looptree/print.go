package looptree

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/facet/facet/scop/schedule"
)

type printer struct {
	strings.Builder
	params []string
}

// String prints the tree as C-like text, with counters named c0, c1 and so on.
func (t *Tree) String() string {
	p := &printer{params: t.Params}
	p.nodes(t.Body, "")
	return p.String()
}

func (p *printer) nodes(nodes []Node, indent string) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *For:
			p.loop(n, indent)
		case *If:
			p.block("if ("+p.conds(n.When)+")", n.Body, indent)
		case *Run:
			p.WriteString(indent + n.Stmt.Name + "(" + strings.Join(p.exprs(n.Instance), ", ") + ");\n")
		}
	}
}

func (p *printer) block(header string, body []Node, indent string) {
	if len(body) == 1 {
		p.WriteString(indent + header + "\n")
		p.nodes(body, indent+"  ")
		return
	}
	p.WriteString(indent + header + " {\n")
	p.nodes(body, indent+"  ")
	p.WriteString(indent + "}\n")
}

func (p *printer) loop(f *For, indent string) {
	if note := map[schedule.LoopKind]string{schedule.Parallel: "threads", schedule.Vector: "vectors", schedule.Unrolled: "unrolled"}[f.Kind]; note != "" {
		p.WriteString(indent + "// " + note + "\n")
	}
	for _, t := range f.Tiles {
		note := fmt.Sprintf("%s// %s in register tiles of %d x %d", indent, t.Stmt, max(t.Rows, 1), max(t.Vectors*t.Lanes, 1))
		if t.Pack != nil {
			note += ", with packed operands"
		}
		p.WriteString(note + "\n")
	}
	lower := p.exprs(f.Lower)
	upper := p.exprs(f.Upper)
	var firsts, lasts []string
	for _, r := range f.Hull {
		firsts = append(firsts, call("max", p.exprs(r.Lower)))
		lasts = append(lasts, call("min", p.exprs(r.Upper)))
	}
	if len(f.Hull) > 0 && len(f.Hull[0].Lower) > 0 {
		lower = append(lower, call("min", firsts))
	}
	if len(f.Hull) > 0 && len(f.Hull[0].Upper) > 0 {
		upper = append(upper, call("max", lasts))
	}
	name := p.name(f.Var)
	first := call("max", lower)
	step := "++"
	if f.Step > 1 {
		first = fmt.Sprintf("align(%s, %s, %d)", first, p.expr(f.Phase), f.Step)
		step = fmt.Sprintf(" += %d", f.Step)
	}
	header := fmt.Sprintf("for (%s = %s; %s <= %s; %s%s)", name, first, name, call("min", upper), name, step)
	if f.Once() {
		header = fmt.Sprintf("with (%s = %s)", name, first)
	}
	p.block(header, f.Body, indent)
}

func call(name string, args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (p *printer) name(v int) string {
	if v < len(p.params) {
		return p.params[v]
	}
	return "c" + strconv.Itoa(v-len(p.params))
}

func (p *printer) conds(conds []Cond) string {
	parts := make([]string, len(conds))
	for i, c := range conds {
		left, right := c.Expr.Sides()
		op := " >= "
		if c.Equal {
			op = " == "
		}
		parts[i] = p.expr(left) + op + p.expr(right)
	}
	return strings.Join(parts, " && ")
}

func (p *printer) exprs(exprs []Expr) []string {
	out := make([]string, len(exprs))
	for i, e := range exprs {
		out[i] = p.expr(e)
	}
	return out
}

func (p *printer) expr(e Expr) string {
	var text string
	term := func(coef int64, atom string) {
		switch {
		case coef == 0:
			return
		case text != "" && coef > 0:
			text += " + "
		case text != "":
			text += " - "
		case coef < 0:
			text = "-"
		}
		size := strconv.FormatInt(max(coef, -coef), 10)
		switch {
		case atom == "":
			text += size
		case size == "1":
			text += atom
		default:
			text += size + "*" + atom
		}
	}
	for v, c := range e.Coefs() {
		term(c, p.name(v))
	}
	for _, f := range e.Floors {
		term(f.Coef.Clamped(), fmt.Sprintf("floord(%s, %v)", p.expr(f.Num), f.Den))
	}
	term(e.Const(), "")
	if text == "" {
		return "0"
	}
	return text
}
