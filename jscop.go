package facet

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/facet/facet/internal/atomicfile"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/jscop"
)

func (o *optimizer) jscopPath(s *Scop) string {
	return filepath.Join(o.JSCoPDir, jscop.FileName(s.Model))
}

func (o *optimizer) exportJSCoP(_ *passmgr.Manager, s *Scop) error {
	data, err := jscop.Export(s.ordered, s.tree)
	if err != nil {
		return err
	}
	return atomicfile.Write(o.jscopPath(s), data)
}

func (o *optimizer) importJSCoP(_ *passmgr.Manager, s *Scop) error {
	path := o.jscopPath(s)
	if o.JSCoPSuffix != "" {
		path += "." + o.JSCoPSuffix
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	tree, err := jscop.Import(s.budget(scheduleSteps), s.Model, data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.adopt(tree, "imported schedule")
	return nil
}
