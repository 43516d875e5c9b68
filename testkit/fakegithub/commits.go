package fakegithub

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	headsPrefix = "refs/heads/"
	emailDomain = "@users.noreply.github.com"
)

// The modes that a file may have.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
)

// Change describes one commit. A revision is a branch, a full ref or a SHA,
// and a fork's branch is "owner:branch".
type Change struct {
	// Files maps paths to their new bytes; a symlink's are its target.
	Files map[string]string
	// Modes sets the mode of files, new or old. Others keep theirs, or are ModeFile.
	Modes   map[string]string
	Delete  []string
	Message string
	// Parent is the revision to build on: by default the branch, or the default
	// branch for a new one. Any other makes the push a forced one.
	Parent string
	// Merge is a revision to merge in. Where both sides changed a file, the
	// parent's stays unless Files says otherwise.
	Merge string
	// Date backdates the commit.
	Date time.Time
	// Author is a login to claim, as anyone can in git.
	Author string
	// Signed makes the commit in the browser, where GitHub signs it for the pusher.
	Signed bool
}

// Commit is a commit as a test reads it.
type Commit struct {
	SHA, Message, Author string
	Parents              []string
	Signed               bool
}

// File is a file as a test reads it.
type File struct{ Mode, Content string }

// Push commits the change to the branch, and returns the commit.
func (p Person) Push(branch string, change Change) string {
	g := p.g
	defer g.lock()()
	parent := cmp.Or(g.git.refs[branchRef(branch)], g.git.refs[branchRef(DefaultBranch)])
	if change.Parent != "" {
		parent = g.revision(change.Parent)
	}
	tree := g.git.treeOf(parent)
	var parents []plumbing.Hash
	if !parent.IsZero() {
		parents = append(parents, parent)
	}
	if change.Merge != "" {
		parents = append(parents, g.revision(change.Merge))
		tree = g.git.mergeTrees(parent, parents[1])
	}
	tree = g.git.edit(tree, change.edits(g.git, tree))

	message := cmp.Or(change.Message, fmt.Sprint("Change ", g.nextID()-firstID))
	var commit plumbing.Hash
	if change.Signed {
		commit = g.signedCommit(p.login, message, tree, parents...)
	} else {
		author := signature(cmp.Or(change.Author, p.login), cmp.Or(change.Date, g.now()))
		commit = g.git.putCommit(&object.Commit{Author: author, Committer: author, Message: message, TreeHash: tree, ParentHashes: parents})
	}
	g.moveRef(p.login, branchRef(branch), commit)
	return commit.String()
}

func (c Change) edits(git *store, tree plumbing.Hash) map[string]entry {
	edits := map[string]entry{}
	for _, path := range c.Delete {
		edits[path] = entry{}
	}
	for path, content := range c.Files {
		edits[path] = git.rewrite(tree, path, []byte(content))
	}
	for path, mode := range c.Modes {
		edits[path] = entry{must(filemode.New(mode)), cmp.Or(edits[path].hash, git.find(tree, path).hash)}
	}
	return edits
}

// rewrite stores new content for a path, which keeps its mode if it is a file.
func (s *store) rewrite(tree plumbing.Hash, path string, content []byte) entry {
	mode := s.find(tree, path).mode
	if !mode.IsFile() {
		mode = filemode.Regular
	}
	return entry{mode, s.putBlob(content)}
}

// Reset points the branch at a revision, by force if need be.
func (p Person) Reset(branch, revision string) {
	defer p.g.lock()()
	p.g.moveRef(p.login, branchRef(branch), p.g.revision(revision))
}

// DeleteBranch deletes the branch, which closes its pull requests.
func (p Person) DeleteBranch(branch string) {
	defer p.g.lock()()
	p.g.moveRef(p.login, branchRef(branch), plumbing.ZeroHash)
}

// Protect lets only admins move the branch through the API or git.
func (g *GitHub) Protect(branch string) {
	defer g.lock()()
	g.protected[branchRef(branch)] = true
}

// LimitTrees lowers the number of entries at which a recursive tree is truncated.
func (g *GitHub) LimitTrees(entries int) {
	defer g.lock()()
	g.treeLimit = entries
}

// Head returns the commit that a revision names, or "" if it names none.
func (g *GitHub) Head(revision string) string {
	defer g.lock()()
	if hash, ok := g.resolve(revision); ok {
		return hash.String()
	}
	return ""
}

