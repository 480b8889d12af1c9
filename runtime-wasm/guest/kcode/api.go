// Code generated from kcode's host API table. DO NOT EDIT.

package kcode

import "kcode.invalid/kcode.git/runtime-wasm/guest"

// RegisterToolOptions is a table of [RegisterTool].
type RegisterToolOptions struct {
	Schema   any  `json:"schema,omitzero"`
	ReadOnly bool `json:"read_only,omitzero"`
}

// RegisterTool is kcode.register_tool. Adds a tool. With no schema it takes any object. While a read_only tool runs,
// its writes are refused.
func RegisterTool(name string, description string, handler guest.Handler, options *RegisterToolOptions) error {
	_, err := guest.Call[any]("register_tool", name, description, handler, options)
	return err
}

// RegisterCommandOptions is a table of [RegisterCommand].
type RegisterCommandOptions struct {
	Hint    string   `json:"hint,omitzero"`
	Aliases []string `json:"aliases,omitzero"`
}

// RegisterCommand is kcode.register_command. Adds /name. The handler gets the text after the name. It returns Markdown
// for the user, or {text}, {prompt} to start a turn, {draft} to fill the editor, or {error}.
func RegisterCommand(name string, description string, handler guest.Handler, options *RegisterCommandOptions) error {
	_, err := guest.Call[any]("register_command", name, description, handler, options)
	return err
}

// Log is kcode.log. Adds one value to the log, a table as JSON. print adds several. Each line is the event
// core.plugin.log, which /notifications lists.
func Log(message any) error {
	_, err := guest.Call[any]("log", message)
	return err
}

// SettingsGet is kcode.settings.get. Returns a setting that the manifest declares: the user's value, or else the
// default. For a secret it returns a placeholder, which fetch replaces.
func SettingsGet(name string) (any, error) {
	return guest.Call[any]("settings.get", name)
}

// NowMS is kcode.now_ms. Returns Unix time in milliseconds.
func NowMS() (int64, error) {
	return guest.Call[int64]("now_ms")
}

// Base64Encode is kcode.base64.encode. Returns the data in base64. With url_safe it uses - and _, and no padding.
func Base64Encode(data guest.Bytes, urlSafe bool) (string, error) {
	return guest.Call[string]("base64.encode", data, urlSafe)
}

// Base64Decode is kcode.base64.decode. Reads base64 in either alphabet, with or without padding and line breaks, and
// raises if it is malformed.
func Base64Decode(text string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("base64.decode", text)
}

// URLEscape is kcode.url.escape. Escapes text so that it can be one segment of a URL's path, or one value of its query.
func URLEscape(text guest.Bytes) (string, error) {
	return guest.Call[string]("url.escape", text)
}

// URLUnescape is kcode.url.unescape. Reverses url.escape, and raises on a malformed escape. A + stays as it is.
func URLUnescape(text string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("url.unescape", text)
}

// URLQuery is kcode.url.query. Returns a query or a form's body, sorted by name. A list gives its name once for each
// item.
func URLQuery(values any) (string, error) {
	return guest.Call[string]("url.query", values)
}

// Hash is kcode.hash. Returns a digest by md5, sha1, sha256, sha384 or sha512. The encoding is hex, the default,
// base64, base64url or raw.
func Hash(algorithm string, data guest.Bytes, encoding string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("hash", algorithm, data, encoding)
}

// HMAC is kcode.hmac. Returns an HMAC, as for hash. To sign a request with a secret setting, use the sign option of
// fetch.
func HMAC(algorithm string, key guest.Bytes, data guest.Bytes, encoding string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("hmac", algorithm, key, data, encoding)
}

// RegexFindResult is a table of [RegexFind].
type RegexFindResult struct {
	Text   guest.Bytes            `json:"text"`
	From   int64                  `json:"from"`
	To     int64                  `json:"to"`
	Groups []guest.Bytes          `json:"groups"`
	Named  map[string]guest.Bytes `json:"named"`
}

// RegexFind is kcode.regex.find. Returns the first match, or nil. The syntax is RE2's, whose matching takes linear
// time. from and to count bytes as string.sub does, and a group that took no part is empty.
func RegexFind(pattern string, text guest.Bytes) (*RegexFindResult, error) {
	return guest.Call[*RegexFindResult]("regex.find", pattern, text)
}

// RegexFindAllResult is a table of [RegexFindAll].
type RegexFindAllResult struct {
	Text   guest.Bytes            `json:"text"`
	From   int64                  `json:"from"`
	To     int64                  `json:"to"`
	Groups []guest.Bytes          `json:"groups"`
	Named  map[string]guest.Bytes `json:"named"`
}

