package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// transaction is a change to the queue that no other overlaps, on any replica.
type transaction struct {
	ctx context.Context
	db  *database
	sql *sql.Tx
	// now and leaseEnd, the end of a lease that starts now, are Unix milliseconds.
	now, leaseEnd int64
	// toAdmit are the tenants that may have both a free slot and a key in line.
	toAdmit map[int64]bool
}

func (db *database) begin(ctx context.Context, lease time.Duration) (*transaction, error) {
	if !db.remote {
		// A context that ended would make database/sql close the connection, and with it drop the file's lock.
		ctx = context.WithoutCancel(ctx)
	}
	tx, err := db.pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	now, err := db.lock(ctx, tx)
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return &transaction{ctx: ctx, db: db, sql: tx, now: now, leaseEnd: now + lease.Milliseconds(), toAdmit: map[int64]bool{}}, nil
}

func (tx *transaction) exec(statement string, arguments ...any) error {
	_, err := tx.sql.ExecContext(tx.ctx, tx.db.dialect.Replace(statement), arguments...)
	return err
}

// query calls scan for each row.
func (tx *transaction) query(scan func(*sql.Rows) error, statement string, arguments ...any) error {
	rows, err := tx.sql.QueryContext(tx.ctx, tx.db.dialect.Replace(statement), arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column runs a statement that returns one column.
func column[T any](tx *transaction, statement string, arguments ...any) (values []T, err error) {
	err = tx.query(func(row *sql.Rows) error {
		var value T
		err := row.Scan(&value)
		values = append(values, value)
		return err
	}, statement, arguments...)
	return values, err
}

// markToAdmit runs a statement that returns tenants, and adds them to toAdmit.
func (tx *transaction) markToAdmit(statement string, arguments ...any) error {
	tenants, err := column[int64](tx, statement, arguments...)
	for _, tenant := range tenants {
		tx.toAdmit[tenant] = true
	}
	return err
}

// jsonArray makes the argument that {each} reads.
func jsonArray[T any](items []T) string {
	// These are strings and numbers, or structs of them, which always encode.
	encoded, _ := json.Marshal(items)
	return string(encoded)
}
