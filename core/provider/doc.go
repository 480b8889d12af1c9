// Package provider reaches the model services that the settings name, and the well-known ones.
//
// A [Directory] holds one service for each provider: its preset (preset.go, cloud.go) with the settings
// laid over it (service.go). A model's name is routed to a service (route.go). What is known of the model
// comes from the catalog, from its server and from the settings, each overruling the one before (describe.go).
//
// Opening a directory, [Directory.Resolve], [Directory.Check] and [Directory.Models] make no request.
// A local or compatible server is asked for its models only when that is needed, and the answer is kept
// in memory (discovery.go). Ollama is asked before the first request, which has to carry a window; any
// other server is asked beside the first request, which does not wait for it.
//
// [Directory.Stream] runs one exchange (exchange.go): attempts (attempt.go) until one succeeds. After
// a failed attempt the exchange either changes the request and sends it at once, or waits and sends it
// again (retry.go), or gives up with a message for the user (failure.go).
//
// The only lock is a service's turn to ask its server, and nothing else is taken under it but the turn to run
// that service's key command.
package provider
