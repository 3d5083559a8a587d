package gocmd

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/facet/facet/internal/atomicfile"
)

// A cache keeps the files made for each package, in a directory named by a hash of all that they
// depend on. The directory's index is written last, so one that has an index is whole.
type cache struct{ dir string }

// An entry is an index: it maps the names of a package's files, replaced or added, to files beside it.
type entry struct {
	Version int
	Files   []string // base names
	Loops   int      // how many were rewritten
}

const (
	entryVersion = 1
	digestBytes  = 16
	indexName    = "index.json"
	keepUnused   = 10 * 24 * time.Hour
	touchAfter   = 24 * time.Hour
)

func openCache() (cache, error) {
	dir := os.Getenv("FACETCACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return cache{}, fmt.Errorf("%w; set FACETCACHE to a directory for facet's cache", err)
		}
		dir = filepath.Join(base, "facet")
	}
	dir, err := filepath.Abs(filepath.Join(dir, "go"))
	if err != nil {
		return cache{}, err
	}
	return cache{dir}, os.MkdirAll(dir, 0o777)
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestBytes])
}

// selfIdentity changes whenever facet does. Hashing the whole executable would cost more than a cached build.
func selfIdentity() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 32<<10) // holds the Go build ID, a hash of the contents
	count, err := file.Read(head)
	return digest(string(head[:count])), err
}

func (c cache) path(key, name string) string { return filepath.Join(c.dir, key, name) }

func (c cache) get(key string) (e entry, ok bool) {
	index := c.path(key, indexName)
	text, err := os.ReadFile(index)
	if err != nil || json.Unmarshal(text, &e) != nil || e.Version != entryVersion {
		return entry{}, false
	}
	for _, name := range e.Files {
		if _, err := os.Stat(c.path(key, name)); err != nil {
			return entry{}, false
		}
	}
	touch(index)
	return e, true
}

// touch notes a use of a file, at most once a day, and reports whether it did.
func touch(path string) bool {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) < touchAfter {
		return false
	}
	return os.Chtimes(path, time.Time{}, time.Now()) == nil
}

func (c cache) put(key string, files []file, loops int) (entry, error) {
	e := entry{Version: entryVersion, Loops: loops}
	if err := os.MkdirAll(c.path(key, ""), 0o777); err != nil {
		return e, err
	}
	for _, f := range files {
		e.Files = append(e.Files, f.name)
		if err := atomicfile.Write(c.path(key, f.name), f.data); err != nil {
			return e, err
		}
	}
	text, err := json.Marshal(e)
	if err != nil {
		return e, err
	}
	return e, atomicfile.Write(c.path(key, indexName), text)
}

// trim removes what has long been unused. It looks once a day, and failing costs only space.
func (c cache) trim() {
	stamp := filepath.Join(c.dir, "trimmed")
	if _, err := os.Stat(stamp); err != nil {
		_ = os.WriteFile(stamp, nil, 0o666)
	}
	if !touch(stamp) {
		return
	}
	entries, _ := os.ReadDir(c.dir)
	for _, dir := range entries {
		if key, err := hex.DecodeString(dir.Name()); err != nil || len(key) != digestBytes {
			continue // not facet's
		}
		info, err := os.Stat(c.path(dir.Name(), indexName))
		if err != nil { // it was never finished
			info, err = dir.Info()
		}
		if err == nil && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(c.path(dir.Name(), ""))
		}
	}
}
