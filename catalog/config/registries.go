package config

import (
	"net/url"
	"slices"
	"strings"
)

// Registry is a host that jailed code may download from. Its token is added outside the jail.
type Registry struct {
	Name string
	// URL starts with https, and ends in no slash. Only requests at or below it get the token.
	URL string
	// TokenEnv names the variable that holds the token, if the registry needs one.
	TokenEnv string
	// Username has the token sent as a password, and not as a bearer token.
	Username string
}

var username = matching(`[^:\s\pC\p{Pi}\p{Pf}]+`, "write the account's name, with no colon, space or curly quotes")

func registries(into *[]Registry) reader {
	return func(v value) *Error {
		entries, err := v.entries()
		if err != nil {
			return err
		}
		for _, e := range entries {
			r := Registry{Name: e.name.node.Value}
			known := fields{"url": registryURL(&r.URL), "token_env": keyEnv(&r.TokenEnv), "username": text(&r.Username, username)}
			if err := known.read(e.value); err != nil {
				return err
			}
			switch next := modelKey(r.Name); {
			case next != "":
				return e.name.fail(next, "%.80q cannot be a registry's name", r.Name)
			case r.URL == "":
				return e.name.fail("add one, such as https://npm.example.com", "%s has no url", e.name.key)
			case r.Username != "" && r.TokenEnv == "":
				return e.name.fail("name the secret that holds its password or token", "%s has a username and no token_env", e.name.key)
			case slices.ContainsFunc(*into, func(other Registry) bool { return other.URL == r.URL }):
				return e.name.fail("keep one of them", "%s has the url of another registry", e.name.key)
			}
			*into = append(*into, r)
		}
		return nil
	}
}

// registryURL never shows a bad value, which may hold a password.
func registryURL(into *string) reader {
	return func(v value) *Error {
		u, err := url.Parse(v.node.Value)
		if err != nil || !isPlainURL(u) || u.Scheme != "https" || strings.ContainsAny(u.Host, "*[") {
			return v.fail("write it as https://npm.example.com, with no password or query", "%s is not a plain https URL", v.key)
		}
		u.Host = strings.ToLower(u.Host)
		*into = strings.TrimRight(u.String(), "/")
		return nil
	}
}

// RegistryTokens returns, in order, the variables that hold the registries' tokens.
func (c *Config) RegistryTokens() []string {
	var names []string
	for _, registry := range c.Registries {
		if registry.TokenEnv != "" {
			names = append(names, registry.TokenEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
