package workspace

import (
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"planlane/engine/ledger"
)

// In a large checkout, scans are most of a job's own time. So a workspace keeps its last one,
// and looks at the files again only if something may have written since.

// ExpectNotice has the workspace rely on its last scan until notify is called. Call that whenever a program
// that can write in the checkout starts or ends. A workspace that expects no notice looks at every file every time.
func (w *Workspace) ExpectNotice() (notify func()) {
	w.expectsNotice = true
	return func() { w.outdated.Store(true) }
}

// forget has the next scan read the folders above a path that is written or removed.
func (w *Workspace) forget(name string) {
	delete(w.lastScan, "")
	for i := range len(name) {
		if name[i] == '/' {
			delete(w.lastScan, name[:i+1])
		}
	}
}

// rescan looks at every file, notice or none. What lands, and whether it counts as verified, rests on no notice.
func (w *Workspace) rescan() (listing, error) {
	w.outdated.Store(true)
	return w.scan(nil)
}

// scan lists all that is in the workspace but the git folder. It follows no symlink.
// Unless within is nil, it enters only the folders that that has.
func (w *Workspace) scan(within listing) (listing, error) {
	return w.updateScan(within, w.outdated.Swap(false) || !w.expectsNotice)
}

// updateScan reads the folders that the last scan lacks and, if that is outdated, checks the others.
func (w *Workspace) updateScan(within listing, outdated bool) (listing, error) {
	s := &scanner{workspace: w, within: within, outdated: outdated, found: make(listing, len(w.lastScan))}
	s.group.SetLimit(foldersAtOnce)
	s.group.Go(func() error { return s.scanFolder("") })
	err := s.group.Wait()
	w.lastScan = maps.Clone(s.found)
	return s.found, err
}

// foldersAtOnce is well above the number of cores, so that none idles until the next small folder is handed out.
const foldersAtOnce = 128

// scanner reads folders side by side.
type scanner struct {
	workspace *Workspace
	within    listing
	// outdated is set if the last scan may no longer hold.
	outdated bool
	group    errgroup.Group

	mu    sync.Mutex
	found listing
}

// scanFolder takes a folder's key in a listing.
func (s *scanner) scanFolder(prefix string) error {
	folder, err := s.read(prefix)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.found[prefix] = folder
	s.mu.Unlock()

	for _, base := range folder.folders {
		inner := prefix + base + "/"
		if s.within != nil && s.within[inner] == nil {
			continue
		}
		scanInner := func() error { return s.scanFolder(inner) }
		if s.group.TryGo(scanInner) {
			continue
		}
		if err := scanInner(); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) read(prefix string) (*contents, error) {
	dir := s.workspace.path(prefix)
	last := s.workspace.lastScan[prefix]
	if last != nil && (!s.outdated || last.stillHolds(dir)) {
		return last, nil
	}
	folder, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	if prefix == "" && folder.stamps[".git"].kind.IsDir() {
		delete(folder.stamps, ".git")
	}
	if last != nil && maps.Equal(last.stamps, folder.stamps) {
		// Listings that share a folder's contents are quick to compare.
		last.own = folder.own
		return last, nil
	}
	for name, entry := range folder.stamps {
		if entry.kind.IsDir() {
			folder.folders = append(folder.folders, name)
		}
	}
	return folder, nil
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
	if s.mode() == ledger.ModeSymlink {
		target, err := w.read(name, s.mode())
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
