package reconcile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/gh"

	"golang.org/x/sync/errgroup"
)

// content is what a pull request's head commit holds.
type content struct {
	head    ledger.Head
	listing gh.Listing
	tree    *plan.Tree
	// plans are those that the pull request adds, or whose digest it changes.
	plans []*plan.Report
}

// mayHoldPlan is false only when GitHub listed every changed file of this very head, and none could belong to a plan.
func mayHoldPlan(pull *gh.Pull, cfg *config.Config) bool {
	return pull.Files == nil || slices.ContainsFunc(pull.Files, func(path string) bool { return dialect.MayBelong(path, cfg.Plans) })
}

// content is shared between reconciles, and so is never changed.
func (r *Reconciler) content(ctx context.Context, pull *gh.Pull, cfg *config.Config) (c *content, err error) {
	key := keyOf(pull)
	c, cached := r.Cache.get(key)
	if !cached {
		if c, err = r.readContent(ctx, pull, cfg); err == nil {
			r.Cache.add(key, c)
		}
	}
	return c, err
}

func (r *Reconciler) readContent(ctx context.Context, pull *gh.Pull, cfg *config.Config) (*content, error) {
	c := &content{}
	var comparison *gh.Comparison
	var group errgroup.Group
	group.Go(func() (err error) {
		comparison, err = r.GitHub.Compare(ctx, pull.BaseHead, pull.Head)
		return err
	})
	group.Go(func() (err error) {
		c.listing, err = r.GitHub.List(ctx, pull.Head)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	added := comparison.Paths
	if added == nil {
		base, err := r.GitHub.List(ctx, comparison.MergeBase)
		if err != nil {
			return nil, err
		}
		added = differing(base, c.listing)
	}
	changed := slices.Sorted(maps.Keys(added))
	c.head = ledger.Head{Commit: pull.Head, MergeBase: comparison.MergeBase, Diff: fingerprint(changed, c.listing)}
	c.tree = newTree(c.listing)

	paths := dialect.Find(c.tree, changed, cfg.Plans)
	if err := r.fill(ctx, c.tree, c.listing, paths, func(path string) []string { return rules.Wants(c.tree, path, cfg) }); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if report := rules.Check(c.tree, path, cfg); report.Status != plan.NotAPlan {
			c.plans = append(c.plans, report)
		}
	}
	if allNew(c.plans, added, cfg) {
		return c, nil
	}
	known, err := r.digests(ctx, comparison.MergeBase, changed, cfg)
	c.plans = slices.DeleteFunc(c.plans, func(report *plan.Report) bool { return known[report.Plan.Digest] })
	return c, err
}

// allNew reports whether none of the plans can have been in the base, under any name.
func allNew(plans []*plan.Report, added map[string]bool, cfg *config.Config) bool {
	for path, isNew := range added {
		if !isNew && len(plans) > 0 && dialect.MayBelong(path, cfg.Plans) {
			return false
		}
	}
	return !slices.ContainsFunc(plans, func(report *plan.Report) bool {
		return slices.ContainsFunc(report.Plan.Sources, func(path string) bool { return !added[path] })
	})
}

// digests returns the digests of the plans that the changed paths belonged to at a commit.
func (r *Reconciler) digests(ctx context.Context, commit string, changed []string, cfg *config.Config) (map[string]bool, error) {
	listing, err := r.GitHub.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	tree := newTree(listing)
	paths := dialect.Find(tree, changed, cfg.Plans)
	if err := r.fill(ctx, tree, listing, paths, func(path string) []string { return dialect.Wants(tree, path) }); err != nil {
		return nil, err
	}
	digests := map[string]bool{}
	for _, path := range paths {
		// A plan that was too large to read has no digest worth the name.
		if read := dialect.Read(tree, path); read.Digest != "" && !read.Oversized {
			digests[read.Digest] = true
		}
	}
	return digests, nil
}

// differing maps each path that differs between two commits to whether it is new.
func differing(base, head gh.Listing) map[string]bool {
	paths := map[string]bool{}
	for path, entry := range head {
		if old, existed := base[path]; old != entry {
			paths[path] = !existed
		}
	}
	for path := range base {
		if _, kept := head[path]; !kept {
			paths[path] = false
		}
	}
	return paths
}

func fingerprint(paths []string, head gh.Listing) string {
	hash := sha256.New()
	for _, path := range paths {
		_, _ = fmt.Fprintf(hash, "%q %s %s\n", path, head[path].Mode, head[path].SHA)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
