package htmlreport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A picture shows the instances of the deepest statement, projected on two of its loops, with the
// dependences of one instance. Real tiles are too large to draw, so only their shape is shown.
type picture struct {
	Width, Height int
	Across, Down  string
	Caption       string
	Cells         []cell
	Borders       string // an SVG path around the tiles
	Arrows        []arrow
	Kinds         []string
}

type cell struct {
	Left, Top, X, Y int
	Shade           int // 0 without tiles
	Chosen          bool
}

type arrow struct{ Path, Kind string }

const (
	sampleSize = 12 // the value that parameters get
	window     = 16 // the most points along an axis
	drawnTile  = 4
	pitch      = 24 // pixels between points
	margin     = 26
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
		for reversed, relation := range []iset.Map{d.Relation, d.Relation.Reverse()} {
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

// tile returns a point's place along each tiling.
func (v *view) tile(p point) (place []int64) {
	for _, t := range v.tilings {
		slopes := t.row[1+len(v.model.Params):]
		value := slopes[v.dims[1]] * p[1]
		if v.dims[0] != v.dims[1] {
			value += slopes[v.dims[0]] * p[0]
		}
		place = append(place, int64(math.Floor(float64(value)/drawnTile)))
	}
	return place
}

func (v *view) picture() *picture {
	corner := point{v.points[0][0], slices.MinFunc(v.points, func(p, q point) int { return cmp.Compare(p[1], q[1]) })[1]}
	at := func(p point) (x, y int) {
		return margin + pitch/2 + pitch*int(p[1]-corner[1]), margin + pitch/2 + pitch*int(p[0]-corner[0])
	}
	pic := &picture{Across: fmt.Sprint("loop ", v.dims[1]+1), Caption: v.caption(), Width: 4 * pitch}
	if v.dims[0] != v.dims[1] {
		pic.Down, pic.Height = fmt.Sprint("loop ", v.dims[0]+1), 4*pitch
	}
	var borders strings.Builder
	for _, p := range v.points {
		x, y := at(p)
		c := cell{Left: x - pitch/2, Top: y - pitch/2, X: x, Y: y, Chosen: p == v.chosen && len(v.links) > 0}
		if place := v.tile(p); len(place) > 0 {
			c.Shade = 1 + int((place[0]+place[len(place)-1]*int64(min(len(place)-1, 1)))&1)
			if left := (point{p[0], p[1] - 1}); slices.Contains(v.points, left) && !slices.Equal(v.tile(left), place) {
				fmt.Fprintf(&borders, "M%d %dv%d", c.Left, c.Top, pitch)
			}
			if above := (point{p[0] - 1, p[1]}); slices.Contains(v.points, above) && !slices.Equal(v.tile(above), place) {
				fmt.Fprintf(&borders, "M%d %dh%d", c.Left, c.Top, pitch)
			}
		}
		pic.Cells = append(pic.Cells, c)
		pic.Width, pic.Height = max(pic.Width, x+pitch), max(pic.Height, y+pitch)
	}
	pic.Borders = borders.String()
	for _, l := range v.links {
		x1, y1 := at(l.from)
		x2, y2 := at(l.to)
		pic.Arrows = append(pic.Arrows, arrow{curve(float64(x1), float64(y1), float64(x2), float64(y2)), l.kind.String()})
		if !slices.Contains(pic.Kinds, l.kind.String()) {
			pic.Kinds = append(pic.Kinds, l.kind.String())
		}
	}
	return pic
}

// curve returns a path between two dots, bent if it would cross others.
func curve(x1, y1, x2, y2 float64) string {
	const gap = 5
	dx, dy := x2-x1, y2-y1
	length, bend := math.Hypot(dx, dy), 0.0
	if length > 1.5*pitch {
		bend = 0.15
	}
	x2, y2 = x2-gap*dx/length, y2-gap*dy/length
	return fmt.Sprintf("M%.0f %.0fQ%.1f %.1f %.1f %.1f", x1, y1, (x1+x2)/2+bend*dy, (y1+y2)/2-bend*dx, x2, y2)
}

func (v *view) caption() string {
	text := "The iterations of " + v.stmt.Name
	var values, sizes []string
	for _, name := range v.stmt.Domain.UsedParams() {
		values = append(values, fmt.Sprintf("%s = %d", name, v.params[name]))
	}
	if dims := v.stmt.Domain.Dims(); dims > 2 {
		text += fmt.Sprintf(", along two of its %d loops", dims)
	}
	if len(values) > 0 {
		text += ", for " + strings.Join(values, ", ")
	}
	if len(v.links) > 0 {
		text += ". Arrows are the dependences of the marked iteration."
	} else {
		text += ". The iteration at the centre depends on no other that is shown."
	}
	for _, t := range v.tilings {
		sizes = append(sizes, fmt.Sprint(t.size))
	}
	if len(sizes) > 0 {
		text += fmt.Sprintf(" Tiles are drawn %d wide; their real size is %s.", drawnTile, strings.Join(sizes, " × "))
	}
	return text
}
