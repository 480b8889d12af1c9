// AssemblyScript has no JSON of its own.

export enum JsonKind {
  Nil,
  Boolean,
  Number,
  Text,
  Array,
  Object,
}

/** A JSON value. Reading one as another kind than it is gives that kind's zero value. */
export class Json {
  asBoolean: bool = false;
  asNumber: f64 = 0;
  asText: string = "";
  private elements: Json[] | null = null;
  private members: Map<string, Json> | null = null;

  private constructor(public readonly kind: JsonKind) {}

  static nil(): Json {
    return new Json(JsonKind.Nil);
  }

  static boolean(value: bool): Json {
    const json = new Json(JsonKind.Boolean);
    json.asBoolean = value;
    return json;
  }

  static number(value: f64): Json {
    const json = new Json(JsonKind.Number);
    json.asNumber = value;
    return json;
  }

  static text(value: string): Json {
    const json = new Json(JsonKind.Text);
    json.asText = value;
    return json;
  }

  static array(items: Json[] = []): Json {
    const json = new Json(JsonKind.Array);
    json.elements = items;
    return json;
  }

  static object(): Json {
    const json = new Json(JsonKind.Object);
    json.members = new Map<string, Json>();
    return json;
  }

  /** Reads JSON, and aborts the handler if it is malformed. */
  static parse(text: string): Json {
    return new Parser(text).whole();
  }

  get isNil(): bool {
    return this.kind == JsonKind.Nil;
  }

  /** The items of an array. */
  get items(): Json[] {
    const elements = this.elements;
    return elements !== null ? elements : new Array<Json>();
  }

  /** The keys of an object, in their order. */
  get keys(): string[] {
    const members = this.members;
    return members !== null ? members.keys() : new Array<string>();
  }

  /** Returns a member of an object, or nil. */
  get(key: string): Json {
    const members = this.members;
    return members !== null && members.has(key) ? members.get(key) : Json.nil();
  }

  /** Sets a member of an object, and returns the object. */
  set(key: string, value: Json): Json {
    assert(this.members, "only an object has members").set(key, value);
    return this;
  }

  /** Sets a member, unless the value is nil, false, 0 or empty. */
  setUnlessZero(key: string, value: Json): Json {
    const isZero = !value.asBoolean && value.asNumber == 0 && value.asText == "" && value.items.length + value.keys.length == 0;
    return isZero ? this : this.set(key, value);
  }

  toString(): string {
    const parts: string[] = [];
    this.write(parts);
    return parts.join("");
  }

  private write(parts: string[]): void {
    switch (this.kind) {
      case JsonKind.Boolean:
        parts.push(this.asBoolean ? "true" : "false");
        break;
      case JsonKind.Number:
        parts.push(formatNumber(this.asNumber));
        break;
      case JsonKind.Text:
        writeQuoted(parts, this.asText);
        break;
      case JsonKind.Array:
        this.writeArray(parts);
        break;
      case JsonKind.Object:
        this.writeObject(parts);
        break;
      default:
        parts.push("null");
    }
  }

  private writeArray(parts: string[]): void {
    const items = this.items;
    parts.push("[");
    for (let i = 0; i < items.length; i++) {
      parts.push(i > 0 ? "," : "");
      items[i].write(parts);
    }
    parts.push("]");
  }

  private writeObject(parts: string[]): void {
    const keys = this.keys;
    parts.push("{");
    for (let i = 0; i < keys.length; i++) {
      parts.push(i > 0 ? "," : "");
      writeQuoted(parts, keys[i]);
      parts.push(":");
      this.get(keys[i]).write(parts);
    }
    parts.push("}");
  }
}

/** Writes a whole number without the ".0" that AssemblyScript gives it, which the host would not take for an integer. */
function formatNumber(value: f64): string {
  if (!isFinite(value)) {
    return "null";
  }
  return Math.trunc(value) == value && Math.abs(value) <= f64.MAX_SAFE_INTEGER ? i64(value).toString() : value.toString();
}

/** Escapes surrogates too, since one without its partner has no UTF-8. */
function writeQuoted(parts: string[], text: string): void {
  parts.push('"');
  let start = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code < 0x20 || code == quote || code == backslash || (code >= 0xd800 && code <= 0xdfff)) {
      parts.push(text.slice(start, i));
      parts.push(code == 0x0a ? "\\n" : "\\u" + code.toString(16).padStart(4, "0"));
      start = i + 1;
    }
  }
  parts.push(text.slice(start));
  parts.push('"');
}

