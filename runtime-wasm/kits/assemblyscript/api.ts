// Code generated from kcode's host API table. DO NOT EDIT.

import { call } from "./abi";
import { Bytes } from "./bytes";
import { Json, readList, readMap, writeList, writeMap } from "./json";

/** A table of registerTool. */
export class RegisterToolOptions {
  schema: Json = Json.nil();
  readOnly: bool = false;
}

export function readRegisterToolOptions(json: Json): RegisterToolOptions {
  const record = new RegisterToolOptions();
  record.schema = json.get("schema");
  record.readOnly = json.get("read_only").asBoolean;
  return record;
}

export function writeRegisterToolOptions(record: RegisterToolOptions | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("schema", record.schema);
  json.setUnlessZero("read_only", Json.boolean(record.readOnly));
  return json;
}

/**
 * Adds a tool. With no schema it takes any object. While a read_only tool runs, its writes are refused.
 */
export function registerTool(name: string, description: string, handler: string, options: RegisterToolOptions | null = null): void {
  call("register_tool", [Json.text(name), Json.text(description), Json.text(handler), writeRegisterToolOptions(options)]);
}

/** A table of registerCommand. */
export class RegisterCommandOptions {
  hint: string = "";
  aliases: string[] = [];
}

export function readRegisterCommandOptions(json: Json): RegisterCommandOptions {
  const record = new RegisterCommandOptions();
  record.hint = json.get("hint").asText;
  record.aliases = readList<string>(json.get("aliases"), (item: Json): string => item.asText);
  return record;
}

export function writeRegisterCommandOptions(record: RegisterCommandOptions | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.setUnlessZero("hint", Json.text(record.hint));
  json.setUnlessZero("aliases", writeList<string>(record.aliases, (item: string): Json => Json.text(item)));
  return json;
}

/**
 * Adds /name. The handler gets the text after the name. It returns Markdown for the user, or {text}, {prompt} to start
 * a turn, {draft} to fill the editor, or {error}.
 */
export function registerCommand(name: string, description: string, handler: string, options: RegisterCommandOptions | null = null): void {
  call("register_command", [Json.text(name), Json.text(description), Json.text(handler), writeRegisterCommandOptions(options)]);
}

/**
 * Adds one value to the log, a table as JSON. print adds several. Each line is the event core.plugin.log, which
 * /notifications lists.
 */
export function log(message: Json): void {
  call("log", [message]);
}

/**
 * Returns a setting that the manifest declares: the user's value, or else the default. For a secret it returns a
 * placeholder, which fetch replaces.
 */
export function settingsGet(name: string): Json {
  const result = call("settings.get", [Json.text(name)]);
  return result;
}

/**
 * Returns Unix time in milliseconds.
 */
export function nowMs(): i64 {
  const result = call("now_ms", []);
  return i64(result.asNumber);
}

/**
 * Returns the data in base64. With url_safe it uses - and _, and no padding.
 */
export function base64Encode(data: Bytes, urlSafe: bool = false): string {
  const result = call("base64.encode", [data.toJson(), Json.boolean(urlSafe)]);
  return result.asText;
}

/**
 * Reads base64 in either alphabet, with or without padding and line breaks, and raises if it is malformed.
 */
export function base64Decode(text: string): Bytes {
  const result = call("base64.decode", [Json.text(text)]);
  return Bytes.fromJson(result);
}

/**
 * Escapes text so that it can be one segment of a URL's path, or one value of its query.
 */
export function urlEscape(text: Bytes): string {
  const result = call("url.escape", [text.toJson()]);
  return result.asText;
}

/**
 * Reverses url.escape, and raises on a malformed escape. A + stays as it is.
 */
export function urlUnescape(text: string): Bytes {
  const result = call("url.unescape", [Json.text(text)]);
  return Bytes.fromJson(result);
}

/**
 * Returns a query or a form's body, sorted by name. A list gives its name once for each item.
 */
export function urlQuery(values: Json): string {
  const result = call("url.query", [values]);
  return result.asText;
}

