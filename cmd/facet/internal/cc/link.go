package cc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// links reports whether j makes a program or shared library with the default libraries.
func (j job) links() bool { return j.libc() >= 0 }

// libc returns the position of the C library among a linker's arguments, or -1.
func (j job) libc() int {
	for i, arg := range slices.Backward(j) {
		if arg == "-lc" || arg == "-lSystem" {
			return i
		}
	}
	return -1
}

func (j job) linksELF() bool { return j.links() && slices.Contains(j, "--eh-frame-hdr") }

// findsGomp reports whether j is a linker that can be offered libgomp at no cost to programs that
// do not use it.
func (j job) findsGomp() bool {
	names := []string{"libgomp.a", "libgomp.so"}
	if slices.Contains(j, "-static") {
		names = names[:1]
	}
	return j.linksELF() && slices.ContainsFunc(j, func(arg string) bool {
		dir, ok := strings.CutPrefix(arg, "-L")
		return ok && slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		})
	})
}

func gompIfNeeded() []string { return []string{"--push-state", "--as-needed", "-lgomp", "--pop-state"} }

func (j job) withGomp() job {
	if j.linksELF() {
		return slices.Insert(j, j.libc(), gompIfNeeded()...)
	}
	return slices.Insert(j, j.libc(), "-lgomp")
}
