package gocmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/facet/facet/ir"
)

// This file keeps the binary small. A program reaches far more of its libraries than it runs, so without a profile their
// loops get kernels in the order of what they promise for their size, until the binary has grown by some share.

// defaultGrowth is that share, in percent.
const defaultGrowth = 25

// An offer is a site in a dependency. The list of a package's offers is cached, so that it need not be loaded to be weighed.
type offer struct {
	Site     int // its number
	Function string
	Shapes   string  // sites with the same kernels pay for them once
	Bytes    float64 // that it adds to the binary
	Promise  float64 // is proportional to the time that a call may save
}

// These were fitted to the sizes of linked programs on amd64, with their tables and debugging information.
const (
	bytesPerSite        = 2000
	bytesPerInstruction = 15
	bytesOfRuntime      = 1_000_000
	bytesPerNode        = 7 // of the syntax that is reached
)

func offersOf(sites []*site) (offers []offer) {
	for _, s := range sites {
		o := offer{Site: s.number, Function: s.fn.Name}
		for _, k := range s.kernels {
			v := cmp.Or(k.vector, k.scalar)
			o.Shapes += k.shape()
			o.Bytes += float64(bytesPerInstruction * instructionsFrom(v.entry, map[*ir.Func]bool{}))
			// Each loop around a statement makes it more likely to be hot, whether or not the kernel has that loop.
			const perLoop, deepest = 24, 3
			trips := math.Pow(perLoop, float64(min(s.depthIn(s.fn.Loops)+v.worth.Depth, deepest)))
			o.Promise = max(o.Promise, trips*float64(v.worth.Operations)*(1-1/max(v.worth.SpeedUp, 1.1)))
		}
		offers = append(offers, o)
	}
	return offers
}

func instructionsFrom(f *ir.Func, seen map[*ir.Func]bool) (count int) {
	seen[f] = true
	for in := range f.Instrs() {
		count++
		for _, arg := range in.Args() {
			if callee, ok := arg.(*ir.Func); ok && !seen[callee] {
				count += instructionsFrom(callee, seen)
			}
		}
	}
	return count
}

// isRationed reports whether the kernels of u count against the budget.
func (b *build) isRationed(u *unit) bool {
	return u.isDependency() && b.heat == nil && !b.options.Detect.ProcessUnprofitable
}

func offersKey(u *unit) string { return digest("offers", u.key) }

func (b *build) noteOffers(u *unit, offers []offer) {
	b.offers[u.key] = offers
	if data, err := json.Marshal(offers); err == nil {
		b.cache.keep(offersKey(u), data)
	}
}

func (b *build) knowsOffers(u *unit) bool {
	if _, known := b.offers[u.key]; known {
		return true
	}
	var offers []offer
	e, ok := b.cache.get(offersKey(u))
	if ok = ok && json.Unmarshal(e.Data, &offers) == nil; ok {
		b.offers[u.key] = offers
	}
	return ok
}

// allot decides which sites the units keep, and extends their keys by that.
func (b *build) allot(units []*unit) {
	type bid struct {
		offer
		unit  *unit
		score float64
	}
	var bids []bid
	likelihood := b.program.likelihoods()
	for _, u := range units {
		var own []bid
		siblings := map[string]float64{} // of which a call often runs only one
		for _, o := range b.offers[u.key] {
			siblings[o.Function]++
		}
		for _, o := range b.offers[u.key] {
			chance := likelihood(u, o.Function) / math.Sqrt(siblings[o.Function])
			own = append(own, bid{o, u, chance * o.Promise / (bytesPerSite + o.Bytes)})
		}
		// A package with many like loops must not crowd out the others: a program runs few of them.
		slices.SortStableFunc(own, func(x, y bid) int { return cmp.Compare(y.score, x.score) })
		const halving = 200_000
		spent := 0.0
		for i := range own {
			own[i].score /= 1 + spent/halving
			spent += own[i].Bytes
		}
		bids = append(bids, own...)
	}
	slices.SortStableFunc(bids, func(x, y bid) int { return cmp.Compare(y.score, x.score) })

	const margin = 0.95 // for the errors of the estimates, and the program's own kernels
	left := b.program.estimatedSize() * margin * float64(b.growth) / 100
	paid := map[string]bool{}
	dropped := 0
	for _, next := range bids {
		code := next.unit.ImportPath + next.Shapes
		price := float64(bytesPerSite)
		if !paid[code] {
			price += next.Bytes
		}
		if price > left {
			dropped++
			continue
		}
		left -= price
		paid[code] = true
		next.unit.kept = append(next.unit.kept, next.Site)
	}
	for _, u := range units {
		slices.Sort(u.kept)
		u.filesKey = digest(u.key, fmt.Sprint(u.kept))
	}
	if dropped > 0 && b.in.isOn("v") {
		b.warn("%d of %d loops in dependencies get no kernel, to keep the binary small; see -growth, -packages and -pgo", dropped, len(bids))
	}
}

// estimatedSize is that of the plain binary. It leaves out the program's own code, and moves in steps, so that few edits change it.
func (p *program) estimatedSize() float64 {
	nodes := 0
	for _, u := range p.units {
		for i := range u.summary.Decls {
			if d := &u.summary.Decls[i]; u.isDependency() && d.Reached() {
				nodes += d.Nodes
			}
		}
	}
	const step = 100_000
	return float64((bytesOfRuntime + bytesPerNode*nodes) / step * step)
}
