package llvm_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
)

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := llvm.Parse("in.ll", []byte(text))
	require.NoError(t, err)
	return m
}

func samples(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.ll")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[filepath.Base(path)] = string(text)
	}
	return texts
}

// assertNothingLost lets LLVM say whether text and its copy are the same module.
func assertNothingLost(t *testing.T, text string) {
	t.Helper()
	comments := regexp.MustCompile(`(?m)^; ModuleID.*\n|\s+; preds = .*$`)
	normal := func(text string) string { return comments.ReplaceAllString(testkit.OptPasses(t, text, "verify"), "") }
	assert.Equal(t, normal(text), normal(parse(t, text).String()))
}

func TestRoundTrip(t *testing.T) {
	for name, text := range samples(t) {
		t.Run(name, func(t *testing.T) {
			once := parse(t, text).String()
			assert.Equal(t, once, parse(t, once).String())
			if !strings.Contains(testkit.Run(t, "", testkit.Opt(t), "--version"), "version 22") && name == "modern.ll" {
				t.Skip("this sample needs LLVM 22")
			}
			assertNothingLost(t, text)
		})
	}
}

func TestRoundTripOfClangOutput(t *testing.T) {
	for _, form := range testkit.Forms() {
		assertNothingLost(t, testkit.CompileFile(t, testkit.Testdata("c-hazards", "math_errno.c"), form))
	}
}

func TestLineEndsAndByteOrderMark(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		save := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", end) }
		for _, text := range samples(t) {
			assert.Equal(t, parse(t, text).String(), parse(t, save(text)).String())
		}
		_, err := llvm.Parse("in.ll", []byte(save("; one\n/* two\nthree */\n  four")))
		assert.ErrorContains(t, err, "in.ll:4:3")
	}
	assert.Contains(t, parse(t, "@s = global [1 x i8] c\"\r\"").String(), `c"\0D"`, "a string keeps its bytes")
}

func TestUnmodelledInstructions(t *testing.T) {
	m := parse(t, samples(t)["modern.ll"])
	var others []string
	for _, name := range []string{"memory", "vectors"} {
		for in := range m.Func(name).Instrs() {
			if in.Op == ir.OpOther {
				others = append(others, in.Mnemonic())
				assert.True(t, in.MayWrite())
			}
		}
	}
	assert.Equal(t, strings.Fields("alloca alloca load store cmpxchg atomicrmw fence va_arg ptrtoaddr icmp select getelementptr store extractelement"), others)

	dispatch := m.Func("funclets").Blocks()[1]
	assert.Equal(t, "[handler clean]", fmt.Sprint(dispatch.Succs()))
	assert.True(t, m.Func("resolver").Pinned())
	assert.True(t, m.Func("control").Blocks()[2].AddressTaken())
	assert.Equal(t, ir.Pos{File: "café.c", Line: 3, Col: 7}, m.Func("debugged").Entry().First().Pos)
}

