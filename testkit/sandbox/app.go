package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"

	"planlane/app"
	"planlane/testkit/fakegithub"
)

// hostedApp is the real App, with GitHub's webhooks signed and delivered to it over HTTP.
type hostedApp struct {
	*app.App
	undelivered atomic.Int64
}

func (s *sandbox) startApp(ctx context.Context) error {
	secret := rand.Text()
	started, err := app.New(ctx, app.Options{
		AppID: fakegithub.AppID, PrivateKey: fakegithub.AppKey(), WebhookSecret: secret,
		GitHubURL: s.github.URL(), Database: filepath.Join(s.dir, "queue.db"), Log: s.log,
	})
	if err != nil {
		return err
	}
	s.app = &hostedApp{App: started}
	s.onClose(started.Close)
	url, err := s.listen(func(string) http.Handler { return started })
	if err != nil {
		return err
	}
	// Webhooks under way are finished before the App stops, or it would log each as an error.
	var delivering sync.RWMutex
	stopped := false
	s.onClose(func() error {
		delivering.Lock()
		defer delivering.Unlock()
		stopped = true
		return nil
	})
	s.github.Subscribe(func(e fakegithub.Event) {
		s.app.undelivered.Add(1)
		go func() {
			defer s.app.undelivered.Add(-1)
			delivering.RLock()
			defer delivering.RUnlock()
			if stopped {
				return
			}
			if err := deliver(e.Request(context.WithoutCancel(ctx), url+"/webhook", secret)); err != nil && ctx.Err() == nil {
				s.log.Warn("a webhook was lost", "event", e.Name, "error", err)
			}
		}()
	})
	return nil
}

func deliver(webhook *http.Request) error {
	response, err := http.DefaultClient.Do(webhook)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the App answered %s", response.Status)
	}
	return nil
}

func (a *hostedApp) idle(ctx context.Context) (bool, error) {
	if a.undelivered.Load() > 0 {
		return false, nil
	}
	return a.Idle(ctx)
}