// RegexFindAll is kcode.regex.find_all. Returns every match, from left to right.
func RegexFindAll(pattern string, text guest.Bytes) ([]RegexFindAllResult, error) {
	return guest.Call[[]RegexFindAllResult]("regex.find_all", pattern, text)
}

// RegexReplace is kcode.regex.replace. Replaces every match. In the replacement, ${1} and ${name} stand for groups, and
// $$ for a dollar sign.
func RegexReplace(pattern string, text guest.Bytes, replacement guest.Bytes) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("regex.replace", pattern, text, replacement)
}

// RegexEscape is kcode.regex.escape. Returns a pattern that matches just this text.
func RegexEscape(text string) (string, error) {
	return guest.Call[string]("regex.escape", text)
}

// KVGet is kcode.kv_get. Returns a stored value, or nil. The store is durable, and private to this plugin in this
// project. It needs the capability "kv".
func KVGet(key string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("kv_get", key)
}

// KVSet is kcode.kv_set. Stores a value. It needs the capability "kv".
func KVSet(key string, value guest.Bytes) error {
	_, err := guest.Call[any]("kv_set", key, value)
	return err
}

// KVDelete is kcode.kv_delete. Removes a value. It needs the capability "kv".
func KVDelete(key string) error {
	_, err := guest.Call[any]("kv_delete", key)
	return err
}

// KVList is kcode.kv_list. Returns the keys that start with prefix, sorted. It needs the capability "kv".
func KVList(prefix string) ([]string, error) {
	return guest.Call[[]string]("kv_list", prefix)
}

// OnEvent is kcode.on_event. Calls the handler after each event of that kind. A kind may end in *. It needs the
// capability "hooks".
func OnEvent(kind string, handler guest.Handler) error {
	_, err := guest.Call[any]("on_event", kind, handler)
	return err
}

// OnCron is kcode.on_cron. Calls the handler on a schedule, in a long-lived host: a cron line of five or six fields, or
// a period such as 5m. It needs the capability "hooks".
func OnCron(schedule string, handler guest.Handler) error {
	_, err := guest.Call[any]("on_cron", schedule, handler)
	return err
}

// SetTimeout is kcode.set_timeout. Calls the handler once, after so many milliseconds, in the same session. It returns
// the timer's ID. A timer does not keep kcode running, and ends when the plugin is loaded again. It needs the
// capability "hooks".
func SetTimeout(ms int64, handler guest.Handler) (int64, error) {
	return guest.Call[int64]("set_timeout", ms, handler)
}

// ClearTimeout is kcode.clear_timeout. Cancels a timer, and says whether it had yet to run. It needs the capability
// "hooks".
func ClearTimeout(id int64) (bool, error) {
	return guest.Call[bool]("clear_timeout", id)
}

// Intercept is kcode.intercept. Takes part in a decision. The handler returns nil, {veto = reason} or {rewrite =
// payload}. It needs the capability "hooks".
func Intercept(point string, handler guest.Handler) error {
	_, err := guest.Call[any]("intercept", point, handler)
	return err
}

// OnInput is kcode.on_input. Sees each prompt first. The handler returns nil, new text, {text} or {veto = reason}. It
// needs the capability "input-transform".
func OnInput(handler guest.Handler) error {
	_, err := guest.Call[any]("on_input", handler)
	return err
}

// OnTool is kcode.on_tool. Sees each tool call before the permission engine. The handler returns nil, {veto = reason},
// {ask = reason} to have the user asked in every mode, or {args} to change them. It needs the capability "tool-gate".
func OnTool(handler guest.Handler) error {
	_, err := guest.Call[any]("on_tool", handler)
	return err
}

// Notify is kcode.notify. Shows the user a notification. It needs the capability "notify".
func Notify(title string, body string) error {
	_, err := guest.Call[any]("notify", title, body)
	return err
}

// Inject is kcode.inject. Gives the agent a note, and wakes it if it is idle. It needs the capability "inject".
func Inject(text string) error {
	_, err := guest.Call[any]("inject", text)
	return err
}

// RunToolResult is a table of [RunTool].
type RunToolResult struct {
	Text       string `json:"text"`
	Structured any    `json:"structured"`
	IsError    bool   `json:"is_error"`
}

// RunTool is kcode.run_tool. Calls a tool through gates and permissions, with this plugin as the caller. It needs the
// capability "run-tool".
func RunTool(name string, args any) (RunToolResult, error) {
	return guest.Call[RunToolResult]("run_tool", name, args)
}