func TestErrors(t *testing.T) {
	body := func(lines ...string) string {
		return "define i32 @f(i32 %x, ptr %p) {\n" + strings.Join(lines, "\n") + "\n}\n"
	}
	var doubling strings.Builder
	doubling.WriteString("%t0 = type { i8 }\n")
	for i := range 60 {
		fmt.Fprintf(&doubling, "%%t%d = type { %%t%d, %%t%d }\n", i+1, i, i)
	}
	for _, c := range []struct{ text, where, message string }{
		{"BC\xC0\xDE\x35\x14", "1:1", "llvm-dis"},
		{"\xFF\xFEd\x00", "1:1", "UTF-16"},
		{"int main(void) {}", "1:1", "expected a definition"},
		{"@s = global [1 x i8] c\"a\n", "1:23", "no closing quote"},
		{"@g = global i8 0\n@g = global i8 0", "2:1", "defined twice"},
		{"@g = global [2 x i8] [i8 1]", "1:22", "has 2 members, not 1"},
		{"@g = global float 0.1", "1:19", "not a constant of type float"},
		{"%a = type { %b }\n%b = type { %a }", "2:13", "contains itself"},
		{"target datalayout = \"i64:7\"", "1:21", "malformed entry"},
		{"declare void @f(ptr align(i8))", "1:27", "expected an alignment"},
		{"!0 = !{!1}", "1:8", "!1 is not defined"},
		{"define void @f() {\n  ret void\n", "3:1", "found the end of the file"},
		{body("  ret i32 %y"), "2:11", "%y is not defined"},
		{body("  ret i64 0"), "2:3", "has type i64, but i32 is needed"},
		{body("  ret i32 %p"), "2:11", "%p has type ptr"},
		{body("  br label %nowhere"), "2:12", "is not defined"},
		{body("  %y = add i32 %x, 1"), "3:1", "does not end with a terminator"},
		{body("  %y = fadd i32 %x, %x", "  ret i32 %y"), "2:3", "needs floating-point"},
		{body("  %y = add exact i32 %x, %x", "  ret i32 %y"), "2:3", "exact is not allowed"},
		{body("  %y = zext i32 %x to i8", "  ret i32 0"), "2:3", "cannot convert"},
		{body("  %y = getelementptr {i8}, ptr %p, i32 0, i32 1", "  ret i32 0"), "2:3", "names a field"},
		{body("  %y = load i32, ptr %p, align 3", "  ret i32 0"), "2:3", "power of two"},
		{body("  %y = call i32 (i32, ptr) @f(i32 1)", "  ret i32 0"), "2:3", "1 arguments"},
		{body("  %y = add i32 %z, 1", "  %z = add i32 %x, 1", "  ret i32 %y"), "2:3", "%z is not defined on every path"},
		{body("  br i1 true, label %a, label %b", "a:", "  %y = add i32 %x, 1", "  br label %b", "b:", "  ret i32 %y"), "7:3", "every path"},
		{body("  br i1 true, label %a, label %a", "a:", "  %y = phi i32 [0, %0]", "  ret i32 %y"), "4:3", "no entry for the edge"},
		{body("a:", "  br label %a"), "3:3", "entry block"},
		{body("  %2 = add i32 %x, 1", "  %1 = add i32 %x, 1", "  ret i32 0"), "3:3", "out of order"},
		{"@g = external global " + strings.Repeat("[1 x ", 1e5), "1:2522", "limit of 500"},
		{"@g = global i8 " + strings.Repeat("add (i8 ", 1e5), "1:4013", "limit of 500"},
		{"!0 = " + strings.Repeat("!{", 1e5), "1:1006", "limit of 500"},
		{"@a = alias i8, ptr @b\n@b = alias i8, getelementptr (i8, ptr @a, i64 1)", "1:1", "cannot form a cycle"},
		{"@g = global i8 0, align 3", "1:1", "power of two"},
		{"@g = external global [4294967296 x [4294967296 x i8]]", "1:22", "2^61 bytes"},
		{"@g = global i99999 " + strings.Repeat("9", 1e6), "1:20", "limit of 20000 digits"},
		{"%o = type opaque\n" + body("  %y = alloca { i8, [2 x %o] }", "  ret i32 0"), "3:3", "needs a sized type"},
		{"declare i32 @llvm.smin.i32(i32)\n" + body("  %y = call i32 @llvm.smin.i32(i32 1)", "  ret i32 0"), "3:3", "llvm.smin cannot have type i32 (i32)"},
		{body("  switch i32 %x, label %a [i32 undef, label %a]", "a:", "  ret i32 0"), "2:3", "integer constants"},
		{body("  switch i32 %x, label %a [i32 1, label %a i32 u0x1, label %a]", "a:", "  ret i32 0"), "2:3", "distinct"},
		{body("  %y = getelementptr [2 x i8], ptr %p, <2 x i8> undef, <4 x i8> undef", "  ret i32 0"), "2:3", "one length"},
		{"define void @f() !dbg !0 {\n  ret void, !dbg !DILocation(scope: !1)\n}\n!0 = !DISubprogram()\n!1 = !DILexicalBlock(scope: !1)", "2:3", "its own scope"},
		{chain(1000, "%%t%[1]d = type { %%t%[2]d }\n") + "%t1000 = type {}", "501:16", "limit of 500"},
		{"%t0 = type {}\n" + chain(1000, "%%t%[2]d = type { %%t%[1]d }\n"), "502:14", "limits of 500"},
		{chain(1000, "%%t%[1]d = type %%t%[2]d\n") + "%t1000 = type i8", "501:14", "limit of 500"},
		{"%\"\x00A\" = type {}", "1:1", "NUL"},
		{`declare void @"a\00"()`, "1:14", "NUL"},
		{body(`"\00b":`, "  ret i32 0"), "2:1", "NUL"},
		{doubling.String(), "24:13", "past the limits"},
	} {
		_, err := llvm.Parse("bad.ll", []byte(c.text))
		var positioned *ir.Error
		if assert.ErrorAs(t, err, &positioned, c.message) {
			assert.Equal(t, "bad.ll:"+c.where, positioned.Pos.String(), c.message)
			assert.Contains(t, positioned.Message, c.message)
		}
	}
}

