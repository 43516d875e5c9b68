package reconcile

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/gh"
)

const (
	// maxVerdictBytes is well below where GraphQL cuts a file's text.
	maxVerdictBytes  = 256 << 10
	maxUnpackedBytes = 16 << 20
)

// verdict is the plan check's result as the ledger keeps it. It spares a host
// that has nothing cached from reading the tree just to record an approval.
type verdict struct {
	// The result holds for this program and config, and for Head's commit and merge base.
	Build    string      `json:"build"`
	Settings string      `json:"config"`
	Head     ledger.Head `json:"head"`
	// Base is a tip of the base branch that gave that merge base.
	Base string `json:"base"`
	// Kinds says what each path that a review names is in the tree: zero if it is not there.
	Kinds map[string]plan.Kind `json:"kinds,omitempty"`
	// Plans are the reports, as JSON in gzip.
	Plans []byte `json:"plans"`
}

// buildID tells this program from any other, released or not, as another may check plans otherwise. It is empty if that cannot be done.
var buildID = sync.OnceValue(func() string {
	hash := sha256.New()
	info, _ := debug.ReadBuildInfo()
	// The file may have been replaced by the next release since this one started.
	_, _ = fmt.Fprint(hash, info)
	path, _ := os.Executable()
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	if _, err := io.Copy(hash, program); err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
})

// onlyApprovals reports whether the pass has no order to tend, and no command that asks more of the commit than its verdict.
func onlyApprovals(s *engine.Snapshot) bool {
	if s.Record == nil || len(s.Record.OpenOrders()) > 0 {
		return false
	}
	handled := s.Record.Handled()
	return !slices.ContainsFunc(s.Events, func(event command.Event) bool {
		return !handled[event.ID] && slices.ContainsFunc(event.Commands, func(c command.Command) bool {
			return c.Verb != command.Approve && c.Verb != command.Revoke && c.Verb != command.Help
		})
	})
}

// storedContent returns what the ledger's verdict says of the pull request's head, or nil if it holds none that fits.
func storedContent(pull *gh.Pull) *content {
	var stored verdict
	state := pull.Repository.Ledger
	if json.Unmarshal(state.Verdict(), &stored) != nil || stored.Head.Commit != pull.Head ||
		stored.Settings != settingsOf(pull.Repository) || stored.Build == "" || stored.Build != buildID() {
		return nil
	}
	c := &content{head: stored.Head, base: stored.Base, settings: stored.Settings, tree: &plan.Tree{Kinds: map[string]plan.Kind{}}}
	for _, path := range reviewedPaths(state.Record) {
		if kind, known := stored.Kinds[path]; !known {
			return nil
		} else if kind != 0 {
			c.tree.Kinds[path] = kind
		}
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(stored.Plans))
	if err != nil || json.NewDecoder(io.LimitReader(unpacked, maxUnpackedBytes)).Decode(&c.plans) != nil {
		return nil
	}
	return c
}

func reviewedPaths(record *ledger.Record) (paths []string) {
	for _, order := range record.Orders {
		for _, answer := range order.Answers {
			for _, finding := range answer.Findings {
				paths = append(paths, finding.Path)
			}
		}
	}
	return paths
}

// verdictFile returns the verdict to store with the record, or nil if there is nothing new to store.
func (v *view) verdictFile() []byte {
	c := v.content
	// A fork's author must not be able to fill the state branch, and a pass with an open order reads the tree anyway.
	if c.packed == nil || v.Pull.Fork || len(v.Record.OpenOrders()) > 0 || c.packed() == nil {
		return nil
	}
	stored := verdict{Build: buildID(), Settings: c.settings, Head: c.head, Base: c.base, Kinds: map[string]plan.Kind{}, Plans: c.packed()}
	for _, path := range reviewedPaths(v.Record) {
		stored.Kinds[path] = c.tree.Kinds[path]
	}
	file, err := json.MarshalIndent(stored, "", " ")
	if err != nil || len(file) > maxVerdictBytes || bytes.Equal(file, v.pull.Repository.Ledger.Verdict()) {
		return nil
	}
	return file
}

// pack returns the reports for a verdict, less the lanes' instructions. It returns nil where a verdict would not do.
func pack(c *content, cfg *config.Config) []byte {
	if len(c.unread) > 0 {
		return nil
	}
	reports := make([]*plan.Report, len(c.plans))
	for i, report := range c.plans {
		if repair, err := rules.Fix(c.tree, report, cfg); repair != nil || err != nil {
			// Showing a repair takes the tree.
			return nil
		}
		brief, read := *report, *report.Plan
		brief.Plan, read.Lanes = &read, slices.Clone(read.Lanes)
		for lane := range read.Lanes {
			read.Lanes[lane].Text = ""
		}
		reports[i] = &brief
	}
	for _, file := range c.tree.Content {
		// Nothing leaves the state branch's history, so a key must never enter it.
		if text := string(file); len(text) > plan.MaxFileBytes || catalog.Redact(text) != text {
			return nil
		}
	}
	encoded, err := json.Marshal(reports)
	var decoded []*plan.Report
	if err != nil || len(encoded) > maxUnpackedBytes || json.Unmarshal(encoded, &decoded) != nil || !reflect.DeepEqual(reports, decoded) {
		// JSON changes text that is not UTF-8.
		return nil
	}
	var packed bytes.Buffer
	// Writing to memory cannot fail.
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = packer.Write(encoded)
	_ = packer.Close()
	return packed.Bytes()
}
