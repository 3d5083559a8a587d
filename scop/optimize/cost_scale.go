package optimize

import (
	"strconv"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/scop/optimize/internal/formula"
)

// scaleAttribute is how a front end says that the original takes a multiple of the time that its IR suggests: less where
// the IR stands for assembly, and more where it has inlined calls that the original makes through pointers.
const scaleAttribute = "facet-source-scale"

func (p *planner) sourceScale() float64 {
	text, _ := p.scop.Func.Attrs.Get(scaleAttribute)
	if scale, err := strconv.ParseFloat(text, 64); err == nil && scale > 0 {
		return scale
	}
	return 1
}

// sparedDivisions is what the source spends in innermost loops on those that the model lacks: to cut a counter, or to wrap a subscript.
func (p *planner) sparedDivisions() cost {
	return sum(p.ordered, func(s *stmt) cost {
		if len(s.Loops) == 0 || s.gate != nil {
			return always(formula.Zero)
		}
		innermost := s.Loops[len(s.Loops)-1]
		// A quotient and its remainder take one instruction.
		divisions := (pragma.Divisions(innermost.Header)+1)/2 + innermost.SparedDivisions
		return always(s.instances().Scale(float64(divisions) * p.core.Divide.Interval / float64(max(len(s.neighbours), 1))))
	})
}

// asCompiled corrects a cost of the source. Skipping work takes as long as it seems to.
func (p *planner) asCompiled(c cost) cost {
	c = c.plus(p.sparedDivisions())
	scale := p.sourceScale()
	switch {
	case scale == 1:
		return c
	case c.open == c.shut:
		return always(c.open.Scale(scale))
	}
	return cost{c.open.Scale(scale), c.shut}
}
