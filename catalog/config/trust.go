package config

import (
	"reflect"

	"planlane/catalog"
)

// Unvouched returns the first setting that names a program to run, a host or a
// key to send, or that lifts the jail, and that trusted does not set alike. It
// returns "" if there is none.
func (c *Config) Unvouched(trusted *Config) string {
	for _, key := range c.Models.Keys() {
		model := c.Models[key]
		isStandard := model.Command == nil && model.BaseURL == "" && model.KeyEnv == catalog.Providers[model.Provider].KeyEnv
		if !isStandard && !reflect.DeepEqual(model, trusted.Models[key]) {
			return "models." + key
		}
	}
	for _, ecosystem := range Ecosystems {
		peer, pinned := c.Delegation.Peers[ecosystem]
		if pinned && !reflect.DeepEqual(peer, trusted.Delegation.Peers[ecosystem]) {
			return "peers." + string(ecosystem)
		}
	}
	if c.Registries != nil && !reflect.DeepEqual(c.Registries, trusted.Registries) {
		return "registries"
	}
	if c.Services != nil && !reflect.DeepEqual(c.Services, trusted.Services) {
		return "services"
	}
	if c.Jail == JailNone && trusted.Jail != JailNone {
		return "jail"
	}
	return ""
}
