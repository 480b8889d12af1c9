// Package pure holds the functions of the host API whose results depend on their arguments alone: JSON,
// base64, URL escaping, hashes and regular expressions.
//
// They need no grant, and a worker answers them itself. So they cost no trip to the host, their time and
// memory count against the plugin's limits, and a top level that uses them can still be replayed.
package pure

import (
	"cmp"
	"encoding/json"
	"slices"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// Table returns all the functions.
func Table() bind.Table { return slices.Concat(JSONTable(), encodingTable(), regexTable()) }

// JSONTable returns the functions for JSON, which every dialect has.
func JSONTable() bind.Table {
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "json.encode", Result: "string", Local: true,
			Doc: "Returns the value as JSON.",
		}, bind.Any("value"), encodeJSON),
		bind.Func1(abi.Function{
			Name: "json.decode", Result: "any", Local: true,
			Doc: "Parses JSON, and raises if it is malformed.",
		}, bind.String("text"), decodeJSON),
	}
}

func encodingTable() bind.Table {
	algorithm, encoding := bind.String("algorithm"), bind.String("encoding").Opt()
	return bind.Table{
		bind.Func2(abi.Function{
			Name: "base64.encode", Result: "string", Local: true,
			Doc: "Returns the data in base64. With url_safe it uses - and _, and no padding.",
		}, bind.Bytes("data"), bind.Arg[bool]("url_safe", "boolean").Opt(), encodeBase64),
		bind.Func1(abi.Function{
			Name: "base64.decode", Result: "bytes", Local: true,
			Doc: "Reads base64 in either alphabet, with or without padding and line breaks, and raises if it is malformed.",
		}, bind.String("text"), decodeBase64),
		bind.Func1(abi.Function{
			Name: "url.escape", Result: "string", Local: true,
			Doc: "Escapes text so that it can be one segment of a URL's path, or one value of its query.",
		}, bind.Bytes("text"), escapeURL),
		bind.Func1(abi.Function{
			Name: "url.unescape", Result: "bytes", Local: true,
			Doc: "Reverses url.escape, and raises on a malformed escape. A + stays as it is.",
		}, bind.String("text"), unescapeURL),
		bind.Func1(abi.Function{
			Name: "url.query", Result: "string", Local: true,
			Doc: "Returns a query or a form's body, sorted by name. A list gives its name once for each item.",
		}, bind.Arg[wire.Map[json.RawMessage]]("values", "table"), encodeQuery),
		bind.Func3(abi.Function{
			Name: "hash", Result: "bytes", Local: true,
			Doc: "Returns a digest by md5, sha1, sha256, sha384 or sha512. The encoding is hex, the default, base64, base64url or raw.",
		}, algorithm, bind.Bytes("data"), encoding, digest),
		bind.Func4(abi.Function{
			Name: "hmac", Result: "bytes", Local: true,
			Doc: "Returns an HMAC, as for hash. To sign a request with a secret setting, use the sign option of fetch.",
		}, algorithm, bind.Bytes("key"), bind.Bytes("data"), encoding, keyedDigest),
	}
}

func regexTable() bind.Table {
	const matchType = "{text: bytes, from: integer, to: integer, groups: bytes[], named: table<string, bytes>}"
	pattern, text := bind.String("pattern"), bind.Bytes("text")
	return bind.Table{
		bind.Func2(abi.Function{
			Name: "regex.find", Result: matchType + "?", Local: true,
			Doc: "Returns the first match, or nil. The syntax is RE2's, whose matching takes linear time. " +
				"from and to count bytes as string.sub does, and a group that took no part is empty.",
		}, pattern, text, findFirst),
		bind.Func2(abi.Function{
			Name: "regex.find_all", Result: matchType + "[]", Local: true,
			Doc: "Returns every match, from left to right.",
		}, pattern, text, findAll),
		bind.Func3(abi.Function{
			Name: "regex.replace", Result: "bytes", Local: true,
			Doc: "Replaces every match. In the replacement, ${1} and ${name} stand for groups, and $$ for a dollar sign.",
		}, pattern, text, bind.Bytes("replacement"), replaceAll),
		bind.Func1(abi.Function{
			Name: "regex.escape", Result: "string", Local: true,
			Doc: "Returns a pattern that matches just this text.",
		}, bind.String("text"), escapeRegex),
	}
}

func encodeJSON(_ bind.Call, value json.RawMessage) (string, error) {
	return cmp.Or(string(value), "null"), nil
}

func decodeJSON(_ bind.Call, text string) (value json.RawMessage, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}
