package cc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// oldestClang is the first version that emits opaque pointers. .ci/run tests with it.
const oldestClang = 15

// A plan is what the clang driver would do for a command line.
type plan struct {
	clang   string
	version int   // 0 if the driver did not say
	warns   bool  // the driver has a warning of its own
	refuses bool  // it has an error
	jobs    []job // none if it refuses the command line, or answers it itself
}

// makePlan asks the first clang that is new enough. Its temporary files are named inside dir.
func makePlan(ctx context.Context, args []string, dir string) (*plan, error) {
	var tooOld error
	for clang := range clangs {
		var out, messages bytes.Buffer
		env := append(os.Environ(), "TMPDIR="+dir, "TMP="+dir, "TEMP="+dir)
		err := process{stdout: &out, stderr: &messages, env: env}.run(ctx, slices.Concat(job{clang, "-###"}, args))
		if _, refused := errors.AsType[*exec.ExitError](err); err != nil && !refused {
			return nil, fmt.Errorf("cannot run %s (FACET_CLANG names the clang to use): %w", clang, err)
		}
		p := parsePlan(messages.String())
		p.clang, p.version = clang, max(p.version, version(out.String()))
		if err != nil || p.refuses {
			p.jobs = nil
		}
		if p.version == 0 || p.version >= oldestClang {
			return p, nil
		}
		if tooOld == nil {
			tooOld = fmt.Errorf("%s is clang %d, which is too old: install clang %d or later, or name it in FACET_CLANG",
				clang, p.version, oldestClang)
		}
	}
	if tooOld != nil {
		return nil, tooOld
	}
	return nil, fmt.Errorf("no clang on the PATH: install clang %d or later, or name it in FACET_CLANG", oldestClang)
}

// clangs yields FACET_CLANG if it is set, and otherwise clang and then each clang-N, newest first.
func clangs(yield func(string) bool) {
	if named := os.Getenv("FACET_CLANG"); named != "" {
		yield(named)
		return
	}
	if path, err := exec.LookPath("clang"); err == nil && !yield(path) {
		return
	}
	var versions []int
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // the PATH may name missing folders
		for _, entry := range entries {
			if suffix, ok := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".exe"), "clang-"); ok {
				if n, err := strconv.Atoi(suffix); err == nil {
					versions = append(versions, n)
				}
			}
		}
	}
	slices.Sort(versions)
	for _, n := range slices.Backward(slices.Compact(versions)) {
		if path, err := exec.LookPath("clang-" + strconv.Itoa(n)); err == nil && !yield(path) {
			return
		}
	}
}

// version returns the major version that a banner gives, or 0.
func version(banner string) int {
	_, rest, _ := strings.Cut(banner, "clang version ")
	major, _, _ := strings.Cut(rest, ".")
	n, _ := strconv.Atoi(major)
	return n
}

// parsePlan reads the output of clang -###.
func parsePlan(text string) *plan {
	p := &plan{version: version(text)}
	for text != "" {
		if strings.HasPrefix(text, ` "`) {
			var j job
			j, text = parseJob(text)
			p.jobs = append(p.jobs, j)
			continue
		}
		var line string
		line, text, _ = strings.Cut(text, "\n")
		p.warns = p.warns || strings.Contains(line, "warning:")
		p.refuses = p.refuses || strings.Contains(line, "error:")
	}
	return p
}

// parseJob reads a line of quoted words, which may themselves hold line breaks.
func parseJob(text string) (j job, rest string) {
	for strings.HasPrefix(text, ` "`) {
		var word strings.Builder
		i := 2
		for ; i < len(text) && text[i] != '"'; i++ {
			if text[i] == '\\' && i+1 < len(text) {
				i++
			}
			word.WriteByte(text[i])
		}
		j, text = append(j, word.String()), text[min(i+1, len(text)):]
	}
	_, rest, _ = strings.Cut(text, "\n")
	return j, rest
}

// plainCommand returns the command that leaves everything to the driver. Objects made by earlier
// commands may use threads, so the linker is offered libgomp.
func (p *plan) plainCommand(args []string) job {
	if slices.ContainsFunc(p.jobs, job.findsGomp) {
		end := slices.Index(args, "--")
		if end < 0 {
			end = len(args)
		}
		args = slices.Insert(slices.Clone(args), end, "-Wl,"+strings.Join(gompIfNeeded(), ","))
	}
	return slices.Concat([]string{p.clang}, args)
}
