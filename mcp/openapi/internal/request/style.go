package request

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// escape leaves only the characters that mean nothing in any part of a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// plain returns a string as it is, and any other value as JSON.
func plain(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return asJSON(value)
}

func asDocument(value any, mediaType string) string {
	if spec.EncodingOf(mediaType) == spec.JSON {
		return asJSON(value)
	}
	return plain(value)
}

// words returns the items of a value, escaped. An object gives "key=value" for each member if it is
// exploded, and its keys and values in turn if not.
func words(value any, explode bool, escape func(string) string) (words []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			words = append(words, escape(plain(item)))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if explode {
				words = append(words, escape(key)+"="+escape(plain(value[key])))
			} else {
				words = append(words, escape(key), escape(plain(value[key])))
			}
		}
	default:
		words = []string{escape(plain(value))}
	}
	return words
}

// joined writes a value as one word, with its style's delimiter between the items.
func joined(param spec.Param, value any, escape func(string) string) string {
	delimiter := ","
	if other, ok := map[string]string{"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}[param.Style]; ok {
		delimiter = escape(other)
	}
	return strings.Join(words(value, param.Explode, escape), delimiter)
}

func pathValue(param spec.Param, value any) string {
	switch {
	case param.Style == "matrix":
		return ";" + strings.Join(formPairs(param, value), ";")
	case param.Style == "label" && param.Explode:
		return "." + strings.Join(words(value, true, escape), ".")
	case param.Style == "label":
		return "." + joined(param, value, escape)
	}
	return joined(param, value, escape)
}

// formPairs returns the "name=value" pairs of a query parameter, a cookie or a field of a form.
func formPairs(param spec.Param, value any) (pairs []string) {
	_, isObject := value.(map[string]any)
	switch name := escape(param.Name); {
	case param.Style == "deepObject":
		return deepPairs(name, value)
	case !param.Explode:
		return []string{name + "=" + joined(param, value, escape)}
	case isObject:
		return words(value, true, escape)
	default:
		for _, word := range words(value, true, escape) {
			pairs = append(pairs, name+"="+word)
		}
		return pairs
	}
}

// deepPairs writes a[b][0]=c. The specification stops at one level, but APIs such as Stripe's go on so.
func deepPairs(name string, value any) (pairs []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, deepPairs(name+escape("["+key+"]"), value[key])...)
		}
	case []any:
		for i, item := range value {
			pairs = append(pairs, deepPairs(name+escape("["+strconv.Itoa(i)+"]"), item)...)
		}
	default:
		pairs = []string{name + "=" + escape(plain(value))}
	}
	return pairs
}

func asJSON(value any) string { return string(rawjson.Of(value)) }
