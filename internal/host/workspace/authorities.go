package workspace

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const (
	maxBundle = 4 << 20

	// The files of certificates in a sandbox.
	allAuthorities   = "/run/rouse/authorities.pem"
	addedAuthorities = "/run/rouse/added-authorities.pem"
)

var (
	// bundleVariables name a file that takes the place of the system's authorities.
	bundleVariables = []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "npm_config_cafile",
		"CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE",
	}
	// addingVariables name a file that adds to a program's own.
	addingVariables    = []string{"NODE_EXTRA_CA_CERTS", "DENO_CERT", "CODEX_CA_CERTIFICATE"}
	authorityVariables = slices.Concat(bundleVariables, addingVariables, []string{"SSL_CERT_DIR"})

	// systemBundles are where the Linux distributions keep their authorities.
	systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

	systemAuthorities = sync.OnceValue(func() []string {
		for _, path := range systemBundles {
			if bundle := readCertificates(path); bundle != nil {
				return bundle
			}
		}
		return nil
	})
)

// authorities are the certificate authorities that an agent trusts: the system's, and those that its variables add.
type authorities struct {
	added, all []byte // in PEM
	roots      func() *x509.CertPool
}

func readAuthorities(env environment) *authorities {
	var paths, added []string
	for _, name := range slices.Concat(bundleVariables, addingVariables) {
		paths = append(paths, env[name])
	}
	for _, dir := range filepath.SplitList(env["SSL_CERT_DIR"]) {
		files, _ := filepath.Glob(filepath.Join(dir, "*.[0-9]")) // as OpenSSL names them
		paths = append(paths, files...)
	}
	for _, path := range distinct(paths) {
		added = append(added, readCertificates(path)...)
	}
	a := &authorities{
		added: []byte(strings.Join(distinct(added), "")),
		all:   []byte(strings.Join(distinct(slices.Concat(added, systemAuthorities())), "")),
	}
	a.roots = sync.OnceValue(func() *x509.CertPool {
		pool := x509.NewCertPool()
		pool.AppendCertsFromPEM(a.all)
		return pool
	})
	return a
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// sandboxFiles returns the files that make a sandbox trust these authorities, and the
// proxy's if it has one. It points the variables in env at those files.
func (a *authorities) sandboxFiles(proxyAuthority []byte, env environment) map[string][]byte {
	if len(proxyAuthority)+len(a.added) == 0 {
		return map[string][]byte{}
	}
	for _, name := range bundleVariables {
		env[name] = allAuthorities
	}
	for _, name := range addingVariables {
		env[name] = addedAuthorities
	}
	delete(env, "SSL_CERT_DIR")
	return map[string][]byte{allAuthorities: slices.Concat(proxyAuthority, a.all), addedAuthorities: slices.Concat(proxyAuthority, a.added)}
}

// Transport returns the transport for the daemon's own calls to the agent's model. It trusts the agent's authorities.
func (w *Workspace) Transport() http.RoundTripper {
	return lazyTransport(sync.OnceValue(func() http.RoundTripper {
		added := w.network().trusted().added
		roots, err := x509.SystemCertPool()
		if err != nil || !roots.AppendCertsFromPEM(added) {
			return http.DefaultTransport
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		return transport
	}))
}

// A lazyTransport is made at the first HTTPS request, since reading the authorities is slow.
type lazyTransport func() http.RoundTripper

func (t lazyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return http.DefaultTransport.RoundTrip(r)
	}
	return t().RoundTrip(r)
}

// readCertificates returns only the certificates in a file, since it may also hold a private key.
func readCertificates(path string) (certificates []string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxBundle)) // what could be read counts
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, string(pem.EncodeToMemory(block)))
		}
	}
	return certificates
}
