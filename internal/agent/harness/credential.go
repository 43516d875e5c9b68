package harness

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/internal/agent/gateway"
)

// CheckCredential says what keeps the gateway from calling a model, and what to add. It calls nothing.
func CheckCredential(model catalog.Model, getenv func(string) string) error {
	unset := model.UnsetVariable(getenv)
	if unset == "" {
		return gateway.CheckKey(model, getenv(model.KeyEnv))
	}
	provider := catalog.Providers[model.Provider]
	next := fmt.Sprintf("in a workflow, store the secret and add `%[1]s: ${{ secrets.%[1]s }}` under the step's `env:`", unset)
	switch {
	case model.SignsIn():
		next = "in a workflow, run `planlane init`, which adds " + provider.SignIn
		if len(provider.Variables) > 0 {
			next += ", and set the repository variables " + strings.Join(provider.Variables, " and ")
		}
	case provider.TokenEnv != "" && provider.TokenEnv != provider.KeyEnv:
		next += fmt.Sprintf(", or to use no secret, add `auth: oidc` under models.%s in %s", model.Key, config.Path)
	}
	return fmt.Errorf("%s is not set; model %s needs it; %s", unset, model.Key, next)
}

var bedrockRegion = regexp.MustCompile(`\bbedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.`)

// connect fills in where the gateway calls the model, and with what.
func connect(opts gateway.Options, getenv func(string) string) gateway.Options {
	model := opts.Model
	provider := catalog.Providers[model.Provider]
	value := func(name string) string { return strings.TrimSpace(getenv(name)) }
	chosenURL := cmp.Or(model.BaseURL, getenv(provider.BaseURLEnv))
	opts.BaseURL = cmp.Or(chosenURL, provider.BaseURL)
	opts.Key = value(model.KeyEnv)
	if !model.SignsForAWS() {
		return opts
	}

	// A signature is good for one region: the endpoint's.
	region := cmp.Or(value("AWS_REGION"), catalog.BedrockRegion)
	if match := bedrockRegion.FindStringSubmatch(chosenURL); match != nil {
		region = match[1]
	}
	opts.BaseURL = cmp.Or(chosenURL, strings.Replace(provider.BaseURL, catalog.BedrockRegion, region, 1))
	opts.AWS = gateway.AWS{AccessKeyID: value(catalog.AWSKeyIDEnv), SecretAccessKey: value(catalog.AWSSecretEnv), Region: region}
	return opts
}
