package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/transform"
)

// inLoop returns a loop that runs always in each iteration, and sometimes in some.
func inLoop(always, sometimes, after string) *ir.Func {
	return irtest.Parse(fmt.Sprintf(`
@g = global i64 0, align 8
declare void @unknown()
declare i64 @llvm.abs.i64(i64, i1)
declare void @exits() memory(none) nounwind
declare void @llvm.experimental.noalias.scope.decl(metadata)
define void @f(ptr noalias %%p, ptr noalias %%q, ptr %%r, ptr %%s, i64 %%n) {
entry:
  br label %%loop
loop:
  %%i = phi i64 [ 0, %%entry ], [ %%next, %%latch ]
  %%qi = getelementptr i64, ptr %%q, i64 %%i
  %s
  %%odd = trunc i64 %%i to i1
  br i1 %%odd, label %%then, label %%latch
then:
  %s
  br label %%latch
latch:
  %%next = add i64 %%i, 1
  %%more = icmp slt i64 %%next, %%n
  br i1 %%more, label %%loop, label %%exit
exit:
  %s
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}`, strings.ReplaceAll(always, ";", "\n"), strings.ReplaceAll(sometimes, ";", "\n"), after))
}

func TestLICM(t *testing.T) {
	const (
		copyP   = "%x = load i64, ptr %p; store i64 %x, ptr %qi"
		count   = "%x = load i64, ptr %p; %y = add i64 %x, 1; store i64 %y, ptr %p"
		scoped  = "%x = load i64, ptr %r, !alias.scope !2; %si = getelementptr i64, ptr %s, i64 %i; store i64 %x, ptr %si, !noalias !2"
		indexed = "%a = getelementptr i64, ptr %p, i64 %n; %x = load i64, ptr %a; store i64 %x, ptr %qi"
		// The store to r overlaps neither load, but the load from s overlaps the rest.
		linked = "%x = load i64, ptr %r; %r1 = getelementptr i64, ptr %r, i64 1; %y = load i64, ptr %s; %z = add i64 %x, %y; store i64 %z, ptr %r1"
	)
	type where = map[string]int
	for name, c := range map[string]struct {
		always, sometimes, after string
		options                  transform.LICMOptions
		want                     where
	}{
		"load":                   {always: copyP, want: where{"entry:load": 1}},
		"load that may trap":     {sometimes: copyP, want: where{"then:load": 1}},
		"load after an exit":     {always: "call void @exits();" + copyP, want: where{"loop:load": 1}},
		"load that cannot trap":  {sometimes: "%x = load i64, ptr @g; store i64 %x, ptr %qi", want: where{"entry:load": 1}},
		"load and unknown call":  {always: "%x = load i64, ptr @g; store i64 %x, ptr %qi", sometimes: "call void @unknown()", want: where{"loop:load": 1}},
		"volatile load":          {always: "%x = load volatile i64, ptr %p", want: where{"loop:load": 1}},
		"division":               {always: "%x = sdiv i64 7, %n; store i64 %x, ptr %qi", want: where{"entry:sdiv": 1}},
		"division that may trap": {sometimes: "%x = sdiv i64 7, %n; store i64 %x, ptr %qi", want: where{"then:sdiv": 1}},
		"store":                  {always: "store i64 %n, ptr %p", want: where{"entry:store": 1}},
		"conditional store":      {sometimes: "store i64 %n, ptr @g", want: where{"then:store": 1, "exit:store": 0}},
		"promotion":              {always: count, want: where{"entry:load": 1, "loop:store": 0, "exit:store": 1}},
		"promotion turned off":   {always: count, options: transform.LICMOptions{NoPromotion: true}, want: where{"loop:store": 1}},
		"promotion and throw":    {always: count, sometimes: "call void @exits()", want: where{"loop:store": 1}},
		"sinking":                {always: "%x = load i64, ptr %qi; %y = mul i64 %x, 3", after: "store i64 %y, ptr %p", want: where{"exit:load": 1, "exit:mul": 1}},
		"scopes":                 {always: scoped, want: where{"entry:load": 1}},
		"scopes of an iteration": {always: "call void @llvm.experimental.noalias.scope.decl(metadata !2);" + scoped, want: where{"loop:load": 1}},
		"address":                {sometimes: indexed, want: where{"entry:getelementptr": 1}},
		"address kept":           {sometimes: indexed, options: transform.LICMOptions{KeepAddresses: true}, want: where{"entry:getelementptr": 0}},
		"address with its load":  {always: indexed, options: transform.LICMOptions{KeepAddresses: true}, want: where{"entry:load": 1}},
		"alias sets":             {always: copyP, options: transform.LICMOptions{NoMemorySSA: true}, want: where{"entry:load": 1}},
		"linked accesses":        {always: linked, want: where{"entry:load": 1}},
		"linked alias sets":      {always: linked, options: transform.LICMOptions{NoMemorySSA: true}, want: where{"entry:load": 0}},
		"out of walks": {always: copyP + "; %y = load i64, ptr %r; store i64 %y, ptr %qi; store i64 %n, ptr @g",
			options: transform.LICMOptions{MaxClobberWalks: 1}, want: where{"entry:load": 1, "loop:load": 1, "loop:store": 3}},
		"too many accesses": {always: count + "; %z = load i64, ptr %qi; store i64 %n, ptr @g", after: "store i64 %z, ptr %r",
			options: transform.LICMOptions{MaxAccesses: 3}, want: where{"loop:load": 2, "loop:store": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := inLoop(c.always, c.sometimes, c.after)
			transform.LICM(f, c.options)
			require.NoError(t, ir.VerifyFunc(f))
			counts := irtest.Count(f, true)
			for key, want := range c.want {
				assert.Equal(t, want, counts[key], "%s in\n%v", key, f)
			}
		})
	}
}

func TestLimitsChooseTheDirection(t *testing.T) {
	f := inLoop("%x = mul i64 %n, 3; store i64 %x, ptr %qi; %y = shl i64 %i, 3", "", "store i64 %y, ptr %p")
	d := dom.New(f)
	forest := loops.New(f, d)
	l := forest.All[0]
	require.True(t, transform.NewLICMLimitsWith(transform.Sink, l, 1, 0).TooManyAccesses())

	limits := transform.NewLICMLimits(transform.Sink, l)
	require.True(t, transform.MoveInvariants(l, d, forest, limits, transform.LICMOptions{}))
	require.Subset(t, irtest.Count(f, true), map[string]int{"loop:mul": 1, "exit:shl": 1})
	limits.SetDirection(transform.Hoist)
	require.True(t, transform.MoveInvariants(l, d, forest, limits, transform.LICMOptions{}))
	require.Equal(t, 1, irtest.Count(f, true)["entry:mul"])
	require.False(t, transform.LICMLoop(l, d, forest, transform.LICMOptions{}))
}
