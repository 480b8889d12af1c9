// Write a kcode plugin in AssemblyScript. `kcode plugins scaffold NAME --kind wasm --lang assemblyscript` starts one.
//
//   import { handler, Json, registerCommand } from "./kcode";
//   export { allocate as __alloc, invoke } from "./kcode";
//
//   export function register(): void {
//     registerCommand("shout", "Shout some text", handler("shout", (text: Json): Json => Json.text(text.asText.toUpperCase())));
//   }
//
// Each function of the host API is here under its Lua name in camel case: kcode.ui.select is uiSelect. One that fails ends
// the handler with its error, as AssemblyScript cannot catch one; tryCall returns the error instead.
//
// Each call gets a fresh instance, so build with --runtime stub, and keep state in the store, with kvSet.

export * from "./api";
export { allocate, call, failure, handler, invoke, Reply, tryCall } from "./abi";
export { Bytes } from "./bytes";
export { Json, JsonKind } from "./json";