// chain repeats a format, with each number below n and the next.
func chain(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLongChainsNeedLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const n = 20_000
	for end, text := range map[string]string{
		"!20000 = !{}":          "!root = !{!0}\n" + chain(n, "!%d = !{!%d}\n"),
		"@a20000 = global i8 0": chain(n, "@a%d = alias i8, ptr @a%d\n"),
		`!20000 = !DISubprogram(name: "f")`: "define void @f() !dbg !20000 {\n  ret void, !dbg !DILocation(scope: !0)\n}\n" +
			chain(n, "!%d = !DILexicalBlock(scope: !%d)\n"),
	} {
		assert.Greater(t, strings.Count(parse(t, text+end).String(), " = "), n, end)
	}
}

func TestUnnamedSymbolsAreNumberedInOrder(t *testing.T) {
	m := parse(t, "declare void @0()\n@1 = global ptr @0")
	assert.Equal(t, "@0 = global ptr @1\n\ndeclare void @1()\n\n", m.String())
}

func TestRespelledTypesStayApartFromWords(t *testing.T) {
	m := parse(t, "define void @f(%e*%p) {\n  store volatile%e*null,%e**%p\n  ret void\n}")
	assert.Contains(t, m.String(), "store volatile ptr null,ptr %p")
}

func FuzzParse(f *testing.F) {
	for _, text := range samples(f) {
		f.Add([]byte(text))
		for part := range strings.SplitSeq(text, "\n\n") {
			f.Add([]byte(part))
		}
	}
	f.Fuzz(checkParse)
}

// checkParse wants a positioned error, or a module whose text parses and prints the same again.
func checkParse(t *testing.T, text []byte) {
	m, err := llvm.Parse("fuzz.ll", text)
	if err != nil {
		require.Regexp(t, `^fuzz\.ll:\d+:\d+: `, err.Error())
		return
	}
	var printed bytes.Buffer
	require.NoError(t, llvm.Print(&printed, m))
	again, err := llvm.Parse("again.ll", printed.Bytes())
	require.NoError(t, err, "%s", text)
	require.Equal(t, printed.String(), again.String())
}

func TestEveryTokenDropped(t *testing.T) {
	token := regexp.MustCompile(`[-\w.%@!#$]+|\S`)
	for _, text := range samples(t) {
		for _, at := range token.FindAllStringIndex(text, -1) {
			checkParse(t, []byte(text[:at[0]]+text[at[1]:]))
		}
	}
}

func BenchmarkParseAndPrint(b *testing.B) {
	text := []byte(testkit.CompileFile(b, testkit.Testdata("c-hazards", "matmul_shapes.c"), testkit.RawDebug))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_ = parse(b, string(text)).String()
	}
}

func BenchmarkLargeTable(b *testing.B) {
	text := "@table = constant [1000001 x i32] [" + chain(1e6, "i32 %[2]d, ") + "i32 0]"
	b.ReportAllocs()
	for b.Loop() {
		_ = parse(b, text).String()
	}
}

func Example() {
	m, err := llvm.Parse("twice.ll", []byte(`
		define i32 @twice(i32* %p) {
		  %x = load i32, i32* %p
		  %y = shl nsw i32 %x, 1
		  ret i32 %y
		}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	if err := llvm.Print(os.Stdout, m); err != nil {
		fmt.Println(err)
	}
	// Output:
	// define i32 @twice(ptr %p) {
	//   %x = load i32, ptr %p
	//   %y = shl nsw i32 %x, 1
	//   ret i32 %y
	// }
}
