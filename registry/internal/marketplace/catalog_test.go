package marketplace

import "testing"

func TestACatalogMayHaveCommentsAndAFaultyEntry(t *testing.T) {
	c, err := Parse("marketplace.json", []byte(`{"name": "m", // ours
		"plugins": ["./c", {"name": "a", "source": "./a"}, {"name": "b", "description": 7},]}`))
	if err != nil || c == nil || len(c.Plugins) != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}
