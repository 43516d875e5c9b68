package jail

import (
	"context"
	"errors"
	"io"
	"net"
)

// endpoint answers at an address inside the jail, until its listener is closed.
type endpoint struct {
	address string
	serve   func(context.Context, net.Listener)
}

// dialFunc connects to one server outside the jail.
type dialFunc func(context.Context) (net.Conn, error)

// onRunner returns the way to an address in the runner's own network.
func onRunner(address string) dialFunc {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
}

// relayTo passes each connection on to one server.
func relayTo(dial dialFunc) func(context.Context, net.Listener) {
	return func(ctx context.Context, listener net.Listener) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if server, err := dial(ctx); err == nil {
					join(ctx, client, client, server)
				}
			}()
		}
	}
}

// join copies both ways until the server has finished or ctx ends, and closes both sides.
func join(ctx context.Context, client net.Conn, fromClient io.Reader, server net.Conn) {
	hangUp := func() { _ = errors.Join(client.Close(), server.Close()) }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	go func() {
		_, _ = io.Copy(server, fromClient)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(client, server)
}
