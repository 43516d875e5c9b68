// Package apptest runs planlane-app and PostgreSQL as real processes on loopback, for tests and the benchmark.
package apptest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"planlane/testkit/fakegithub"
)

// Secret is the webhook secret of every server that Start starts.
const Secret = "a webhook secret"

// maxLogBytes is how much of the start of a server's log is kept.
const maxLogBytes = 4 << 20

// Server is a running `planlane-app serve`.
type Server struct {
	// URL is where it takes webhooks and health checks.
	URL     string
	Process *os.Process

	metrics string
	client  *http.Client
	ended   chan struct{}
	err     error

	mu  sync.Mutex
	log strings.Builder
}

// Start runs program as the stand-in's App, and returns once it listens. The server is killed when ctx ends.
// environment is all that it gets beside its credentials.
func Start(ctx context.Context, program, githubURL, database string, environment ...string) (*Server, error) {
	cmd := exec.CommandContext(ctx, program, "serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", "--github-url", githubURL)
	cmd.Env = append([]string{
		fmt.Sprint("PLANLANE_APP_ID=", fakegithub.AppID), "PLANLANE_PRIVATE_KEY=" + string(fakegithub.AppKey()),
		"PLANLANE_WEBHOOK_SECRET=" + Secret, "PLANLANE_DATABASE=" + database,
	}, environment...)
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &Server{Process: cmd.Process, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}, ended: make(chan struct{})}
	listening := make(chan struct{})
	go func() {
		s.readLog(log, listening)
		s.err = cmd.Wait()
		s.client.CloseIdleConnections()
		close(s.ended)
	}()
	select {
	case <-listening:
		return s, nil
	case <-s.ended:
		return nil, fmt.Errorf("the server ended before it listened: %w\n%s", s.err, s.Log())
	}
}

func (s *Server) readLog(log io.Reader, listening chan<- struct{}) {
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		s.mu.Lock()
		if s.log.Len() < maxLogBytes {
			s.log.Write(line)
		}
		s.mu.Unlock()
		if err != nil {
			return
		}
		var entry struct{ Address, Metrics string }
		if s.URL == "" && json.Unmarshal(line, &entry) == nil && entry.Address != "" {
			s.URL = "http://" + entry.Address
			s.metrics = "http://" + entry.Metrics + "/metrics"
			close(listening)
		}
	}
}

// Log returns what the server has logged.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	_ = s.Process.Kill()
	<-s.ended
}

// Stop asks the server to stop, and returns an error unless it exits with 0.
func (s *Server) Stop() error {
	if err := s.Process.Signal(os.Interrupt); err != nil {
		return err
	}
	<-s.ended
	return s.err
}

// Deliver sends a signed webhook, and returns the answer's status, or 0 if there is none.
func (s *Server) Deliver(ctx context.Context, e fakegithub.Event) int {
	status, _ := s.send(e.Request(ctx, s.URL+"/webhook", Secret))
	return status
}

// Get returns the status that a path answers with, or 0.
func (s *Server) Get(ctx context.Context, path string) int {
	status, _ := s.get(ctx, s.URL+path)
	return status
}

// Idle reports whether the queue has nothing to do now.
func (s *Server) Idle(ctx context.Context) (bool, error) {
	due, err := s.Metric(ctx, `planlane_queue_tasks{state="waiting"}`, `planlane_queue_tasks{state="admitted"}`)
	return err == nil && due == 0, err
}

// Metric returns the sum of the samples whose names and labels start with one of the prefixes.
func (s *Server) Metric(ctx context.Context, prefixes ...string) (float64, error) {
	status, page := s.get(ctx, s.metrics)
	if status != http.StatusOK || !strings.Contains(page, "\nplanlane_database_up 1") {
		return 0, fmt.Errorf("the server's metrics lack the queue; their status is %d", status)
	}
	var sum float64
	for line := range strings.Lines(page) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, nil
}

func (s *Server) get(ctx context.Context, url string) (status int, body string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, ""
	}
	return s.send(request)
}

func (s *Server) send(request *http.Request) (status int, body string) {
	response, err := s.client.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	// The status is the answer, even if the server dies before the rest.
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}
