package core_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hosttest"
)

func TestTheChoiceAmongLocalModelsIsRemembered(t *testing.T) {
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"version":"0.12.0","models":[{"name":"a:1b"},{"name":"b:1b"}],"capabilities":["completion","tools"]}`)
	}))
	defer ollama.Close()
	r := hosttest.New(t)
	host, err := core.Open(t.Context(), &core.Options{Project: r.Project(), Config: r.Settings, Environ: []string{"OLLAMA_HOST=" + ollama.URL}})
	r.Must(err)
	defer host.Close()
	host.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: 1}}})
	s, err := host.NewSession(nil)
	r.Must(err)
	r.Must(s.FindModel(t.Context()))
	saved, err := os.ReadFile(config.UserFile(r.Project()))
	r.Must(err)
	r.Has(s.Status().Model+string(saved), "ollama/b:1b", `default_model = "ollama/b:1b"`)
}
