package cluster

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"time"
)

// certificates gives the servers theirs, from an authority of the cluster's own,
// and everyone that authority to trust.
func (f *folder) certificates(p Plan) {
	both := f.keep("owner/ca.pem", func() string {
		certificate, key := f.issue(&x509.Certificate{
			Subject: pkix.Name{CommonName: "Interlock cluster"}, NotAfter: time.Now().AddDate(10, 0, 0),
			IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		}, nil)
		return certificate + key
	})
	authority, err := tls.X509KeyPair([]byte(both), []byte(both))
	if err != nil {
		f.fail(fmt.Errorf("owner/ca.pem: %w", err))
		return
	}
	for _, party := range append([]string{Setup, "nats"}, p.Services...) {
		f.write(party+"/ca.crt", encode("CERTIFICATE", authority.Leaf.Raw))
	}
	for party, hosts := range map[string][]string{"nats": p.NATS, "clickhouse": {p.ClickHouse}, "gateway": p.Gateway, "console": p.Gateway} {
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: party}, NotAfter: time.Now().AddDate(2, 0, 0),
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		if party == "nats" {
			// Only this certificate can open a route, and so join the cluster.
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		}
		for _, host := range append([]string{"localhost", "127.0.0.1"}, hosts...) {
			name := (&url.URL{Host: host}).Hostname()
			if ip := net.ParseIP(name); ip != nil {
				template.IPAddresses = append(template.IPAddresses, ip)
			} else {
				template.DNSNames = append(template.DNSNames, name)
			}
		}
		certificate, key := f.issue(template, &authority)
		f.write(party+"/tls.crt", certificate)
		f.write(party+"/tls.key", key)
	}
}

// issue makes a key and its certificate, in PEM. With no authority it signs itself.
func (f *folder) issue(template *x509.Certificate, authority *tls.Certificate) (certificate, key string) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // the system's randomness does not fail
	parent, signer := template, crypto.PrivateKey(private)
	if authority != nil {
		parent, signer = authority.Leaf, authority.PrivateKey
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, private.Public(), signer)
	f.fail(err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	f.fail(err)
	return encode("CERTIFICATE", signed), encode("PRIVATE KEY", encoded)
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