// SpawnSubagentSpec is a table of [SpawnSubagent].
type SpawnSubagentSpec struct {
	Prompt string `json:"prompt"`
	Kind   string `json:"kind,omitzero"`
	Name   string `json:"name,omitzero"`
}

// SpawnSubagentResult is a table of [SpawnSubagent].
type SpawnSubagentResult struct {
	Name string `json:"name"`
}

// SpawnSubagent is kcode.spawn_subagent. Starts a subagent and returns at once. Its end is the event
// core.subagent.finished. It needs the capability "spawn-subagent".
func SpawnSubagent(spec SpawnSubagentSpec) (SpawnSubagentResult, error) {
	return guest.Call[SpawnSubagentResult]("spawn_subagent", spec)
}

// SessionStatusResult is a table of [SessionStatus].
type SessionStatusResult struct {
	ID               string  `json:"id"`
	Parent           string  `json:"parent,omitzero"`
	Model            string  `json:"model"`
	Effort           string  `json:"effort"`
	Mode             string  `json:"mode"`
	Busy             bool    `json:"busy"`
	ContextTokens    int64   `json:"context_tokens"`
	ContextWindow    int64   `json:"context_window"`
	InputTokens      int64   `json:"input_tokens"`
	OutputTokens     int64   `json:"output_tokens"`
	CacheReadTokens  int64   `json:"cache_read_tokens"`
	CacheWriteTokens int64   `json:"cache_write_tokens"`
	CostUSD          float64 `json:"cost_usd"`
}

// SessionStatus is kcode.session.status. Describes the session, or returns nil if none is open. The tokens and the cost
// are all that it has spent, its subagents included. It needs the capability "session.status".
func SessionStatus() (*SessionStatusResult, error) {
	return guest.Call[*SessionStatusResult]("session.status")
}

// SessionMessagesResult is a table of [SessionMessages].
type SessionMessagesResult struct {
	ID    string                       `json:"id"`
	Role  string                       `json:"role"`
	Text  string                       `json:"text"`
	Calls []SessionMessagesResultCalls `json:"calls"`
}

// SessionMessagesResultCalls is a table of [SessionMessages].
type SessionMessagesResultCalls struct {
	Tool string `json:"tool"`
	Args any    `json:"args"`
}

// SessionMessages is kcode.session.messages. Returns the conversation, oldest first, or only its last so many messages.
// It needs the capability "session.read".
func SessionMessages(last int64) ([]SessionMessagesResult, error) {
	return guest.Call[[]SessionMessagesResult]("session.messages", last)
}

// ModelAskOptions is a table of [ModelAsk].
type ModelAskOptions struct {
	System string `json:"system,omitzero"`
	Model  string `json:"model,omitzero"`
}

// ModelAsk is kcode.model.ask. Puts one question to the session's model, outside the conversation and with no tools,
// and returns the answer. The cost is the session's. Another model is used only if it is of the same provider. It needs
// the capability "model".
func ModelAsk(prompt string, options *ModelAskOptions) (string, error) {
	return guest.Call[string]("model.ask", prompt, options)
}

// FSRead is kcode.fs_read. Returns a file of the project, or nil if it is missing or outside the granted globs. A
// secret file such as .env needs a glob that names it. It needs the capability "fs.read".
func FSRead(path string) (guest.Bytes, error) {
	return guest.Call[guest.Bytes]("fs_read", path)
}

// FSListResult is a table of [FSList].
type FSListResult struct {
	Path  string `json:"path"`
	IsDir bool   `json:"is_dir"`
}

// FSList is kcode.fs_list. Lists, at any depth, what the granted globs match under a path prefix. It needs the
// capability "fs.read".
func FSList(prefix string) ([]FSListResult, error) {
	return guest.Call[[]FSListResult]("fs_list", prefix)
}

// FSWrite is kcode.fs_write. Writes a file inside the granted globs, and makes its folders. Undo takes it back with the
// rest of the turn. It needs the capability "fs.write".
func FSWrite(path string, content guest.Bytes) error {
	_, err := guest.Call[any]("fs_write", path, content)
	return err
}

