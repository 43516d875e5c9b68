// Package folder removes whole folders.
package folder

import (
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