// File returns the content of one file, or "" if it or the revision is absent.
func (g *GitHub) File(revision, path string) string {
	defer g.lock()()
	commit, _ := g.resolve(revision)
	return string(g.git.blob(g.git.find(g.git.treeOf(commit), path).hash))
}

// Files returns every file of a revision, by path.
func (g *GitHub) Files(revision string) map[string]File {
	defer g.lock()()
	files := map[string]File{}
	g.git.walk(g.git.treeOf(g.revision(revision)), "", func(path string, e entry) {
		if e.mode.IsFile() {
			files[path] = File{e.octal(), string(g.git.blob(e.hash))}
		}
	})
	return files
}

// Log returns the history of a revision, newest first.
func (g *GitHub) Log(revision string) []Commit {
	defer g.lock()()
	return each(g.log(g.revision(revision)), func(hash plumbing.Hash) Commit {
		commit := g.git.commit(hash)
		return Commit{hash.String(), commit.Message, loginOf(commit.Author), each(commit.ParentHashes, plumbing.Hash.String), g.git.signed[hash]}
	})
}

func (g *GitHub) log(tip plumbing.Hash) []plumbing.Hash {
	return newestFirst(g.git.ancestors(tip, map[plumbing.Hash]bool{}))
}

func branchRef(branch string) string {
	if owner, name, found := strings.Cut(branch, ":"); found {
		if owner != Owner {
			return "refs/forks/" + owner + "/" + name
		}
		branch = name
	}
	return headsPrefix + branch
}

// resolve finds the commit that a revision names.
func (g *GitHub) resolve(revision string) (plumbing.Hash, bool) {
	if plumbing.IsHash(revision) {
		if hash := plumbing.NewHash(revision); g.git.commit(hash) != nil {
			return hash, true
		}
		return plumbing.ZeroHash, false
	}
	if revision == "HEAD" {
		revision = DefaultBranch
	}
	hash := cmp.Or(g.git.refs[revision], g.git.refs["refs/"+revision], g.git.refs["refs/tags/"+revision], g.git.refs[branchRef(revision)])
	if hash.IsZero() || g.git.commit(hash) == nil {
		return plumbing.ZeroHash, false
	}
	return hash, true
}

func (g *GitHub) revision(revision string) plumbing.Hash {
	hash, ok := g.resolve(revision)
	if !ok {
		check(fmt.Errorf("no revision %q", revision))
	}
	return hash
}

func signature(login string, when time.Time) object.Signature {
	return object.Signature{Name: login, Email: login + emailDomain, When: when}
}

// loginOf links a commit to an account as GitHub does: by its address alone.
func loginOf(who object.Signature) string {
	if login, found := strings.CutSuffix(who.Email, emailDomain); found {
		return login
	}
	return ""
}

func (g *GitHub) signedCommit(login, message string, tree plumbing.Hash, parents ...plumbing.Hash) plumbing.Hash {
	hash := g.git.putCommit(&object.Commit{
		Author:    signature(login, g.now()),
		Committer: object.Signature{Name: "GitHub", Email: "noreply@github.com", When: g.now()},
		Message:   message, TreeHash: tree, ParentHashes: parents,
	})
	g.git.signed[hash] = g.quirk != SignsNothing
	return hash
}

// moveRef sets or deletes a ref, and brings its pull requests along.
func (g *GitHub) moveRef(sender, ref string, after plumbing.Hash) {
	before := g.git.refs[ref]
	if before == after {
		return
	}
	g.git.setRef(ref, after)
	if strings.HasPrefix(ref, headsPrefix) {
		g.activity = append(g.activity, move{len(g.activity) + 1, sender, ref, before, after, g.now()})
		g.emit(Event{Name: "push", Sender: sender}, func() fields { return g.pushJSON(sender, ref, before, after) })
	}
	for _, pr := range g.pulls {
		switch {
		case pr.State != stateOpen || ref != pr.headRef && ref != branchRef(pr.Base):
		case after.IsZero():
			g.closePull(sender, pr)
		case ref == pr.headRef:
			pr.pusher = sender
			g.synchronize(pr)
		case g.git.descends(after, pr.head):
			pr.Merged = true
			g.closePull(sender, pr)
		}
	}
}
