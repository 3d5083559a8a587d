package iset_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// The dependences of each array of each test kernel must be those of isl's dataflow analysis.
func TestKernelDependencesAgainstIsl(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	for _, path := range testkit.Glob(t, "c-kernels/*.c") {
		module := must(llvm.Parse(filepath.Base(path), []byte(testkit.CompileFile(t, path, testkit.Raw))))
		report := must(facet.Optimize(t.Context(), module, facet.Options{}))
		require.NotEmpty(t, report.Scops, path)
		for _, s := range report.Scops {
			askAboutDependences(t, o, s.Model)
		}
	}
	require.Zero(t, o.check(t, 0))
}

// timestamps appends a map from each instance below node to when it runs, or to minus that.
func timestamps(maps []iset.Map, s *scop.Stmt, node schedule.Node, prefix []iset.PwAff, sign int64, length int) []iset.Map {
	space := s.Domain.Space()
	switch node := node.(type) {
	case *schedule.Sequence:
		for i, child := range node.Children {
			maps = timestamps(maps, s, child, append(slices.Clip(prefix), iset.Constant(space, sign*int64(i))), sign, length)
		}
	case *schedule.Band:
		for _, loop := range node.Loops {
			at, below := loop.At[s.Name]
			if !below {
				return maps
			}
			prefix = append(slices.Clip(prefix), at.Scale(sign))
		}
		return timestamps(maps, s, node.Child, prefix, sign, length)
	case *schedule.Leaf:
		if node.Stmt == s.Name {
			padding := slices.Repeat([]iset.PwAff{iset.Constant(space, 0)}, length-len(prefix))
			return append(maps, iset.MapFromPwAffs(space, "", slices.Concat(prefix, padding)...))
		}
	}
	return maps
}

func askAboutDependences(t *testing.T, o *oracle, s *scop.Scop) {
	found := must(deps.Compute(nil, s))
	require.True(t, found.Exact)
	var forwards, backwards []iset.Map
	for _, stmt := range s.Stmts {
		forwards = timestamps(forwards, stmt, s.Schedule.Root, nil, 1, 2*s.Depth+2)
		backwards = timestamps(backwards, stmt, s.Schedule.Root, nil, -1, 2*s.Depth+2)
	}
	text := func(maps []iset.Map) string { return iset.NewUnionMap(maps...).IntersectParams(s.Context).String() }
	for _, array := range s.Arrays {
		accesses := map[scop.AccessKind][]iset.Map{}
		for _, stmt := range s.Stmts {
			for _, a := range stmt.Accesses {
				if a.Array == array {
					accesses[a.Kind] = append(accesses[a.Kind], a.Relation.IntersectDomain(stmt.Domain))
				}
			}
		}
		ours := map[deps.Kind][]iset.Map{}
		for _, d := range found.List {
			if d.From.Array == array {
				ours[d.Kind] = append(ours[d.Kind], d.Relation)
			}
		}
		reads, must, may := text(accesses[scop.Read]), text(accesses[scop.MustWrite]), text(accesses[scop.MayWrite])
		o.expect(true, reads, must, may, text(forwards), "flow", text(ours[deps.Flow]), "equal?")
		o.expect(true, must, may, "union", must, may, text(forwards), "flow", text(ours[deps.Output]), "equal?")
		o.expect(true, reads, must, may, text(backwards), "flow", "reverse", text(ours[deps.Anti]), "equal?")
	}
}
