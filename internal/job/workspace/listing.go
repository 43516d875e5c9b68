package workspace

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"time"

	"planlane/engine/ledger"
)

// stamp tells, without reading a file, that it has not been written or replaced. A folder's has only its kind.
type stamp struct {
	// kind is the type and the permissions.
	kind     fs.FileMode
	size     int64
	modified int64
	// A program cannot set inode and changed back. They are 0 where the system has none.
	inode   uint64
	changed int64
}

func (s stamp) predates(moment time.Time) bool {
	return s.changed != 0 && s.changed < moment.UnixNano()
}

func (s stamp) exists() bool { return s != stamp{} }

// mode is the git mode. It is "" for all that git passes over, such as a folder, a pipe or nothing at all.
func (s stamp) mode() string {
	switch {
	case s.kind&fs.ModeSymlink != 0:
		return ledger.ModeSymlink
	case !s.exists() || !s.kind.IsRegular():
		return ""
	case s.kind&0o100 != 0:
		return ledger.ModeExecutable
	}
	return ledger.ModeFile
}

func (s stamp) isFile() bool { return s.mode() != "" }

// contents is what one folder held when it was read. Listings share it, so its stamps are never changed.
type contents struct {
	stamps map[string]stamp
	// folders are the names of those in it.
	folders []string
	// own is the folder's own stamp, which changes whenever a name comes or goes. It is empty if it cannot be relied on.
	own stamp
}

// listing holds the contents of each folder. A folder's key is "" for the root, or else its path and a slash.
type listing map[string]*contents

// in returns the stamps in a folder, or nil if there is no such folder.
func (l listing) in(prefix string) map[string]stamp {
	if l[prefix] == nil {
		return nil
	}
	return l[prefix].stamps
}

func (l listing) stamp(name string) stamp {
	prefix, base := path.Split(name)
	return l.in(prefix)[base]
}

// files yields the path and stamp of every file and symlink.
func (l listing) files() iter.Seq2[string, stamp] {
	return func(yield func(string, stamp) bool) {
		for prefix, folder := range l {
			for base, s := range folder.stamps {
				if s.isFile() && !yield(prefix+base, s) {
					return
				}
			}
		}
	}
}

// differences lists, in order, the paths that have another stamp in the other listing, or that only one of the two has.
func (l listing) differences(other listing) []string {
	names := slices.Concat(l.notIn(other), other.notIn(l))
	slices.Sort(names)
	return slices.Compact(names)
}

func (l listing) notIn(other listing) (names []string) {
	for prefix, folder := range l {
		if folder == other[prefix] {
			continue
		}
		others := other.in(prefix)
		for base, s := range folder.stamps {
			if others[base] != s {
				names = append(names, prefix+base)
			}
		}
	}
	return names
}
