package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
)

func TestServicesKeepTheirOrderAndRegistriesNameTheirTokens(t *testing.T) {
	cfg := load(t, `
services:
  redis: {ports: 6379, run: redis-server}
  db: {ports: [5432, 5433], ready: pg_isready}
registries:
  wheels: {url: "https://PyPI.example.com/simple/", token_env: WHEELS, username: ci}
  mirror: {url: "https://mirror.example.com"}
`)

	assert.Equal(t, []config.Service{{Name: "redis", Ports: []int{6379}, Run: "redis-server"}, {Name: "db", Ports: []int{5432, 5433}, Ready: "pg_isready"}}, cfg.Services)
	assert.Equal(t, config.Registry{Name: "wheels", URL: "https://pypi.example.com/simple", TokenEnv: "WHEELS", Username: "ci"}, cfg.Registries[0])
	assert.Equal(t, []string{"WHEELS"}, cfg.RegistryTokens())
	assert.Equal(t, "registries", cfg.Unvouched(config.Default()))
	cfg.Registries = nil
	assert.Equal(t, "services", cfg.Unvouched(config.Default()))
}

func TestABadServiceOrRegistryIsRefusedWithoutShowingASecret(t *testing.T) {
	for yml, want := range map[string]string{
		"services: [5432]":                                                      "write a mapping",
		"services: {db: {}}":                                                    "services.db has neither ports nor run",
		"services: {db: {ports: [80]}}":                                         "from 1024 to 65535",
		`services: {db: {ports: ["5432:5432"]}}`:                                "the port that the service has on the runner",
		"services: {db: {image: postgres}}":                                     "use one of: ports, ready, run",
		"services: {a: {ports: 5432}, b: {ports: 5432}}":                        "services.b.ports names 5432, which another service",
		"services: {a: {ports: 13128}}":                                         "the jail's proxy",
		"registries: {a: {token_env: T}}":                                       "registries.a has no url",
		"registries: {a: {url: 'http://a.example'}}":                            "not a plain https URL",
		"registries: {a: {url: 'https://*.example'}}":                           "not a plain https URL",
		"registries: {a: {url: 'https://me:hunter2@a.example'}}":                "no password",
		"registries: {a: {url: 'https://a.example', token_env: hunter2}}":       "revoke it",
		"registries: {a: {url: 'https://a.example', token_env: GITHUB_TOKEN}}":  "belongs to the job",
		"registries: {a: {url: 'https://a.example', username: me}}":             "no token_env",
		"registries: {a: {url: 'https://a.test'}, b: {url: 'https://A.test/'}}": "the url of another",
	} {
		_, err := config.Load([]byte(yml), nil)
		require.ErrorContains(t, err, want, yml)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