/**
 * Returns a digest by md5, sha1, sha256, sha384 or sha512. The encoding is hex, the default, base64, base64url or raw.
 */
export function hash(algorithm: string, data: Bytes, encoding: string = ""): Bytes {
  const result = call("hash", [Json.text(algorithm), data.toJson(), Json.text(encoding)]);
  return Bytes.fromJson(result);
}

/**
 * Returns an HMAC, as for hash. To sign a request with a secret setting, use the sign option of fetch.
 */
export function hmac(algorithm: string, key: Bytes, data: Bytes, encoding: string = ""): Bytes {
  const result = call("hmac", [Json.text(algorithm), key.toJson(), data.toJson(), Json.text(encoding)]);
  return Bytes.fromJson(result);
}

/** A table of regexFind. */
export class RegexFindResult {
  text: Bytes = Bytes.of("");
  from_: i64 = 0;
  to: i64 = 0;
  groups: Bytes[] = [];
  named: Map<string, Bytes> = new Map<string, Bytes>();
}

export function readRegexFindResult(json: Json): RegexFindResult {
  const record = new RegexFindResult();
  record.text = Bytes.fromJson(json.get("text"));
  record.from_ = i64(json.get("from").asNumber);
  record.to = i64(json.get("to").asNumber);
  record.groups = readList<Bytes>(json.get("groups"), (item: Json): Bytes => Bytes.fromJson(item));
  record.named = readMap<Bytes>(json.get("named"), (item: Json): Bytes => Bytes.fromJson(item));
  return record;
}

export function writeRegexFindResult(record: RegexFindResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("text", record.text.toJson());
  json.set("from", Json.number(f64(record.from_)));
  json.set("to", Json.number(f64(record.to)));
  json.set("groups", writeList<Bytes>(record.groups, (item: Bytes): Json => item.toJson()));
  json.set("named", writeMap<Bytes>(record.named, (item: Bytes): Json => item.toJson()));
  return json;
}

/**
 * Returns the first match, or nil. The syntax is RE2's, whose matching takes linear time. from and to count bytes as
 * string.sub does, and a group that took no part is empty.
 */
export function regexFind(pattern: string, text: Bytes): RegexFindResult | null {
  const result = call("regex.find", [Json.text(pattern), text.toJson()]);
  return result.isNil ? null : readRegexFindResult(result);
}

/** A table of regexFindAll. */
export class RegexFindAllResult {
  text: Bytes = Bytes.of("");
  from_: i64 = 0;
  to: i64 = 0;
  groups: Bytes[] = [];
  named: Map<string, Bytes> = new Map<string, Bytes>();
}

export function readRegexFindAllResult(json: Json): RegexFindAllResult {
  const record = new RegexFindAllResult();
  record.text = Bytes.fromJson(json.get("text"));
  record.from_ = i64(json.get("from").asNumber);
  record.to = i64(json.get("to").asNumber);
  record.groups = readList<Bytes>(json.get("groups"), (item: Json): Bytes => Bytes.fromJson(item));
  record.named = readMap<Bytes>(json.get("named"), (item: Json): Bytes => Bytes.fromJson(item));
  return record;
}

export function writeRegexFindAllResult(record: RegexFindAllResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("text", record.text.toJson());
  json.set("from", Json.number(f64(record.from_)));
  json.set("to", Json.number(f64(record.to)));
  json.set("groups", writeList<Bytes>(record.groups, (item: Bytes): Json => item.toJson()));
  json.set("named", writeMap<Bytes>(record.named, (item: Bytes): Json => item.toJson()));
  return json;
}

/**
 * Returns every match, from left to right.
 */
export function regexFindAll(pattern: string, text: Bytes): RegexFindAllResult[] {
  const result = call("regex.find_all", [Json.text(pattern), text.toJson()]);
  return readList<RegexFindAllResult>(result, (item: Json): RegexFindAllResult => readRegexFindAllResult(item));
}

/**
 * Replaces every match. In the replacement, ${1} and ${name} stand for groups, and $$ for a dollar sign.
 */
