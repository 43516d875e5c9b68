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

// request is what the job tells the jail's first process. It goes over a
// socket, because any user of the machine can read a command line.
type request struct {
	Argv, Env, Listen []string
}

// connect returns the socket that the jail's first process must inherit. Over
// it, that process gets its program and returns a listener for each service.
// The services run here, outside the jail, until release.
func connect(ctx context.Context, argv, env []string, services []service) (control *os.File, release func(), err error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	outside := os.NewFile(uintptr(pair[0]), "jail")
	inside := os.NewFile(uintptr(pair[1]), "job")
	defer outside.Close()
	conn, err := net.FileConn(outside)
	if err != nil {
		return nil, nil, errors.Join(err, inside.Close())
	}

	r := request{Argv: argv, Env: env}
	for _, s := range services {
		r.Listen = append(r.Listen, s.address)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		// If the exchange fails, so does the first process, and it says why.
		defer conn.Close()
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if json.NewEncoder(conn).Encode(r) != nil {
			return
		}
		for _, s := range services {
			listener, err := receiveListener(conn.(*net.UnixConn))
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			running.Go(func() { s.serve(ctx, listener) })
		}
	})
	return inside, func() {
		cancel()
		_ = inside.Close()
		running.Wait()
	}, nil
}

func receiveListener(conn *net.UnixConn) (net.Listener, error) {
	rights := make([]byte, syscall.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("the jail sent no socket")
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fds[0]), "listener")
	defer socket.Close()
	return net.FileListener(socket)
}
