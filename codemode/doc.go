// Package codemode lets a model drive any tools by writing TypeScript.
//
// An [Engine] turns named sets of tools into two: run_typescript, which runs a script that calls
// them as tools.SOURCE.TOOL(input), and search_tools, which finds them and gives their types. Serve
// the two over MCP, or use [Attach] to give them to a kcode agent.
//
// Scripts run in worker processes, so a program must call this at the top of main:
//
//	worker.Main(codemode.Worker())
package codemode