const quote = 0x22;
const backslash = 0x5c;

class Parser {
  private at: i32 = 0;

  constructor(private readonly text: string) {}

  whole(): Json {
    const json = this.value();
    this.skipSpace();
    this.expect(this.at == this.text.length);
    return json;
  }

  private expect(condition: bool): void {
    if (!condition) {
      abort(`the JSON is malformed at character ${this.at + 1}`);
    }
  }

  private skipSpace(): void {
    while (this.at < this.text.length && this.text.charCodeAt(this.at) <= 0x20) {
      this.at++;
    }
  }

  /** Moves past a word, if that comes next. */
  private take(word: string): bool {
    this.skipSpace();
    const found = this.at + word.length <= this.text.length && this.text.startsWith(word, this.at);
    this.at += found ? word.length : 0;
    return found;
  }

  private value(): Json {
    if (this.take('"')) {
      return Json.text(this.restOfString());
    }
    if (this.take("{")) {
      return this.restOfObject();
    }
    if (this.take("[")) {
      return this.restOfArray();
    }
    if (this.take("true")) {
      return Json.boolean(true);
    }
    if (this.take("false")) {
      return Json.boolean(false);
    }
    return this.take("null") ? Json.nil() : this.number();
  }

  private number(): Json {
    const start = this.at;
    while (this.at < this.text.length && "0123456789+-.eE".includes(this.text.charAt(this.at))) {
      this.at++;
    }
    const value = parseFloat(this.text.slice(start, this.at));
    this.expect(!isNaN(value));
    return Json.number(value);
  }

  private restOfArray(): Json {
    const items: Json[] = [];
    while (!this.take("]")) {
      this.expect(items.length == 0 || this.take(","));
      items.push(this.value());
    }
    return Json.array(items);
  }

  private restOfObject(): Json {
    const json = Json.object();
    for (let first = true; !this.take("}"); first = false) {
      this.expect((first || this.take(",")) && this.take('"'));
      const key = this.restOfString();
      this.expect(this.take(":"));
      json.set(key, this.value());
    }
    return json;
  }

  private restOfString(): string {
    const parts: string[] = [];
    let start = this.at;
    while (this.text.charCodeAt(this.at) != quote) {
      this.expect(this.at < this.text.length);
      if (this.text.charCodeAt(this.at) == backslash) {
        parts.push(this.text.slice(start, this.at));
        parts.push(this.escape());
        start = this.at;
      } else {
        this.at++;
      }
    }
    parts.push(this.text.slice(start, this.at));
    this.at++;
    return parts.join("");
  }

  /** Reads the escape that starts at the backslash. */
  private escape(): string {
    const letter = this.text.charAt(this.at + 1);
    if (letter == "u") {
      const code = parseInt(this.text.slice(this.at + 2, this.at + 6), 16);
      this.expect(!isNaN(code));
      this.at += 6;
      return String.fromCharCode(i32(code));
    }
    const index = '"\\/bfnrt'.indexOf(letter);
    this.expect(letter != "" && index >= 0);
    this.at += 2;
    return '"\\/\b\f\n\r\t'.charAt(index);
  }
}

// The bindings use these for lists and maps of any one type.

export function readList<T>(json: Json, read: (item: Json) => T): T[] {
  const items = json.items;
  const list = new Array<T>();
  for (let i = 0; i < items.length; i++) {
    list.push(read(items[i]));
  }
  return list;
}

export function writeList<T>(list: T[], write: (item: T) => Json): Json {
  const items = new Array<Json>();
  for (let i = 0; i < list.length; i++) {
    items.push(write(list[i]));
  }
  return Json.array(items);
}

export function readMap<T>(json: Json, read: (item: Json) => T): Map<string, T> {
  const keys = json.keys;
  const map = new Map<string, T>();
  for (let i = 0; i < keys.length; i++) {
    map.set(keys[i], read(json.get(keys[i])));
  }
  return map;
}

export function writeMap<T>(map: Map<string, T>, write: (item: T) => Json): Json {
  const keys = map.keys();
  const json = Json.object();
  for (let i = 0; i < keys.length; i++) {
    json.set(keys[i], write(map.get(keys[i])));
  }
  return json;
}
