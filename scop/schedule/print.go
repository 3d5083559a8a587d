package schedule

import (
	"fmt"
	"strings"
)

// String prints the tree as nested loops, each with its function of the statements inside it.
func (t *Tree) String() string {
	var text strings.Builder
	for _, name := range t.Forwarded {
		fmt.Fprintln(&text, name, "is computed where it is read")
	}
	for _, d := range t.Detached {
		fmt.Fprintln(&text, d)
	}
	for _, c := range t.Cuts {
		fmt.Fprintln(&text, c)
	}
	for _, o := range t.Openings {
		fmt.Fprintln(&text, o)
	}
	for _, p := range t.Private {
		fmt.Fprintln(&text, p)
	}
	for _, split := range t.Splits {
		fmt.Fprintln(&text, split)
	}
	for _, name := range t.Shrunk {
		fmt.Fprintln(&text, name, "lives in scratch memory")
	}
	printNode(&text, t.Root, "")
	if t.Otherwise != nil {
		fmt.Fprint(&text, "otherwise\n", t.Otherwise)
	}
	return text.String()
}

func printNode(text *strings.Builder, node Node, indent string) {
	switch node := node.(type) {
	case *Leaf:
		text.WriteString(indent + node.Stmt + "\n")
	case *Sequence:
		for _, child := range node.Children {
			printNode(text, child, indent)
		}
	case *Band:
		for i, loop := range node.Loops {
			var functions []string
			for _, stmt := range node.Stmts() {
				f := loop.At[stmt].String()
				f = f[strings.IndexByte(f, '{')+1:]
				functions = append(functions, strings.Trim(f, " }"))
			}
			fmt.Fprintf(text, "%sfor { %s }%s\n", indent, strings.Join(functions, "; "), node.remarks(i))
			indent += "  "
		}
		printNode(text, node.Child, indent)
	}
}

func (b *Band) remarks(i int) (text string) {
	loop := b.Loops[i]
	if loop.Kind != Sequential {
		text += " " + loop.Kind.String()
	}
	if loop.Lanes > 0 {
		text += fmt.Sprintf("(%d)", loop.Lanes)
	}
	if loop.Packs {
		text += " packing"
	}
	if loop.InOrder {
		text += " in order"
	}
	if loop.MinWork > 0 {
		text += fmt.Sprintf("(from %d operations)", loop.MinWork)
	}
	for _, tile := range loop.Registers {
		text += " " + tile.String()
	}
	if i == 0 && b.Permutable && len(b.Loops) > 1 {
		text += fmt.Sprintf(" permutable(%d)", len(b.Loops))
	}
	return text
}
