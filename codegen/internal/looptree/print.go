package looptree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/scop/schedule"
)

type printer struct {
	strings.Builder
	params int
	truths map[int]bool
	names  []string // of the parameters, and of the counters of the open loops
}

// String prints the tree as C-like text. A counter has its name in the source if it has one, and is otherwise c0, c1 and
// so on.
func (t *Tree) String() string { return t.Text(t.Params, nil) }

// Text is String with other names for the parameters, of which some are truth values.
func (t *Tree) Text(params []string, truths map[int]bool) string {
	p := &printer{params: len(params), truths: truths, names: slices.Clone(params)}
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
		if t.HasRowsInLanes() {
			note += ", with rows in lanes"
		}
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
	name := counterName(f)
	if name == "" || slices.Contains(p.names[:f.Var], name) {
		name = "c" + strconv.Itoa(f.Var-p.params)
	}
	p.names = append(p.names[:f.Var], name)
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

// counterName returns the source's name for a loop's counter, that name with "_tile" for a loop over tiles of it, or "".
func counterName(f *For) (name string) {
	var tiled *For
	Walk(f.Body, func(n Node) {
		switch n := n.(type) {
		case *Run:
			d := slices.IndexFunc(n.Instance, variable(f.Var).Equal)
			if d >= 0 && len(n.Stmt.Loops) == len(n.Instance) {
				name = cmp.Or(name, n.Stmt.Loops[d].Counter)
			}
		case *For:
			startsTile := func(e Expr) bool {
				size := e.coef(f.Var)
				return size.Clamped() > 1 && e.Equal(Expr{}.plus(size, variable(f.Var)))
			}
			if tiled == nil && slices.ContainsFunc(n.Lower, startsTile) {
				tiled = n
			}
		}
	})
	if name == "" && tiled != nil {
		if inner := counterName(tiled); inner != "" {
			return inner + "_tile"
		}
	}
	return name
}

func (p *printer) conds(conds []Cond) string {
	var parts []string
	for _, c := range conds {
		if v := c.Expr.LastVar(); p.truths[v] && len(c.Expr.Floors) == 0 && !c.Expr.row.HasAny(1, 1+v) {
			holdsAt := func(x int64) bool {
				value := c.Expr.Const() + x*c.Expr.coef(v).Clamped()
				return value == 0 || value > 0 && !c.Equal
			}
			switch {
			case holdsAt(0) && holdsAt(1):
				continue
			case holdsAt(1):
				parts = append(parts, p.names[v])
				continue
			case holdsAt(0):
				parts = append(parts, "!"+p.names[v])
				continue
			}
		}
		left, right := c.Expr.Sides()
		op := " >= "
		if c.Equal {
			op = " == "
		}
		parts = append(parts, p.expr(left)+op+p.expr(right))
	}
	return cmp.Or(strings.Join(parts, " && "), "true")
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
		term(c, p.names[v])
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