export function regexReplace(pattern: string, text: Bytes, replacement: Bytes): Bytes {
  const result = call("regex.replace", [Json.text(pattern), text.toJson(), replacement.toJson()]);
  return Bytes.fromJson(result);
}

/**
 * Returns a pattern that matches just this text.
 */
export function regexEscape(text: string): string {
  const result = call("regex.escape", [Json.text(text)]);
  return result.asText;
}

/**
 * Returns a stored value, or nil. The store is durable, and private to this plugin in this project. It needs the
 * capability "kv".
 */
export function kvGet(key: string): Bytes | null {
  const result = call("kv_get", [Json.text(key)]);
  return result.isNil ? null : Bytes.fromJson(result);
}

/**
 * Stores a value. It needs the capability "kv".
 */
export function kvSet(key: string, value: Bytes): void {
  call("kv_set", [Json.text(key), value.toJson()]);
}

/**
 * Removes a value. It needs the capability "kv".
 */
export function kvDelete(key: string): void {
  call("kv_delete", [Json.text(key)]);
}

/**
 * Returns the keys that start with prefix, sorted. It needs the capability "kv".
 */
export function kvList(prefix: string = ""): string[] {
  const result = call("kv_list", [Json.text(prefix)]);
  return readList<string>(result, (item: Json): string => item.asText);
}

/**
 * Calls the handler after each event of that kind. A kind may end in *. It needs the capability "hooks".
 */
export function onEvent(kind: string, handler: string): void {
  call("on_event", [Json.text(kind), Json.text(handler)]);
}

/**
 * Calls the handler on a schedule, in a long-lived host: a cron line of five or six fields, or a period such as 5m. It
 * needs the capability "hooks".
 */
export function onCron(schedule: string, handler: string): void {
  call("on_cron", [Json.text(schedule), Json.text(handler)]);
}

/**
 * Calls the handler once, after so many milliseconds, in the same session. It returns the timer's ID. A timer does not
 * keep kcode running, and ends when the plugin is loaded again. It needs the capability "hooks".
 */
export function setTimeout(ms: i64, handler: string): i64 {
  const result = call("set_timeout", [Json.number(f64(ms)), Json.text(handler)]);
  return i64(result.asNumber);
}

/**
 * Cancels a timer, and says whether it had yet to run. It needs the capability "hooks".
 */
export function clearTimeout(id: i64): bool {
  const result = call("clear_timeout", [Json.number(f64(id))]);
  return result.asBoolean;
}

/**
 * Takes part in a decision. The handler returns nil, {veto = reason} or {rewrite = payload}. It needs the capability
 * "hooks".
 */
export function intercept(point: string, handler: string): void {
  call("intercept", [Json.text(point), Json.text(handler)]);
}

/**
 * Sees each prompt first. The handler returns nil, new text, {text} or {veto = reason}. It needs the capability
 * "input-transform".
 */
export function onInput(handler: string): void {
  call("on_input", [Json.text(handler)]);
}

/**
 * Sees each tool call before the permission engine. The handler returns nil, {veto = reason}, {ask = reason} to have
 * the user asked in every mode, or {args} to change them. It needs the capability "tool-gate".
 */
export function onTool(handler: string): void {
  call("on_tool", [Json.text(handler)]);
}

/**
 * Shows the user a notification. It needs the capability "notify".
 */
export function notify(title: string, body: string = ""): void {
  call("notify", [Json.text(title), Json.text(body)]);
}

/**
 * Gives the agent a note, and wakes it if it is idle. It needs the capability "inject".
 */
export function inject(text: string): void {
  call("inject", [Json.text(text)]);
}

/** A table of runTool. */
export class RunToolResult {
  text: string = "";
  structured: Json = Json.nil();
  isError: bool = false;
}

export function readRunToolResult(json: Json): RunToolResult {
  const record = new RunToolResult();
  record.text = json.get("text").asText;
  record.structured = json.get("structured");
  record.isError = json.get("is_error").asBoolean;
  return record;
}

