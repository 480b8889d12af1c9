package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// ReadConfig reads the APIs under "openapi" in a file of MCP servers. Each has the keys of an [openapi.NAME] table.
// It is for kcode's own modules, and may change in any release.
func ReadConfig(path string) (apis map[string]config.OpenAPI, err error) {
	data, err := jsonfile.Read(path)
	if err != nil {
		return nil, err
	}
	file, err := jsonfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	members, err := file.Members()
	if err != nil || members["openapi"] == nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(members["openapi"]))
	decoder.DisallowUnknownFields() // a misspelt "exclude" would offer what the user meant to keep back
	if err := decoder.Decode(&apis); err != nil {
		return nil, fmt.Errorf(`%s: "openapi" must hold {"NAME": {"spec": "…"}}: %w`, path, err)
	}
	return apis, nil
}