// FetchOptions is a table of [Fetch].
type FetchOptions struct {
	Method  string            `json:"method,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body    guest.Bytes       `json:"body,omitzero"`
	Auth    *FetchOptionsAuth `json:"auth,omitzero"`
	Sign    *FetchOptionsSign `json:"sign,omitzero"`
}

// FetchOptionsAuth is a table of [Fetch].
type FetchOptionsAuth struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// FetchOptionsSign is a table of [Fetch].
type FetchOptionsSign struct {
	Key       string `json:"key"`
	Header    string `json:"header"`
	Prefix    string `json:"prefix,omitzero"`
	Message   string `json:"message,omitzero"`
	Algorithm string `json:"algorithm,omitzero"`
	Encoding  string `json:"encoding,omitzero"`
}

// FetchResult is a table of [Fetch].
type FetchResult struct {
	Status  int64             `json:"status"`
	Body    guest.Bytes       `json:"body"`
	Headers map[string]string `json:"headers"`
}

// Fetch is kcode.fetch. Makes an HTTP request to a granted host, GET by default. Each redirect is checked again. Header
// names come back in lower case. auth is basic authentication. sign sets a header to its prefix and then the HMAC of
// its message, by default sha256 of the body in hex. A secret setting may stand in a header, in auth or as sign's key.
// It needs the capability "net.http".
func Fetch(url string, options *FetchOptions) (FetchResult, error) {
	return guest.Call[FetchResult]("fetch", url, options)
}

// UISelect is kcode.ui.select. Opens a picker, and returns the item's value or label, or nil. It needs the capability
// "ui".
func UISelect(title string, items []any) (any, error) {
	return guest.Call[any]("ui.select", title, items)
}

// UIConfirm is kcode.ui.confirm. Asks yes or no. It needs the capability "ui".
func UIConfirm(title string, message string) (bool, error) {
	return guest.Call[bool]("ui.confirm", title, message)
}

// UIInput is kcode.ui.input. Asks for one line. It needs the capability "ui".
func UIInput(title string, placeholder string) (*string, error) {
	return guest.Call[*string]("ui.input", title, placeholder)
}

// UIEditor is kcode.ui.editor. Asks for many lines, starting from text. It needs the capability "ui".
func UIEditor(title string, text string) (*string, error) {
	return guest.Call[*string]("ui.editor", title, text)
}

// UISetHeader is kcode.ui.set_header. Replaces the top bar with the lines that render returns. nil restores it. It
// needs the capability "ui".
func UISetHeader(render guest.Handler) error {
	_, err := guest.Call[any]("ui.set_header", render)
	return err
}

// UISetFooter is kcode.ui.set_footer. Replaces the bottom bar with the lines that render returns. nil restores it. It
// needs the capability "ui".
func UISetFooter(render guest.Handler) error {
	_, err := guest.Call[any]("ui.set_footer", render)
	return err
}

// UIStatus is kcode.ui.status. Sets this plugin's item in the status line. nil clears it. It needs the capability "ui".
func UIStatus(text string) error {
	_, err := guest.Call[any]("ui.status", text)
	return err
}

// UISetWidget is kcode.ui.set_widget. Adds an item to the status line that is computed each time it is drawn. nil
// removes it. It needs the capability "ui".
func UISetWidget(key string, render guest.Handler) error {
	_, err := guest.Call[any]("ui.set_widget", key, render)
	return err
}

// UIAddEntry is kcode.ui.add_entry. Adds a block to the transcript, which is stored with the session and which the
// model does not see. Its kind starts with the plugin's name and a colon. It needs the capability "ui".
func UIAddEntry(kind string, data any) error {
	_, err := guest.Call[any]("ui.add_entry", kind, data)
	return err
}

// UISetRenderer is kcode.ui.set_renderer. Draws the transcript's blocks of a kind with the lines that render returns.
// nil removes it. A kind that is not the plugin's own, such as assistant, also needs session.read. It needs the
// capability "ui".
func UISetRenderer(kind string, render guest.Handler) error {
	_, err := guest.Call[any]("ui.set_renderer", kind, render)
	return err
}

// UISetCompleter is kcode.ui.set_completer. Proposes completions for a word of the prompt that starts with trigger,
// such as #. nil removes it. complete returns a list of strings or of {value, label, detail}. A trigger that starts
// with none of #:%+&^= needs input-transform, as do text and cursor. It needs the capability "ui".
func UISetCompleter(trigger string, complete guest.Handler) error {
	_, err := guest.Call[any]("ui.set_completer", trigger, complete)
	return err
}

// RegisterKeybinding is kcode.register_keybinding. Runs the handler on a chord such as ctrl+alt+k. Its result is read
// like a command's. A key with no ctrl, alt or super, other than f1 to f24, also needs input-transform. It needs the
// capability "ui".
func RegisterKeybinding(chord string, handler guest.Handler, description string) error {
	_, err := guest.Call[any]("register_keybinding", chord, handler, description)
	return err
}
