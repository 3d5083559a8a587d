package facet

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
)

// liveHeapLimit is half of the 250 MB that a process may take, less a margin: the collector lets
// the heap grow to twice what is live.
const liveHeapLimit = 110 << 20

// peakLiveHeap returns the most that a collection found in use while work ran, beyond what was before.
func peakLiveHeap(work func()) uint64 {
	live := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before := live()
	peak := before
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				peak = max(peak, live())
			}
		}
	})
	work()
	close(done)
	watcher.Wait()
	return max(peak, live()) - before
}

// Rows have a column for each parameter, so nests with many of them take the most memory for a step.
func TestBudgetsBoundMemory(t *testing.T) {
	const single = "for (int i = 0; i < n; i++) "
	var copies string
	for i := 0; i < 60; i += 2 {
		copies += fmt.Sprintf("c[p%d] = c[p%d];", i+1, i)
	}
	ownArrays := "void f(int n" + repeat(150, ", int p#") + repeat(151, ", double (*restrict x#)[1024]") + ")"
	for name, source := range map[string]string{
		"conflicts":  kernel(150, "for (int t = 0; t < n; t++) {"+repeat(150, "for (int i = 0; i < p#; i++) c[i] += c[i + 1];")+"}"),
		"offsets":    kernel(60, single+"{"+copies+"}"),
		"levels":     kernel(0, repeat(140, "for (int i@ = 0; i@ < n; i@++) ")+"a[i1][i140] += b[i5][i6];"),
		"generators": ownArrays + "{" + square + "{" + repeat(150, "x@[j][i] = x#[j][i + p#] + 1;") + "}}",
		"streams":    kernel(500, square+"a[j][i] = 0"+repeat(500, " + b[j][i + p#]")+";"),
		"subscripts": kernel(2000, square+"a[j][i] = 0"+repeat(2000, " + b[j][i + p#]")+";"),
	} {
		t.Run(name, func(t *testing.T) {
			module := parse(t, testkit.CompileC(t, source, testkit.Raw))
			peak := peakLiveHeap(func() { mustOptimize(t, module, forced()) })
			t.Logf("%d MB", peak>>20)
			assert.Less(t, peak, uint64(liveHeapLimit))
		})
	}
}
