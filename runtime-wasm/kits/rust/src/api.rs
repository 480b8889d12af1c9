// Code generated from kcode's host API table. DO NOT EDIT.

use crate::{call, is_default, json, Bytes, Handler, Result, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A table of [`register_tool`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegisterToolOptions {
    #[serde(default, skip_serializing_if = "is_default")]
    pub schema: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: bool,
}

/// Adds a tool. With no schema it takes any object. While a read_only tool runs, its writes are refused.
pub fn register_tool(name: &str, description: &str, handler: Handler, options: Option<RegisterToolOptions>) -> Result<()> {
    call("register_tool", json!([name, description, handler, options]))
}

/// A table of [`register_command`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegisterCommandOptions {
    #[serde(default, skip_serializing_if = "is_default")]
    pub hint: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
}

/// Adds /name. The handler gets the text after the name. It returns Markdown for the user, or {text}, {prompt} to start
/// a turn, {draft} to fill the editor, or {error}.
pub fn register_command(name: &str, description: &str, handler: Handler, options: Option<RegisterCommandOptions>) -> Result<()> {
    call("register_command", json!([name, description, handler, options]))
}

/// Adds one value to the log, a table as JSON. print adds several. Each line is the event core.plugin.log, which
/// /notifications lists.
pub fn log(message: Value) -> Result<()> {
    call("log", json!([message]))
}

/// Returns a setting that the manifest declares: the user's value, or else the default. For a secret it returns a
/// placeholder, which fetch replaces.
pub fn settings_get(name: &str) -> Result<Value> {
    call("settings.get", json!([name]))
}

/// Returns Unix time in milliseconds.
pub fn now_ms() -> Result<i64> {
    call("now_ms", json!([]))
}

/// Returns the data in base64. With url_safe it uses - and _, and no padding.
pub fn base64_encode(data: impl AsRef<[u8]>, url_safe: bool) -> Result<String> {
    call("base64.encode", json!([Bytes::from(data.as_ref()), url_safe]))
}

/// Reads base64 in either alphabet, with or without padding and line breaks, and raises if it is malformed.
pub fn base64_decode(text: &str) -> Result<Bytes> {
    call("base64.decode", json!([text]))
}

/// Escapes text so that it can be one segment of a URL's path, or one value of its query.
pub fn url_escape(text: impl AsRef<[u8]>) -> Result<String> {
    call("url.escape", json!([Bytes::from(text.as_ref())]))
}

/// Reverses url.escape, and raises on a malformed escape. A + stays as it is.
pub fn url_unescape(text: &str) -> Result<Bytes> {
    call("url.unescape", json!([text]))
}

/// Returns a query or a form's body, sorted by name. A list gives its name once for each item.
pub fn url_query(values: Value) -> Result<String> {
    call("url.query", json!([values]))
}

/// Returns a digest by md5, sha1, sha256, sha384 or sha512. The encoding is hex, the default, base64, base64url or raw.
pub fn hash(algorithm: &str, data: impl AsRef<[u8]>, encoding: &str) -> Result<Bytes> {
    call("hash", json!([algorithm, Bytes::from(data.as_ref()), encoding]))
}

/// Returns an HMAC, as for hash. To sign a request with a secret setting, use the sign option of fetch.
pub fn hmac(algorithm: &str, key: impl AsRef<[u8]>, data: impl AsRef<[u8]>, encoding: &str) -> Result<Bytes> {
    call("hmac", json!([algorithm, Bytes::from(key.as_ref()), Bytes::from(data.as_ref()), encoding]))
}

/// A table of [`regex_find`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegexFindResult {
    pub text: Bytes,
    pub from: i64,
    pub to: i64,
    pub groups: Vec<Bytes>,
    pub named: BTreeMap<String, Bytes>,
}

