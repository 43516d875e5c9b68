package jail

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// Where jailed programs find the certificates to trust.
const (
	bundlePath     = "/run/planlane/certificates.pem"
	javaBundlePath = "/run/planlane/certificates.p12"
)

// systemBundles are where Linux distributions keep the certificates that they trust.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

const certificateLife = 30 * 24 * time.Hour

// authority lets the proxy read requests to hosts that are for downloads only.
// Nothing but one job's jail trusts it, and its key never leaves this process.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	// roots are the runner's own. The proxy checks the real hosts against them.
	roots []*x509.Certificate
}

func newAuthority(getenv func(string) string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Planlane jail"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(certificateLife),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(signed)
	if err != nil {
		return nil, err
	}
	roots := readCertificates(getenv("SSL_CERT_FILE"))
	for _, name := range systemBundles {
		if found := readCertificates(name); found != nil {
			roots = append(roots, found...)
			break
		}
	}
	if roots == nil {
		return nil, errors.New("the runner has no certificates to check a registry against; install the package ca-certificates, or set SSL_CERT_FILE")
	}
	return &authority{certificate: certificate, key: key, roots: roots}, nil
}

// readCertificates returns those that can be read of a PEM file that may not exist.
func readCertificates(name string) (found []*x509.Certificate) {
	text, _ := os.ReadFile(name)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			found = append(found, certificate)
		}
	}
	return found
}

func (a *authority) rootPool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, root := range a.roots {
		pool.AddCert(root)
	}
	return pool
}

// certify returns a certificate for a name or an address.
func (a *authority) certify(host string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Planlane proxy"}, NotBefore: a.certificate.NotBefore, NotAfter: a.certificate.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = []net.IP{address}
	} else {
		template.DNSNames = []string{host}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, a.certificate, &key.PublicKey, a.key)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// writeBundles puts what jailed programs must trust in a folder, and adds those files to shown.
func (a *authority) writeBundles(folder string, shown map[string]string) error {
	trusted := append(slices.Clip(a.roots), a.certificate)
	forJava, err := pkcs12.Passwordless.EncodeTrustStore(trusted, "")
	if err != nil {
		return err
	}
	for path, content := range map[string][]byte{bundlePath: encodePEM(trusted), javaBundlePath: forJava} {
		shown[path] = filepath.Join(folder, filepath.Base(path))
		if err := os.WriteFile(shown[path], content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func encodePEM(certificates []*x509.Certificate) (text []byte) {
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return text
}
