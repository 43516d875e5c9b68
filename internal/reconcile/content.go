package reconcile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/internal/gh"
)

// maxChangedPaths bounds a pull request that may hold a plan. A few folders that hold each other can stand for many paths.
const maxChangedPaths = 50_000

// content is what a pull request's head commit holds, under one config and from one merge base.
type content struct {
	head     ledger.Head
	settings string
	// base is the tip that the base branch had when this was read.
	base string
	// plans are those that the pull request adds, or whose digest it changes.
	plans []*plan.Report
	// unread has a finding for each changed file that looks like a plan and has no lanes.
	unread []plan.Finding
	// named is set only in the copy that withNamed makes.
	named   map[string]state.NamedPlan
	listing *gh.Tree
	tree    *plan.Tree
}

func settingsOf(repo *gh.Repository) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q", repo.ConfigFiles)))
}

// mayHoldPlan is false only when GitHub listed every changed file of this very head, and none could belong to a plan.
func mayHoldPlan(pull *gh.Pull, cfg *config.Config) bool {
	return pull.Files == nil || len(planFiles(pull.Files, cfg)) > 0
}

// planFiles returns those of the paths that could belong to a plan.
func planFiles(paths []string, cfg *config.Config) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !dialect.MayBelong(path, cfg.Plans) })
}

// content returns what the head holds: from the cache, or else from GitHub.
func (l *loader) content(pull *gh.Pull, cfg *config.Config) (*content, error) {
	c, _ := cached[*content](l.cache, l.key("content", pull.Head))
	if c != nil && c.settings != settingsOf(pull.Repository) {
		c = nil
	}
	if c != nil && c.base == pull.BaseHead {
		return c, nil
	}
	if c == nil {
		likely := planFiles(pull.Files, cfg)
		if record := pull.Repository.Ledger.Record; record != nil {
			likely = append(likely, record.Current().Plan)
		}
		l.open(pull.Head, distinct(likely))
	}
	comparison, err := l.comparison(pull)
	switch {
	case err != nil:
		return nil, err
	case c != nil && c.head.MergeBase == comparison.MergeBase:
		return c, nil
	}
	// Finding that a limit is passed can take seconds, so that is cached too.
	limitKey := l.key("limit", fmt.Sprint(pull.Head, comparison.MergeBase, settingsOf(pull.Repository)))
	if limit, found := cached[plan.LimitError](l.cache, limitKey); found {
		return nil, limit
	}
	c, err = l.readContent(pull, cfg, comparison.MergeBase)
	if limit, past := errors.AsType[plan.LimitError](err); past {
		l.cache.put(limitKey, limit, len(limit))
	} else if err == nil {
		l.cache.put(l.key("content", pull.Head), c, c.size())
	}
	return c, err
}

// size counts the listing too, which it keeps alive once the cache has dropped the directories.
func (c *content) size() int {
	bytes := pathBytes * c.listing.Files
	for _, file := range c.tree.Content {
		bytes += planOverhead * len(file)
	}
	return bytes
}

func (l *loader) readContent(pull *gh.Pull, cfg *config.Config, mergeBase string) (*content, error) {
	added, err := l.changes(pull)
	if err != nil {
		return nil, err
	}
	if len(added) > maxChangedPaths {
		return nil, plan.LimitError(fmt.Sprintf("it has a plan and changes more than %d files", maxChangedPaths))
	}
	changed := slices.Sorted(maps.Keys(added))
	l.open(pull.Head, planFiles(changed, cfg))
	if old := oldPlanFiles(added, cfg); len(old) > 0 {
		l.open(mergeBase, old)
	}
	c := &content{settings: settingsOf(pull.Repository), base: pull.BaseHead}
	if c.listing, err = l.tree(pull.Head)(); err != nil {
		return nil, err
	}
	c.head = ledger.Head{Commit: pull.Head, MergeBase: mergeBase, Diff: fingerprint(changed, c.listing.Entries(changed))}
	c.tree = newTree(c.listing)

	reports, err := rules.CheckAll(c.tree, dialect.Find(c.tree, changed, cfg.Plans), cfg, l.fetcher(c.tree, c.listing, pull.Head))
	if err != nil {
		return nil, err
	}
	for _, report := range rules.WithoutBound(reports) {
		if report.Status == plan.NotAPlan {
			c.unread = append(c.unread, report.Findings...)
		} else {
			c.plans = append(c.plans, report)
		}
	}
	if err := l.dropMoved(c, oldPlanFiles(added, cfg)); err != nil {
		return nil, err
	}
	if len(c.plans) == 0 || allNew(c.plans, added, cfg) {
		return c, nil
	}
	known, err := l.digests(mergeBase, changed, cfg)
	c.plans = slices.DeleteFunc(c.plans, func(report *plan.Report) bool { return known[report.Plan.Digest] })
	return c, err
}

// dropMoved forgets each unread file that is only one of the old paths under a new name.
func (l *loader) dropMoved(c *content, oldPaths []string) error {
	if len(c.unread) == 0 || len(oldPaths) == 0 {
		return nil
	}
	base, err := l.tree(c.head.MergeBase)()
	if err != nil {
		return err
	}
	oldBlobs := map[string]bool{}
	for _, entry := range base.Entries(oldPaths) {
		oldBlobs[entry.SHA] = true
	}
	c.unread = slices.DeleteFunc(c.unread, func(finding plan.Finding) bool {
		return oldBlobs[ledger.ObjectID("blob", c.tree.Content[finding.Path])]
	})
	return nil
}

// oldPlanFiles returns the changed paths that were in the base, and could belong to a plan.
func oldPlanFiles(added map[string]bool, cfg *config.Config) []string {
	return slices.DeleteFunc(planFiles(slices.Sorted(maps.Keys(added)), cfg), func(path string) bool { return added[path] })
}

// allNew reports whether none of the plans can have been in the base, under any name.
func allNew(plans []*plan.Report, added map[string]bool, cfg *config.Config) bool {
	return len(oldPlanFiles(added, cfg)) == 0 && !slices.ContainsFunc(plans, func(report *plan.Report) bool {
		return slices.ContainsFunc(report.Plan.Sources, func(path string) bool { return !added[path] })
	})
}

// digests returns the digests of the plans that the changed paths belonged to at a commit.
func (l *loader) digests(commit string, changed []string, cfg *config.Config) (map[string]bool, error) {
	listing, err := l.tree(commit)()
	if err != nil {
		return nil, err
	}
	tree := newTree(listing)
	plans, err := dialect.ReadAll(tree, dialect.Find(tree, changed, cfg.Plans), l.fetcher(tree, listing, commit))
	if err != nil {
		return nil, err
	}
	digests := map[string]bool{}
	for _, read := range plans {
		// A plan that was too large to read has no digest worth the name.
		if read.Digest != "" && !read.Oversized {
			digests[read.Digest] = true
		}
	}
	return digests, nil
}

func fingerprint(paths []string, head map[string]gh.Entry) string {
	hash := sha256.New()
	for _, path := range paths {
		_, _ = fmt.Fprintf(hash, "%q %s %s\n", path, head[path].Mode, head[path].SHA)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
