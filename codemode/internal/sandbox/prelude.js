// Runs in each VM before the script. It builds the script's world, and evaluates to the function
// through which Go starts and resumes it. The script may replace any built-in, so what is needed
// afterwards is captured here.
(function () {
  "use strict";
  const { hostCall, hostLog, hostMisread, hostEnd, Error, InternalError, Promise, Proxy, String } = globalThis;
  const { create, defineProperty, freeze, getOwnPropertyNames, getPrototypeOf, setPrototypeOf } = Object;
  const { parse, stringify } = JSON;

  const kept = {
    __proto__: null, globalThis, Infinity, NaN, undefined, Object, Array, Number, String, Boolean, BigInt, Symbol, Math,
    JSON, Reflect, Promise, Proxy, Map, Set, WeakMap, WeakSet, Date, RegExp, Error, AggregateError, EvalError, RangeError,
    ReferenceError, SyntaxError, TypeError, URIError, ArrayBuffer, DataView, Int8Array, Uint8Array, Uint8ClampedArray,
    Int16Array, Uint16Array, Int32Array, Uint32Array, BigInt64Array, BigUint64Array, Float32Array, Float64Array,
    parseInt, parseFloat, isNaN, isFinite, decodeURI, decodeURIComponent, encodeURI, encodeURIComponent,
  };
  for (const name of getOwnPropertyNames(globalThis)) {
    if (!(name in kept)) delete globalThis[name];
  }
  for (const sample of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    defineProperty(getPrototypeOf(sample), "constructor", { value: undefined, writable: false, configurable: false });
  }
  const define = (object, name, value) => defineProperty(object, name, { __proto__: null, value, enumerable: true });

  function show(value) {
    try {
      if (typeof value === "string") return value;
      if (value instanceof Error) return `${value.name}: ${value.message}`;
      return stringify(value) ?? String(value);
    } catch {
      try {
        return String(value);
      } catch {
        return "[unprintable]";
      }
    }
  }

  const console = {};
  for (const level of ["debug", "info", "log", "warn", "error"]) {
    console[level] = (...parts) => {
      let message = "";
      for (let i = 0; i < parts.length; i++) message += (i ? " " : "") + show(failedCall(parts[i]) ? parts[i].toJSON() : parts[i]);
      hostLog(level, message);
    };
  }
  define(globalThis, "console", freeze(console));

  class ToolCallError extends Error {
    name = "ToolCallError";
    code;
    phase;
    source;
    tool;
    constructor(details) {
      super(details?.message ?? details);
      ({ code: this.code, phase: this.phase, source: this.source, tool: this.tool } = details ?? {});
    }
    toJSON() {
      return { ...this, message: this.message };
    }
  }
  define(globalThis, "ToolCallError", ToolCallError);

  // Only an error in this map counts as a call's. The host remembers what it said for each.
  const failures = new WeakMap();
  const failedCall = failures.get.bind(failures);
  const noteFailure = failures.set.bind(failures);
  const waiting = create(null);

  const caller = (source, tool) => (input = {}) => {
    let json = "", fault = "";
    try {
      json = stringify(input) ?? "null";
    } catch (error) {
      fault = show(error);
    }
    // Inside the executor, running out of memory would only reject a promise that nobody may read.
    const call = { resolve: null, reject: null, site: new Error() };
    const promise = new Promise((resolve, reject) => {
      call.resolve = resolve;
      call.reject = reject;
    });
    waiting[hostCall(source, tool, json, fault)] = call;
    return promise;
  };

  // A result inherits from this, so it sees each read of a member that a result does not have. The first
  // gets a hint, unless the language or a careful script has a reason to look.
  const expected = {
    __proto__: null, then: 1, toJSON: 1, structuredContent: 1, isError: 1, status: 1, headers: 1, constructor: 1, hasOwnProperty: 1,
  };
  const { iterator } = Symbol, { get: inherit } = Reflect;
  let hinted = false;
  const resultBase = new Proxy({}, {
    __proto__: null,
    get(base, name, result) {
      if (!hinted && (typeof name === "string" ? !(name in expected) : name === iterator)) {
        hinted = true;
        hostMisread(name === iterator ? "the items" : name === "toString" || name === "valueOf" ? "the text" : `.${name}`);
      }
      return inherit(base, name, result);
    },
  });

  function resume(replies) {
    for (let i = 0; i < replies.length; i++) {
      const { id, ok, value } = replies[i];
      const call = waiting[id];
      delete waiting[id];
      if (ok) {
        call.resolve(setPrototypeOf(value, resultBase));
      } else {
        const failure = new ToolCallError(value);
        noteFailure(failure, { id, site: call.site });
        call.reject(failure);
      }
    }
    return replies.length;
  }

  // Any name reads from a namespace, so that a wrong one gets the host's answer and not a TypeError.
  function namespace(member, fill) {
    const get = (_, name) => (typeof name === "string" && name !== "then" ? member(name) : undefined);
    const object = create(new Proxy(freeze(create(null)), { __proto__: null, get }));
    fill?.(object);
    return freeze(object);
  }
  const sourceOf = (source, fill) => namespace((tool) => caller(source, tool), fill);

  function fail(error, context) {
    const call = failedCall(error);
    if (call) return hostEnd("call-failed", "", call.site.stack ?? "", call.id);
    // The engine throws null when it has no room left for an error.
    if (error === null) return hostEnd("out-of-memory", "null", "", 0);
    let stack = "", full = false;
    try {
      stack = `${error?.stack}`;
      full = error instanceof InternalError && error.message === "out of memory";
    } catch {}
    hostEnd(full ? "out-of-memory" : "threw", context + show(error), stack, 0);
  }

  async function start(script, sources) {
    const tools = namespace(sourceOf, (tools) => {
      for (const [source, ...names] of sources) {
        define(tools, source, sourceOf(source, (object) => names.forEach((name) => define(object, name, caller(source, name)))));
      }
    });
    define(globalThis, "tools", tools);
    let context = "";
    try {
      const value = await script();
      context = "the returned value is not JSON: ";
      const json = value === undefined ? "" : stringify(value);
      if (json === undefined) throw `it is a ${typeof value}`;
      hostEnd("returned", json, "", 0);
    } catch (error) {
      fail(error, context);
    }
  }

  return (json, script) => (script ? void start(script, parse(json)) : resume(parse(json)));
})();