/// Returns the first match, or nil. The syntax is RE2's, whose matching takes linear time. from and to count bytes as
/// string.sub does, and a group that took no part is empty.
pub fn regex_find(pattern: &str, text: impl AsRef<[u8]>) -> Result<Option<RegexFindResult>> {
    call("regex.find", json!([pattern, Bytes::from(text.as_ref())]))
}

/// A table of [`regex_find_all`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegexFindAllResult {
    pub text: Bytes,
    pub from: i64,
    pub to: i64,
    pub groups: Vec<Bytes>,
    pub named: BTreeMap<String, Bytes>,
}

/// Returns every match, from left to right.
pub fn regex_find_all(pattern: &str, text: impl AsRef<[u8]>) -> Result<Vec<RegexFindAllResult>> {
    call("regex.find_all", json!([pattern, Bytes::from(text.as_ref())]))
}

/// Replaces every match. In the replacement, ${1} and ${name} stand for groups, and $$ for a dollar sign.
pub fn regex_replace(pattern: &str, text: impl AsRef<[u8]>, replacement: impl AsRef<[u8]>) -> Result<Bytes> {
    call("regex.replace", json!([pattern, Bytes::from(text.as_ref()), Bytes::from(replacement.as_ref())]))
}

/// Returns a pattern that matches just this text.
pub fn regex_escape(text: &str) -> Result<String> {
    call("regex.escape", json!([text]))
}

/// Returns a stored value, or nil. The store is durable, and private to this plugin in this project. It needs the
/// capability "kv".
pub fn kv_get(key: &str) -> Result<Option<Bytes>> {
    call("kv_get", json!([key]))
}

/// Stores a value. It needs the capability "kv".
pub fn kv_set(key: &str, value: impl AsRef<[u8]>) -> Result<()> {
    call("kv_set", json!([key, Bytes::from(value.as_ref())]))
}

/// Removes a value. It needs the capability "kv".
pub fn kv_delete(key: &str) -> Result<()> {
    call("kv_delete", json!([key]))
}

/// Returns the keys that start with prefix, sorted. It needs the capability "kv".
pub fn kv_list(prefix: &str) -> Result<Vec<String>> {
    call("kv_list", json!([prefix]))
}

/// Calls the handler after each event of that kind. A kind may end in *. It needs the capability "hooks".
pub fn on_event(kind: &str, handler: Handler) -> Result<()> {
    call("on_event", json!([kind, handler]))
}

/// Calls the handler on a schedule, in a long-lived host: a cron line of five or six fields, or a period such as 5m. It
/// needs the capability "hooks".
pub fn on_cron(schedule: &str, handler: Handler) -> Result<()> {
    call("on_cron", json!([schedule, handler]))
}

/// Calls the handler once, after so many milliseconds, in the same session. It returns the timer's ID. A timer does not
/// keep kcode running, and ends when the plugin is loaded again. It needs the capability "hooks".
pub fn set_timeout(ms: i64, handler: Handler) -> Result<i64> {
    call("set_timeout", json!([ms, handler]))
}

/// Cancels a timer, and says whether it had yet to run. It needs the capability "hooks".
pub fn clear_timeout(id: i64) -> Result<bool> {
    call("clear_timeout", json!([id]))
}

/// Takes part in a decision. The handler returns nil, {veto = reason} or {rewrite = payload}. It needs the capability
/// "hooks".
pub fn intercept(point: &str, handler: Handler) -> Result<()> {
    call("intercept", json!([point, handler]))
}

/// Sees each prompt first. The handler returns nil, new text, {text} or {veto = reason}. It needs the capability
/// "input-transform".
pub fn on_input(handler: Handler) -> Result<()> {
    call("on_input", json!([handler]))
}

/// Sees each tool call before the permission engine. The handler returns nil, {veto = reason}, {ask = reason} to have
/// the user asked in every mode, or {args} to change them. It needs the capability "tool-gate".
pub fn on_tool(handler: Handler) -> Result<()> {
    call("on_tool", json!([handler]))
}

