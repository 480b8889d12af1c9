package access_test

import (
	"fmt"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func ExampleEngine_Judge() {
	allow, _ := access.ParseRules([]string{"bash(git *)"})
	deny, _ := access.ParseRules([]string{"bash(git push*)"})
	engine := access.Engine{Allow: allow, Deny: deny}

	for _, command := range []string{"git status && git diff", "git status && go test ./...", "sudo git push"} {
		call := tool.Call{Name: "bash", Effects: []tool.Effect{{Kind: tool.Exec, Target: command}}}
		decision := engine.Judge(permission.Default, call, false)
		fmt.Println(decision.Outcome, decision.Rules)
	}
	// Output:
	// allow []
	// ask [bash(go test *)]
	// deny []
}

func ExampleParseRules() {
	_, err := access.ParseRules([]string{"git status"})
	fmt.Println(err)
	// Output: permission rule "git status": "git status" is not one tool's name; a rule for a command is written "bash(git status)"
}

func ExampleRules_Covers() {
	grant, _ := access.ParseRules([]string{"github.*"})
	fmt.Println(grant.Covers(tool.Call{Name: "github.get_issue"}), grant.Covers(tool.Call{Name: "bash"}))
	// Output: true false
}
