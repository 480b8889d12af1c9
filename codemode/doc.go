// Package codemode lets a model drive any tools by writing TypeScript.
//
// An [Engine] turns named sets of tools into two: run_typescript, which runs a script that calls
// them as tools.SOURCE.TOOL(input), and search_tools, which finds them and gives their types. Serve
// the two over MCP, or use [Attach] to give them to a kcode agent.
//
// Scripts run in worker processes, so a program must call this at the top of main:
//
//	worker.Main(codemode.Worker())
//
// # Inside
//
// A run (run.go) takes the current catalog (internal/catalog) and borrows a worker process (pool.go).
// The worker compiles the script (internal/compile) and runs it in QuickJS (internal/sandbox) until it
// can only wait, and then answers with the calls that the script has made. The bridge (bridge.go) checks
// and queues each, call.go takes it through the policy and its tool, and the worker is resumed with
// the replies. Clocks (clock.go) end a run that takes too long by killing its worker.
//
// Locks are taken in the order call.mu, bridge.mu. Engine.mu and pool.mu are independent of those and of
// each other, and none is held while a tool runs.
package codemode
