package fakegithub

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	maxTreeEntries = 100_000
	maxBlobBytes   = 100 << 20
)

func (g *GitHub) treeJSON(tree plumbing.Hash, recursive bool) fields {
	type row struct {
		Path string `json:"path"`
		Mode string `json:"mode"`
		Type string `json:"type"`
		SHA  string `json:"sha"`
	}
	rows := []row{}
	add := func(path string, e entry) { rows = append(rows, row{path, e.octal(), e.kind(), e.hash.String()}) }
	limit := maxTreeEntries
	if recursive {
		g.git.walk(tree, "", add)
		limit = g.treeLimit
	} else {
		for _, e := range g.git.entries(tree) {
			add(e.Name, entry{e.Mode, e.Hash})
		}
	}
	return fields{"sha": tree.String(), "url": g.repoURL("/git/trees/%s", tree), "tree": capped(rows, limit), "truncated": len(rows) > limit}
}

// treeNamed finds a tree by its own SHA or by a revision.
func (g *GitHub) treeNamed(name string) (plumbing.Hash, bool) {
	if commit, ok := g.resolve(name); ok {
		return g.git.treeOf(commit), true
	}
	return plumbing.NewHash(name), plumbing.IsHash(name) && g.git.tree(plumbing.NewHash(name)) != nil
}

func (c *call) getTree() (any, error) {
	tree, ok := c.treeNamed(c.r.PathValue("ref"))
	if !ok {
		return nil, errNotFound
	}
	return c.treeJSON(tree, c.r.URL.Query().Has("recursive")), nil
}

