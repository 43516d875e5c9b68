package gh

import (
	"context"
	"time"

	"planlane/catalog/config"
)

// Repository is what every decision needs from the repository, read at one moment.
type Repository struct {
	nodeID string
	id     int64

	URL           string
	DefaultBranch string
	DefaultHead   string
	// ConfigFiles holds those of config.Paths that the default branch has.
	ConfigFiles map[string][]byte
	Ledger      Ledger
	// Now is GitHub's time.
	Now time.Time
}

type repositoryNode struct {
	ID               string
	DatabaseID       int64
	URL              string
	DefaultBranchRef struct {
		Name   string
		Target object
	}
	Config     blobObject                    `graphql:"config: object(expression: \"HEAD:.github/planlane.yml\")"`
	LongConfig blobObject                    `graphql:"longConfig: object(expression: \"HEAD:.github/planlane.yaml\")"`
	Thunderkit blobObject                    `graphql:"thunderkit: object(expression: \"HEAD:.thunderkit/config.json\")"`
	Ledger     struct{ Target ledgerObject } `graphql:"ledger: ref(qualifiedName: \"refs/heads/planlane-state\")"`
}

// FullName is the repository's OWNER/NAME.
func (c *Client) FullName() string { return c.owner + "/" + c.name }

// Repository reads the config, and the ledger with one pull request's record.
func (c *Client) Repository(ctx context.Context, pull int) (*Repository, error) {
	node, now, err := query[repositoryNode](ctx, c, "State", variables{"record": recordPath(pull)})
	if err != nil {
		return nil, err
	}
	return c.repository(ctx, &node, pull, now)
}

func (c *Client) repository(ctx context.Context, node *repositoryNode, pull int, now time.Time) (*Repository, error) {
	repo := &Repository{
		nodeID: node.ID, id: node.DatabaseID, URL: node.URL, Now: now,
		DefaultBranch: node.DefaultBranchRef.Name, DefaultHead: node.DefaultBranchRef.Target.OID,
	}
	repo.ConfigFiles = map[string][]byte{}
	for path, blob := range map[string]blobObject{config.Path: node.Config, config.LongPath: node.LongConfig, config.ThunderkitPath: node.Thunderkit} {
		content, err := c.content(ctx, blob, config.MaxBytes)
		if err != nil {
			return nil, err
		}
		if content != nil {
			repo.ConfigFiles[path] = content
		}
	}
	var err error
	repo.Ledger, err = c.ledger(ctx, node.DatabaseID, node.Ledger.Target.ledgerCommit, pull)
	return repo, err
}
