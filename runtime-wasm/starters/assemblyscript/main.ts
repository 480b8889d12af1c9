// A kcode plugin. The folder kcode is a copy of the kit that came with your kcode. Build and test it with
//
//   BUILD
//   kcode plugins test .

import { Bytes, failure, handler, Json, kvGet, kvSet, registerCommand, registerTool, settingsGet } from "./kcode";

export { allocate as __alloc, invoke } from "./kcode";

export function register(): void {
  registerTool("TOOL", "Greet someone by name", handler("greet", greet), {
    schema: Json.parse('{"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}'),
    readOnly: true,
  });
  registerCommand("PLUGIN", "Say how many greetings there have been", handler("show", show));
}

function greet(args: Json): Json {
  const name = args.get("name").asText;
  if (name.trim() == "") {
    return failure("the name is blank");
  }
  kvSet("count", Bytes.of((count() + 1).toString()));
  return Json.text(`${settingsGet("greeting").asText}, ${name}!`);
}

function show(_text: Json): Json {
  return Json.text(`Greetings so far: ${count()}`);
}

// This reads the store, since each call gets a fresh instance of the plugin.
function count(): i32 {
  const stored = kvGet("count");
  return stored === null ? 0 : i32.parse(stored.toString());
}
