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
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"flag"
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
	presets                 = config.NetworkPresets
	goHost, githubHost      = presets["go"][0], presets["github"][0]
	npmHost, yarnHost       = presets["npm"][0], presets["npm"][1]
	pypiHost, pypiFilesHost = presets["pypi"][0], presets["pypi"][1]
	cratesHost, crateFiles  = presets["crates"][0], presets["crates"][1]
	mavenHost               = presets["maven"][0]
	registryHosts           = []string{goHost, githubHost, npmHost, yarnHost, pypiHost, pypiFilesHost, cratesHost, crateFiles, mavenHost, privateHost}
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
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--mount", "sh", "-ec",
		`ip link set lo up; ip address add `+registryAddress+`/32 dev lo; mount --bind "$0" /etc/hosts; exec "$@"`,
		hosts, self, "-test.v", "-test.run", "^"+t.Name()+"$/"+subtests)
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

// requireToolchains skips a test that .ci/toolchains did not start. It returns the folder of that script's tools.
func requireToolchains(t *testing.T) string {
	folder := os.Getenv("PLANLANE_TOOLCHAINS")
	if folder == "" {
		t.Skip("this test is slow, and needs more tools; run .ci/toolchains")
	}
	return folder
}

// packageServer answers as the registries do.
type packageServer struct {
	*testing.T
	mux *http.ServeMux
}

// registries is a running packageServer.
type registries struct {
	packageServer
	// certificate is the file that a runner must trust.
	certificate string
}

// serveRegistries serves the packages base and greeting in each ecosystem but Java's. Each has the word hello.
func serveRegistries(t *testing.T) registries {
	s := packageServer{t, http.NewServeMux()}
	s.add(cratesHost+"/config.json", "application/json", []byte(`{"dl": "https://`+crateFiles+`/crates"}`))
	for _, name := range []string{"base", "greeting"} {
		tarball := tarGz(t, map[string]string{
			"package/package.json": `{"name": "` + name + `", "version": "1.0.0"}`,
			"package/index.js":     "exports.word = 'hello'",
		})
		s.addNPM(npmHost, name, "1.0.0", tarball)
		s.addNPM(yarnHost, name, "1.0.0", tarball)
		s.addModule(name)
		s.addWheel(name)
		s.addCrate(name)
	}

	listener, err := net.Listen("tcp", registryAddress+":443")
	require.NoError(t, err)
	certificate := selfSigned(t)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.mux}, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}}}
	server.StartTLS()
	t.Cleanup(server.Close)

	name := filepath.Join(t.TempDir(), "registries.pem")
	require.NoError(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o644))
	return registries{s, name}
}

func (s packageServer) add(address, kind string, body []byte) {
	s.mux.HandleFunc("GET "+address, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(body)
	})
}

const binary = "application/octet-stream"

func (s packageServer) addModule(name string) {
	module := "example.com/" + name
	goMod := "module " + module + "\n\ngo 1.21\n"
	versions := goHost + "/" + module + "/@v/"
	s.add(versions+"list", "text/plain", []byte("v1.0.0\n"))
	s.add(versions+"v1.0.0.info", "application/json", []byte(`{"Version": "v1.0.0"}`))
	s.add(versions+"v1.0.0.mod", "text/plain", []byte(goMod))
	s.add(versions+"v1.0.0.zip", "application/zip", zipped(s.T, map[string]string{
		module + "@v1.0.0/go.mod":  goMod,
		module + "@v1.0.0/word.go": "package " + name + "\n\nconst Word = \"hello\"\n",
	}))
}

func (s packageServer) addNPM(host, name, version string, tarball []byte) {
	sum := sha512.Sum512(tarball)
	file := fmt.Sprintf("%s/%s/-/%[2]s-%s.tgz", host, name, version)
	s.add(host+"/"+name, "application/json", fmt.Appendf(nil, `{"name": %q, "dist-tags": {"latest": %q}, "time": {%[2]q: "2020-01-01T00:00:00Z"},
		"versions": {%[2]q: {"name": %[1]q, "version": %[2]q, "hasInstallScript": true, "dist": {"tarball": "https://%s", "integrity": "sha512-%s"}}}}`,
		name, version, file, base64.StdEncoding.EncodeToString(sum[:])))
	s.add(file, binary, tarball)
}

func (s packageServer) addWheel(name string) {
	file := name + "-1.0.0-py3-none-any.whl"
	info := name + "-1.0.0.dist-info/"
	wheel := zipped(s.T, map[string]string{
		name + ".py":      "WORD = 'hello'\n",
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0.0\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   "",
	})
	url := "https://" + pypiFilesHost + "/" + file
	sum := sha256.Sum256(wheel)
	s.add(pypiFilesHost+"/"+file, binary, wheel)
	s.add(pypiHost+"/simple/"+name+"/", "application/vnd.pypi.simple.v1+json", fmt.Appendf(nil,
		`{"meta": {"api-version": "1.1"}, "name": %q, "versions": ["1.0.0"], "files": [{"filename": %q, "url": %q, "hashes": {"sha256": "%x"}, "size": %d}]}`,
		name, file, url, sum, len(wheel)))
	// Poetry asks this older API too.
	s.add(pypiHost+"/pypi/"+name+"/1.0.0/json", "application/json", fmt.Appendf(nil,
		`{"info": {"name": %q, "version": "1.0.0", "summary": "", "requires_dist": [], "requires_python": null, "yanked": false},
		"urls": [{"filename": %q, "url": %q, "packagetype": "bdist_wheel", "digests": {"sha256": "%x"}}]}`, name, file, url, sum))
}

func (s packageServer) addCrate(name string) {
	crate := tarGz(s.T, map[string]string{
		name + "-1.0.0/Cargo.toml": "[package]\nname = \"" + name + "\"\nversion = \"1.0.0\"\n",
		name + "-1.0.0/src/lib.rs": `pub const WORD: &str = "hello";`,
	})
	s.add(crateFiles+"/crates/"+name+"/1.0.0/download", binary, crate)
	s.add(fmt.Sprintf("%s/%s/%s/%s", cratesHost, name[:2], name[2:4], name), "text/plain",
		fmt.Appendf(nil, `{"name": %q, "vers": "1.0.0", "deps": [], "cksum": "%x", "features": {}, "yanked": false}`+"\n", name, sha256.Sum256(crate)))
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
