package sign

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// Generate returns a new ECDSA P-256 key pair as PEM.
func Generate() (private, public []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	public, publicErr := x509.MarshalPKIXPublicKey(&key.PublicKey)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), errors.Join(privateErr, publicErr)
}

func blocks(data []byte) (all []*pem.Block, _ error) {
	text, err := textfile.Decode("it", data)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		all = append(all, block)
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no PEM block; it needs the lines from -----BEGIN to -----END, " +
			"as `kcode plugins keygen` writes them, with no indent")
	}
	return all, nil
}

var errNotP256 = errors.New("it is not an ECDSA P-256 key; `kcode plugins keygen PATH` makes one")

// ParsePrivate reads a private key as kcode or OpenSSL writes it.
func ParsePrivate(data []byte) (*ecdsa.PrivateKey, error) {
	all, err := blocks(data)
	if err != nil {
		return nil, err
	}
	for _, block := range all {
		var parsed any
		switch {
		case block.Type == "PUBLIC KEY":
			return nil, errors.New("it is a public key; sign with the .key file")
		case strings.HasPrefix(block.Type, "ENCRYPTED"):
			return nil, errors.New("it is encrypted; use a key from `kcode plugins keygen`, or publish unsigned and then run `cosign sign`")
		case block.Type == "EC PRIVATE KEY":
			parsed, _ = x509.ParseECPrivateKey(block.Bytes)
		case block.Type == "PRIVATE KEY":
			parsed, _ = x509.ParsePKCS8PrivateKey(block.Bytes)
		}
		if key, _ := parsed.(*ecdsa.PrivateKey); key != nil && key.Curve == elliptic.P256() {
			return key, nil
		}
	}
	return nil, errNotP256
}

// ParsePublic reads the one or more public keys in a file.
func ParsePublic(data []byte) (keys []*ecdsa.PublicKey, err error) {
	all, err := blocks(data)
	if err != nil {
		return nil, err
	}
	for _, block := range all {
		if strings.Contains(block.Type, "PRIVATE") {
			return nil, errors.New("it is a private key, which must stay secret; name the .pub file")
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, _ := parsed.(*ecdsa.PublicKey)
		if key == nil || key.Curve != elliptic.P256() {
			return nil, errNotP256
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// ID returns a key's fingerprint, which is also the hint that cosign leaves in a signature.
func ID(key *ecdsa.PublicKey) string {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		panic(fmt.Sprint("a P-256 key has no encoding: ", err))
	}
	sum := sha256.Sum256(der)
	return base64.StdEncoding.EncodeToString(sum[:])
}