/// Shows the user a notification. It needs the capability "notify".
pub fn notify(title: &str, body: &str) -> Result<()> {
    call("notify", json!([title, body]))
}

/// Gives the agent a note, and wakes it if it is idle. It needs the capability "inject".
pub fn inject(text: &str) -> Result<()> {
    call("inject", json!([text]))
}

/// A table of [`run_tool`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunToolResult {
    pub text: String,
    pub structured: Value,
    pub is_error: bool,
}

/// Calls a tool through gates and permissions, with this plugin as the caller. It needs the capability "run-tool".
pub fn run_tool(name: &str, args: Value) -> Result<RunToolResult> {
    call("run_tool", json!([name, args]))
}

/// A table of [`spawn_subagent`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpawnSubagentSpec {
    pub prompt: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
}

/// A table of [`spawn_subagent`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpawnSubagentResult {
    pub name: String,
}

/// Starts a subagent and returns at once. Its end is the event core.subagent.finished. It needs the capability
/// "spawn-subagent".
pub fn spawn_subagent(spec: SpawnSubagentSpec) -> Result<SpawnSubagentResult> {
    call("spawn_subagent", json!([spec]))
}

/// A table of [`session_status`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionStatusResult {
    pub id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: String,
    pub model: String,
    pub effort: String,
    pub mode: String,
    pub busy: bool,
    pub context_tokens: i64,
    pub context_window: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    pub cost_usd: f64,
}

/// Describes the session, or returns nil if none is open. The tokens and the cost are all that it has spent, its
/// subagents included. It needs the capability "session.status".
pub fn session_status() -> Result<Option<SessionStatusResult>> {
    call("session.status", json!([]))
}

/// A table of [`session_messages`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionMessagesResult {
    pub id: String,
    pub role: String,
    pub text: String,
    pub calls: Vec<SessionMessagesResultCalls>,
}

/// A table of [`session_messages`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionMessagesResultCalls {
    pub tool: String,
    pub args: Value,
}

/// Returns the conversation, oldest first, or only its last so many messages. It needs the capability "session.read".
pub fn session_messages(last: i64) -> Result<Vec<SessionMessagesResult>> {
    call("session.messages", json!([last]))
}

/// A table of [`model_ask`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelAskOptions {
    #[serde(default, skip_serializing_if = "is_default")]
    pub system: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: String,
}

/// Puts one question to the session's model, outside the conversation and with no tools, and returns the answer. The
/// cost is the session's. Another model is used only if it is of the same provider. It needs the capability "model".
pub fn model_ask(prompt: &str, options: Option<ModelAskOptions>) -> Result<String> {
    call("model.ask", json!([prompt, options]))
}

/// Returns a file of the project, or nil if it is missing or outside the granted globs. A secret file such as .env
/// needs a glob that names it. It needs the capability "fs.read".
pub fn fs_read(path: &str) -> Result<Option<Bytes>> {
    call("fs_read", json!([path]))
}

/// A table of [`fs_list`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FsListResult {
    pub path: String,
    pub is_dir: bool,
}

/// Lists, at any depth, what the granted globs match under a path prefix. It needs the capability "fs.read".
pub fn fs_list(prefix: &str) -> Result<Vec<FsListResult>> {
    call("fs_list", json!([prefix]))
}

/// Writes a file inside the granted globs, and makes its folders. Undo takes it back with the rest of the turn. It
/// needs the capability "fs.write".
pub fn fs_write(path: &str, content: impl AsRef<[u8]>) -> Result<()> {
    call("fs_write", json!([path, Bytes::from(content.as_ref())]))
}

/// A table of [`fetch`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FetchOptions {
    #[serde(default, skip_serializing_if = "is_default")]
    pub method: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Bytes,
    #[serde(default, skip_serializing_if = "is_default")]
    pub auth: Option<FetchOptionsAuth>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sign: Option<FetchOptionsSign>,
}

