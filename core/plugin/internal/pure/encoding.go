package pure

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

func encodeBase64(_ bind.Call, data abi.Bytes, urlSafe bool) (string, error) {
	if urlSafe {
		return base64.RawURLEncoding.EncodeToString([]byte(data)), nil
	}
	return base64.StdEncoding.EncodeToString([]byte(data)), nil
}

func decodeBase64(_ bind.Call, text string) (abi.Bytes, error) {
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=\r\n"))
	data, err := base64.RawStdEncoding.DecodeString(standard)
	return abi.Bytes(data), err
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func escapeURL(_ bind.Call, text abi.Bytes) (string, error) { return escape(string(text)), nil }

func unescapeURL(_ bind.Call, text string) (abi.Bytes, error) {
	plain, err := url.PathUnescape(text)
	return abi.Bytes(plain), err
}

func encodeQuery(_ bind.Call, values wire.Map[json.RawMessage]) (string, error) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var items wire.List[json.RawMessage]
		if json.Unmarshal(values[name], &items) != nil {
			items = []json.RawMessage{values[name]}
		}
		for _, item := range items {
			if !wire.IsScalar(item) && wire.TypeOf(item) != wire.Boolean {
				return "", fmt.Errorf("%.80s must be a string, a number, true or false, or a list of those", name)
			}
			pairs = append(pairs, escape(name)+"="+escape(wire.Text(item)))
		}
	}
	return strings.Join(pairs, "&"), nil
}

func hasher(algorithm string) (func() hash.Hash, error) {
	switch strings.ToLower(strings.ReplaceAll(algorithm, "-", "")) {
	case "md5":
		return md5.New, nil
	case "sha1":
		return sha1.New, nil
	case "sha256":
		return sha256.New, nil
	case "sha384":
		return sha512.New384, nil
	case "sha512":
		return sha512.New, nil
	}
	return nil, fmt.Errorf("the algorithm is %.80q; use md5, sha1, sha256, sha384 or sha512", algorithm)
}

func sum(h hash.Hash, data, encoding string) (string, error) {
	_, _ = io.WriteString(h, data) // a hash never fails
	digest := h.Sum(nil)
	switch strings.ToLower(encoding) {
	case "", "hex":
		return hex.EncodeToString(digest), nil
	case "base64":
		return base64.StdEncoding.EncodeToString(digest), nil
	case "base64url":
		return base64.RawURLEncoding.EncodeToString(digest), nil
	case "raw":
		return string(digest), nil
	}
	return "", fmt.Errorf("the encoding is %.80q; use hex, base64, base64url or raw", encoding)
}

func digest(_ bind.Call, algorithm string, data abi.Bytes, encoding string) (abi.Bytes, error) {
	newHash, err := hasher(algorithm)
	if err != nil {
		return "", err
	}
	text, err := sum(newHash(), string(data), encoding)
	return abi.Bytes(text), err
}

func keyedDigest(_ bind.Call, algorithm string, key, data abi.Bytes, encoding string) (abi.Bytes, error) {
	if strings.Contains(string(key), egress.PlaceholderPrefix) {
		return "", errors.New("the key only stands for a secret; to sign a request with that, use the sign option of fetch")
	}
	text, err := HMAC(algorithm, string(key), string(data), encoding)
	return abi.Bytes(text), err
}

// HMAC returns a keyed digest, with the algorithms and encodings of the function hmac.
func HMAC(algorithm, key, data, encoding string) (string, error) {
	newHash, err := hasher(algorithm)
	if err != nil {
		return "", err
	}
	return sum(hmac.New(newHash, []byte(key)), data, encoding)
}