export function writeRunToolResult(record: RunToolResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("text", Json.text(record.text));
  json.set("structured", record.structured);
  json.set("is_error", Json.boolean(record.isError));
  return json;
}

/**
 * Calls a tool through gates and permissions, with this plugin as the caller. It needs the capability "run-tool".
 */
export function runTool(name: string, args: Json = Json.nil()): RunToolResult {
  const result = call("run_tool", [Json.text(name), args]);
  return readRunToolResult(result);
}

/** A table of spawnSubagent. */
export class SpawnSubagentSpec {
  prompt: string = "";
  kind: string = "";
  name: string = "";
}

export function readSpawnSubagentSpec(json: Json): SpawnSubagentSpec {
  const record = new SpawnSubagentSpec();
  record.prompt = json.get("prompt").asText;
  record.kind = json.get("kind").asText;
  record.name = json.get("name").asText;
  return record;
}

export function writeSpawnSubagentSpec(record: SpawnSubagentSpec | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("prompt", Json.text(record.prompt));
  json.setUnlessZero("kind", Json.text(record.kind));
  json.setUnlessZero("name", Json.text(record.name));
  return json;
}

/** A table of spawnSubagent. */
export class SpawnSubagentResult {
  name: string = "";
}

export function readSpawnSubagentResult(json: Json): SpawnSubagentResult {
  const record = new SpawnSubagentResult();
  record.name = json.get("name").asText;
  return record;
}

export function writeSpawnSubagentResult(record: SpawnSubagentResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("name", Json.text(record.name));
  return json;
}

/**
 * Starts a subagent and returns at once. Its end is the event core.subagent.finished. It needs the capability
 * "spawn-subagent".
 */
export function spawnSubagent(spec: SpawnSubagentSpec): SpawnSubagentResult {
  const result = call("spawn_subagent", [writeSpawnSubagentSpec(spec)]);
  return readSpawnSubagentResult(result);
}

/** A table of sessionStatus. */
export class SessionStatusResult {
  id: string = "";
  parent: string = "";
  model: string = "";
  effort: string = "";
  mode: string = "";
  busy: bool = false;
  contextTokens: i64 = 0;
  contextWindow: i64 = 0;
  inputTokens: i64 = 0;
  outputTokens: i64 = 0;
  cacheReadTokens: i64 = 0;
  cacheWriteTokens: i64 = 0;
  costUsd: f64 = 0;
}

export function readSessionStatusResult(json: Json): SessionStatusResult {
  const record = new SessionStatusResult();
  record.id = json.get("id").asText;
  record.parent = json.get("parent").asText;
  record.model = json.get("model").asText;
  record.effort = json.get("effort").asText;
  record.mode = json.get("mode").asText;
  record.busy = json.get("busy").asBoolean;
  record.contextTokens = i64(json.get("context_tokens").asNumber);
  record.contextWindow = i64(json.get("context_window").asNumber);
  record.inputTokens = i64(json.get("input_tokens").asNumber);
  record.outputTokens = i64(json.get("output_tokens").asNumber);
  record.cacheReadTokens = i64(json.get("cache_read_tokens").asNumber);
  record.cacheWriteTokens = i64(json.get("cache_write_tokens").asNumber);
  record.costUsd = json.get("cost_usd").asNumber;
  return record;
}

export function writeSessionStatusResult(record: SessionStatusResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("id", Json.text(record.id));
  json.setUnlessZero("parent", Json.text(record.parent));
  json.set("model", Json.text(record.model));
  json.set("effort", Json.text(record.effort));
  json.set("mode", Json.text(record.mode));
  json.set("busy", Json.boolean(record.busy));
  json.set("context_tokens", Json.number(f64(record.contextTokens)));
  json.set("context_window", Json.number(f64(record.contextWindow)));
  json.set("input_tokens", Json.number(f64(record.inputTokens)));
  json.set("output_tokens", Json.number(f64(record.outputTokens)));
  json.set("cache_read_tokens", Json.number(f64(record.cacheReadTokens)));
  json.set("cache_write_tokens", Json.number(f64(record.cacheWriteTokens)));
  json.set("cost_usd", Json.number(record.costUsd));
  return json;
}

