package cc

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/facet/facet/internal/atomicfile"
)

// This file does what clang's driver does besides running jobs.

// driverOnly makes the driver do all but run its jobs.
const driverOnly = "-fdriver-only"

// letDriverSpeak has the driver print its warnings, list its jobs for -v and write its entries for -MJ.
func (b *build) letDriverSpeak(ctx context.Context, p *plan) error {
	database := databaseOf(b.args)
	if !p.warns && database == "" && !slices.Contains(b.args, "-v") && !slices.Contains(b.args, "--verbose") {
		return nil
	}
	err := process{stdout: b.Stdout, stderr: b.Stderr}.run(ctx, slices.Concat(job{p.clang, driverOnly}, b.args))
	if err != nil || !isRegular(database) {
		return err
	}
	entries, err := os.ReadFile(database)
	if err != nil {
		return err
	}
	return atomicfile.Write(database, bytes.ReplaceAll(entries, []byte(`"`+driverOnly+`", `), nil))
}

// databaseOf returns the file that -MJ names, or "".
func databaseOf(args []string) (path string) {
	for i, arg := range args {
		if arg == "-MJ" && i+1 < len(args) {
			path = args[i+1]
		} else if joined, ok := strings.CutPrefix(arg, "-MJ"); ok {
			path = joined
		}
	}
	return path
}

var choosesColours = regexp.MustCompile(`^-f(no-)?(color-diagnostics|diagnostics-color(=always|=never)?)$`)

// wantsColours reports whether the driver would have turned on colours, had it seen stderr when it made its plan.
func wantsColours(args []string, stderr io.Writer) bool {
	file, ok := stderr.(*os.File)
	if !ok || slices.Contains([]string{"", "dumb"}, os.Getenv("TERM")) || os.Getenv("NO_COLOR") != "" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !slices.ContainsFunc(args, choosesColours.MatchString)
}

// removeOutput deletes what a failed job was to write, so that nothing takes an old file for its result.
func (j job) removeOutput() {
	if path := j.output(); path != "-" && isRegular(path) {
		_ = os.Remove(path) // the job's own failure is the one to report
	}
}
