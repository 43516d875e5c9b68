//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// coarsestClock is the longest step in which a file system keeps times.
const coarsestClock = 2 * time.Second

// openFolder returns a descriptor, which costs less than an os.File, and the folder's own stamp.
func openFolder(dir string) (descriptor int, own stamp, err error) {
	descriptor, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, own, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	var stat unix.Stat_t
	if err := unix.Fstat(descriptor, &stat); err != nil {
		return 0, own, errors.Join(&fs.PathError{Op: "stat", Path: dir, Err: err}, unix.Close(descriptor))
	}
	return descriptor, stamp{inode: stat.Ino, changed: stat.Ctim.Nano()}, nil
}

// readFolder stamps what is in a folder.
func readFolder(dir string) (*contents, error) {
	descriptor, own, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(descriptor), dir)
	defer folder.Close()
	if !own.predates(time.Now().Add(-coarsestClock)) {
		// A name that comes in the same step of the clock would leave the same stamp.
		own = stamp{}
	}
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	found := &contents{stamps: make(map[string]stamp, len(names)), own: own}
	for _, name := range names {
		s, err := stampIn(descriptor, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, &fs.PathError{Op: "lstat", Path: dir + "/" + name, Err: err}
		}
		found.stamps[name] = s
	}
	return found, nil
}

// stillHolds reports whether readFolder would find the same. It looks at every file, but need not list their names.
func (c *contents) stillHolds(dir string) bool {
	descriptor, own, err := openFolder(dir)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(descriptor) }()
	if !c.own.exists() || own != c.own {
		return false
	}
	for name, before := range c.stamps {
		if now, err := stampIn(descriptor, name); err != nil || now != before {
			return false
		}
	}
	return true
}

func stampIn(folder int, name string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, err
	}
	kind := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return stamp{kind: kind | fs.ModeDir}, nil
	case unix.S_IFLNK:
		kind |= fs.ModeSymlink
	case unix.S_IFREG:
	default:
		kind |= fs.ModeIrregular
	}
	return stamp{kind: kind, size: stat.Size, modified: stat.Mtim.Nano(), inode: stat.Ino, changed: stat.Ctim.Nano()}, nil
}
