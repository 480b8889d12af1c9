// The module's imports and exports, as docs/wasm-abi.md specifies them.
// AssemblyScript's strings are UTF-16 and kcode's are UTF-8, so each one is converted on the way.

import { Json } from "./json";

@external("kcode", "call")
declare function hostCall(name: ArrayBuffer, nameSize: i32, args: ArrayBuffer, argsSize: i32): i64;
@external("kcode", "try_call")
declare function hostTryCall(name: ArrayBuffer, nameSize: i32, args: ArrayBuffer, argsSize: i32): i64;
@external("kcode", "set_invoke_result")
declare function hostSetResult(json: ArrayBuffer, size: i32, isError: bool): void;

/** Export it as __alloc, a name that AssemblyScript's own runtime has inside the module. */
export function allocate(size: usize): usize {
  return heap.alloc(size);
}

function unpack(packed: i64): Json {
  if (packed == -1) {
    return Json.nil();
  }
  return Json.parse(String.UTF8.decodeUnsafe(usize(packed >>> 32), usize(packed)));
}

/** Calls any function of the host API by its Lua name. If that fails, so does the handler or the load. */
export function call(name: string, args: Json[]): Json {
  const encodedName = String.UTF8.encode(name);
  const encodedArgs = String.UTF8.encode(Json.array(args).toString());
  return unpack(hostCall(encodedName, encodedName.byteLength, encodedArgs, encodedArgs.byteLength));
}

/** The outcome of tryCall: a value, or else an error that is not null. */
export class Reply {
  constructor(public value: Json, public error: string | null) {}
}

/** Calls any function of the host API by its Lua name, and returns its error if it fails. */
export function tryCall(name: string, args: Json[]): Reply {
  const encodedName = String.UTF8.encode(name);
  const encodedArgs = String.UTF8.encode(Json.array(args).toString());
  const reply = unpack(hostTryCall(encodedName, encodedName.byteLength, encodedArgs, encodedArgs.byteLength));
  const error = reply.get("error");
  return new Reply(reply.get("value"), error.isNil ? null : error.asText);
}

const handlers = new Map<string, (argument: Json) => Json>();

/**
 * Makes a handler, and returns its name: pass that where Lua passes a function. Its value is read like a Lua handler's.
 * Call it from register, since another instance will run the handler.
 */
export function handler(name: string, run: (argument: Json) => Json): string {
  assert(!handlers.has(name), `two handlers have the name ${name}`);
  handlers.set(name, run);
  return name;
}

/** Returns the value with which a tool or a command reports an error. */
export function failure(message: string): Json {
  return Json.object().set("error", Json.text(message));
}

/** Export it under this name. */
export function invoke(name: usize, nameSize: usize, argument: usize, argumentSize: usize): void {
  const wanted = String.UTF8.decodeUnsafe(name, nameSize);
  const known = handlers.has(wanted);
  const result = known
    ? handlers.get(wanted)(Json.parse(String.UTF8.decodeUnsafe(argument, argumentSize)))
    : Json.text(`this instance has no handler ${wanted}: make handlers in register`);
  const encoded = String.UTF8.encode(result.toString());
  hostSetResult(encoded, encoded.byteLength, !known);
}
