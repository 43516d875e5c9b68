package native

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/planning"
)

const maxPlanBytes = 1 << 20

// readOMOApproval looks in the plan's draft, which must approve these very bytes.
func readOMOApproval(dir string, a *Artifact, _ []byte) (unapproved string, err error) {
	drafts, err := markdownIn(dir, planning.Drafts)
	record := planning.Drafts + path.Base(a.path)
	front := frontOf(drafts[record])
	a.status = front["status"]
	a.Files[record] = drafts[record]
	if a.status != "approved" {
		unapproved = fmt.Sprintf("the status in %s is %.40q", record, a.status)
	} else if front["plan_sha256"] != sum(a.Files[a.path]) {
		unapproved = record + " approves other bytes than the plan has"
	}
	return unapproved, err
}

// readOMHApproval looks in the plan itself. before is its text at the end of the last try.
func readOMHApproval(_ string, a *Artifact, before []byte) (unapproved string, _ error) {
	front := frontOf(a.Files[a.path])
	a.status = front["status"]
	changedSince := front["accepted_at"] == frontOf(before)["accepted_at"] && !bytes.Equal(before, a.Files[a.path])
	if a.status != "accepted" {
		unapproved = fmt.Sprintf("its status is %.40q", a.status)
	} else if front["accepted_at"] == "" || changedSince {
		unapproved = "it was not accepted after it was last changed"
	}
	return unapproved, nil
}

func isDraft(content []byte) bool { return frontOf(content)["status"] == "draft" }

// frontOf is empty for a file that is missing or cannot be read.
func frontOf(content []byte) map[string]string {
	native, _ := dialect.ReadNative(content)
	return native.Front
}

// markdownIn reads the Markdown files of a native planner's folder, whether or not git ignores them.
func markdownIn(dir, folder string) (map[string][]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder = path.Clean(folder)
	for _, name := range []string{path.Dir(folder), folder} {
		if info, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is not a plain folder", name)
		}
	}
	entries, err := fs.ReadDir(root.FS(), folder)
	files := map[string][]byte{}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if path.Ext(name) != ".md" {
			continue
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxPlanBytes {
			return nil, fmt.Errorf("%.200q is not a regular file of at most %d MiB", name, maxPlanBytes>>20)
		}
		if files[name], err = root.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return files, err
}

// unfinishedWork returns a file which shows that a native planner has begun a plan, and not finished it.
func unfinishedWork(dir string, ecosystems []config.Ecosystem) (config.Ecosystem, string) {
	for _, ecosystem := range ecosystems {
		p := peers[ecosystem]
		// What cannot be read may well be under way.
		plans, err := markdownIn(dir, planning.Plans(ecosystem))
		if err != nil {
			return ecosystem, planning.Plans(ecosystem)
		}
		drafts, err := markdownIn(dir, p.drafts)
		if err != nil {
			return ecosystem, p.drafts
		}
		for _, name := range slices.Sorted(maps.Keys(drafts)) {
			if p.isUnfinished(name, drafts[name], plans) {
				return ecosystem, name
			}
		}
	}
	return "", ""
}
