package jscop

import (
	"fmt"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// An opening is a schedule.Opening.
type opening struct {
	Stmt  string `json:"statement"`
	Op    int    `json:"operation"`
	Value bool   `json:"value"`
}

// A detachment is a schedule.Detachment.
type detachment struct {
	Stmt   string `json:"statement"`
	Access int    `json:"access"`
}

// A cut is a schedule.Cut.
type cut struct {
	Stmt string `json:"statement"`
	Ops  []int  `json:"operations"`
}

// A private is a schedule.Private.
type private struct {
	Scalar string `json:"scalar"`
	Home   string `json:"home,omitempty"`
	Access int    `json:"access,omitempty"`
	Dims   int    `json:"dimensions,omitempty"`
}

// A split is a schedule.Split. The instances of each part are the domain of its statement.
type split struct {
	Stmt  string   `json:"statement"`
	Parts []string `json:"parts"`
}

// reshape returns the model whose statements the file lists.
func (f *file) reshape(b *iset.Budget, s *scop.Scop) (*scop.Scop, error) {
	shape := &schedule.Tree{Root: &schedule.Sequence{}, Forwarded: f.Forwarded, Shrunk: f.Shrunk}
	for _, d := range f.Detached {
		shape.Detached = append(shape.Detached, schedule.Detachment(d))
	}
	for _, c := range f.Cuts {
		shape.Cuts = append(shape.Cuts, schedule.Cut(c))
	}
	for _, o := range f.Openings {
		shape.Openings = append(shape.Openings, schedule.Opening(o))
	}
	for _, p := range f.Private {
		shape.Private = append(shape.Private, schedule.Private(p))
	}
	var domains []iset.Set
	for _, parted := range f.Splits {
		shape.Splits = append(shape.Splits, schedule.Split(parted))
		for _, st := range f.Statements {
			if !slices.Contains(parted.Parts, st.Name) {
				continue
			}
			domain, err := iset.ParseSet(st.Domain)
			if err != nil {
				return nil, fmt.Errorf("statement %s: domain: %w", st.Name, err)
			}
			domains = append(domains, domain.WithName(st.Name))
		}
	}
	shape.Domain = iset.NewUnionSet(domains...)
	return s.Under(b, shape)
}
