package reconcile

import (
	"maps"

	"planlane/engine/plan"
	"planlane/internal/gh"
)

// maxGuessedFiles keeps a guess to one request.
const maxGuessedFiles = 50

// commit is what the cache holds of a commit. content is nil unless it was read as a pull request's head.
type commit struct {
	listing gh.Listing
	content *content
}

func (l *reads) key(sha string) objectKey {
	return objectKey{repository: l.github.FullName(), sha: sha}
}

func (l *reads) keepCommit(sha string, c commit) {
	bytes := pathBytes * len(c.listing)
	if c.content != nil {
		for _, file := range c.content.tree.Content {
			bytes += planOverhead * len(file)
		}
	}
	l.cache.keep(l.key(sha), c, bytes)
}

// listing returns every entry of a commit.
func (l *reads) listing(sha string) (gh.Listing, error) { return l.list(sha)() }

func (l *reads) list(sha string) pending[gh.Listing] {
	return start(l, readKey{kind: "listing", of: sha}, func() (gh.Listing, error) {
		if known, found := cached[commit](l.cache, l.key(sha)); found {
			return known.listing, nil
		}
		listing, err := l.github.List(l.ctx, sha)
		if err == nil {
			l.keepCommit(sha, commit{listing: listing})
		}
		return listing, err
	})
}

// open begins to read a commit: its listing and, beside that, the files that are likely to be wanted.
func (l *reads) open(sha string, likely []string) {
	if _, found := cached[commit](l.cache, l.key(sha)); !found && len(likely) > 0 {
		start(l, readKey{kind: "files", of: sha}, func() (map[string][]byte, error) {
			return l.keepBlobs(l.github.BlobsAt(l.ctx, sha, likely[:min(len(likely), maxGuessedFiles)], plan.MaxFileBytes))
		})
	}
	l.list(sha)
}

// blobs returns, by id, the content of blobs of a commit.
func (l *reads) blobs(sha string, ids []string) (map[string][]byte, error) {
	var guessed map[string][]byte
	if guess, found := underWay[map[string][]byte](l, readKey{kind: "files", of: sha}); found {
		// What a failed guess lacks is asked for by id.
		guessed, _ = guess()
	}
	contents := map[string][]byte{}
	var missing []string
	for _, id := range distinct(ids) {
		if contents[id] = guessed[id]; contents[id] == nil {
			contents[id], _ = cached[[]byte](l.cache, l.key(id))
		}
		if contents[id] == nil {
			missing = append(missing, id)
		}
	}
	read, err := l.keepBlobs(l.github.Blobs(l.ctx, missing, plan.MaxFileBytes))
	maps.Copy(contents, read)
	return contents, err
}

func (l *reads) keepBlobs(contents map[string][]byte, err error) (map[string][]byte, error) {
	for id, content := range contents {
		l.cache.keep(l.key(id), content, len(content))
	}
	return contents, err
}

// compareEarly compares a head with a base branch whose tip is not known yet.
func (l *reads) compareEarly(branch, head string) {
	l.compare("refs/heads/"+branch, head)
}

func (l *reads) compare(base, head string) pending[*gh.Comparison] {
	return start(l, readKey{"comparison", head, base}, func() (*gh.Comparison, error) {
		key := objectKey{l.github.FullName(), head, base}
		if known, found := cached[*gh.Comparison](l.cache, key); found {
			return known, nil
		}
		comparison, err := l.github.Compare(l.ctx, base, head)
		if err == nil {
			key.base = comparison.Base
			l.cache.keep(key, comparison, pathBytes*len(comparison.Paths))
		}
		return comparison, err
	})
}

// comparison says how a pull request's head differs from its base.
func (l *reads) comparison(pull *gh.Pull) (*gh.Comparison, error) {
	if early, found := underWay[*gh.Comparison](l, readKey{"comparison", pull.Head, "refs/heads/" + pull.Base}); found {
		if comparison, err := early(); err == nil && comparison.Base == pull.BaseHead {
			return comparison, nil
		}
	}
	return l.compare(pull.BaseHead, pull.Head)()
}
