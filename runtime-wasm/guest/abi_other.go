//go:build !wasip1

package guest

func mustCall(string, []byte) {}

func tryCall(string, []byte) []byte {
	return []byte(`{"error": "the host API is only there when kcode runs the plugin"}`)
}
