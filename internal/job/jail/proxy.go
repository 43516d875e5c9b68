package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"syscall"
	"time"
)

var errNotAllowed = errors.New("the jail allows only the hosts under `network:` in .github/planlane.yml")

// proxy is an HTTP proxy to the hosts of an allowlist.
type proxy struct {
	allowed Allowlist
	refused func(address string)
}

func (p proxy) serve(ctx context.Context, listener net.Listener) {
	// What jailed code sends must not reach the job's log by way of net/http's.
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.Host = "" },
		Transport:    &http.Transport{DialContext: p.dial, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: refuse,
		ErrorLog:     quiet,
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				p.tunnel(ctx, w, r)
				return
			}
			forward.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	_ = server.Serve(listener)
	_ = server.Close()
}

func (p proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	server, err := p.dial(ctx, "tcp", r.Host)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	join(ctx, client, buffered, server)
}

// dial is the only way out. It judges the name before any look-up, so a refused
// name cannot carry data away in a DNS query, and then the address it resolves to.
func (p proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	if !p.allowed.allows(host, port) {
		p.refused(address)
		return nil, fmt.Errorf("%s: %w", address, errNotAllowed)
	}
	dialer := net.Dialer{Timeout: 30 * time.Second}
	if _, err := netip.ParseAddr(host); err != nil {
		dialer.Control = refuseThisMachine
	}
	return dialer.DialContext(ctx, network, address)
}

// refuseThisMachine keeps a name from leading to loopback or to a link-local
// address, where a cloud's metadata service is.
func refuseThisMachine(_, resolved string, _ syscall.RawConn) error {
	address, err := netip.ParseAddrPort(resolved)
	if err != nil || !address.Addr().IsGlobalUnicast() {
		return cmp.Or(err, fmt.Errorf("the name leads to %s, which must be listed as an address: %w", resolved, errNotAllowed))
	}
	return nil
}

func refuse(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errNotAllowed) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}
