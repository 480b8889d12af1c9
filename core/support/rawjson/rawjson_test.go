package rawjson_test

import (
	"fmt"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

func Example() {
	value := map[string]string{"command": "a && b > c"}
	indented, _ := rawjson.MarshalIndent(value, "", " ")
	_, err := rawjson.Marshal(make(chan int))
	fmt.Printf("%s|%s|%v", rawjson.Of(value), indented, err)
	// Output:
	// {"command":"a && b > c"}|{
	//  "command": "a && b > c"
	// }|json: unsupported type: chan int
}
