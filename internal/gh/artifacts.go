package gh

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"planlane/engine/ledger"
	"planlane/engine/run"

	"github.com/google/go-github/v66/github"
)

// maxRunBytes bounds all the results of one run together, unpacked.
const maxRunBytes = 4 * ledger.MaxResultBytes

// Results downloads the named artifacts of a run. One that is missing is left
// out, and one that is at fault has only a Problem. An error is GitHub's, not the run's.
func (c *Client) Results(ctx context.Context, runID int64, names []string) (run.Results, error) {
	artifacts, err := c.artifacts(ctx, runID)
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	artifacts = slices.DeleteFunc(artifacts, func(artifact *github.Artifact) bool { return !slices.Contains(names, artifact.GetName()) })
	var unpacked atomic.Uint64
	results := run.Results{}
	if at := slices.IndexFunc(artifacts, func(artifact *github.Artifact) bool { return artifact.GetName() == ledger.VerifyArtifact }); at >= 0 {
		verify, err := c.result(ctx, artifacts[at], &unpacked)
		if err != nil {
			return nil, err
		}
		results = verify.Enclosures(names)
		verify.Enclosed = nil
		results[ledger.VerifyArtifact] = verify
	}
	artifacts = slices.DeleteFunc(artifacts, func(artifact *github.Artifact) bool {
		_, have := results[artifact.GetName()]
		return have
	})

	var mu sync.Mutex
	group, ctx := newGroup(ctx)
	for _, artifact := range artifacts {
		group.Go(func() error {
			result, err := c.result(ctx, artifact, &unpacked)
			mu.Lock()
			defer mu.Unlock()
			results[artifact.GetName()] = result
			return err
		})
	}
	return results, group.Wait()
}

func (c *Client) artifacts(ctx context.Context, runID int64) ([]*github.Artifact, error) {
	return Pages(func(page *github.ListOptions) ([]*github.Artifact, *github.Response, error) {
		list, response, err := c.rest.Actions.ListWorkflowRunArtifacts(ctx, c.owner, c.name, runID, page)
		if err != nil {
			return nil, nil, err
		}
		return list.Artifacts, response, nil
	})
}

func (c *Client) result(ctx context.Context, artifact *github.Artifact, unpacked *atomic.Uint64) (ledger.Result, error) {
	expired := ledger.Result{Problem: "its result expired before it was read"}
	switch {
	case artifact.GetExpired():
		return expired, nil
	case artifact.GetSizeInBytes() > ledger.MaxResultBytes:
		return ledger.Result{Problem: errResultTooLarge.Error()}, nil
	}
	location, response, err := c.rest.Actions.DownloadArtifact(ctx, c.owner, c.name, artifact.GetID(), 0)
	if response != nil && response.StatusCode == http.StatusGone {
		return expired, nil
	} else if err != nil {
		return ledger.Result{}, fmt.Errorf("artifact %s: %w", artifact.GetName(), err)
	}
	archive, err := c.download(ctx, location)
	if err != nil {
		return ledger.Result{}, fmt.Errorf("artifact %s: %w", artifact.GetName(), err)
	}
	result, err := unpack(archive, unpacked)
	if err != nil {
		result = ledger.Result{Problem: "its result cannot be read: " + err.Error()}
	}
	return result, nil
}

// openDownload asks another host for a file, with no token.
func (c *Client) openDownload(ctx context.Context, location *url.URL) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, errors.New("GitHub gave no address to download it from")
	}
	response, err := c.anonymous.Do(request)
	if err != nil {
		// The address is signed, so it stays out of the message.
		return nil, errors.Unwrap(err)
	}
	return response, nil
}

func (c *Client) download(ctx context.Context, location *url.URL) ([]byte, error) {
	response, err := c.openDownload(ctx, location)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the download answered %s", response.Status)
	}
	return readAtMost(response.Body, ledger.MaxResultBytes)
}

var errResultTooLarge = fmt.Errorf("it is over the limit of %d MiB a job or %d MiB a wave", ledger.MaxResultBytes>>20, maxRunBytes>>20)

func unpack(archive []byte, unpacked *atomic.Uint64) (result ledger.Result, err error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return result, err
	}
	file, err := files.Open(ledger.ResultFile)
	if err != nil {
		return result, err
	}
	defer file.Close()
	// The zip reader holds a file to its stated size.
	info, err := file.Stat()
	if err != nil || uint64(info.Size()) > ledger.MaxResultBytes || unpacked.Add(uint64(info.Size())) > maxRunBytes {
		return result, errResultTooLarge
	}
	err = json.NewDecoder(file).Decode(&result)
	return result, err
}
