package facet

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoredReportOpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/report-v1.json")
	require.NoError(t, err)
	report, err := ReadReport(bytes.NewReader(stored))
	require.NoError(t, err)
	var again strings.Builder
	require.NoError(t, report.WriteJSON(&again))
	assert.JSONEq(t, string(stored), again.String())
}

func TestEmptyReportHasLists(t *testing.T) {
	var text strings.Builder
	require.NoError(t, new(Report).WriteJSON(&text))
	assert.JSONEq(t, `{"version": 1, "scops": [], "rejections": []}`, text.String())
}

func TestReadReportRefusesWhatItCannotReadWhole(t *testing.T) {
	for text, want := range map[string]string{`{"version": 2}`: "newer facet", `{}`: "no version", `{"version"`: "unexpected EOF"} {
		_, err := ReadReport(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}