func (c *call) createTree() (any, error) {
	body, err := decode[struct {
		BaseTree string `json:"base_tree"`
		Tree     []struct {
			Path, Mode string
			Content    *string
			// SHA is raw because null, which deletes, differs from absent.
			SHA json.RawMessage
		}
	}](c)
	if err != nil {
		return nil, err
	}
	base := plumbing.NewHash(body.BaseTree)
	if body.BaseTree != "" && c.git.tree(base) == nil {
		return nil, invalid("base_tree is not a valid tree oid")
	} else if len(body.Tree) == 0 {
		return nil, invalid("Invalid tree info")
	}
	changes := map[string]entry{}
	for _, item := range body.Tree {
		mode, badMode := filemode.New(item.Mode)
		hash, deletes := plumbing.NewHash(strings.Trim(string(item.SHA), `"`)), string(item.SHA) == "null"
		switch {
		case (item.SHA == nil) == (item.Content == nil):
			return nil, invalid("Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
		case badMode != nil || mode.IsMalformed():
			return nil, invalid("Must supply a valid tree.mode")
		case item.Path != path.Clean(item.Path) || slices.ContainsFunc(strings.Split(item.Path, "/"), func(s string) bool { return s == "" || s == ".." || s == ".git" }):
			return nil, invalid("tree.path contains a malformed path component")
		case !c.mayWritePath(item.Path):
			return nil, errNotAccessible
		case item.Content != nil:
			changes[item.Path] = entry{mode, c.git.putBlob([]byte(*item.Content))}
		case deletes && c.git.find(base, item.Path) == entry{}:
			return nil, invalid("GitRPC::BadObjectState")
		case deletes:
			changes[item.Path] = entry{}
		case mode.IsFile() && c.git.blob(hash) == nil:
			return nil, invalid("tree.sha %s is not a valid blob", hash)
		default:
			changes[item.Path] = entry{mode, hash}
		}
	}
	return c.treeJSON(c.git.edit(base, changes), false), nil
}

// mayWritePath keeps bots out of the workflows, for which they lack the permission.
func (c *call) mayWritePath(name string) bool {
	return c.who.permissions == nil || !strings.HasPrefix(name, ".github/workflows/")
}

func (c *call) wantsRaw() bool { return strings.Contains(c.r.Header.Get("Accept"), "raw") }

func (c *call) blobReply(hash plumbing.Hash, more fields) (any, error) {
	content := c.git.blob(hash)
	if content == nil {
		return nil, errNotFound
	} else if c.wantsRaw() {
		c.write(http.StatusOK, "application/vnd.github.raw", content)
		return nil, nil
	}
	return fields{
		"sha": hash.String(), "node_id": nodeID("B", hash), "size": len(content), "url": c.repoURL("/git/blobs/%s", hash),
		"content": base64.StdEncoding.EncodeToString(content), "encoding": "base64",
	}.with(more), nil
}

func (c *call) getBlob() (any, error) {
	return c.blobReply(plumbing.NewHash(c.r.PathValue("sha")), nil)
}

func (c *call) createBlob() (any, error) {
	body, err := decode[struct{ Content, Encoding string }](c)
	content := []byte(body.Content)
	if err == nil && body.Encoding == "base64" {
		content, err = base64.StdEncoding.DecodeString(body.Content)
	}
	if err != nil {
		return nil, err
	} else if len(content) > maxBlobBytes {
		return nil, invalid("Sorry, your input was too large to process.")
	}
	hash := c.git.putBlob(content)
	return fields{"sha": hash.String(), "url": c.repoURL("/git/blobs/%s", hash)}, nil
}

func personJSON(who object.Signature) fields {
	return fields{"name": who.Name, "email": who.Email, "date": who.When.UTC()}
}

func (g *GitHub) gitCommitJSON(hash plumbing.Hash) fields {
	commit, reason := g.git.commit(hash), "unsigned"
	if g.git.signed[hash] {
		reason = "valid"
	}
	link := func(kind string, hash plumbing.Hash) fields {
		return g.links(fields{"sha": hash.String()}, g.repoURL("/git/%s/%s", kind, hash), "html_url")
	}
	return link("commits", hash).with(fields{
		"node_id": nodeID("C", hash), "message": commit.Message, "author": personJSON(commit.Author), "committer": personJSON(commit.Committer),
		"tree": link("trees", commit.TreeHash), "parents": each(commit.ParentHashes, func(p plumbing.Hash) fields { return link("commits", p) }),
		"verification": fields{"verified": g.git.signed[hash], "reason": reason, "signature": nil, "payload": nil, "verified_at": nil},
	})
}

func (c *call) getGitCommit() (any, error) {
	hash := plumbing.NewHash(c.r.PathValue("sha"))
	if c.git.commit(hash) == nil {
		return nil, errNotFound
	}
	return c.gitCommitJSON(hash), nil
}

// createCommit signs only a bot's commit that names no author or committer.
func (c *call) createCommit() (any, error) {
	body, err := decode[struct {
		Message, Tree     string
		Parents           []string
		Author, Committer *struct{ Name, Email string }
	}](c)
	if err != nil {
		return nil, err
	}
	tree, parents := plumbing.NewHash(body.Tree), each(body.Parents, plumbing.NewHash)
	if c.git.tree(tree) == nil || slices.ContainsFunc(parents, func(p plumbing.Hash) bool { return c.git.commit(p) == nil }) {
		return nil, invalid("The tree or a parent SHA does not exist")
	}
	if isBot(c.who.login) && body.Author == nil && body.Committer == nil {
		return c.gitCommitJSON(c.signedCommit(c.who.login, body.Message, tree, parents...)), nil
	}
	author := signature(c.who.login, c.now())
	if body.Author != nil {
		author.Name, author.Email = body.Author.Name, body.Author.Email
	}
	return c.gitCommitJSON(c.git.putCommit(&object.Commit{Author: author, Committer: author, Message: body.Message, TreeHash: tree, ParentHashes: parents})), nil
}

func (c *call) refJSON(ref string) (any, error) {
	hash := c.git.refs[ref]
	if hash.IsZero() {
		return nil, errNotFound
	}
	target := fields{"type": "commit", "sha": hash.String(), "url": c.repoURL("/git/commits/%s", hash)}
	return fields{"ref": ref, "node_id": nodeID("REF", idOf(ref)), "url": c.repoURL("/git/%s", ref), "object": target}, nil
}

func (c *call) getRef() (any, error) { return c.refJSON("refs/" + c.r.PathValue("ref")) }

type refBody struct {
	Ref, SHA string
	Force    bool
}

func (c *call) setRef(body refBody) (any, error) {
	hash := plumbing.NewHash(body.SHA)
	if c.git.commit(hash) == nil {
		return nil, refuse(http.StatusUnprocessableEntity, "Object does not exist")
	} else if old := c.git.refs[body.Ref]; !old.IsZero() && !body.Force && !c.git.descends(hash, old) {
		return nil, refuse(http.StatusUnprocessableEntity, "Update is not a fast forward")
	} else if err := c.mayMoveTo(c.who.login, body.Ref, hash); err != nil {
		return nil, err
	}
	c.moveRef(c.who.login, body.Ref, hash)
	return c.refJSON(body.Ref)
}

var errNoRef = refuse(http.StatusUnprocessableEntity, "Reference does not exist")

func (c *call) createRef() (any, error) {
	body, err := decode[refBody](c)
	switch {
	case err != nil:
		return nil, err
	case !c.git.refs[body.Ref].IsZero():
		return nil, refuse(http.StatusUnprocessableEntity, "Reference already exists")
	case plumbing.ReferenceName(body.Ref).Validate() != nil || strings.Count(body.Ref, "/") < 2:
		return nil, refuse(http.StatusUnprocessableEntity, "%s is not a valid ref name.", body.Ref)
	}
	return c.setRef(body)
}

func (c *call) updateRef() (any, error) {
	body, err := decode[refBody](c)
	if body.Ref = "refs/" + c.r.PathValue("ref"); err != nil {
		return nil, err
	} else if c.git.refs[body.Ref].IsZero() {
		return nil, errNoRef
	}
	return c.setRef(body)
}

func (c *call) deleteRef() (any, error) {
	ref := "refs/" + c.r.PathValue("ref")
	if c.git.refs[ref].IsZero() {
		return nil, errNoRef
	} else if err := c.mayMoveTo(c.who.login, ref, plumbing.ZeroHash); err != nil {
		return nil, err
	}
	c.moveRef(c.who.login, ref, plumbing.ZeroHash)
	return nil, nil
}
