import { Json, JsonKind } from "./json";

const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** A string that need not be text: a file, a stored value or the body of a response. */
export class Bytes {
  constructor(public data: Uint8Array) {}

  /** Returns the UTF-8 of some text. */
  static of(text: string): Bytes {
    return new Bytes(Uint8Array.wrap(String.UTF8.encode(text)));
  }

  /** Reads the bytes as UTF-8. */
  toString(): string {
    return String.UTF8.decodeUnsafe(this.data.dataStart, this.data.byteLength);
  }

  static fromJson(json: Json): Bytes {
    if (json.kind == JsonKind.Object) {
      return new Bytes(decodeBase64(json.get("$bytes").asText));
    }
    return Bytes.of(json.asText);
  }

  /** All but ASCII goes as base64, which the host takes for text too, so nothing here has to validate UTF-8. */
  toJson(): Json {
    if (this.data.every((byte: u8): bool => byte < 0x80)) {
      return Json.text(this.toString());
    }
    return Json.object().set("$bytes", Json.text(encodeBase64(this.data)));
  }
}

function encodeBase64(data: Uint8Array): string {
  const encoded = new Uint8Array(((data.length + 2) / 3) * 4).fill(0x3d); // "="
  let bits: u32 = 0;
  let count = 0;
  let length = 0;
  for (let i = 0; i < data.length; i++) {
    bits = (bits << 8) | data[i];
    for (count += 8; count >= 6; count -= 6) {
      encoded[length++] = alphabet.charCodeAt((bits >> (count - 6)) & 63);
    }
  }
  if (count > 0) {
    encoded[length] = alphabet.charCodeAt((bits << (6 - count)) & 63);
  }
  return String.UTF8.decode(encoded.buffer);
}

function decodeBase64(text: string): Uint8Array {
  const values = new Uint8Array(128);
  for (let i = 0; i < alphabet.length; i++) {
    values[alphabet.charCodeAt(i)] = i;
  }
  const padding = text.indexOf("=");
  const digits = padding < 0 ? text.length : padding;
  const data = new Uint8Array((digits * 3) / 4);
  let bits: u32 = 0;
  let count = 0;
  let length = 0;
  for (let i = 0; i < digits; i++) {
    bits = (bits << 6) | values[text.charCodeAt(i)];
    count += 6;
    if (count >= 8) {
      count -= 8;
      data[length++] = bits >> count;
    }
  }
  return data;
}
