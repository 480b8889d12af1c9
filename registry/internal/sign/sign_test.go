package sign

import (
	"bytes"
	"crypto/ecdsa"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/registry/internal/oci"
)

// newKey reads the pair back as an editor on Windows would have saved it.
func newKey(t testing.TB) *ecdsa.PrivateKey {
	saved := func(pem []byte) []byte {
		return append([]byte("\uFEFF"), bytes.ReplaceAll(pem, []byte("\n"), []byte("\r\n"))...)
	}
	private, public, _ := Generate()
	key, err := ParsePrivate(saved(private))
	keys, publicErr := ParsePublic(saved(public))
	if _, mixedUp := ParsePublic(private); err != nil || publicErr != nil || !key.PublicKey.Equal(keys[0]) || mixedUp == nil {
		t.Fatal(err, publicErr, mixedUp)
	}
	return key
}

func TestASignatureHoldsForOneKeyAndOneDigest(t *testing.T) {
	key, digest, other := newKey(t), oci.Digest(nil), oci.Digest([]byte("other"))
	older, _ := newClaim(key, "example.com/notes", digest)
	newer, _ := newStatement(key, digest)
	for _, s := range []Signature{older, newer} {
		moved := s
		moved.Payload = bytes.ReplaceAll(s.Payload, []byte(digest.Hex), []byte(other.Hex))
		if !s.Valid(digest, &key.PublicKey) || s.Valid(other, &key.PublicKey) || s.Valid(digest, &newKey(t).PublicKey) ||
			moved.Valid(other, &key.PublicKey) {
			t.Errorf("%s", s.Payload)
		}
	}
	newer.Payload = bytes.ReplaceAll(newer.Payload, []byte(predicateType), []byte("https://example.com/scan"))
	if report, _ := newer.signed(key); report.Valid(digest, &key.PublicKey) {
		t.Error("an attestation passed for a signature")
	}
}

func FuzzParse(f *testing.F) {
	key := newKey(f)
	f.Add([]byte(`{"dsseEnvelope": {"payloadType": "application/vnd.in-toto+json", "payload": "e30=", "signatures": [{"sig": "AA=="}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, s := range append(parse(v1.Descriptor{MediaType: bundleType}, data), parse(v1.Descriptor{MediaType: claimLayer}, data)...) {
			if s.Valid(oci.Digest(nil), &key.PublicKey) {
				t.Error("a key that signed nothing verified it")
			}
		}
	})
}
