package gh

import (
	"context"
	"time"
)

// MaxRefLag is for how long after a branch has moved a read may still show it where it was. Reports are of a few seconds.
const MaxRefLag = 30 * time.Second

// UntilFresh repeats a read that looks stale, until it does not or the lag must be over. What it read last is then the truth.
func (c *Client) UntilFresh(ctx context.Context, read func() (looksStale bool, err error)) error {
	var waited time.Duration
	for {
		looksStale, err := read()
		if err != nil || !looksStale || waited >= MaxRefLag {
			return err
		}
		wait := min(waited+time.Second, MaxRefLag-waited)
		if err := c.transport.sleep(ctx, wait); err != nil {
			return err
		}
		waited += wait
	}
}