/**
 * Describes the session, or returns nil if none is open. The tokens and the cost are all that it has spent, its
 * subagents included. It needs the capability "session.status".
 */
export function sessionStatus(): SessionStatusResult | null {
  const result = call("session.status", []);
  return result.isNil ? null : readSessionStatusResult(result);
}

/** A table of sessionMessages. */
export class SessionMessagesResult {
  id: string = "";
  role: string = "";
  text: string = "";
  calls: SessionMessagesResultCalls[] = [];
}

export function readSessionMessagesResult(json: Json): SessionMessagesResult {
  const record = new SessionMessagesResult();
  record.id = json.get("id").asText;
  record.role = json.get("role").asText;
  record.text = json.get("text").asText;
  record.calls = readList<SessionMessagesResultCalls>(json.get("calls"), (item: Json): SessionMessagesResultCalls => readSessionMessagesResultCalls(item));
  return record;
}

export function writeSessionMessagesResult(record: SessionMessagesResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("id", Json.text(record.id));
  json.set("role", Json.text(record.role));
  json.set("text", Json.text(record.text));
  json.set("calls", writeList<SessionMessagesResultCalls>(record.calls, (item: SessionMessagesResultCalls): Json => writeSessionMessagesResultCalls(item)));
  return json;
}

/** A table of sessionMessages. */
export class SessionMessagesResultCalls {
  tool: string = "";
  args: Json = Json.nil();
}

export function readSessionMessagesResultCalls(json: Json): SessionMessagesResultCalls {
  const record = new SessionMessagesResultCalls();
  record.tool = json.get("tool").asText;
  record.args = json.get("args");
  return record;
}

export function writeSessionMessagesResultCalls(record: SessionMessagesResultCalls | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("tool", Json.text(record.tool));
  json.set("args", record.args);
  return json;
}

/**
 * Returns the conversation, oldest first, or only its last so many messages. It needs the capability "session.read".
 */
export function sessionMessages(last: i64 = 0): SessionMessagesResult[] {
  const result = call("session.messages", [Json.number(f64(last))]);
  return readList<SessionMessagesResult>(result, (item: Json): SessionMessagesResult => readSessionMessagesResult(item));
}

/** A table of modelAsk. */
export class ModelAskOptions {
  system: string = "";
  model: string = "";
}

export function readModelAskOptions(json: Json): ModelAskOptions {
  const record = new ModelAskOptions();
  record.system = json.get("system").asText;
  record.model = json.get("model").asText;
  return record;
}

export function writeModelAskOptions(record: ModelAskOptions | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.setUnlessZero("system", Json.text(record.system));
  json.setUnlessZero("model", Json.text(record.model));
  return json;
}

/**
 * Puts one question to the session's model, outside the conversation and with no tools, and returns the answer. The
 * cost is the session's. Another model is used only if it is of the same provider. It needs the capability "model".
 */
export function modelAsk(prompt: string, options: ModelAskOptions | null = null): string {
  const result = call("model.ask", [Json.text(prompt), writeModelAskOptions(options)]);
  return result.asText;
}

/**
 * Returns a file of the project, or nil if it is missing or outside the granted globs. A secret file such as .env needs
 * a glob that names it. It needs the capability "fs.read".
 */
export function fsRead(path: string): Bytes | null {
  const result = call("fs_read", [Json.text(path)]);
  return result.isNil ? null : Bytes.fromJson(result);
}

/** A table of fsList. */
export class FsListResult {
  path: string = "";
  isDir: bool = false;
}

export function readFsListResult(json: Json): FsListResult {
  const record = new FsListResult();
  record.path = json.get("path").asText;
  record.isDir = json.get("is_dir").asBoolean;
  return record;
}

export function writeFsListResult(record: FsListResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("path", Json.text(record.path));
  json.set("is_dir", Json.boolean(record.isDir));
  return json;
}

