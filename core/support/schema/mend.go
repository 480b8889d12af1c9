package schema

import (
	"encoding/json"
	"maps"
)

// Mend drops the malformed keywords that a server writes by accident of its language, and that a model service
// would refuse: Go's null and PHP's [] for what is empty, and the "required": true of draft-03. It returns
// text itself if there are none.
func Mend(text []byte) []byte {
	var root any
	if json.Unmarshal(text, &root) != nil || !dropAccidents(root) {
		return text
	}
	mended, _ := json.Marshal(root) // it was decoded from JSON
	return mended
}

func dropAccidents(node any) (dropped bool) {
	s, _ := node.(object)
	before := len(s)
	maps.DeleteFunc(s, func(keyword string, value any) bool {
		list, isList := value.([]any)
		isEmpty := value == nil || isList && len(list) == 0
		return keyword == "required" && is[bool](value) || isEmpty && (!Sound(keyword, value) || Holding(keyword) == OneSchema)
	})
	_ = eachChild(s, func(_ string, child any) error { // which never fails
		dropped = dropAccidents(child) || dropped
		return nil
	})
	return dropped || len(s) < before
}
