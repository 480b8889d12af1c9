package openapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/openapi"
)

func ExampleLoad() {
	routes := http.NewServeMux()
	routes.HandleFunc("/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "openapi: 3.1.0\npaths: {'/orders/{id}': {get: {operationId: getOrder}}}")
	})
	routes.HandleFunc("/orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id": %q, "total": 12}`, r.PathValue("id"))
	})
	shop := httptest.NewServer(routes)
	defer shop.Close()

	ctx := context.Background()
	api, err := openapi.Load(ctx, "shop", config.OpenAPI{Spec: shop.URL + "/openapi.yaml"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := api.Tools[0].Run(ctx, tool.Call{Args: []byte(`{"id": "A-7"}`)})
	fmt.Println(api.Tools[0].Name, result.Text, err)
	// Output: shop.getOrder {"id":"A-7","total":12} <nil>
}
