package pragma

import "github.com/facet/facet/ir"

// divisionsKind is the metadata on the test of a loop that stands for one in which each iteration divided its counter.
const divisionsKind = "facet.divisions"

// NoteDivisions records how many divisions the source makes in each iteration of the loop at header, and the loop does not.
func NoteDivisions(header *ir.Block, count int) {
	var note *ir.Node
	if count > 0 {
		note = ir.Tuple(ir.Field{Value: ir.Int(ir.I64, int64(count))})
	}
	header.Term().Metadata = header.Term().Metadata.With(divisionsKind, note)
}

// Divisions returns what NoteDivisions has recorded.
func Divisions(header *ir.Block) int {
	if header == nil || header.Term() == nil {
		return 0
	}
	return int(header.Term().Metadata.Get(divisionsKind).At(0).Int())
}
