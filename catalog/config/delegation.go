package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Delegation says which native planners may write plans.
type Delegation struct {
	Mode DelegationMode
	// Ecosystems are tried in order. It is nil when the config does not list them.
	Ecosystems []Ecosystem
	Peers      map[Ecosystem]Peer
}

// DelegationMode says whether native planners are looked for at all.
type DelegationMode string

// The choices for delegation.
const (
	DelegationAuto DelegationMode = "auto"
	DelegationOff  DelegationMode = "off"
)

// Ecosystem is a family of agent skills with a planner of its own.
type Ecosystem string

// These are oh-my-openagent and oh-my-hermes.
const (
	OMO Ecosystem = "omo"
	OMH Ecosystem = "omh"
)

// Ecosystems lists every ecosystem.
var Ecosystems = []Ecosystem{OMO, OMH}

// Peer is an installation of an ecosystem, as the user pinned it.
type Peer struct {
	// Root is absolute, or starts with "~/".
	Root    string
	Version string
	// Files holds the SHA-256 of each file, by its path below Root.
	Files map[string]string
}

// Enabled returns the ecosystems to try: those listed, or else those that are pinned.
func (d Delegation) Enabled() []Ecosystem {
	switch {
	case d.Mode == DelegationOff:
		return nil
	case d.Ecosystems != nil:
		return d.Ecosystems
	}
	return slices.DeleteFunc(slices.Clone(Ecosystems), func(e Ecosystem) bool { return d.Peers[e].Root == "" })
}

// withKeys adds the keys of delegation, which both config files share, to a mapping's others.
func (d *Delegation) withKeys(others fields) fields {
	peers := fields{}
	for _, ecosystem := range Ecosystems {
		peers[string(ecosystem)] = func(v value) *Error { return d.readPeer(ecosystem, v) }
	}
	maps.Copy(others, fields{
		"delegation": text(&d.Mode, oneOf(DelegationAuto, DelegationOff)),
		"ecosystems": func(v value) *Error {
			var listed []Ecosystem
			err := list(&listed, oneOf(Ecosystems...))(v)
			d.Ecosystems = append([]Ecosystem{}, listed...)
			return err
		},
		"peers": peers.read,
	})
	return others
}

var fingerprint = matching(`[0-9a-f]{64}`, "write the file's SHA-256 as 64 lower-case hex digits")

func (d *Delegation) readPeer(ecosystem Ecosystem, v value) *Error {
	peer := Peer{Files: map[string]string{}}
	if err := (fields{
		"root":    text(&peer.Root, outsideRepository),
		"version": text(&peer.Version, anyText),
		"files":   peer.readFiles,
	}).read(v); err != nil {
		return err
	}
	if peer.Root == "" || peer.Version == "" || len(peer.Files) == 0 {
		return v.fail("`planlane plan --pin "+string(ecosystem)+"=FOLDER` prints all three", "%s needs root, version and files", v.key)
	}
	if d.Peers == nil {
		d.Peers = map[Ecosystem]Peer{}
	}
	d.Peers[ecosystem] = peer
	return nil
}

func (p *Peer) readFiles(v value) *Error {
	entries, err := v.entries()
	for _, e := range entries {
		name := e.name.node.Value
		sum := ""
		if insideRepository(name) != "" {
			return e.name.fail("write a path from the peer's root, with forward slashes and no leading / or ..", "%.80q is not a path inside the peer", name)
		}
		if err := text(&sum, fingerprint)(e.value); err != nil {
			return err
		}
		p.Files[name] = sum
	}
	return err
}

// outsideRepository refuses a relative path, with which a pull request could supply the peer.
func outsideRepository(s string) string {
	if filepath.IsAbs(s) || strings.HasPrefix(s, "/") || strings.HasPrefix(s, "~/") {
		return ""
	}
	return "write the folder that the peer is installed in, starting with / or ~/"
}
