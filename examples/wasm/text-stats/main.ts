// A Wasm plugin written in AssemblyScript: a tool, a command, an event handler and storage.
//
//   npx --package assemblyscript asc main.ts --runtime stub --optimize --outFile main.wasm
//   kcode plugins test .
//
// The stub runtime never frees memory, which suits kcode: each call gets a fresh instance.

import { call, decode, fail, fsRead, kvGet, kvSet, quote, reply, stringField } from "./kcode";

export { allocate as __alloc } from "./kcode";

// Each handler is registered under a name, which invoke gets back.
export function register(): void {
  call("register_tool", `["text_stats", "Count the lines and words of a Markdown or text file", "stats", {
    "read_only": true,
    "schema": {"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}}}
  }]`);
  call("register_command", `["turns", "Say how many turns this project has had", "show"]`);
  call("on_event", `["core.app.turn-finished", "count"]`);
}

export function invoke(name: usize, nameSize: usize, arg: usize, argSize: usize): void {
  const handler = decode(name, nameSize);
  if (handler == "stats") stats(stringField(decode(arg, argSize), "path"));
  else if (handler == "show") reply(quote(`Turns so far: **${turns()}**`));
  else if (handler == "count") kvSet("turns", (turns() + 1).toString());
}

function turns(): i32 {
  const stored = kvGet("turns");
  return stored === null ? 0 : i32.parse(stored);
}

function stats(path: string): void {
  const text = fsRead(path);
  if (text === null) {
    fail(`${path} is not a Markdown or text file of this project`);
    return;
  }
  let lines = 0, words = 0, inWord = false;
  for (let i = 0; i < text.length; i++) {
    const c = text.charCodeAt(i);
    const blank = c <= 0x20 || c == 0xfeff;
    if (!blank && !inWord) words++;
    if (c == 0x0a || i == text.length - 1) lines++;
    inWord = !blank;
  }
  reply(`{"lines": ${lines}, "words": ${words}}`);
}
