package jail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strings"
	"syscall"
	"time"
)

var (
	errNotAllowed = errors.New("the jail allows only the hosts under `network:` in .github/planlane.yml")
	errUpload     = errors.New("the jail allows only downloads from this host")
)

// What jailed code sends must not reach the job's log by way of net/http's.
var quiet = log.New(io.Discard, "", 0)

// Package managers fetch many files at once.
const maxIdleConnections = 64

// proxy is an HTTP proxy to the hosts of a Network.
type proxy struct {
	Network
	// authority is nil if no host is for downloads only.
	authority *authority
	transport *http.Transport
}

func newProxy(network Network, getenv func(string) string) (p *proxy, err error) {
	p = &proxy{Network: network}
	p.transport = &http.Transport{DialContext: p.dial, DisableCompression: true, MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: 30 * time.Second}
	if len(network.Downloads)+len(network.Registries) == 0 {
		return p, nil
	}
	if p.authority, err = newAuthority(getenv); err != nil {
		return nil, err
	}
	p.transport.TLSClientConfig = &tls.Config{RootCAs: p.authority.rootPool()}
	return p, nil
}

func (p *proxy) serve(ctx context.Context, listener net.Listener) {
	server := newServer(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodConnect:
			p.forward(w, r)
		case p.isForDownloads(r.Host):
			p.intercept(ctx, w, r.Host)
		default:
			p.tunnel(ctx, w, r)
		}
	})
	_ = server.Serve(listener)
	_ = server.Close()
}

func newServer(handle http.HandlerFunc) *http.Server {
	return &http.Server{Handler: handle, ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
}

const tunnelOpened = "HTTP/1.1 200 OK\r\n\r\n"

// tunnel passes bytes to an open host, unread.
func (p *proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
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
	_, _ = io.WriteString(client, tunnelOpened)
	join(ctx, client, buffered, server)
}

// intercept answers in the host's place, so that each request can be judged.
func (p *proxy) intercept(ctx context.Context, w http.ResponseWriter, address string) {
	host, _, _ := net.SplitHostPort(address)
	certificate, err := p.authority.certify(strings.TrimSuffix(host, "."))
	if err != nil {
		refuse(w, nil, err)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, tunnelOpened)
	server := newServer(func(w http.ResponseWriter, r *http.Request) {
		// Whatever host the request names, it goes to the one that was allowed.
		r.URL.Scheme = "https"
		r.URL.Host = strings.TrimSuffix(address, ":443")
		p.forward(w, r)
	})
	context.AfterFunc(ctx, func() { _ = client.Close() })
	_ = server.Serve(&oneConnection{next: tls.Server(client, &tls.Config{Certificates: []tls.Certificate{*certificate}})})
}

// oneConnection is a listener that accepts once. A server goes on serving that connection after Serve returns.
type oneConnection struct{ next net.Conn }

func (l *oneConnection) Accept() (net.Conn, error) {
	conn := l.next
	l.next = nil
	if conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*oneConnection) Close() error   { return nil }
func (*oneConnection) Addr() net.Addr { return &net.TCPAddr{} }

// forward sends one request on, and returns its reply.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request) {
	address := addressOf(r.URL)
	// The transport would first rewrite an odd spelling of a name, which is then judged as another.
	if err := p.admit(address); err != nil {
		refuse(w, r, err)
		return
	}
	if p.isForDownloads(address) {
		if !p.isDownload(r) {
			p.Refused(Refusal{Reason: Upload, Address: address})
			refuse(w, r, errUpload)
			return
		}
		// Such headers would turn the request into one of another kind.
		maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return name == "Upgrade" || strings.Contains(name, "Method") })
	}
	registry := p.registryOf(r.URL)
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.Host = ""
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			if registry.Token != "" {
				registry.addCredential(r.Out)
			}
		},
		ModifyResponse: func(reply *http.Response) error {
			if reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden && registry.Token != "" {
				p.Refused(Refusal{Reason: Unauthorized, Address: address, Variable: registry.Variable})
			}
			if registry.Token != "" {
				registry.withholdCredential(reply)
			}
			return nil
		},
		Transport: p.transport, ErrorHandler: refuse, ErrorLog: quiet,
	}).ServeHTTP(w, r)
}

func (p *proxy) admit(address string) error {
	if p.Open.Allows(address) || p.isForDownloads(address) {
		return nil
	}
	p.Refused(Refusal{Reason: Unlisted, Address: address})
	return fmt.Errorf("%s: %w", address, errNotAllowed)
}

// dial is the only way out. It judges the name before any look-up, so a refused
// name cannot carry data away in a DNS query, and then the address it resolves to.
func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := p.admit(address); err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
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
	if errors.Is(err, errNotAllowed) || errors.Is(err, errUpload) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}
