package native

import (
	"cmp"
	"encoding/json"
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
	"planlane/engine/planning"
)

// peer is how an ecosystem is laid out, and what its planner needs.
type peer struct {
	pkg, selector string
	host          catalog.Harness
	// identity is the file, in the root, that names the package and its version.
	identity string
	// skill is the skill's folder. All its files must be pinned, and so must the companions.
	skill      string
	companions []string
	// programs must be on PATH.
	programs []string
	// executors and reviewers name the subagents that take a model of that class.
	executors, reviewers []string

	// howToApprove ends the handoff. The other two read the peer's own records.
	howToApprove string
	readApproval func(dir string, a *Artifact, before []byte) (unapproved string, err error)
	// isUnfinished judges a file of the folder drafts, given the plans beside it.
	drafts       string
	isUnfinished func(name string, content []byte, plans map[string][]byte) bool
}

const skillName = "ulw-plan"

var peers = map[config.Ecosystem]peer{
	config.OMO: {
		pkg: "oh-my-openagent", selector: skillName, host: catalog.OpenCode,
		identity: "package.json", skill: "dist/skills/" + skillName, companions: []string{"dist/index.js"}, programs: []string{"node"},
		executors: []string{"explore", "librarian", "metis"}, reviewers: []string{"momus", "oracle"},
		howToApprove: "Once it is complete, set `status: approved`, and `plan_sha256`\nto the SHA-256 of the plan's file, in the front matter of its draft.\n",
		readApproval: readOMOApproval, drafts: planning.Drafts,
		isUnfinished: func(name string, _ []byte, plans map[string][]byte) bool {
			return plans[planning.Plans(config.OMO)+path.Base(name)] == nil
		},
	},
	config.OMH: {
		pkg: "oh-my-hermes", selector: "ultrawork/" + skillName, host: catalog.Hermes,
		identity: "manifest.json", skill: "skills/ultrawork/" + skillName,
		companions: []string{"skills/guide/omh-routing/references/skill-common-rail.md"}, programs: []string{"omh"},
		howToApprove: "Record it with `omh hermes plan --record`, complete\nthat file, and then run `omh hermes plan-accept` on it.\n",
		readApproval: readOMHApproval, drafts: planning.Plans(config.OMH),
		isUnfinished: func(_ string, content []byte, _ map[string][]byte) bool { return isDraft(content) },
	},
}

func refuse(reason Reason, format string, arguments ...any) *Refusal {
	return &Refusal{Reason: reason, Detail: fmt.Sprintf(format, arguments...)}
}

func (h Host) expand(root string) string {
	if rest, inHome := strings.CutPrefix(root, "~/"); inHome {
		return filepath.Join(h.Getenv("HOME"), rest)
	}
	return filepath.Clean(root)
}

// Pin returns the config's entry for what is installed in a folder now. It runs nothing of it.
func Pin(host Host, ecosystem config.Ecosystem, root string) (config.Peer, error) {
	installed, refused := peers[ecosystem].readInstalled(host, root, nil)
	if refused != nil {
		return installed, errors.New(refused.Detail)
	}
	return installed, nil
}

// readInstalled reads an installation's version, and hashes the files that must be pinned and any others given.
func (p peer) readInstalled(host Host, shown string, others []string) (config.Peer, *Refusal) {
	installed := config.Peer{Root: shown, Files: map[string]string{}}
	root, err := os.OpenRoot(host.expand(shown))
	if err != nil {
		return installed, refuse(PeerMissing, "%s is not installed in %s, and Planlane never installs it", p.pkg, shown)
	}
	defer root.Close()
	var identity struct{ Name, Package, Version string }
	content, err := root.ReadFile(p.identity)
	if errors.Is(err, fs.ErrNotExist) {
		return installed, refuse(PeerMissing, "%s has no %s, so %s is not installed there", shown, p.identity, p.pkg)
	}
	isReadable := err == nil && json.Unmarshal(content, &identity) == nil
	if !isReadable || identity.Name != p.pkg && identity.Package != p.pkg {
		return installed, refuse(SourceMismatch, "the %s in %s is not that of %s", p.identity, shown, p.pkg)
	}
	installed.Version = identity.Version
	if _, err := root.Stat(path.Join(p.skill, "SKILL.md")); errors.Is(err, fs.ErrNotExist) {
		return installed, refuse(PeerMissing, "%s in %s lacks the skill %s", p.pkg, shown, p.selector)
	}

	names := slices.Concat(p.companions, others)
	err = fs.WalkDir(root.FS(), p.skill, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return installed, refuse(SourceMismatch, "%s in %s cannot be read as a folder of its own", p.skill, shown)
	}
	for _, name := range names {
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			return installed, refuse(SourceMismatch, "%s is not a regular file in %s", name, shown)
		}
		if content, err = root.ReadFile(name); err != nil {
			return installed, refuse(SourceMismatch, "%s in %s cannot be read", name, shown)
		}
		installed.Files[name] = sum(content)
	}
	return installed, nil
}

// verify compares the real bytes with the user's pins. What a peer says of its own files counts for nothing.
func (p peer) verify(host Host, pinned config.Peer) *Refusal {
	// A folder that is not there is reported below.
	root, _ := filepath.EvalSymlinks(host.expand(pinned.Root))
	repository, _ := filepath.EvalSymlinks(host.Dir)
	if inside, err := filepath.Rel(repository, cmp.Or(root, host.expand(pinned.Root))); err == nil && filepath.IsLocal(inside) {
		return refuse(SourceMismatch, "%s is inside the repository, where a pull request could supply it", pinned.Root)
	}
	installed, refused := p.readInstalled(host, pinned.Root, slices.Sorted(maps.Keys(pinned.Files)))
	if installed.Version != "" && installed.Version != pinned.Version {
		return refuse(VersionMismatch, "%s is at version %.40q, and %s is pinned", p.pkg, installed.Version, pinned.Version)
	}
	if refused != nil {
		return refused
	}
	for _, name := range slices.Sorted(maps.Keys(installed.Files)) {
		switch pin := pinned.Files[name]; {
		case pin == "":
			return refuse(MissingEvidence, "%s of %s has no pin", name, p.pkg)
		case pin != installed.Files[name]:
			return refuse(SourceMismatch, "%s of %s does not have its pinned SHA-256", name, p.pkg)
		}
	}
	if installed.Version == "" {
		return refuse(MissingEvidence, "%s in %s states no version", p.pkg, pinned.Root)
	}
	return nil
}
