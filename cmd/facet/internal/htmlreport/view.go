package htmlreport

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

type point = [2]int64

// A tiling is a loop over floor(row/size), where row is over 1, the parameters and the dimensions.
type tiling struct {
	row  []int64
	size int64
}

// A view is a statement seen along two of its loops.
type view struct {
	budget  *iset.Budget
	model   *scop.Scop
	stmt    *scop.Stmt
	dims    [2]int
	params  map[string]int64
	points  []point
	chosen  point
	links   []link
	tilings []tiling
}

// A link is a dependence into or out of the chosen point.
type link struct {
	from, to point
	kind     deps.Kind
}

var errNothingToDraw = errors.New("no statement is in a loop")

func draw(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) (*picture, error) {
	if len(s.Stmts) == 0 {
		return nil, errNothingToDraw
	}
	stmt := slices.MaxFunc(s.Stmts, func(p, q *scop.Stmt) int {
		return cmp.Or(cmp.Compare(p.Domain.Dims(), q.Domain.Dims()), cmp.Compare(len(p.Accesses), len(q.Accesses)))
	})
	dependences, err := deps.Compute(b, s)
	if err != nil {
		return nil, err
	}
	params, err := sampleParams(b, s, stmt)
	if err != nil {
		return nil, err
	}
	tilings, err := findTilings(b, s, tree, stmt)
	if err != nil {
		return nil, err
	}
	var best *view
	for down := range stmt.Domain.Dims() {
		// A lone loop is drawn as one row.
		for across := min(down+1, stmt.Domain.Dims()-1); across < stmt.Domain.Dims() && (across > down || down == 0); across++ {
			v := &view{budget: b, model: s, stmt: stmt, dims: [2]int{down, across}, params: params}
			if err := v.fill(dependences, tilings); err != nil {
				return nil, err
			}
			if len(v.points) > 0 && (best == nil || v.interest() > best.interest()) {
				best = v
			}
		}
	}
	if best == nil {
		return nil, errNothingToDraw
	}
	return best.picture(), nil
}

func fixParams(set iset.Set, s *scop.Scop, params map[string]int64) iset.Set {
	for _, name := range s.Params {
		set = set.FixParam(name, params[name])
	}
	return set
}

// sampleParams gives each parameter in turn the first of a few values that lets the statement run.
func sampleParams(b *iset.Budget, s *scop.Scop, stmt *scop.Stmt) (map[string]int64, error) {
	params, domain := map[string]int64{}, stmt.Domain
	for _, name := range s.Params {
		sample, runs, err := domain.Sample(b)
		if err != nil || !runs {
			return nil, cmp.Or(err, errNothingToDraw)
		}
		for _, params[name] = range []int64{sampleSize, 2 * sampleSize, 0, sample.Params[name]} {
			if empty, err := domain.FixParam(name, params[name]).IsEmpty(b); err != nil {
				return nil, err
			} else if !empty {
				break
			}
		}
		domain = domain.FixParam(name, params[name])
	}
	return params, nil
}

// findTilings returns the outermost tiling along each direction.
func findTilings(b *iset.Budget, s *scop.Scop, tree *schedule.Tree, stmt *scop.Stmt) (tilings []tiling, err error) {
	fixed := 1 + len(s.Params)
	width := fixed + stmt.Domain.Dims()
	bands, _ := tree.Around(stmt.Name)
	for _, band := range bands {
		for _, loop := range band.Loops {
			forms, err := loop.At[stmt.Name].Forms(b, s.Params)
			if err != nil {
				return nil, err
			}
			for _, form := range forms {
				for _, div := range form.Where.Divs {
					row := div.Num[:width]
					if !slices.ContainsFunc(tilings, func(t tiling) bool { return slices.Equal(t.row[fixed:], row[fixed:]) }) {
						tilings = append(tilings, tiling{row, div.Den})
					}
				}
			}
		}
	}
	return tilings, nil
}

