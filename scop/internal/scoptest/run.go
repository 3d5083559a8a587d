package scoptest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// An Instance is one run of a statement.
type Instance struct {
	Stmt  *scop.Stmt
	Point []int64
	// Time holds the values of the loops and the positions in the sequences above it, and then Point.
	Time []int64
}

func (in Instance) String() string { return fmt.Sprint(in.Stmt.Name, in.Point) }

// Fix gives the parameters values.
func Fix(set iset.Set, s *scop.Scop, params map[string]int64) iset.Set {
	for _, name := range s.Params {
		set = set.FixParam(name, params[name])
	}
	return set
}

// Run lists the instances of s in the order of tree.
func Run(t testing.TB, s *scop.Scop, tree *schedule.Tree, params map[string]int64) (instances []Instance) {
	for _, stmt := range s.Stmts {
		points, err := Fix(stmt.Domain, s, params).Points(nil)
		require.NoError(t, err)
		for _, point := range points {
			in := Instance{Stmt: stmt, Point: point}
			for node := tree.Root; node != nil; {
				switch n := node.(type) {
				case *schedule.Band:
					for _, loop := range n.Loops {
						value, defined, err := loop.At[stmt.Name].Eval(nil, iset.Point{Params: params, Out: point})
						require.NoError(t, err)
						require.True(t, defined)
						in.Time = append(in.Time, value)
					}
					node = n.Child
				case *schedule.Sequence:
					i := slices.IndexFunc(n.Children, func(c schedule.Node) bool { return slices.Contains(c.Stmts(), stmt.Name) })
					in.Time, node = append(in.Time, int64(i)), n.Children[i]
				default:
					in.Time, node = append(in.Time, point...), nil
				}
			}
			instances = append(instances, in)
		}
	}
	slices.SortFunc(instances, func(a, b Instance) int { return slices.Compare(a.Time, b.Time) })
	return instances
}

// A Touch is one access of one instance.
type Touch struct {
	Instance
	Access *scop.Access
}

// Histories returns, for each element, the accesses to it in the order of the instances.
func Histories(t testing.TB, s *scop.Scop, instances []Instance, params map[string]int64) map[string][]Touch {
	histories := map[string][]Touch{}
	for _, in := range instances {
		for _, access := range in.Stmt.Accesses {
			for _, element := range elements(t, s, Touch{in, access}, params) {
				name := fmt.Sprint(access.Array.Name, element)
				histories[name] = append(histories[name], Touch{in, access})
			}
		}
	}
	return histories
}

func elements(t testing.TB, s *scop.Scop, touch Touch, params map[string]int64) [][]int64 {
	if touch.Access.Approximate {
		relation := touch.Access.Relation
		for dim, value := range touch.Point {
			relation = relation.FixIn(dim, value)
		}
		points, err := Fix(relation.Range(), s, params).Points(nil)
		require.NoError(t, err)
		return points
	}
	var element []int64
	for _, subscript := range touch.Access.Subscripts {
		value, _, err := subscript.Eval(nil, iset.Point{Params: params, Out: touch.Point})
		require.NoError(t, err)
		element = append(element, value)
	}
	return [][]int64{element}
}

// SameResults reports whether, under tree, every element has the same writes in the same order as
// in the original, and every read follows the same write.
func SameResults(t testing.TB, s *scop.Scop, tree *schedule.Tree, params map[string]int64) bool {
	versions := func(tree *schedule.Tree) []string {
		var seen []string
		for element, history := range Histories(t, s, Run(t, s, tree, params), params) {
			writes := 0
			for _, touch := range history {
				if touch.Access.Kind != scop.Read {
					writes++
				}
				seen = append(seen, fmt.Sprint(element, touch.Instance, slices.Index(touch.Stmt.Accesses, touch.Access), writes))
			}
		}
		slices.Sort(seen)
		return seen
	}
	return slices.Equal(versions(s.Schedule), versions(tree))
}
