package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTable(t *testing.T) {
	results := &table{columns: []string{"clang", "Polly", "facet"}}
	results.add("won", []float64{0.8, 0.4, 0.05})
	results.add("lost", []float64{0.1, 0.4, 0.2})
	require.Contains(t, results.markdown(), "| lost | 100.0 | 400.0 | 200.0 | 0.50 | 2.00 | 0.50 |\n"+
		"| **Geometric mean** |  |  |  | **2.83** | **4.00** | **2.00** |\n")

	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(results.svg()), &chart))
	require.Subset(t, chart.Texts, []string{"won", "16.00", "lost", "0.25"})
}
