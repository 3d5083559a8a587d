package cc_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

const product = `
void mm(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i*n+j] += a[i*n+k] * b[k*n+j];
}
`

// A project is a folder in which shell commands run, with $CC for facet cc, $CLANG for clang alone and $FACET.
type project struct {
	*testing.T
	dir string
	env []string
}

// try returns all that a command prints, and whether it succeeds.
func (p project) try(command string) (string, bool) {
	cmd := exec.CommandContext(p.Context(), "bash", "-c", command)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

func (p project) run(command string) string {
	p.Helper()
	output, ok := p.try(command)
	require.True(p, ok, "%s\n%s", command, output)
	return output
}

func (p project) write(name, text string) {
	require.NoError(p, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

// likeClang checks that a command, with $C for the compiler, prints and ends the same with clang and then with facet.
func (p project) likeClang(command string) (output string, ok bool) {
	p.Helper()
	want, wantOK := p.try(`C=$CLANG; ` + command)
	output, ok = p.try(`C=$CC; ` + command)
	assert.Equal(p, want, output, command)
	assert.Equal(p, wantOK, ok, command)
	return output, ok
}

func (p project) optimized(file string) bool {
	_, found := p.try(`grep -qa '\.facet' ` + file)
	return found
}

// TestDropIn compares the real command with clang, in all but the speed of what they make.
func TestDropIn(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("these builds are written for Linux on x86-64")
	}
	facet, clang := buildFacet(t), testkit.Clang(t)
	env := []string{"FACET=" + facet, "CC=" + facet + " cc", "CLANG=" + clang, "FACET_CLANG=" + clang, "FACET_FLAGS="}
	for name, test := range map[string]func(project){
		"back-end warnings": testBackEndWarnings, "failures": testFailures, "pipes": testPipes, "colours": testColours,
		"response files": testResponseFiles, "no library": testNoLibrary, "left to clang": testLeftToClang,
		"restraints": testRestraints, "debug information": testDebugInformation, "comdats": testComdats,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(project{t, testkit.WriteFiles(t, map[string]string{"mm.c": product}), env})
		})
	}
}

func testBackEndWarnings(p project) {
	const call = `
__attribute__((warning("avoid this"))) void old(void);
#pragma clang diagnostic %s "-Wattribute-warning"
int f(int unused) { old(); return 0; }
`
	for _, c := range []struct {
		pragma, flags string
		ok            bool
	}{
		{"warning", "-Wextra", true}, {"ignored", "-Werror", true}, {"error", "-Wno-attribute-warning", false},
	} {
		p.write("k.c", product+fmt.Sprintf(call, c.pragma))
		_, ok := p.likeClang("$C -O2 -c k.c " + c.flags)
		assert.Equal(p, c.ok, ok, c)
		assert.Equal(p, c.ok, p.optimized("k.o"), c)
	}

	p.write("frame.c", "void use(char *);\nvoid g(void) { char b[5000]; use(b); }")
	_, ok := p.likeClang("$C -O2 -Werror -Wframe-larger-than=1000 -c frame.c")
	assert.False(p, ok)
	assert.Contains(p, p.run("$CC -O2 -Werror -Wframe-larger-than=100 -c mm.c"), "clang objects to the new code")
	assert.False(p, p.optimized("mm.o"))
}

func testFailures(p project) {
	p.write("front.c", "int f(")
	p.write("back.c", product+`void f(void) { __asm__("nonsense"); }`)
	p.write("good.s", "")
	output, _ := p.likeClang("rm -f *.o; touch front.o back.o; $C -O2 -c front.c back.c good.s mm.c; echo $? *.o")
	assert.True(p, strings.HasSuffix(output, "\n1 good.o mm.o\n"), output)
}

func testPipes(p project) {
	p.write("back.c", product+`void f(void) { __asm__("nonsense"); }`)
	for _, name := range []string{"-", "/dev/stdin", "/dev/fd/0"} {
		p.run("rm -f k.o; cat mm.c | $CC -O2 -c -o k.o -x c " + name)
		assert.True(p, p.optimized("k.o"), name)
		p.likeClang("cat back.c | $C -O2 -c -o k.o -x c " + name)
	}
	assert.Contains(p, p.run("$CC -O2 -c -o k.o -x c <(cat mm.c); nm k.o"), "T mm")
	assert.Contains(p, p.run("echo -O0 -c mm.c | $CC @/dev/stdin; nm mm.o"), "T mm")
}

func testColours(p project) {
	tool(p.T, "script")
	p.write("odd.c", "void f(void) { int unused; }")
	for settings, coloured := range map[string]bool{
		"TERM=xterm $C": true, "TERM=dumb $C": false, "TERM=xterm $C -fno-color-diagnostics": false, "TERM=dumb $C -fcolor-diagnostics": true,
	} {
		output, _ := p.likeClang(`unset NO_COLOR; script -qec "` + settings + ` -O2 -Wall -c odd.c -lm" typescript`)
		assert.Equal(p, coloured, strings.Contains(output, "\x1b["), settings)
	}
}

func testResponseFiles(p project) {
	p.run("mkdir sub")
	p.write("sub/outer", "\uFEFF-O2 -c\r\n@inner '-DA=a  b' \"-DB=\\\"x\\\"\" -DC=c\\ d\r\n")
	p.write("inner", `mm.c -MJ "my entry.json"`)
	entry, _ := p.likeClang("rm -f *.json; $C @sub/outer && cat 'my entry.json'")
	assert.Contains(p, entry, `"file": "mm.c"`)
	assert.True(p, p.optimized("mm.o"))

	p.write("ours", "-O0 -c mm.c -mllvm -polly-reassociate")
	p.run("$CC @ours")
	p.write("self", "@self")
	p.likeClang("$C -O2 -c mm.c @self")

	p.write("main.c", "int main(void) { return LAST; }")
	long := strings.Repeat("x", 140_000) // Linux takes no argument of this length
	p.write("huge", "-DPAD="+long+" -Wl,--undefined="+long+" -DLAST=0 mm.c main.c -o program")
	p.run("$CC -O2 @huge && ./program")
	assert.True(p, p.optimized("program"))
}

