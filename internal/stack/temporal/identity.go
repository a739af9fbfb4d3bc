package temporal

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

// identity is a certificate made for one start, which both ends of every
// connection to the server must present. Loopback ports are open to all users
// of a machine, and whoever can start a workflow can run a script.
type identity struct {
	certificate tls.Certificate
	trusted     *x509.CertPool
}

func newIdentity() (identity, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return identity{}, err
	}
	// Valid at all times: a clock that jumps must not lock us out.
	template := &x509.Certificate{
		DNSNames:  []string{clusterName},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return identity{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return identity{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	return identity{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}, trusted}, nil
}

// config serves for either end.
func (id identity) config() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.certificate},
		ServerName:   clusterName,
		RootCAs:      id.trusted,
		ClientCAs:    id.trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}

// The rest implements [encryption.TLSConfigProvider].

func (id identity) GetInternodeServerConfig() (*tls.Config, error) { return id.config(), nil }
func (id identity) GetInternodeClientConfig() (*tls.Config, error) { return id.config(), nil }
func (id identity) GetFrontendServerConfig() (*tls.Config, error)  { return id.config(), nil }
func (id identity) GetFrontendClientConfig() (*tls.Config, error)  { return id.config(), nil }

func (id identity) GetRemoteClusterClientConfig(string) (*tls.Config, error) {
	return id.config(), nil
}

func (identity) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
