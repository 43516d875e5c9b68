package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// alarmPrecision is how late an alarm may ring, or a pause end.
const alarmPrecision = 250 * time.Millisecond

// admit gives the free slots of the touched tenants to the first keys in their lines, and hands those to River.
func (c *change) admit(ctx context.Context) error {
	jobs, err := c.firstInLine(ctx)
	if err != nil || len(jobs) == 0 {
		return err
	}
	inserted, err := c.insertJobs(ctx, jobs)
	if err != nil {
		return err
	}
	type row struct {
		wakeup
		Job int64 `json:"job"`
	}
	rows := make([]row, len(inserted))
	for i, result := range inserted {
		rows[i].Job = result.Job.ID
		if err := json.Unmarshal(result.Job.EncodedArgs, &rows[i].wakeup); err != nil {
			return err
		}
	}
	return c.exec(ctx, `UPDATE wakeups SET job = given.job, lease = $2
		FROM (SELECT value ->> 'key' AS key, CAST(value ->> 'job' AS BIGINT) AS job FROM {each}) AS given
		WHERE wakeups.key = given.key`, list(rows), c.leaseEnd)
}

func (c *change) firstInLine(ctx context.Context) ([]river.InsertManyParams, error) {
	if len(c.touched) == 0 {
		return nil, nil
	}
	type row struct {
		Tenant int64 `json:"tenant"`
	}
	tenants := make([]row, 0, len(c.touched))
	for tenant := range c.touched {
		tenants = append(tenants, row{tenant})
	}
	var jobs []river.InsertManyParams
	err := c.query(ctx, func(row scanner) error {
		var taken int
		var line []byte
		var keys []string
		if err := row.Scan(&taken, &line); err != nil || line == nil {
			return err
		}
		err := json.Unmarshal(line, &keys)
		for _, key := range keys[:min(len(keys), TenantSlots-taken)] {
			jobs = append(jobs, river.InsertManyParams{Args: wakeup{key}})
		}
		return err
	}, `SELECT taken, (
			SELECT {array}(key) FROM (
				SELECT key FROM wakeups WHERE tenant = t.id AND woken = 1 AND job = 0 ORDER BY place LIMIT $2
			) AS line
		) FROM (
			SELECT id, (SELECT count(*) FROM wakeups WHERE tenant = given.id AND job <> 0) AS taken
			FROM (SELECT CAST(value ->> 'tenant' AS BIGINT) AS id FROM {each}) AS given
		) AS t
		WHERE taken < $2 AND NOT EXISTS (SELECT 1 FROM pauses WHERE tenant = t.id)`, list(tenants), TenantSlots)
	return jobs, err
}

// resume has every tenant's line looked at.
func (c *change) resume(ctx context.Context) error {
	return c.touch(ctx, `SELECT DISTINCT tenant FROM wakeups WHERE woken = 1 AND job = 0`)
}

// ringAlarms puts the keys whose time has come in line, and ends the pauses that are over.
func (c *change) ringAlarms(ctx context.Context) error {
	err := c.touch(ctx, `UPDATE wakeups SET woken = 1, alarm = 0, since = $1, place = $1 WHERE alarm <> 0 AND alarm <= $1 RETURNING tenant`, c.now)
	if err != nil {
		return err
	}
	return c.touch(ctx, `DELETE FROM pauses WHERE until <= $1 RETURNING tenant`, c.now)
}

// takeBack frees the slots of turns that nobody renews: their replica died, or could not store their end.
// A job that still waits for a worker is not late. River's own rescue cannot tell a dead job from a long one.
func (c *change) takeBack(ctx context.Context) error {
	var late []jobRow
	err := c.query(ctx, func(row scanner) error {
		late = append(late, jobRow{})
		return row.Scan(&late[len(late)-1].Job)
	}, `SELECT job FROM wakeups WHERE job <> 0 AND lease < $1`, c.now)
	if err != nil {
		return err
	}
	var dead, waiting []jobRow
	for _, slot := range late {
		job, err := c.getJob(ctx, slot.Job)
		switch {
		case err == nil && job.State == rivertype.JobStateAvailable:
			waiting = append(waiting, slot)
		case err == nil || errors.Is(err, river.ErrNotFound):
			dead = append(dead, slot)
		default:
			return err
		}
	}
	if len(waiting) > 0 {
		// So River is asked about each of them once in a lease, and not at every look.
		if err := c.exec(ctx, `UPDATE wakeups SET lease = $2 WHERE `+ofJobs, list(waiting), c.leaseEnd); err != nil {
			return err
		}
	}
	if len(dead) == 0 {
		return nil
	}
	return c.touch(ctx, `UPDATE wakeups SET job = 0, woken = 1 WHERE `+ofJobs+` RETURNING tenant`, list(dead))
}

// renew extends a turn's lease, and reports whether it still has its slot.
func (c *change) renew(ctx context.Context, job int64) (held bool, err error) {
	err = c.query(ctx, func(scanner) error {
		held = true
		return nil
	}, `UPDATE wakeups SET lease = $2 WHERE job <> 0 AND job = $1 RETURNING job`, job, c.leaseEnd)
	return held, err
}
