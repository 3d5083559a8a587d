package passmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

func idle[U comparable](name string) passmgr.Pass[U] {
	return pass(name, func(*manager, U) preserved { return passmgr.Unchanged() })
}

func testRegistry() *passmgr.Registry {
	r := passmgr.NewRegistry()
	passmgr.Register(r, idle[*ir.Module]("verify"))
	passmgr.Register(r, idle[*ir.Func]("verify"))
	passmgr.Register(r, idle[*scc]("inline"))
	passmgr.Register(r, idle[*ir.Func]("mem2reg"))
	passmgr.Register(r, idle[*ir.Func]("print<loops>"))
	passmgr.Register(r, idle[passmgr.Loop]("licm"))
	passmgr.RegisterWith(r, "unroll", func(p *passmgr.Params) (passmgr.Pass[*ir.Func], error) {
		return counting(fmt.Sprint(p.Flag("full", false), p.Flag("peel", true), p.Int("count", 4), p.Text("only", "all")), false), nil
	})
	return r
}

func TestBareNamesAreWrapped(t *testing.T) {
	for text, want := range map[string]string{
		"verify":                         "verify",
		"function(verify)":               "function(verify)",
		"licm":                           "function(loop(licm))",
		"mem2reg,licm,licm,print<loops>": "function(mem2reg,loop(licm,licm),print<loops>)",
		"mem2reg,inline,verify":          "function(mem2reg),cgscc(inline),verify",
		"devirt<4>(inline,licm)":         "cgscc(devirt<4>(inline,function(loop(licm))))",
		"module(function(function(loop-mssa(licm))))": "function(loop(licm))",
		" cgscc( inline ,\n function() ) ":            "cgscc(inline,function())",
		"unroll<full;count=2>":                        "function(unroll<full;count=2>)",
	} {
		p, err := testRegistry().Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, p.Name)
	}
}

func TestParamsReachThePass(t *testing.T) {
	p, err := testRegistry().Parse("unroll,unroll<full; no-peel;count=2;only=f>")
	require.NoError(t, err)
	module := calls(t, "f")
	m := passmgr.New(t.Context(), module)
	apply(t, m, p, module)
	assert.Equal(t, map[string]int{"false true 4all": 1, "true false 2f": 1}, m.Counts())
}

func TestBadText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 `1: expected the name of a pass`,
		"licm,":                            `6: expected the name of a pass`,
		"function(mem2rge)":                `10: unknown pass "mem2rge"; did you mean "mem2reg"?`,
		"fnuction(licm)":                   `1: unknown pass "fnuction"; did you mean "function"?`,
		"print<lops>":                      `1: unknown pass "print<lops>"; did you mean "print<loops>"?`,
		"licm<fast>":                       `1: pass "licm" takes no options, but was given "fast"`,
		"function<eager>(licm)":            `1: pass "function" takes no options, but was given "eager"`,
		"unroll<ful>":                      `1: pass "unroll" has no option "ful"; did you mean "full"?`,
		"unroll<count=-1>":                 `1: pass "unroll" needs a whole number for count, not "-1"`,
		"devirt(inline)":                   `1: pass "devirt" needs a number of repeats`,
		"function(inline)":                 `10: pass "inline" cannot run inside function(…)`,
		"loop(function(licm))":             `6: pass "function" cannot run inside loop(…)`,
		"function":                         `1: "function" needs a pipeline in parentheses`,
		"licm(licm)":                       `1: pass "licm" takes no pipeline in parentheses`,
		"function(licm":                    `14: expected ',' or the ')' that closes "function"`,
		"licm)":                            `5: expected ',' or the end of the pipeline, found ")"`,
		"unroll<full":                      `1: the options of "unroll" have no closing '>'`,
		strings.Repeat("module(", 100_000): `708: the pipeline is nested more than 100 deep`,
		strings.Repeat("licm,", 300_000):   `1: the pipeline is longer than 1048576 bytes`,
	} {
		_, err := testRegistry().Parse(text)
		require.ErrorAs(t, err, new(*passmgr.TextError), "%.40s", text)
		assert.ErrorContains(t, err, "pipeline:1:"+want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"verify,mem2reg", "cgscc(devirt<2>(inline,function(loop(licm))))", "unroll<full;count=2>,print<loops>", "module()"} {
		f.Add(seed)
	}
	r := testRegistry()
	f.Fuzz(func(t *testing.T, text string) {
		p, err := r.Parse(text)
		if err != nil {
			require.ErrorAs(t, err, new(*passmgr.TextError))
			return
		}
		again, err := r.Parse("module(" + p.Name + ")")
		if err != nil && strings.Contains(err.Error(), "the pipeline is") { // spelling it out passed a limit
			return
		}
		require.NoError(t, err, p.Name)
		require.Equal(t, p.Name, again.Name)
	})
}
