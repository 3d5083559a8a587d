// Package atomicfile writes files so that a reader, or a crash, sees either the old contents or the new.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write replaces the contents of path with data.
func Write(path string, data []byte) error {
	return WriteFunc(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFunc replaces the contents of path with what fill writes, and leaves them alone if fill fails.
// An existing file keeps its permissions, and a symbolic link is followed.
// A device or pipe, such as /dev/null, cannot be replaced and is written directly.
func WriteFunc(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}

	target := followLinks(path)
	dir, _ := filepath.Split(target)
	// Unlike os.CreateTemp, this gives a new file the permissions that the umask allows.
	temp, err := os.OpenFile(fmt.Sprintf("%s.facet-%016x.tmp", dir, rand.Uint64()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	if old != nil {
		err = temp.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = fill(temp)
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), target)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// followLinks returns the file that path leads to, which need not exist yet.
func followLinks(path string) string {
	const maxLinks = 255
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			// Not filepath.Join: cleaning ".." is wrong below a linked directory.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return path
}
