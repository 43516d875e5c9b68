package runner

import (
	"bufio"
	"context"
	"net"
	"strings"
	"sync/atomic"
)

// door answers a job's admission step. act has by then evaluated the job's
// condition and its group, so a skipped job never displaces one that waits.
type door struct {
	listener net.Listener
	groups   *groups
	// knocks counts the times that the job has asked to start: once for each leg of a matrix.
	knocks atomic.Int64
	// group is the one that the job holds, if any. It is read after done is closed.
	group string
	stop  context.CancelFunc
	done  chan struct{}
}

// openDoor calls cancelJob if the job loses its place in its group.
func openDoor(ctx context.Context, cancelJob func(), groups *groups) (*door, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &door{listener: listener, groups: groups, done: make(chan struct{})}
	ctx, d.stop = context.WithCancel(ctx)
	go func() {
		defer close(d.done)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if d.admit(ctx, conn) != nil {
				cancelJob()
			}
		}
	}()
	return d, nil
}

func (d *door) port() int { return d.listener.Addr().(*net.TCPAddr).Port }

func (d *door) admit(ctx context.Context, conn net.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	line := bufio.NewScanner(conn)
	if !line.Scan() {
		return nil
	}
	d.knocks.Add(1)
	// A matrix's legs share the group of the first.
	queue, group, _ := strings.Cut(line.Text(), ":")
	if group != "" && d.group == "" {
		if err := d.groups.enter(ctx, group, queue == "max"); err != nil {
			return err
		}
		d.group = group
	}
	_, err := conn.Write([]byte("\n"))
	return err
}

// close frees the job's group.
func (d *door) close() {
	d.stop()
	_ = d.listener.Close()
	<-d.done
	if d.group != "" {
		d.groups.leave(d.group)
	}
}
