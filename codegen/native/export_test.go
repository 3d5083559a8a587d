package native

import (
	"context"

	"github.com/facet/facet/codegen/internal/prepare"
	"github.com/facet/facet/ir"
)

// older has the processors that those of this architecture can stand in for.
var older []processor

// LoadEachWay loads a module for this processor, for the older ones, and if asked as if there were no vectors. The keys name those.
func LoadEachWay(ctx context.Context, module *ir.Module, alsoScalar bool) (map[string]*Program, error) {
	this, err := thisProcessor()
	if err != nil {
		return nil, err
	}
	all := append([]processor{this}, older...)
	scalar := this
	scalar.target.Name = "scalar"
	scalar.supports = func(in *ir.Instr) bool { return this.supports(in) && !prepare.TouchesVectors(in) }
	if alsoScalar {
		all = append(all, scalar)
	}
	programs := map[string]*Program{}
	for _, cpu := range all {
		if programs[cpu.target.Name] != nil {
			continue
		}
		if programs[cpu.target.Name], err = load(ctx, module, cpu, Options{}); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

// WatchMemory returns what counts the pieces of memory that p holds, without keeping p alive.
func WatchMemory(p *Program) func() int {
	r := p.resources
	return func() int {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		return len(r.mappings) + len(r.idle) + len(r.heap)
	}
}