/**
 * Lists, at any depth, what the granted globs match under a path prefix. It needs the capability "fs.read".
 */
export function fsList(prefix: string = ""): FsListResult[] {
  const result = call("fs_list", [Json.text(prefix)]);
  return readList<FsListResult>(result, (item: Json): FsListResult => readFsListResult(item));
}

/**
 * Writes a file inside the granted globs, and makes its folders. Undo takes it back with the rest of the turn. It needs
 * the capability "fs.write".
 */
export function fsWrite(path: string, content: Bytes): void {
  call("fs_write", [Json.text(path), content.toJson()]);
}

/** A table of fetch. */
export class FetchOptions {
  method: string = "";
  headers: Map<string, string> = new Map<string, string>();
  body: Bytes = Bytes.of("");
  auth: FetchOptionsAuth | null = null;
  sign: FetchOptionsSign | null = null;
}

export function readFetchOptions(json: Json): FetchOptions {
  const record = new FetchOptions();
  record.method = json.get("method").asText;
  record.headers = readMap<string>(json.get("headers"), (item: Json): string => item.asText);
  record.body = Bytes.fromJson(json.get("body"));
  record.auth = json.get("auth").isNil ? null : readFetchOptionsAuth(json.get("auth"));
  record.sign = json.get("sign").isNil ? null : readFetchOptionsSign(json.get("sign"));
  return record;
}

export function writeFetchOptions(record: FetchOptions | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.setUnlessZero("method", Json.text(record.method));
  json.setUnlessZero("headers", writeMap<string>(record.headers, (item: string): Json => Json.text(item)));
  json.setUnlessZero("body", record.body.toJson());
  json.setUnlessZero("auth", writeFetchOptionsAuth(record.auth));
  json.setUnlessZero("sign", writeFetchOptionsSign(record.sign));
  return json;
}

/** A table of fetch. */
export class FetchOptionsAuth {
  user: string = "";
  password: string = "";
}

export function readFetchOptionsAuth(json: Json): FetchOptionsAuth {
  const record = new FetchOptionsAuth();
  record.user = json.get("user").asText;
  record.password = json.get("password").asText;
  return record;
}

export function writeFetchOptionsAuth(record: FetchOptionsAuth | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("user", Json.text(record.user));
  json.set("password", Json.text(record.password));
  return json;
}

/** A table of fetch. */
export class FetchOptionsSign {
  key: string = "";
  header: string = "";
  prefix: string = "";
  message: string = "";
  algorithm: string = "";
  encoding: string = "";
}

export function readFetchOptionsSign(json: Json): FetchOptionsSign {
  const record = new FetchOptionsSign();
  record.key = json.get("key").asText;
  record.header = json.get("header").asText;
  record.prefix = json.get("prefix").asText;
  record.message = json.get("message").asText;
  record.algorithm = json.get("algorithm").asText;
  record.encoding = json.get("encoding").asText;
  return record;
}

export function writeFetchOptionsSign(record: FetchOptionsSign | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("key", Json.text(record.key));
  json.set("header", Json.text(record.header));
  json.setUnlessZero("prefix", Json.text(record.prefix));
  json.setUnlessZero("message", Json.text(record.message));
  json.setUnlessZero("algorithm", Json.text(record.algorithm));
  json.setUnlessZero("encoding", Json.text(record.encoding));
  return json;
}

/** A table of fetch. */
export class FetchResult {
  status: i64 = 0;
  body: Bytes = Bytes.of("");
  headers: Map<string, string> = new Map<string, string>();
}

export function readFetchResult(json: Json): FetchResult {
  const record = new FetchResult();
  record.status = i64(json.get("status").asNumber);
  record.body = Bytes.fromJson(json.get("body"));
  record.headers = readMap<string>(json.get("headers"), (item: Json): string => item.asText);
  return record;
}

export function writeFetchResult(record: FetchResult | null): Json {
  if (record === null) {
    return Json.nil();
  }
  const json = Json.object();
  json.set("status", Json.number(f64(record.status)));
  json.set("body", record.body.toJson());
  json.set("headers", writeMap<string>(record.headers, (item: string): Json => Json.text(item)));
  return json;
}

