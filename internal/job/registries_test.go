//go:build linux

package job_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/testkit/jailtest"
)

const (
	// isolatedVariable is set in the copy of a test that runs in a network of its own.
	isolatedVariable = "PLANLANE_TEST_ISOLATED"
	// registryAddress is reserved for documentation. The jail's proxy lets no name lead to loopback.
	registryAddress = "192.0.2.1"
)

// The test's server answers under the presets' own names, since the jail lets only those through.
var (
	goHost, npmHost         = config.NetworkPresets["go"][0], config.NetworkPresets["npm"][0]
	pypiHost, pypiFilesHost = config.NetworkPresets["pypi"][0], config.NetworkPresets["pypi"][1]
	registryHosts           = []string{goHost, npmHost, pypiHost, pypiFilesHost}
)

// isolated reports whether the test is in a network with no way out, where the
// registries' names lead to its own server. If not, it runs the test again in one.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		return true
	}
	jailtest.Require(t)
	requireProgram(t, "ip", "-Version")
	hosts := filepath.Join(t.TempDir(), "hosts")
	require.NoError(t, os.WriteFile(hosts, []byte("127.0.0.1 localhost\n"+registryAddress+" "+strings.Join(registryHosts, " ")+"\n"), 0o644))
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--mount", "sh", "-ec",
		`ip link set lo up; ip address add `+registryAddress+`/32 dev lo; mount --bind "$0" /etc/hosts; exec "$@"`,
		hosts, self, "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("%s", output)
	return false
}

// requireProgram skips the test if a program does not run. With CI set, it fails it.
func requireProgram(t *testing.T, argv ...string) {
	if output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
		require.Empty(t, os.Getenv("CI"), "%s: %v %s", argv, err, output)
		t.Skipf("this test needs `%s` to work: %v", strings.Join(argv, " "), err)
	}
}

// serveRegistries serves the package greeting for Go, npm and pip, and returns the file with its certificate.
func serveRegistries(t *testing.T) string {
	const goMod = "module example.com/greeting\n\ngo 1.21\n"
	tarball := tarGz(t, map[string]string{
		"package/package.json": `{"name": "greeting", "version": "1.0.0"}`,
		"package/index.js":     "exports.word = 'hello'",
	})
	sum := sha512.Sum512(tarball)
	const wheel = "greeting-1.0.0-py3-none-any.whl"

	mux := http.NewServeMux()
	serve := func(address, kind string, body []byte) {
		mux.HandleFunc("GET "+address, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = w.Write(body)
		})
	}
	module := goHost + "/example.com/greeting/@v/"
	serve(module+"list", "text/plain", []byte("v1.0.0\n"))
	serve(module+"v1.0.0.info", "application/json", []byte(`{"Version": "v1.0.0"}`))
	serve(module+"v1.0.0.mod", "text/plain", []byte(goMod))
	serve(module+"v1.0.0.zip", "application/zip", zipped(t, map[string]string{
		"example.com/greeting@v1.0.0/go.mod":      goMod,
		"example.com/greeting@v1.0.0/greeting.go": "package greeting\n\nconst Word = \"hello\"\n",
	}))
	serve(npmHost+"/greeting", "application/json", fmt.Appendf(nil, `{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {
		"name": "greeting", "version": "1.0.0", "dist": {"tarball": "https://%s/greeting/-/greeting-1.0.0.tgz", "integrity": "sha512-%s"}}}}`,
		npmHost, base64.StdEncoding.EncodeToString(sum[:])))
	serve(npmHost+"/greeting/-/greeting-1.0.0.tgz", "application/octet-stream", tarball)
	serve(pypiHost+"/simple/greeting/", "text/html", []byte(`<!DOCTYPE html><a href="https://`+pypiFilesHost+`/`+wheel+`">`+wheel+`</a>`))
	serve(pypiFilesHost+"/"+wheel, "application/octet-stream", zipped(t, map[string]string{
		"greeting.py":                       "WORD = 'hello'\n",
		"greeting-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0.0\n",
		"greeting-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"greeting-1.0.0.dist-info/RECORD":   "",
	}))

	listener, err := net.Listen("tcp", registryAddress+":443")
	require.NoError(t, err)
	certificate := selfSigned(t)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}}}
	server.StartTLS()
	t.Cleanup(server.Close)

	name := filepath.Join(t.TempDir(), "registries.pem")
	require.NoError(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o644))
	return name
}

func selfSigned(t *testing.T) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test registries"}, DNSNames: registryHosts,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

func zipped(t *testing.T, files map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range files {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, _ = io.WriteString(file, content)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func tarGz(t *testing.T, files map[string]string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, _ = io.WriteString(archive, content)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, compressed.Close())
	return out.Bytes()
}
