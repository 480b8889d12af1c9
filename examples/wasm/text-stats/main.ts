// A Wasm plugin written in AssemblyScript: a tool, a command, an event handler and storage.
//
//   npx --package assemblyscript asc main.ts --runtime stub --optimize --outFile main.wasm
//   kcode plugins test .
//
// The stub runtime never frees memory, which suits kcode: each call gets a fresh instance.

import { Bytes, failure, fsRead, handler, Json, kvGet, kvSet } from "../../../runtime-wasm/kits/assemblyscript";
import { onEvent, registerCommand, registerTool } from "../../../runtime-wasm/kits/assemblyscript";

export { allocate as __alloc, invoke } from "../../../runtime-wasm/kits/assemblyscript";

export function register(): void {
  registerTool("text_stats", "Count the lines and words of a Markdown or text file", handler("stats", stats), {
    schema: Json.parse('{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}}}'),
    readOnly: true,
  });
  registerCommand("turns", "Say how many turns this project has had", handler("show", show));
  onEvent("core.app.turn-finished", handler("count", count));
}

function turns(): i32 {
  const stored = kvGet("turns");
  return stored === null ? 0 : i32.parse(stored.toString());
}

function show(_text: Json): Json {
  return Json.text(`Turns so far: **${turns()}**`);
}

function count(_event: Json): Json {
  kvSet("turns", Bytes.of((turns() + 1).toString()));
  return Json.nil();
}

function stats(args: Json): Json {
  const path = args.get("path").asText;
  const content = fsRead(path);
  if (content === null) {
    return failure(`${path} is not a Markdown or text file of this project`);
  }
  const text = content.toString();
  let lines = 0, words = 0, inWord = false;
  for (let i = 0; i < text.length; i++) {
    const c = text.charCodeAt(i);
    const blank = c <= 0x20 || c == 0xfeff;
    if (!blank && !inWord) words++;
    if (c == 0x0a || i == text.length - 1) lines++;
    inWord = !blank;
  }
  return Json.object().set("lines", Json.number(lines)).set("words", Json.number(words));
}
