// Package openapi turns an HTTP API's description into tools. It reads OpenAPI 3.0, OpenAPI 3.1 and
// Swagger 2, as JSON or YAML.
//
// [Load] gives one API's tools, for Code Mode or an MCP server, and [Attach] gives a host those of its
// settings. An operation is the tool NAME.operationId. It takes its parameters by name, and its request
// as "body". The credentials stay here: no schema, result or error holds them.
//
// # Inside
//
// description.go reads the description, and keeps what internal/spec makes of it in cache.go's format.
// internal/request writes a call as a request, call.go sends it, and response.go words the answer.
package openapi
