// Package folder removes whole folders, and replaces whole files.
package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Remove deletes a folder that jobs have worked in, where tools such as Go leave read-only folders.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Replace writes a file, and the folders above it, so that after any crash it holds all of its old content or all of the new.
// One process at a time may write a file.
func Replace(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.Create(name + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
