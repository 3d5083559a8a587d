package detect_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/rules"
)

// loopAround returns a function whose one loop has the given body, and then goes on to the tail.
// The body may end the block, and must then start another.
func loopAround(body, tail string) string {
	return `declare void @exit(i32) noreturn
declare void @opaque()
define void @f(i32 %n, ptr %a, ptr addrspace(1) %far) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %cell = getelementptr inbounds i32, ptr %a, i32 %i
  %x = load i32, ptr %cell
  %late = icmp sgt i32 %i, 99
  ` + body + `
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %after
after:
  ` + tail + "\n}"
}

func TestKindsNameTheirInstruction(t *testing.T) {
	const leaves = "br i1 %late, label %fail, label %rest\nrest:"
	for _, c := range []struct {
		kind       rules.Kind
		body, tail string
		whole      bool
	}{
		{kind: rules.UnknownInst, body: "%v = va_arg ptr %a, i32 ; here", tail: "ret void"},
		{kind: rules.UnknownInst, body: "store i32 %x, ptr addrspace(1) %far ; here", tail: "ret void"},
		{kind: rules.InvalidTerminator, body: "indirectbr ptr %a, [label %rest] ; here\nrest:", tail: "ret void"},
		{kind: rules.InvalidTerminator, body: `callbr void asm "", "!i"() to label %rest [label %latch] ; here` + "\nrest:", tail: "ret void"},
		{kind: rules.UnreachableInExit, tail: "unreachable ; here", whole: true},
		{kind: rules.ErrorBlock, body: leaves, tail: `br i1 %more, label %fail, label %end
fail:
  call void @exit(i32 %x) ; here
  unreachable
end:
  ret void`},
		// The error path leads to where a later loop ends in the ordinary way.
		{kind: rules.ErrorBlock, body: leaves, tail: `br label %later
later:
  %j = phi i32 [ 0, %after ], [ %j.next, %later ]
  %j.next = add nsw i32 %j, 1
  store i32 %j, ptr %a
  %again = icmp slt i32 %j.next, %j
  call void @opaque()
  br i1 %again, label %later, label %end
fail:
  br label %end
end:
  call void @exit(i32 %x) ; here
  unreachable`},
	} {
		text := loopAround(c.body, c.tail)
		f, options := parse(t, text).Func("f"), detect.Options{ProcessUnprofitable: true}
		rejections := find(f, options).Rejections
		if c.whole {
			_, rejection := detect.Whole(f, detect.Analyses{}, options)
			rejections = []*detect.Rejection{rejection}
		}
		require.NotEmpty(t, rejections, text)
		before, _, _ := strings.Cut(text, "; here")
		assert.Equal(t, c.kind, rejections[0].Kind, text)
		assert.Equal(t, 1+strings.Count(before, "\n"), rejections[0].Pos.Line, text)
		assert.Len(t, rejections[0].Loops, 1, text)
	}
}

func TestFragileRoundingHasItsOwnKind(t *testing.T) {
	text := "target triple = \"i686-linux-gnu\"\n" + loopAround("%real = sitofp i32 %x to float\n  store float %real, ptr %cell", "ret void")
	assert.Equal(t, "Rounding", summary(find(parse(t, text).Func("f"), detect.Options{ProcessUnprofitable: true})))
}

func TestLoopEnteredWithDifferentValues(t *testing.T) {
	text := strings.NewReplacer(
		"entry:\n  br label %loop", "entry:\n  call void @opaque()\n  br i1 undef, label %loop, label %side\nside:\n  call void @opaque()\n  br label %loop",
		"[ 0, %entry ]", "[ 0, %entry ], [ 1, %side ]").Replace(loopAround("store i32 0, ptr %cell", "ret void"))
	found := find(parse(t, text).Func("f"), detect.Options{ProcessUnprofitable: true})
	require.Equal(t, "Entry", summary(found))
	assert.Equal(t, found.Rejections[0].Loops[0].Pos(), found.Rejections[0].Pos)
}

func TestTooManyCasesAreComplexControl(t *testing.T) {
	var tests []string
	for k := range 8 {
		tests = append(tests, fmt.Sprintf("j != b[%d]", k))
	}
	found := find(compile(t, "NEST if ("+strings.Join(tests, " && ")+") own[i * n + j] = 0;")[0], detect.Options{})
	require.NotEmpty(t, found.Rejections)
	assert.Equal(t, rules.ComplexControl, found.Rejections[0].Kind)
	assert.Equal(t, 4, found.Rejections[0].Pos.Line)
}

func TestBetweenRefusesForeignBlocks(t *testing.T) {
	m := parse(t, loopAround("", "ret void"))
	foreign := parse(t, cleared).Func("clear").Blocks()
	for _, f := range []*ir.Func{m.Func("f"), m.Func("opaque")} {
		for _, ends := range [][2]*ir.Block{{foreign[4], foreign[0]}, {foreign[0], nil}, {}} {
			_, rejection := detect.Between(f, detect.Analyses{}, detect.Options{}, ends[0], ends[1])
			assert.Equal(t, rules.Entry, rejection.Kind)
		}
	}
}

func TestEveryKindIsInTheManual(t *testing.T) {
	source, err := os.ReadFile("../rules/kind.go")
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/refusals.md")
	require.NoError(t, err)
	kinds := regexp.MustCompile(`Kind = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, kinds)
	for _, kind := range kinds {
		assert.Regexp(t, "(?m)^\\|[^|]*`"+kind[1]+"`", string(manual))
	}
}
