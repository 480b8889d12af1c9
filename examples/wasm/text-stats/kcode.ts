// kcode's ABI for AssemblyScript. Copy this file into a plugin of your own.
// AssemblyScript's strings are UTF-16 and kcode's are UTF-8, so each one is converted on the way.

@external("kcode", "call")
declare function hostCall(name: ArrayBuffer, nameSize: i32, args: ArrayBuffer, argsSize: i32): i64;
@external("kcode", "set_invoke_result")
declare function hostResult(json: ArrayBuffer, size: i32, isError: bool): void;
@external("kcode", "fs_read")
declare function hostFsRead(path: ArrayBuffer, size: i32): i64;
@external("kcode", "kv_get")
declare function hostKvGet(key: ArrayBuffer, size: i32): i64;
@external("kcode", "kv_set")
declare function hostKvSet(key: ArrayBuffer, keySize: i32, value: ArrayBuffer, valueSize: i32): void;

export function allocate(size: usize): usize {
  return heap.alloc(size);
}

export function decode(pointer: usize, size: usize): string {
  return String.UTF8.decodeUnsafe(pointer, size);
}

function unpack(packed: i64): string | null {
  return packed == -1 ? null : decode(usize(packed >>> 32), usize(packed));
}

/** Calls any function of the host API with a JSON array of arguments, and returns JSON or null. */
export function call(name: string, args: string): string | null {
  const n = String.UTF8.encode(name), a = String.UTF8.encode(args);
  return unpack(hostCall(n, n.byteLength, a, a.byteLength));
}

/** Sets the handler's result, which is JSON. */
export function reply(json: string, isError: bool = false): void {
  const j = String.UTF8.encode(json);
  hostResult(j, j.byteLength, isError);
}

export function fail(message: string): void {
  reply(quote(message), true);
}

export function fsRead(path: string): string | null {
  const p = String.UTF8.encode(path);
  return unpack(hostFsRead(p, p.byteLength));
}

export function kvGet(key: string): string | null {
  const k = String.UTF8.encode(key);
  return unpack(hostKvGet(k, k.byteLength));
}

export function kvSet(key: string, value: string): void {
  const k = String.UTF8.encode(key), v = String.UTF8.encode(value);
  hostKvSet(k, k.byteLength, v, v.byteLength);
}

// AssemblyScript has no JSON of its own. These two are enough for strings; for more, use a library.

export function quote(text: string): string {
  const parts = ['"'];
  for (let i = 0; i < text.length; i++) {
    const c = text.charCodeAt(i);
    const escaped = c < 0x20 || c == 0x22 || c == 0x5c;
    parts.push(escaped ? "\\u" + c.toString(16).padStart(4, "0") : text.charAt(i));
  }
  return parts.join("") + '"';
}

/** Returns the string under a key of a JSON object, or "" if there is none. */
export function stringField(json: string, key: string): string {
  let depth = 0, lastKey = "", isValue = false;
  for (let i = 0; i < json.length; i++) {
    const c = json.charAt(i);
    if (c == "{" || c == "[") depth++;
    else if (c == "}" || c == "]") depth--;
    else if (depth == 1 && (c == ":" || c == ",")) isValue = c == ":";
    if (c != '"') continue;

    const parts: string[] = [];
    for (i++; json.charAt(i) != '"'; i++) {
      let part = json.charAt(i);
      if (part == "\\") {
        part = json.charAt(++i);
        const named = "bfnrt".indexOf(part);
        if (part == "u") {
          part = String.fromCharCode(i32.parse(json.substr(i + 1, 4), 16));
          i += 4;
        } else if (named >= 0) part = "\b\f\n\r\t".charAt(named);
      }
      parts.push(part);
    }
    if (depth != 1) continue;
    if (!isValue) lastKey = parts.join("");
    else if (lastKey == key) return parts.join("");
  }
  return "";
}
