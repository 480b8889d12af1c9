package permission_test

import (
	"fmt"

	"kcode.invalid/kcode.git/core/permission"
)

func ExampleMode_Within() {
	asked, _ := permission.ParseMode("bypass")
	fmt.Println(asked.Within(permission.Plan))
	// Output: plan
}
