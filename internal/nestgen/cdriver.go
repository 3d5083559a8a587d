package nestgen

import (
	"fmt"
	"strings"
)

// KernelName is the name that drivers give to program i.
func KernelName(i int) string { return fmt.Sprint("kernel", i) }

const cRuntime = `#include <stdio.h>
#include <stdlib.h>
static unsigned long hash;
#define FILL(T, scale, b, n) ({ T *p = malloc((n) * sizeof(T)); \
	for (int i = 0; i < (n); i++) p[i] = (T)(((int)(((unsigned)(i + 131*(b) + 1) * 2654435761u >> 16) % 23) - 9) * scale); p; })
#define DIGEST(p, n) ({ for (int i = 0; i < (n); i++) { unsigned long bits = 0; \
	if (p[i] == p[i]) __builtin_memcpy(&bits, p + i, sizeof *p); \
	hash = (hash ^ bits ^ bits >> 32) * 1099511628211ul; } free(p); })
static void *table(void *first, long rows, long pitch) {
	char **t = malloc(rows * sizeof *t);
	for (long r = 0; r < rows; r++) t[r] = (char *)first + r * pitch;
	return t;
}
`

// CDriver returns a C file whose main calls each program on its inputs, and prints
// one line for each program, with a hash of memory after each call. All NaNs hash
// alike. With an argument, it starts at that program.
func CDriver(programs []*Program) string {
	var text strings.Builder
	text.WriteString(cRuntime)
	types := cDialect().types
	for i, p := range programs {
		fmt.Fprintf(&text, "void %s(%s, %[2]s, %[2]s%s);\n", KernelName(i), types[p.sizeType], strings.Repeat(", void *", len(p.Arrays)))
		fmt.Fprintf(&text, "static void run%d(void) {\n", i)
		for _, in := range p.Inputs() {
			text.WriteString("\t{\n")
			for b, buffer := range in.Buffers {
				fmt.Fprintf(&text, "\t%s *b%d = FILL(%[1]s, %[3]v, %[2]d, %[4]d);\n", types[buffer.Elem], b, fillScale(buffer.Elem), buffer.Len)
			}
			fmt.Fprintf(&text, "\t%s(%d, %d, %d", KernelName(i), in.Sizes[0], in.Sizes[1], in.Sizes[2])
			for k, at := range in.Arrays {
				if a := p.Arrays[k]; a.Rows {
					fmt.Fprintf(&text, ", table(b%d + %d, %d, %d)", at.Buffer, at.Offset, at.Rows, at.Pitch*a.Elem.Bytes())
				} else {
					fmt.Fprintf(&text, ", b%d + %d", at.Buffer, at.Offset)
				}
			}
			text.WriteString(");\n\thash = 1;\n")
			for b, buffer := range in.Buffers {
				fmt.Fprintf(&text, "\tDIGEST(b%d, %d);\n", b, buffer.Len)
			}
			text.WriteString("\tprintf(\"%lx \", hash);\n\t}\n")
		}
		text.WriteString("\tputs(\"\");\n\tfflush(stdout);\n}\n")
	}
	text.WriteString("int main(int argc, char **argv) {\n\tswitch (argc > 1 ? atoi(argv[1]) : 0) {\n")
	for i := range programs {
		fmt.Fprintf(&text, "\tcase %d: run%[1]d();\n", i)
	}
	return text.String() + "\t}\n}\n"
}

func fillScale(t Type) float64 {
	if t.IsFloat() {
		return FillScale
	}
	return 1
}
