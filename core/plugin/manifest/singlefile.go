package manifest

// SingleFileMarker is the file that makes a folder the installed form of a single-file plugin.
const SingleFileMarker = ".kcode-plugin/single-file.json"

// SingleFile is what a [SingleFileMarker] holds.
type SingleFile struct {
	File    string `json:"file"`
	Version string `json:"version,omitempty"`
}
