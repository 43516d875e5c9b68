package planner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
)

// artifact is a native planner's approved plan.
type artifact struct {
	path, status, session string
	// files holds its bytes, and those of the file that records its approval.
	files map[string][]byte
}

// handoff ends the prompt of a native planner.
func (s *session) handoff() string {
	target := s.Route.Target
	text := fmt.Sprintf("\n## Handoff\n\nLoad the skill %s of %s, and plan by its workflow. Write only under .%s/ in the repository.\n", target.Selector, target.Package, target.Ecosystem)
	if previous := s.Artifact(); previous != "" {
		text += fmt.Sprintf("Revise %s where it is, and have the new text approved anew.\n", previous)
	}
	text += "Leave exactly one plan. Do not commit, push or start any execution. The person who asked for this gives their okay\nto write the plan; people and other models review it afterwards. "
	if target.Ecosystem == config.OMO {
		text += "Once it is complete, set `status: approved`, and `plan_sha256`\nto the SHA-256 of the plan's file, in the front matter of its draft.\n"
	} else {
		text += "Record it with `omh hermes plan --record`, complete\nthat file, and then run `omh hermes plan-accept` on it.\n"
	}
	return text + "\nThe plan's file must hold its lanes in one fenced json block of this form:\n"
}

func (s *session) startNative(ctx context.Context) (author, error) {
	target, model := s.Route.Target, s.Config.Models[s.Config.Classes.Planner]
	model.Harnesses = []catalog.Harness{target.Host}
	root := s.Host.expand(s.Config.Delegation.Peers[target.Ecosystem].Root)
	skill := harness.Skill{Name: skillName, Root: root, Folder: filepath.Join(root, peers[target.Ecosystem].skill)}
	for _, role := range s.Route.Bindings.Effective[1:] {
		skill.Roles = append(skill.Roles, harness.Role{Name: role.Slot, Model: s.Config.Models[role.Model]})
	}
	bench, err := s.Confine(ctx, model)
	if err != nil {
		return nil, err
	}
	task := bench.Task
	task.Model, task.Budget = model, s.Budget
	first, err := markdownIn(task.Dir, planning.Plans(target.Ecosystem))
	latest := first
	return func(ctx context.Context, last *feedback) (*proposal, error) {
		task.Prompt, task.Spent = s.prompt(last), s.Usage
		run, err := harness.RunSkill(ctx, task, skill)
		if s.Usage = run.Usage; err != nil {
			return nil, fmt.Errorf("%s did not return, so nothing of its work is used and no other planner takes over: %w", target.Package, err)
		}
		for key, id := range run.Observed {
			if id != "" {
				s.observed[key] = id
			}
		}
		if err := s.checkContained(ctx, bench); err != nil {
			return nil, err
		}
		before := latest
		if latest, err = markdownIn(task.Dir, planning.Plans(target.Ecosystem)); err != nil {
			return nil, fmt.Errorf("%s left no usable plan: %w", target.Package, err)
		}
		name, err := s.chooseArtifact(first, latest)
		if err != nil {
			return nil, err
		}
		return s.readArtifact(task.Dir, name, before[name], latest[name], run)
	}, err
}

func (s *session) checkContained(ctx context.Context, bench *Bench) error {
	written, err := bench.Written(ctx)
	target := s.Route.Target
	for _, name := range written {
		if own := "." + string(target.Ecosystem) + "/"; !strings.HasPrefix(name, own) {
			return fmt.Errorf("%s wrote %.200q, which is outside %s, so all of its work was dropped", target.Package, name, own)
		}
	}
	return err
}

func (s *session) chooseArtifact(first, latest map[string][]byte) (string, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(latest)), func(name string) bool {
		old, existed := first[name]
		return existed && bytes.Equal(old, latest[name])
	})
	switch previous := s.Artifact(); {
	case len(names) == 0:
		return "", faultf("no plan was written in %s", planning.Plans(s.Route.Target.Ecosystem))
	case len(names) > 1:
		return "", faultf("both %s and %s were written; leave one plan", names[0], names[1])
	case first[previous] != nil && names[0] != previous:
		return "", faultf("%s was written in place of %s; remove it, and revise that", names[0], previous)
	case first[names[0]] != nil && names[0] != previous && !isDraft(first[names[0]]):
		return "", fmt.Errorf("%s holds another plan, and %s wrote over it, so all of its work was dropped; plan again, or move that file", names[0], s.Route.Target.Package)
	}
	return names[0], nil
}

// readArtifact takes approval only from the peer's own record, and only for these bytes.
func (s *session) readArtifact(dir, name string, before, content []byte, run harness.SkillRun) (*proposal, error) {
	native, err := dialect.ReadNative(content)
	if err != nil {
		return nil, faultf("%s cannot be read: %w", name, err)
	}
	a := &artifact{path: name, status: native.Front["status"], session: run.Session, files: map[string][]byte{name: content}}
	var unapproved string
	if s.Route.Target.Ecosystem == config.OMO {
		drafts, err := markdownIn(dir, planning.Drafts)
		if err != nil {
			return nil, err
		}
		record := planning.Drafts + path.Base(name)
		front := frontOf(drafts[record])
		if a.status, a.files[record] = front["status"], drafts[record]; a.status != "approved" {
			unapproved = fmt.Sprintf("the status in %s is %.40q", record, a.status)
		} else if front["plan_sha256"] != sum(content) {
			unapproved = record + " approves other bytes than the plan has"
		}
	} else if a.status != "accepted" {
		unapproved = fmt.Sprintf("its status is %.40q", a.status)
	} else if at := native.Front["accepted_at"]; at == "" || at == frontOf(before)["accepted_at"] && !bytes.Equal(before, content) {
		unapproved = "it was not accepted after it was last changed"
	}
	switch {
	case unapproved != "":
		// This is no fault to send back: that would ask the planner for an approval that it withheld.
		return nil, fmt.Errorf("%s is not approved: %s. The planner ended with: %.300s", name, unapproved, catalog.Redact(run.Text))
	case len(native.Layers) != 1:
		return nil, faultf("%s has %d fenced json blocks of lanes, and must have one", name, len(native.Layers))
	}
	return &proposal{text: native.Layers[0], native: a}, nil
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
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxReplyBytes {
			return nil, fmt.Errorf("%.200q is not a regular file of at most %d MiB", name, maxReplyBytes>>20)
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
		plans, err := markdownIn(dir, planning.Plans(ecosystem))
		records, folder := plans, planning.Plans(ecosystem)
		if ecosystem == config.OMO && err == nil {
			folder = planning.Drafts
			records, err = markdownIn(dir, folder)
		}
		if err != nil {
			// What cannot be read may well be under way.
			return ecosystem, folder
		}
		for _, name := range slices.Sorted(maps.Keys(records)) {
			_, written := plans[planning.Plans(ecosystem)+path.Base(name)]
			if ecosystem == config.OMO && !written || ecosystem == config.OMH && isDraft(records[name]) {
				return ecosystem, name
			}
		}
	}
	return "", ""
}