/// A table of [`fetch`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FetchOptionsAuth {
    pub user: String,
    pub password: String,
}

/// A table of [`fetch`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FetchOptionsSign {
    pub key: String,
    pub header: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub algorithm: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoding: String,
}

/// A table of [`fetch`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FetchResult {
    pub status: i64,
    pub body: Bytes,
    pub headers: BTreeMap<String, String>,
}

/// Makes an HTTP request to a granted host, GET by default. Each redirect is checked again. Header names come back in
/// lower case. auth is basic authentication. sign sets a header to its prefix and then the HMAC of its message, by
/// default sha256 of the body in hex. A secret setting may stand in a header, in auth or as sign's key. It needs the
/// capability "net.http".
pub fn fetch(url: &str, options: Option<FetchOptions>) -> Result<FetchResult> {
    call("fetch", json!([url, options]))
}

/// Opens a picker, and returns the item's value or label, or nil. It needs the capability "ui".
pub fn ui_select(title: &str, items: Vec<Value>) -> Result<Value> {
    call("ui.select", json!([title, items]))
}

/// Asks yes or no. It needs the capability "ui".
pub fn ui_confirm(title: &str, message: &str) -> Result<bool> {
    call("ui.confirm", json!([title, message]))
}

/// Asks for one line. It needs the capability "ui".
pub fn ui_input(title: &str, placeholder: &str) -> Result<Option<String>> {
    call("ui.input", json!([title, placeholder]))
}

/// Asks for many lines, starting from text. It needs the capability "ui".
pub fn ui_editor(title: &str, text: &str) -> Result<Option<String>> {
    call("ui.editor", json!([title, text]))
}

/// Replaces the top bar with the lines that render returns. nil restores it. It needs the capability "ui".
pub fn ui_set_header(render: Option<Handler>) -> Result<()> {
    call("ui.set_header", json!([render]))
}

/// Replaces the bottom bar with the lines that render returns. nil restores it. It needs the capability "ui".
pub fn ui_set_footer(render: Option<Handler>) -> Result<()> {
    call("ui.set_footer", json!([render]))
}

/// Sets this plugin's item in the status line. nil clears it. It needs the capability "ui".
pub fn ui_status(text: &str) -> Result<()> {
    call("ui.status", json!([text]))
}

/// Adds an item to the status line that is computed each time it is drawn. nil removes it. It needs the capability
/// "ui".
pub fn ui_set_widget(key: &str, render: Option<Handler>) -> Result<()> {
    call("ui.set_widget", json!([key, render]))
}

/// Adds a block to the transcript, which is stored with the session and which the model does not see. Its kind starts
/// with the plugin's name and a colon. It needs the capability "ui".
pub fn ui_add_entry(kind: &str, data: Value) -> Result<()> {
    call("ui.add_entry", json!([kind, data]))
}

/// Draws the transcript's blocks of a kind with the lines that render returns. nil removes it. A kind that is not the
/// plugin's own, such as assistant, also needs session.read. It needs the capability "ui".
pub fn ui_set_renderer(kind: &str, render: Option<Handler>) -> Result<()> {
    call("ui.set_renderer", json!([kind, render]))
}

/// Proposes completions for a word of the prompt that starts with trigger, such as #. nil removes it. complete returns
/// a list of strings or of {value, label, detail}. A trigger that starts with none of #:%+&^= needs input-transform, as
/// do text and cursor. It needs the capability "ui".
pub fn ui_set_completer(trigger: &str, complete: Option<Handler>) -> Result<()> {
    call("ui.set_completer", json!([trigger, complete]))
}

/// Runs the handler on a chord such as ctrl+alt+k. Its result is read like a command's. A key with no ctrl, alt or
/// super, other than f1 to f24, also needs input-transform. It needs the capability "ui".
pub fn register_keybinding(chord: &str, handler: Handler, description: &str) -> Result<()> {
    call("register_keybinding", json!([chord, handler, description]))
}
