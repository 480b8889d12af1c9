// Package sign makes and checks signatures of a digest, in both of cosign's layouts.
package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/registry/internal/oci"
)

const (
	claimType     = "cosign container image signature"
	statementType = "application/vnd.in-toto+json"
	predicateType = "https://sigstore.dev/cosign/sign/v1"
)

// Signature is all that is needed to check one offline. Nothing in it is trusted until [Signature.Valid] says so.
type Signature struct {
	// PayloadType is that of a DSSE envelope, or empty for the older layout's bare claim.
	PayloadType string `json:"payload_type,omitempty"`
	Payload     []byte `json:"payload"`
	Value       []byte `json:"value"`
	// Key is the [ID] of the key that it claims to be from, if it says.
	Key string `json:"key,omitempty"`
}

// claim is the payload of the older layout.
type claim struct {
	Critical struct {
		Identity struct {
			Reference string `json:"docker-reference"`
		} `json:"identity"`
		Image struct {
			Digest string `json:"docker-manifest-digest"`
		} `json:"image"`
		Type string `json:"type"`
	} `json:"critical"`
	Optional any `json:"optional"`
}

// statement is the payload of the newer one.
type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     struct{}  `json:"predicate"`
}

type subject struct {
	Digest map[string]string `json:"digest"`
}

func newClaim(key *ecdsa.PrivateKey, repository string, digest v1.Hash) (Signature, error) {
	var c claim
	c.Critical.Identity.Reference, c.Critical.Image.Digest, c.Critical.Type = repository, digest.String(), claimType
	return Signature{Payload: oci.Encode(c)}.signed(key)
}

func newStatement(key *ecdsa.PrivateKey, digest v1.Hash) (Signature, error) {
	return Signature{PayloadType: statementType, Payload: oci.Encode(statement{
		Type: "https://in-toto.io/Statement/v1", PredicateType: predicateType,
		Subject: []subject{{map[string]string{digest.Algorithm: digest.Hex}}},
	})}.signed(key)
}

// signed follows RFC 6979, so signing again gives the same bytes and adds nothing to a registry.
func (s Signature) signed(key *ecdsa.PrivateKey) (_ Signature, err error) {
	s.Key = ID(&key.PublicKey)
	s.Value, err = key.Sign(nil, s.hash(), crypto.SHA256)
	return s, err
}

func (s Signature) hash() []byte {
	h := sha256.New()
	if s.PayloadType != "" {
		fmt.Fprintf(h, "DSSEv1 %d %s %d ", len(s.PayloadType), s.PayloadType, len(s.Payload))
	}
	h.Write(s.Payload)
	return h.Sum(nil)
}

// covers reports whether the payload vouches for the digest. An attestation about it, such as a
// scan's report, does not.
func (s Signature) covers(digest v1.Hash) bool {
	if s.PayloadType == "" {
		var c claim
		return json.Unmarshal(s.Payload, &c) == nil && c.Critical.Type == claimType && c.Critical.Image.Digest == digest.String()
	}
	var st statement
	return s.PayloadType == statementType && json.Unmarshal(s.Payload, &st) == nil && st.PredicateType == predicateType &&
		slices.ContainsFunc(st.Subject, func(s subject) bool { return s.Digest[digest.Algorithm] == digest.Hex })
}

// Valid reports whether the key signed that digest with it.
func (s Signature) Valid(digest v1.Hash, key *ecdsa.PublicKey) bool {
	return s.covers(digest) && ecdsa.VerifyASN1(key, s.hash(), s.Value)
}
