import { backend, core } from "#backend";
import { bodyNotRaw, coded } from "./errors.js";

/** Bytes, hashed exactly as given; or text, which means its UTF-8. */
export type Body = string | ArrayBufferView | ArrayBuffer;

const encoder = new TextEncoder();
let scratch: Uint8Array | undefined;
const SCRATCH_BYTES = 96 * 1024;
const PIECE_BYTES = 32 * 1024;
const COMMA = 0x2c;

/** Without `instanceof`, since test runners have realms of their own. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) {
    const isBytes = (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
    return isBytes ? (value as Uint8Array) : new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  const isBuffer = Object.prototype.toString.call(value) === "[object ArrayBuffer]";
  return isBuffer ? new Uint8Array(value as ArrayBuffer) : undefined;
}

/** A body's bytes, to keep. */
export function bytesOf(body: Body): Uint8Array {
  const bytes = typeof body === "string" ? encoder.encode(body) : asBytes(body);
  if (bytes) return bytes;
  throw bodyNotRaw(
    'Pass bytes or text. In Express, put app.use(path, express.raw({ type: "*/*" })) before any express.json(). ' +
      "With a Request, pass await request.text(), or call verifyRequest(request).",
  );
}

/** A body's bytes, good only until the next call: small text goes through one reused buffer. */
export function borrowBytes(body: Body): Uint8Array {
  if (typeof body !== "string" || body.length * 3 > SCRATCH_BYTES) return bytesOf(body);
  scratch ??= new Uint8Array(SCRATCH_BYTES);
  return scratch.subarray(0, encoder.encodeInto(body, scratch).written);
}

/** `undefined` for an empty body. */
export function parseJson(body: Body, bytes: Uint8Array): unknown {
  if (bytes.length === 0) return undefined;
  try {
    if (typeof body !== "string") return JSON.parse(textOf(bytes));
    return JSON.parse(body.charCodeAt(0) === 0xfeff ? body.slice(1) : body);
  } catch {
    // Not kept as the cause: the parser's own message quotes the payload.
    throw coded(core.whyNotJson(bytes));
  }
}

/**
 * Engines take text of one byte to a letter many times faster than accented UTF-8, and workerd two hundred
 * times. It goes in pieces to keep wasm memory small, and each starts at a comma, which splits no letter.
 */
function textOf(bytes: Uint8Array): string {
  if (backend === "native" || bytes.length <= PIECE_BYTES) return core.narrowJson(bytes);
  let text = "";
  for (let start = 0, end = 0; end >= 0; start = end) {
    end = bytes.indexOf(COMMA, start + PIECE_BYTES);
    text += core.narrowJson(bytes.subarray(start, end < 0 ? bytes.length : end));
  }
  return text;
}
