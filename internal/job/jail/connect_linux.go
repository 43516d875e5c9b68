package jail

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
)

var errNoSocket = errors.New("the jail sent no socket")

// link joins the job to the first process of one jail.
type link struct {
	// inside is the socket that the first process must inherit.
	inside  *os.File
	cancel  func()
	running sync.WaitGroup

	// mu is held from each question to its answer.
	mu   sync.Mutex
	conn *net.UnixConn
}

// connect gives the jail's first process its program, and gets back a listener
// for each endpoint. The endpoints run here, outside the jail, until the link is closed.
func connect(ctx context.Context, r request, endpoints []endpoint) (*link, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	outside := os.NewFile(uintptr(pair[0]), "jail")
	inside := os.NewFile(uintptr(pair[1]), "job")
	defer outside.Close()
	conn, err := net.FileConn(outside)
	if err != nil {
		return nil, errors.Join(err, inside.Close())
	}

	for _, e := range endpoints {
		r.Listen = append(r.Listen, e.address)
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	l := &link{inside: inside, cancel: cancel, conn: conn.(*net.UnixConn)}
	l.mu.Lock()
	l.running.Go(func() {
		defer l.mu.Unlock()
		// If the exchange fails, so does the first process, and it says why.
		if l.start(ctx, r, endpoints) != nil {
			cancel()
		}
	})
	return l, nil
}

func (l *link) start(ctx context.Context, r request, endpoints []endpoint) error {
	if err := json.NewEncoder(l.conn).Encode(r); err != nil {
		return err
	}
	for _, e := range endpoints {
		listener, err := receive(l.conn, net.FileListener)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		l.running.Go(func() { e.serve(ctx, listener) })
	}
	return nil
}

// dial connects to a port of the jail's own loopback.
func (l *link) dial(port int) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := json.NewEncoder(l.conn).Encode(port); err != nil {
		return nil, err
	}
	conn, err := receive(l.conn, net.FileConn)
	if _, isTCP := conn.(*net.TCPConn); err == nil && !isTCP {
		return nil, errors.Join(errors.New("the jail sent another kind of socket"), conn.Close())
	}
	return conn, err
}

func (l *link) close() {
	l.cancel()
	_ = l.inside.Close()
	l.running.Wait()
}

// receive reads one socket, and opens it as a listener or as a connection.
func receive[Socket any](conn *net.UnixConn, open func(*os.File) (Socket, error)) (none Socket, _ error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return none, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return none, errNoSocket
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return none, errNoSocket
	}
	for _, extra := range fds[1:] {
		_ = syscall.Close(extra)
	}
	socket := os.NewFile(uintptr(fds[0]), "socket")
	defer socket.Close()
	return open(socket)
}