// project returns the first few points of a set of instances along the view's loops.
func (v *view) project(set iset.Set, corner point) ([]point, error) {
	set = fixParams(set, v.model, v.params)
	for i, dim := range v.dims {
		x := iset.Var(set.Space(), dim)
		set = set.Intersect(x.Ge(iset.Constant(set.Space(), corner[i]))).Intersect(x.Lt(iset.Constant(set.Space(), corner[i]+window)))
	}
	for dim := set.Dims() - 1; dim >= 0; dim-- {
		if dim != v.dims[0] && dim != v.dims[1] {
			set = set.Project(dim, 1)
		}
	}
	found, err := set.Points(v.budget)
	points := make([]point, len(found))
	for i, p := range found {
		if points[i] = (point{p[0], p[len(p)-1]}); len(p) == 1 {
			points[i][0] = 0
		}
	}
	return points, err
}

func (v *view) fill(dependences *deps.Set, tilings []tiling) (err error) {
	var corner point
	for i, dim := range v.dims {
		bounds, err := fixParams(v.stmt.Domain, v.model, v.params).Bounds(v.budget, dim)
		if err != nil {
			return err
		}
		corner[i] = bounds.Min
	}
	if v.points, err = v.project(v.stmt.Domain, corner); err != nil || len(v.points) == 0 {
		return err
	}
	v.chosen = central(v.points)
	for _, t := range tilings {
		others := slices.Clone(t.row[1+len(v.model.Params):])
		others[v.dims[0]], others[v.dims[1]] = 0, 0
		if !slices.ContainsFunc(others, func(c int64) bool { return c != 0 }) {
			v.tilings = append(v.tilings, t)
		}
	}
	for _, d := range dependences.List {
		if !v.shows(d.From.Stmt) || !v.shows(d.To.Stmt) {
			continue
		}
		forwards := d.Relation()
		for reversed, relation := range []iset.Map{forwards, forwards.Reverse()} {
			if relation = relation.FixIn(v.dims[1], v.chosen[1]); v.dims[0] != v.dims[1] {
				relation = relation.FixIn(v.dims[0], v.chosen[0])
			}
			ends, err := v.project(relation.Range(), corner)
			if err != nil {
				return err
			}
			for _, end := range ends {
				l := link{v.chosen, end, d.Kind}
				if reversed == 1 {
					l.from, l.to = l.to, l.from
				}
				v.addLink(l)
			}
		}
	}
	return nil
}

// shows reports whether a statement's instances can be drawn on the same points.
func (v *view) shows(other *scop.Stmt) bool {
	outermost := func(stmt *scop.Stmt) *schedule.Band {
		band, _, _ := v.model.Schedule.Find(stmt.Name, 0)
		return band
	}
	return other.Domain.Dims() == v.stmt.Domain.Dims() && outermost(other) == outermost(v.stmt)
}

// addLink keeps one link between two points, a flow if there is one.
func (v *view) addLink(l link) {
	if l.from == l.to || !slices.Contains(v.points, l.from) || !slices.Contains(v.points, l.to) {
		return
	}
	if i := slices.IndexFunc(v.links, func(old link) bool { return old.from == l.from && old.to == l.to }); i >= 0 {
		v.links[i].kind = min(v.links[i].kind, l.kind)
	} else {
		v.links = append(v.links, l)
	}
}

func central(points []point) point {
	var y, x float64
	for _, p := range points {
		y, x = y+float64(p[0])/float64(len(points)), x+float64(p[1])/float64(len(points))
	}
	away := func(p point) float64 { return math.Round(8 * math.Hypot(float64(p[0])-y, float64(p[1])-x)) }
	return slices.MinFunc(points, func(p, q point) int { return cmp.Compare(away(p), away(q)) })
}

func (v *view) interest() int {
	return 3*min(len(v.links), 1) + 2*len(v.tilings) + min(len(v.points)/sampleSize/2, 1)
}
