import { isWorkerd } from "./backend/workerd.js";
import { bodyNotRaw, coded } from "./errors.js";
import { BODY_FAULTS } from "./generated/rules.js";

/** Gathers a body, and refuses it as soon as it is known to be past the limit. */
export class BodyBuffer {
  #bytes: Uint8Array = new Uint8Array();
  #length = 0;
  readonly #limit: number;

  constructor(limit: number, contentLength: string | null | undefined) {
    this.#limit = limit;
    checkSize(Number(contentLength), limit);
  }

  add(chunk: Uint8Array): void {
    const length = this.#length + chunk.length;
    checkSize(length, this.#limit);
    if (this.#length === 0) {
      this.#bytes = chunk;
    } else {
      // One growing buffer: a list of chunks would let a trickle of single bytes cost a hundredfold.
      if (length > this.#bytes.length) {
        const grown = new Uint8Array(Math.min(2 * length, this.#limit));
        grown.set(this.bytes);
        this.#bytes = grown;
      }
      this.#bytes.set(chunk, this.#length);
    }
    this.#length = length;
  }

  get bytes(): Uint8Array {
    return this.#bytes.subarray(0, this.#length);
  }
}

export function checkSize(length: number, limit: number): void {
  if (length > limit) throw coded(BODY_FAULTS.body_too_large);
}

export async function readRequest(request: Request, limit: number): Promise<Uint8Array> {
  const headers = request?.headers;
  if (typeof headers?.get !== "function") {
    throw bodyNotRaw(
      "This takes a Fetch Request. In Hono, pass c.req.raw; in Express or Next.js pages, use receiver.node.",
    );
  }
  if (request.bodyUsed || request.body?.locked) {
    throw bodyNotRaw(
      'Whatever reads it first must read request.clone(). In Elysia, give the route { parse: "none" }. ' +
        "In Hono, after c.req.json() or a validator, pass await cloneRawRequest(c.req).",
    );
  }
  const length = headers.get("content-length");
  const body = new BodyBuffer(limit, length);
  // workerd holds a request to its length, and reads it whole in half the time that a reader takes.
  if (isWorkerd && Number(length) > 0 && !headers.has("content-encoding") && !headers.has("transfer-encoding")) {
    body.add(new Uint8Array(await request.arrayBuffer().catch(incomplete)));
    return body.bytes;
  }
  const reader = request.body?.getReader();
  while (reader) {
    const { done, value } = await reader.read().catch(incomplete);
    if (done) break;
    body.add(value);
  }
  return body.bytes;
}

function incomplete(cause: unknown): never {
  throw coded(BODY_FAULTS.body_incomplete, { cause });
}
