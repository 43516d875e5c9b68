package runner

import (
	"io/fs"
	"os"
)

// ReadFolder returns every file below dir, by its slash-separated path.
func ReadFolder(dir string) (map[string][]byte, error) {
	root := os.DirFS(dir)
	files := map[string][]byte{}
	return files, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
}
