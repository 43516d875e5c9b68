package job

import (
	"fmt"
	"net/url"
	"strings"

	"planlane/catalog/config"
	"planlane/internal/job/jail"
)

// tokenStandIn is what jailed code finds in a token's variable, since a file such as .npmrc may insist on one.
const tokenStandIn = "added-outside-the-jail"

// network is what the config lets jailed code reach.
func (j *job) network(refused func(jail.Refusal)) (jail.Network, error) {
	network := jail.Network{Open: j.Config.OpenHosts(), Downloads: j.Config.PresetHosts(), Refused: refused}
	for _, service := range j.Config.Services {
		if service.Run == "" {
			network.Ports = append(network.Ports, service.Ports...)
		}
	}
	for _, registry := range j.Config.Registries {
		address, err := url.Parse(registry.URL)
		if err != nil {
			return network, err
		}
		network.Registries = append(network.Registries, jail.Registry{URL: address, Token: j.token(registry), Variable: registry.TokenEnv, Username: registry.Username})
	}
	return network, nil
}

// token returns a registry's token, or "" if there is none.
func (j *job) token(registry config.Registry) string {
	return strings.TrimSpace(j.Getenv(registry.TokenEnv))
}

// requireTokens fails if the jail would have no token to add for a registry that needs one.
func (j *job) requireTokens() error {
	for _, registry := range j.Config.Registries {
		if j.runner.jail == nil || registry.TokenEnv == "" || j.token(registry) != "" {
			continue
		}
		next := fmt.Sprintf("store it as a secret of the repository, and add `%s: ${{ secrets.%[1]s }}` to the `env:` of the lane and verify steps of planlane-work.yml", registry.TokenEnv)
		if j.Local {
			next = "export it in this shell"
		}
		return environmentFailure("%s is not set, and the registry %s needs it; %s", registry.TokenEnv, registry.Name, next)
	}
	return nil
}
