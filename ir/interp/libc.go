package interp

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// external calls a declared function and returns the words of its result.
func (m *Machine) external(name string, call *ir.Instr, args []uint64) []uint64 {
	t := call.Type()
	if f := m.options.Externals[name]; f != nil {
		values := make([]Value, len(call.CallArgs()))
		for i, arg := range call.CallArgs() {
			values[i], args = unflatten(arg.Type(), args), args[wordCount(arg.Type()):]
		}
		result, err := f(m, values)
		if err != nil {
			panic(fault{err})
		}
		return m.flatten([]Value{result}, []ir.Type{t})
	}
	builtIn := m.libc
	if t.IsFloat() {
		builtIn = func(name string, args []uint64) (uint64, bool) { return m.libm(name, t, args) }
	}
	result, ok := builtIn(name, args)
	if !ok {
		fail(ErrUnsupported, "@%s is not defined, built in or among Options.Externals", name)
	}
	return []uint64{result & lowBits(width(t))}
}

func (m *Machine) libc(name string, args []uint64) (result uint64, known bool) {
	switch name {
	case "facet.alloc":
		result = m.tryAllocate(args[0], scratchObject)
	case "facet.free":
		m.free(args[0], scratchObject)
	case "facet.parallel_for":
		m.parallelFor(args[0], args[1], int64(args[2]))
	case "malloc":
		result = m.tryAllocate(args[0], heapObject)
	case "aligned_alloc":
		result = m.tryAllocate(args[1], heapObject)
	case "calloc":
		result = m.tryAllocate(min(args[0], maxObject)*min(args[1], maxObject), heapObject)
		clear(m.object(result).data)
	case "realloc":
		if result = m.tryAllocate(args[1], heapObject); result != 0 {
			copy(m.object(result).data, m.object(args[0]).data)
			m.free(args[0], heapObject)
		}
	case "free":
		m.free(args[0], heapObject)
	case "memcpy", "memmove":
		m.move(args[0], args[1], int64(args[2]), name == "memmove")
		result = args[0]
	case "memset":
		fill(m.writable(args[0], int64(args[2])), byte(args[1]))
		result = args[0]
	case "memcmp", "bcmp":
		result = uint64(bytes.Compare(m.readable(args[0], int64(args[2])), m.readable(args[1], int64(args[2]))))
	case "strlen":
		result = uint64(len(m.cString(args[0])))
	case "abs":
		result = unaryIntrinsic(intrinsic.Abs, ir.I32)(args[0])
	case "labs", "llabs":
		result = unaryIntrinsic(intrinsic.Abs, ir.I64)(args[0])
	case "__errno_location", "__error":
		result = m.errnoAddress()
	case "printf":
		result = m.print(m.format(m.cString(args[0]), args[1:]))
	case "puts":
		result = m.print(m.cString(args[0]) + "\n")
	case "putchar":
		m.print(string([]byte{byte(args[0])}))
		result = args[0]
	case "abort", "__assert_fail":
		fail(ErrTrap, "the program called %s", name)
	default:
		return 0, false
	}
	return result, true
}

func (m *Machine) tryAllocate(size uint64, kind objectKind) uint64 {
	if size >= maxObject {
		return 0
	}
	return m.allocate(int64(size), kind)
}

func (m *Machine) errnoAddress() uint64 {
	if m.errno == 0 {
		m.errno = m.allocate(4, staticObject)
	}
	return m.errno
}

func (m *Machine) parallelFor(body, context uint64, count int64) {
	f := m.functionAt(body, ir.FuncType(ir.Void, ir.Ptr, ir.I64))
	if f.source.IsDecl() {
		fail(ErrUnsupported, "the parallel body %s is not defined", f.source.Ref())
	}
	for i := range count {
		if m.options.ReverseParallel {
			i = count - 1 - i
		}
		m.run(f, []uint64{context, uint64(i)}, nil)
	}
}

func (m *Machine) print(text string) uint64 {
	if _, err := io.WriteString(m.options.Stdout, text); err != nil {
		panic(fault{err})
	}
	return uint64(len(text))
}

// format does printf's work.
func (m *Machine) format(format string, args []uint64) string {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.WriteString(plain)
		end := strings.IndexFunc(rest, func(r rune) bool { return !strings.ContainsRune("-+ #.0123456789hlzjt", r) })
		if !found || end < 0 {
			return out.String()
		}
		switch format = rest[end+1:]; {
		case rest[end] == '%':
			out.WriteByte('%')
		case len(args) == 0:
			fail(ErrTrap, "printf has too few arguments")
		default:
			out.WriteString(m.convert(rest[:end], rest[end], args[0]))
			args = args[1:]
		}
	}
}

// convert formats one argument. modifiers is what stands between the percent sign and the verb.
func (m *Machine) convert(modifiers string, verb byte, arg uint64) string {
	spec := "%" + strings.TrimRight(modifiers, "hlzjt")
	bits := 32 >> strings.Count(modifiers, "h")
	if strings.ContainsAny(modifiers, "lzjt") {
		bits = 64
	}
	switch verb {
	case 'd', 'i':
		return fmt.Sprintf(spec+"d", signExtend(arg, bits))
	case 'u':
		return fmt.Sprintf(spec+"d", arg&lowBits(bits))
	case 'x', 'X', 'o':
		return fmt.Sprintf(spec+string(verb), arg&lowBits(bits))
	case 'c':
		return fmt.Sprintf(spec+"s", []byte{byte(arg)})
	case 's':
		return fmt.Sprintf(spec+"s", m.cString(arg))
	case 'e', 'E', 'f', 'g', 'G':
		if !strings.Contains(spec, ".") {
			spec += ".6"
		}
		return strings.NewReplacer("+Inf", "inf", "Inf", "inf", "NaN", "nan").Replace(fmt.Sprintf(spec+string(verb), math.Float64frombits(arg)))
	}
	fail(ErrUnsupported, "printf's %%%s%c", modifiers, verb)
	return ""
}
