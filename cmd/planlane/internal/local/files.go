package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/internal/folder"
	"planlane/internal/job"
)

const (
	branchPrefix = "planlane/"
	// noPull is the number in a local record. No pull request has it, so GitHub's hosts take these landings for people's commits.
	noPull = 0
)

// files is the folder, below the git folder, in which one run is kept:
//
//	lock                                held by the process that has the run
//	origin.json                         where the branch came from
//	ledger.json                         the record, as on GitHub
//	runs/NUMBER/ARTIFACT/result.json    each job's result, with its log beside it
type files struct {
	dir  string
	lock *flock.Flock
}

// origin is what a run took from the person's work tree.
type origin struct {
	Plan string `json:"plan"`
	// Digest is that of the plan in the work tree when it was last taken from there.
	Digest string `json:"digest"`
	// Base is the commit that was HEAD, and First the branch's first tip: Base, or the commit that added the plan to it.
	Base  string `json:"base"`
	First string `json:"first"`
}

var notInBranchName = regexp.MustCompile(`[^\pL\pN_]+`)

// lockRun names the run for its plan or, if another plan of that name has a branch, for the plan's whole path.
func (h *Host) lockRun(dir string) error {
	planPath := h.plan.Plan.Path
	branchName := func(text string) string { return strings.Trim(notInBranchName.ReplaceAllString(text, "-"), "-") }
	short := branchName(run.Slug(planPath))
	long := branchName(planPath)
	// owner returns the plan whose run has the branch of this name, or "".
	owner := func(name string) string {
		from, _ := (&files{dir: filepath.Join(dir, name)}).readOrigin()
		if branch, _ := h.repository.Branch(branchPrefix + name); from == nil || branch.Tip == "" {
			return ""
		}
		return from.Plan
	}
	name := short
	if other := owner(short); short == "" || owner(long) == planPath || other != "" && other != planPath {
		name = long
	}

	h.branch = branchPrefix + name
	h.files = &files{dir: filepath.Join(dir, name), lock: flock.New(filepath.Join(dir, name, "lock"))}
	if err := os.MkdirAll(h.files.dir, 0o755); err != nil {
		return err
	}
	locked, err := h.files.lock.TryLock()
	if err == nil && !locked {
		return fmt.Errorf("another `planlane run` is at work on %s\n  wait for it to end, or stop it", h.branch)
	}
	return err
}

func (f *files) unlock() {
	if f != nil {
		_ = f.lock.Unlock()
	}
}

func (f *files) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// readOrigin returns nil if there is none.
func (f *files) readOrigin() (from *origin, err error) {
	content, err := os.ReadFile(f.path("origin.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return from, json.Unmarshal(content, &from)
}

func (f *files) writeOrigin(from origin) error {
	content, err := json.MarshalIndent(from, "", " ")
	if err != nil {
		return err
	}
	return folder.Replace(f.path("origin.json"), content)
}

// readRecord returns nil if there is none.
func (f *files) readRecord() (*ledger.Record, error) {
	content, err := os.ReadFile(f.path("ledger.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return ledger.Decode(noPull, content)
}

func (f *files) writeRecord(record *ledger.Record) error {
	content, err := record.Encode()
	if err != nil {
		return err
	}
	return folder.Replace(f.path("ledger.json"), content)
}

// forget removes the record and what its jobs left.
func (f *files) forget() error {
	return errors.Join(os.RemoveAll(f.path("ledger.json")), os.RemoveAll(f.path("runs")))
}

// runFolder holds a folder for each of a run's jobs, named as its artifact would be.
func (f *files) runFolder(runID int64) string {
	return f.path(path.Join("runs", strconv.FormatInt(runID, 10)))
}

// results returns those of the named results that a run's jobs have left.
func (f *files) results(runID int64, names []string) (run.Results, error) {
	results := run.Results{}
	for _, name := range names {
		result, err := job.ReadResult(filepath.Join(f.runFolder(runID), name, ledger.ResultFile))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			results[name] = ledger.Result{Problem: fmt.Sprintf("its result cannot be read (%v)", err)}
		default:
			results[name] = result
		}
	}
	return results, nil
}