/**
 * Makes an HTTP request to a granted host, GET by default. Each redirect is checked again. Header names come back in
 * lower case. auth is basic authentication. sign sets a header to its prefix and then the HMAC of its message, by
 * default sha256 of the body in hex. A secret setting may stand in a header, in auth or as sign's key. It needs the
 * capability "net.http".
 */
export function fetch(url: string, options: FetchOptions | null = null): FetchResult {
  const result = call("fetch", [Json.text(url), writeFetchOptions(options)]);
  return readFetchResult(result);
}

/**
 * Opens a picker, and returns the item's value or label, or nil. It needs the capability "ui".
 */
export function uiSelect(title: string, items: Json[]): Json {
  const result = call("ui.select", [Json.text(title), writeList<Json>(items, (item: Json): Json => item)]);
  return result;
}

/**
 * Asks yes or no. It needs the capability "ui".
 */
export function uiConfirm(title: string, message: string = ""): bool {
  const result = call("ui.confirm", [Json.text(title), Json.text(message)]);
  return result.asBoolean;
}

/**
 * Asks for one line. It needs the capability "ui".
 */
export function uiInput(title: string, placeholder: string = ""): string | null {
  const result = call("ui.input", [Json.text(title), Json.text(placeholder)]);
  return result.isNil ? null : result.asText;
}

/**
 * Asks for many lines, starting from text. It needs the capability "ui".
 */
export function uiEditor(title: string, text: string = ""): string | null {
  const result = call("ui.editor", [Json.text(title), Json.text(text)]);
  return result.isNil ? null : result.asText;
}

/**
 * Replaces the top bar with the lines that render returns. nil restores it. It needs the capability "ui".
 */
export function uiSetHeader(render: string = ""): void {
  call("ui.set_header", [Json.text(render)]);
}

/**
 * Replaces the bottom bar with the lines that render returns. nil restores it. It needs the capability "ui".
 */
export function uiSetFooter(render: string = ""): void {
  call("ui.set_footer", [Json.text(render)]);
}

/**
 * Sets this plugin's item in the status line. nil clears it. It needs the capability "ui".
 */
export function uiStatus(text: string = ""): void {
  call("ui.status", [Json.text(text)]);
}

/**
 * Adds an item to the status line that is computed each time it is drawn. nil removes it. It needs the capability "ui".
 */
export function uiSetWidget(key: string, render: string = ""): void {
  call("ui.set_widget", [Json.text(key), Json.text(render)]);
}

/**
 * Adds a block to the transcript, which is stored with the session and which the model does not see. Its kind starts
 * with the plugin's name and a colon. It needs the capability "ui".
 */
export function uiAddEntry(kind: string, data: Json = Json.nil()): void {
  call("ui.add_entry", [Json.text(kind), data]);
}

/**
 * Draws the transcript's blocks of a kind with the lines that render returns. nil removes it. A kind that is not the
 * plugin's own, such as assistant, also needs session.read. It needs the capability "ui".
 */
export function uiSetRenderer(kind: string, render: string = ""): void {
  call("ui.set_renderer", [Json.text(kind), Json.text(render)]);
}

/**
 * Proposes completions for a word of the prompt that starts with trigger, such as #. nil removes it. complete returns a
 * list of strings or of {value, label, detail}. A trigger that starts with none of #:%+&^= needs input-transform, as do
 * text and cursor. It needs the capability "ui".
 */
export function uiSetCompleter(trigger: string, complete: string = ""): void {
  call("ui.set_completer", [Json.text(trigger), Json.text(complete)]);
}

/**
 * Runs the handler on a chord such as ctrl+alt+k. Its result is read like a command's. A key with no ctrl, alt or
 * super, other than f1 to f24, also needs input-transform. It needs the capability "ui".
 */
export function registerKeybinding(chord: string, handler: string, description: string = ""): void {
  call("register_keybinding", [Json.text(chord), Json.text(handler), Json.text(description)]);
}
