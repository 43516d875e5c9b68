package jail

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Each toolchain has its own names for the proxy, and for the certificates to trust.
var (
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"}
	trustVariables = []string{
		"SSL_CERT_FILE", "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "npm_config_cafile",
	}
)

// With the first, Node.js 22 warns on standard error at every start, which fails a test that expects nothing there.
// The option that silences one warning alone would stop versions before 20.11 from starting.
var nodeSettings = []string{"NODE_USE_ENV_PROXY=1", "NODE_NO_WARNINGS=1"}

const javaVariable = "JAVA_TOOL_OPTIONS"

// environment adds to a program's variables what it needs to find its way out of the jail.
func (j *Jail) environment(given []string) []string {
	env := slices.Concat(nodeSettings, given, []string{"NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1"})
	for _, name := range proxyVariables {
		env = append(env, name+"=http://"+proxyAddress)
	}
	if j.proxy.authority != nil {
		for _, name := range trustVariables {
			env = append(env, name+"="+bundlePath)
		}
	}
	java := j.javaOptions()
	for _, variable := range given {
		if own, found := strings.CutPrefix(variable, javaVariable+"="); found {
			java = append(java, own)
		}
	}
	env = append(env, javaVariable+"="+strings.Join(java, " "))
	// As for any other command, the last value of a name stands.
	return (&exec.Cmd{Env: env}).Environ()
}

// javaOptions are needed because Java reads neither HOME nor the proxy's variables.
func (j *Jail) javaOptions() []string {
	host, port, _ := strings.Cut(proxyAddress, ":")
	options := []string{
		"-Dhttp.proxyHost=" + host, "-Dhttp.proxyPort=" + port, "-Dhttps.proxyHost=" + host, "-Dhttps.proxyPort=" + port,
		// Without this, Maven 3.9 passes over those four.
		"-Daether.connector.http.useSystemProperties=true",
	}
	if j.options.Home != "" {
		options = append(options, fmt.Sprintf(`-Duser.home="%s"`, j.options.Home))
	}
	if j.proxy.authority != nil {
		options = append(options, "-Djavax.net.ssl.trustStore="+javaBundlePath)
	}
	return options
}
