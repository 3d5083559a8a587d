package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	gobuild "go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// toolchain is the part of `go env` that generated code depends on.
type toolchain struct {
	GOOS, GOARCH, GOAMD64, GOEXPERIMENT, GOFLAGS, GOVERSION, GOROOT, GOMODCACHE string
	Cgo                                                                         string `json:"CGO_ENABLED"`
	// These may change the constants of a package that uses cgo.
	CFlags   string `json:"CGO_CFLAGS"`
	CPPFlags string `json:"CGO_CPPFLAGS"`
}

func goOutput(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

func findToolchain(ctx context.Context, dir string) (t toolchain, err error) {
	out, err := goOutput(ctx, dir, "env", "-json", "GOOS", "GOARCH", "GOAMD64", "GOEXPERIMENT", "GOFLAGS", "GOVERSION", "GOROOT", "GOMODCACHE",
		"CGO_ENABLED", "CGO_CFLAGS", "CGO_CPPFLAGS")
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal(out, &t)
}

// buildContext returns the tags that hold for the invocation. Flags, GOFLAGS and the go command's version all add some.
func (in *invocation) buildContext(ctx context.Context, t toolchain) (gobuild.Context, error) {
	const format = `-f={{join context.BuildTags " "}} {{join context.ToolTags " "}} {{join context.ReleaseTags " "}}`
	out, err := goOutput(ctx, in.dir, slices.Concat([]string{"list", format}, in.flags, []string{"unsafe"})...)
	return gobuild.Context{GOOS: t.GOOS, GOARCH: t.GOARCH, CgoEnabled: t.Cgo == "1", Compiler: "gc", BuildTags: strings.Fields(string(out))}, err
}

// A listed package is what `go list` says of one.
type listed struct {
	ImportPath, Name, Dir, ForTest              string
	Standard, Incomplete, DepOnly               bool
	GoFiles, CgoFiles, IgnoredGoFiles, HFiles   []string
	TestGoFiles, XTestGoFiles, Imports, Deps    []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles []string
	Module                                      *struct{ Path, Version, GoVersion string }
}

// list returns the packages that the invocation builds, each after its dependencies.
func (in *invocation) list(ctx context.Context) ([]*listed, error) {
	args := []string{"list", "-e", "-deps", "-json=ImportPath,Name,Dir,ForTest,Standard,Incomplete,DepOnly," +
		"GoFiles,CgoFiles,IgnoredGoFiles,HFiles,TestGoFiles,XTestGoFiles,Imports,Deps,Module,EmbedFiles,TestEmbedFiles,XTestEmbedFiles", "-pgo=off"}
	if in.verb == "test" {
		args = append(args, "-test")
	}
	if in.overlay != nil {
		file, err := writeOverlay(in.overlay)
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.Remove(file) }()
		args = append(args, "-overlay="+file)
	}
	out, err := goOutput(ctx, in.dir, slices.Concat(args, in.flags, in.patterns)...)
	if err != nil {
		return nil, err
	}
	var pkgs []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, err
		}
		// The variants that are compiled for a test have the files of the plain package, or only tests.
		if p.ForTest == "" && (p.Name != "main" || !strings.HasSuffix(p.ImportPath, ".test")) {
			pkgs = append(pkgs, p)
		}
	}
	return pkgs, nil
}

func (p *listed) paths(names ...[]string) []string {
	paths := slices.Concat(names...)
	for i, name := range paths {
		if !filepath.IsAbs(name) {
			paths[i] = filepath.Join(p.Dir, name)
		}
	}
	return paths
}

// embeddedSources returns the directories from which some package embeds source files. The go
// command would embed the overlay's text, and the files that it adds.
func embeddedSources(pkgs []*listed) map[string]bool {
	dirs := map[string]bool{}
	for _, p := range pkgs {
		for _, path := range p.paths(p.EmbedFiles, p.TestEmbedFiles, p.XTestEmbedFiles) {
			if ext := filepath.Ext(path); ext == ".go" || ext == ".s" {
				dirs[filepath.Dir(path)] = true
			}
		}
	}
	return dirs
}

// rewritable reports whether p is the user's to change. The go command cannot overlay the module cache.
func (t toolchain) rewritable(p *listed) bool {
	cached := t.GOMODCACHE != "" && strings.HasPrefix(p.Dir, filepath.Clean(t.GOMODCACHE)+string(filepath.Separator))
	return !p.Standard && !cached && p.Dir != ""
}