func testNoLibrary(p project) {
	p.write("start.c", `
void mm(int, double *, const double *, const double *);
static double a[10000], c[10000];
__attribute__((force_align_arg_pointer)) void _start(void) {
  for (int i = 0; i < 10000; i++) a[i] = 2;
  mm(100, c, a, a);
  __asm__ volatile("syscall" : : "a"(60), "D"(c[0] + c[9999] != 800));
}`)
	for _, build := range []string{
		"$CC -O2 -mllvm -polly-parallel -nostdlib -static mm.c start.c",
		"$CC -O2 -mllvm -polly-parallel -ffreestanding -c mm.c start.c && $CLANG -nostdlib -static mm.o start.o",
		"$CC -O2 -c mm.c start.c && $CLANG -nostdlib -static mm.o start.o",
	} {
		assert.Empty(p, p.run(build+" -o program && ./program"), build)
		assert.True(p, p.optimized("program"), build)
	}
}

func testLeftToClang(p project) {
	for _, flags := range []string{
		"-Os", "-Oz", "--coverage", "-fsanitize=address", "-fsanitize=memory", "-fsanitize=thread", "-fsanitize=dataflow",
		"-fsanitize-coverage=trace-pc",
	} {
		p.likeClang("$C -O2 -fno-sanitize-ignorelist -w -c mm.c " + flags + " && cksum mm.o")
	}
	p.run("$CC -O2 -finstrument-functions -c mm.c")
	assert.False(p, p.optimized("mm.o"))

	for _, flags := range []string{"-g", "-flto=thin", "-flto", "-S -emit-llvm", "-g -gcodeview --target=x86_64-pc-windows-msvc"} {
		build := "$CC -O2 -c mm.c -o out -mno-incremental-linker-compatible -w " + flags + " && cksum out"
		assert.Equal(p, p.run(build), p.run(build), flags)
		assert.True(p, p.optimized("out"), flags)
	}
}

func testRestraints(p project) {
	const vectors = `(mul|add|fmadd\d+)pd`
	for _, c := range []struct{ flags, has, lacks string }{
		{flags: "-O1", has: vectors},
		{flags: "-O2 -fno-vectorize -fno-slp-vectorize", has: `mm\.facet`, lacks: vectors},
		{flags: "-O1 -fno-vectorize", has: `mm\.facet`, lacks: vectors},
		{flags: "-O2 -mno-implicit-float", has: `mm\.facet`, lacks: vectors},
		{flags: "-O2 -fno-unroll-loops", lacks: `mm\.facet`},
		{flags: "-O2 -march=skylake-avx512", has: "zmm"},
		{flags: "-O2 -march=skylake-avx512 -mprefer-vector-width=256", has: vectors + ".*ymm", lacks: "zmm"},
	} {
		code := p.run("$CC -S -o - mm.c " + c.flags)
		assert.Regexp(p, c.has, code, c.flags)
		if c.lacks != "" {
			assert.NotRegexp(p, c.lacks, code, c.flags)
		}
	}
	assert.NotContains(p, p.run("$FACET report mm.c -- -fno-vectorize"), "vectorized")

	p.write("rolled.c", strings.ReplaceAll(product, "for (", `_Pragma("nounroll") for (`))
	p.run("$CC -O2 -c rolled.c")
	assert.False(p, p.optimized("rolled.o"))
	assert.Contains(p, p.run("$FACET report rolled.c"), "Pragma")
}

func testDebugInformation(p project) {
	assert.Empty(p, p.run("$CC -O2 -g -c mm.c"))
	assert.True(p, p.optimized("mm.o"))

	assert.Contains(p, p.run("$CC -O2 -mllvm -polly-report -c mm.c"), "mm.c:3: Start of scop\nmm.c:6: End of scop")
	assert.NotContains(p, p.run("objdump -h mm.o"), ".debug")
}

// testComdats links files that each have a copy of one inline function, in both orders.
func testComdats(p project) {
	const user = `double USER(int n) { static double a[10000], c[10000]; a[0] = 3; mm(n, c, a, a); return c[0]; }`
	p.write("main.cpp", "double one(int), two(int), plain(int);\nint main() { return one(100) + two(100) + plain(100) != 27; }")
	p.run("$CLANG -c main.cpp")
	for _, inlining := range []string{"noinline", "always_inline"} {
		p.write("k.cpp", "inline __attribute__(("+inlining+"))"+strings.Replace(product, "void", "void __attribute__((used))", 1)+user)
		p.run("$CLANG -O2 -DUSER=plain -c k.cpp -o plain.o")
		p.run("for f in one two; do $CC -O2 -g -mllvm -polly-parallel -DUSER=$f -c k.cpp -o $f.o || exit; done")
		objects := []string{"one.o", "two.o", "plain.o"}
		for range 2 {
			symbols := p.run("$CC main.o " + strings.Join(objects, " ") + " -o program && ./program && nm program")
			copies := 1
			if objects[0] == "plain.o" && inlining == "noinline" {
				copies = 0
			}
			assert.Equal(p, copies, strings.Count(symbols, ".facet\n"), "%s %s", inlining, objects)
			slices.Reverse(objects)
		}
	}
}
