package workspace

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"planlane/engine/ledger"
)

// stamp tells, without reading a file, that it has not been written or replaced.
type stamp struct {
	mode     string
	size     int64
	modified int64
	identity
}

// walk visits all that is in the workspace but the git folder. It follows no symlink.
func (w *Workspace) walk(visit func(name string, entry fs.DirEntry) error) error {
	gitFolder := w.path(".git")
	return filepath.WalkDir(w.Dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == w.Dir:
			return err
		case name == gitFolder && entry.IsDir():
			return fs.SkipDir
		}
		return visit(filepath.ToSlash(name[len(w.Dir)+1:]), entry)
	})
}

// scan stamps every file and symlink. Like git, it passes over pipes, sockets and devices.
func (w *Workspace) scan() (map[string]stamp, error) {
	s, err := w.Snapshot()
	return s.stamps, err
}

// scanner reads folders side by side: a job scans its checkout several times, and a large one is most of its own time.
type scanner struct {
	group errgroup.Group
	mu    sync.Mutex
	*Snapshot
}

// scanFolder takes "" for the root, or else a path that ends in a slash.
func (s *scanner) scanFolder(prefix string) error {
	folder, err := os.Open(s.workspace.path(prefix))
	if err != nil {
		return err
	}
	entries, err := folder.Readdir(-1)
	folder.Close()
	if err != nil {
		return err
	}
	for _, inner := range s.note(prefix, entries) {
		scanInner := func() error { return s.scanFolder(inner + "/") }
		if s.group.TryGo(scanInner) {
			continue
		}
		if err := scanInner(); err != nil {
			return err
		}
	}
	return nil
}

// note stamps a folder's files, and returns the folders in it.
func (s *scanner) note(prefix string, entries []fs.FileInfo) (folders []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, info := range entries {
		name := prefix + info.Name()
		if mode := gitMode(info.Mode()); mode != "" {
			s.stamps[name] = stamp{mode, info.Size(), info.ModTime().UnixNano(), identify(info)}
		} else if info.IsDir() && name != ".git" {
			s.isFolder[name] = true
			folders = append(folders, name)
		}
	}
	return folders
}

func gitMode(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return ledger.ModeSymlink
	case !mode.IsRegular():
		return ""
	case mode&0o100 != 0:
		return ledger.ModeExecutable
	}
	return ledger.ModeFile
}

// read returns a file's bytes, or a symlink's target.
func (w *Workspace) read(name, mode string) ([]byte, error) {
	if mode == ledger.ModeSymlink {
		target, err := os.Readlink(w.path(name))
		return []byte(target), err
	}
	return os.ReadFile(w.path(name))
}

type checksum = [sha256.Size]byte

// sum hashes what read would return.
func (w *Workspace) sum(name string, s stamp) (checksum, error) {
	if s.mode == ledger.ModeSymlink {
		target, err := w.read(name, s.mode)
		return sha256.Sum256(target), err
	}
	file, err := os.Open(w.path(name))
	if err != nil {
		return checksum{}, err
	}
	defer file.Close()
	hash := sha256.New()
	// With a size, a small file gets a small buffer.
	_, err = io.CopyN(hash, file, s.size)
	return checksum(hash.Sum(nil)), err
}
