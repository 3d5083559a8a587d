package gocmd

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An invocation is a command line of go build, run, test or install, taken apart.
type invocation struct {
	verb       string
	dir        string   // from -C
	args       []string // what follows the verb, without -C and -overlay
	flags      []string // those that decide which files are compiled
	patterns   []string
	patternsAt int               // their place in args, if they were given
	overlay    map[string]string // the user's own: absolute path to the file that replaces it
	coverage   bool
}

var (
	verbs = []string{"build", "run", "test", "install"}
	// valueFlags take the next argument unless they are written with an equals sign.
	valueFlags = strings.Fields(`C o p exec asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay pgo pkgdir tags toolexec bench benchtime blockprofile blockprofilerate count coverprofile cpu
		cpuprofile fuzz fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir
		parallel run shuffle skip timeout trace vet`)
	switchFlags = strings.Fields(`a n c v x race msan asan cover work buildvcs json linkshared modcacherw trimpath
		artifacts benchmem failfast fullpath short`)
	selectingFlags = strings.Fields("asan compiler mod modfile msan race tags")
)

func parseInvocation(verb string, args []string) (*invocation, error) {
	in := &invocation{verb: verb}
	overlayFile := ""
	listed := false // go test takes one run of packages, with flags on either side
	for len(args) > 0 {
		arg := args[0]
		if !strings.HasPrefix(arg, "-") {
			count := in.countPatterns(args)
			if !listed {
				in.patterns, in.patternsAt, listed = args[:count], len(in.args), true
			}
			if verb != "test" {
				break
			}
			in.args, args = append(in.args, args[:count]...), args[count:]
			continue
		}
		name, value, inline := strings.Cut(strings.TrimPrefix(strings.TrimLeft(arg, "-"), "test."), "=")
		if verb == "test" && (name == "args" || arg == "--") {
			break
		}
		words := args[:1]
		if !inline && slices.Contains(valueFlags, name) && len(args) > 1 {
			words, value = args[:2], args[1]
		}
		args = args[len(words):]
		switch {
		case name == "C":
			in.dir = value
			continue
		case name == "overlay":
			overlayFile = value
			continue
		case slices.Contains(selectingFlags, name):
			in.flags = append(in.flags, words...)
		case strings.HasPrefix(name, "cover") && value != "false":
			in.coverage = true
		case verb == "test" && !slices.Contains(valueFlags, name) && !slices.Contains(switchFlags, name):
			listed = true // a flag of the test binary ends the list of packages
		}
		in.args = append(in.args, words...)
	}
	in.args = append(in.args, args...)
	if len(in.patterns) == 0 {
		in.patterns = []string{"."}
	}
	if overlayFile != "" {
		return in, in.readOverlay(overlayFile)
	}
	return in, nil
}

// countPatterns returns how many of args name packages or their files.
func (in *invocation) countPatterns(args []string) int {
	end := slices.IndexFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") || in.verb == "run" && !strings.HasSuffix(arg, ".go")
	})
	if end < 0 {
		return len(args)
	}
	return max(end, 1)
}

// overlayJSON is the format of the go command's -overlay file.
type overlayJSON struct{ Replace map[string]string }

func (in *invocation) readOverlay(name string) error {
	base, err := filepath.Abs(in.dir)
	if err != nil {
		return err
	}
	absolute := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(base, path)
	}
	text, err := os.ReadFile(absolute(name))
	if err != nil {
		return err
	}
	var parsed overlayJSON
	if err := json.Unmarshal(text, &parsed); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	in.overlay = map[string]string{}
	for path, replacement := range parsed.Replace {
		in.overlay[absolute(path)] = absolute(replacement)
	}
	return nil
}

// readFile reads a source file as the go command will see it.
func (in *invocation) readFile(path string) ([]byte, error) {
	if replacement, ok := in.overlay[path]; ok {
		path = replacement
	}
	return os.ReadFile(path)
}

// writeOverlay makes a temporary -overlay file, which the caller removes.
func writeOverlay(replace map[string]string) (string, error) {
	text, err := json.Marshal(overlayJSON{replace})
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "facet-overlay-*.json")
	if err != nil {
		return "", err
	}
	if err := file.Close(); err != nil {
		return "", err
	}
	return file.Name(), os.WriteFile(file.Name(), text, 0o600)
}
