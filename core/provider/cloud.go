package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// The clouds' addresses, variables and headers follow their makers' SDKs: openai 7.79 for Azure, and
// @anthropic-ai/foundry-sdk 1.2, bedrock-sdk 1.4 and vertex-sdk 1.2.

func isCloud(d wire.Dialect) bool {
	return d == wire.Azure || d == wire.Foundry || d == wire.Bedrock || d == wire.Vertex
}

// noAddress is the fault of a cloud that the user has not pointed to an account.
type noAddress string

func (e noAddress) Error() string {
	return "its address is not known; set " + string(e) + ", or base_url"
}

// cloudBase returns the address of the user's account in a cloud. given is the one that they set, if any.
func cloudBase(cloud wire.Dialect, given string, getenv func(string) string) (string, error) {
	switch {
	case cloud == wire.Vertex:
		return vertexBase(given, getenv)
	case given != "":
		return given, nil
	case cloud == wire.Foundry:
		resource, err := label(getenv, "ANTHROPIC_FOUNDRY_RESOURCE")
		return "https://" + resource + ".services.ai.azure.com/anthropic", err
	case cloud == wire.Bedrock && getenv("ANTHROPIC_BEDROCK_BASE_URL") != "":
		return getenv("ANTHROPIC_BEDROCK_BASE_URL"), nil
	case cloud == wire.Bedrock:
		region, err := label(getenv, "AWS_REGION", "AWS_DEFAULT_REGION")
		return "https://bedrock-mantle." + region + ".api.aws/anthropic", err
	}
	return "", noAddress("AZURE_OPENAI_ENDPOINT")
}

// label returns the first of the variables that is set. It becomes part of a host's name, so anything that
// could send the key to another host is refused.
func label(getenv func(string) string, names ...string) (string, error) {
	for _, name := range names {
		value := strings.TrimSpace(getenv(name))
		if strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return "", fmt.Errorf("%s must be a name of letters, digits and hyphens, not an address", name)
		}
		if value != "" {
			return value, nil
		}
	}
	return "", noAddress(names[0])
}

// vertexBase returns an address that ends in /projects/PROJECT/locations/REGION. With no project, a given
// address is a gateway's that speaks Anthropic's own API.
func vertexBase(given string, getenv func(string) string) (string, error) {
	project := strings.TrimSpace(getenv("ANTHROPIC_VERTEX_PROJECT_ID"))
	if strings.Contains(given, "/projects/") || given != "" && project == "" {
		return given, nil
	}
	if project == "" {
		return "", noAddress("ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION")
	}
	region, err := label(getenv, "CLOUD_ML_REGION")
	if err != nil {
		// The user does mean to use Vertex, but where their code is processed is not for kcode to guess.
		return "", errors.New(`set CLOUD_ML_REGION to a region, such as "global" or "us-east5"`)
	}
	host := region + "-aiplatform.googleapis.com"
	switch region {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu":
		host = "aiplatform." + region + ".rep.googleapis.com"
	}
	root := strings.TrimRight(cmp.Or(given, "https://"+host+"/v1"), "/")
	return root + "/projects/" + url.PathEscape(project) + "/locations/" + region, nil
}

// cloudAt returns the cloud that an address belongs to, or "".
func cloudAt(u *url.URL) wire.Dialect {
	host := u.Hostname()
	switch {
	case strings.HasSuffix(host, ".azure.com") && strings.HasPrefix(u.Path, "/anthropic"):
		return wire.Foundry
	case strings.HasSuffix(host, ".openai.azure.com"):
		return wire.Azure
	case strings.HasPrefix(host, "bedrock-mantle.") && strings.HasSuffix(host, ".api.aws"),
		strings.HasPrefix(host, "bedrock-runtime.") && strings.HasSuffix(host, ".amazonaws.com"):
		return wire.Bedrock
	case strings.Contains(host, "aiplatform.") && strings.HasSuffix(host, ".googleapis.com"):
		return wire.Vertex
	}
	return ""
}

// cloudAPI returns the API that a cloud's address is for. Some addresses are only for Chat Completions.
func cloudAPI(p preset, base string) wire.API {
	if strings.Contains(base, "/deployments/") || p.api == wire.Anthropic && strings.Contains(base, "/openai") {
		return wire.Chat
	}
	return p.api
}

// cloudEndpoint returns where a request for a model goes, in the clouds where that depends on the model.
func (s *service) cloudEndpoint(id string) (endpoint, bool) {
	if s.api != wire.Anthropic {
		return endpoint{}, false
	}
	if s.dialect == wire.Vertex {
		return endpoint{s.api, s.dialect, s.url.JoinPath("publishers/anthropic/models", url.PathEscape(id)+":streamRawPredict")}, true
	}
	if s.dialect != wire.Bedrock {
		return endpoint{}, false
	}
	base := *s.url
	region, atMantle := strings.CutPrefix(strings.TrimSuffix(base.Host, ".api.aws"), "bedrock-mantle.")
	// Only the older endpoint knows inference profiles (us.anthropic.…), ARNs and versioned names (…-v1:0).
	older := strings.Contains(id, ".anthropic.") || strings.Contains(id, ":") || strings.HasSuffix(id, "-v1")
	switch {
	case atMantle && strings.HasPrefix(id, "openai."):
		base.Path = "/openai/v1"
		return endpoint{wire.Responses, wire.OpenAI, base.JoinPath(wire.Responses.Path())}, true
	case atMantle && older:
		base.Host, base.Path = "bedrock-runtime."+region+".amazonaws.com", "/"
	case !s.bedrockRuntime:
		return endpoint{}, false
	}
	return endpoint{s.api, wire.BedrockRuntime, joinPath(&base, "/model/"+url.PathEscape(id)+"/invoke-with-response-stream")}, true
}
