package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"planlane/catalog"
	"planlane/internal/agent/gateway"
)

// measureGateway times a streamed reply of 500 events through the gateway, less the same without it.
func measureGateway(ctx context.Context, env *Env, out *report) error {
	const (
		model = "claude-scripted"
		start = "event: message_start\ndata: {\"type\":\"message_start\",\"message\":{\"model\":\"" + model + "\",\"usage\":{\"input_tokens\":1}}}\n\n"
		delta = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"some words\"}}\n\n"
	)
	stream := start + strings.Repeat(delta, 499)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, stream)
	}))
	defer provider.Close()
	g, err := gateway.Start(ctx, gateway.Options{
		Model: catalog.Model{Key: "scripted", ID: model, API: catalog.Messages}, BaseURL: provider.URL, Key: "the benchmark's key", Stop: func(error) {},
	})
	if err != nil {
		return err
	}
	both := sizes(env)
	name := fmt.Sprintf("What the gateway adds to a call, with a prompt of %d or %d KiB", both[0].promptKiB, both[1].promptKiB)
	err = out.time(env, name, func(s size) (time.Duration, error) {
		body := fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":%q}]}`, model, strings.Repeat("some code\n", s.promptKiB<<10/11))
		call := func(url string) (time.Duration, error) {
			return timed(pick(env, 200, 2), func() error { return ask(ctx, url+"/v1/messages", g.Token, body, stream) })
		}
		direct, failed := call(provider.URL)
		through, err := call("http://" + g.Addr)
		return through - direct, errors.Join(failed, err)
	})
	_, verdict := g.Close()
	return errors.Join(err, verdict)
}

func ask(ctx context.Context, url, token, body, want string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && string(reply) != want {
		err = fmt.Errorf("the reply is not the provider's: %.200s", reply)
	}
	return err
}
