// Package schema checks JSON against a JSON Schema, and adapts schemas for model services. Every
// caller uses it, so a value that passes in a direct call also passes in a script.
//
// It reads every draft from 04 to 2020-12, and OpenAPI's "nullable". A keyword counts whichever draft
// a schema declares, with one exception: a schema that declares draft-07 or an earlier one has the
// keywords beside a "$ref" ignored, as those drafts say. "format" is not checked, no default is filled
// in, and no other document is loaded.
//
// The validator underneath, jsonschema-go, trusts its schema, and these come from plugins and servers.
// So [Compile] works in three steps:
//
//   - document.go checks the shape of each keyword, and finds what each reference names;
//   - translate.go writes the schema again as plain 2020-12, with every reference as "#/$defs/N";
//   - effort.go refuses references that would keep the validator busy without end.
//
// It is for kcode's own modules, and may change in any release.
package schema
