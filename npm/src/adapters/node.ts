import { asBytes, bytesOf } from "../body.js";
import { bodyNotRaw, coded } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import type { HeaderSource } from "../headers.js";
import { BodyBuffer, checkSize } from "../read-body.js";
import type { Respond } from "../receiver/incoming.js";
import type { Reply } from "../receiver/reply.js";
import type { Foreign } from "../stores/store.js";

const LINGER_MILLIS = 500;

/** What lacre uses of `IncomingMessage`, so that its types need no `@types/node`; or Koa's `ctx.request`. */
export type NodeRequest = { method?: string | undefined; headers: HeaderSource } & (Emitter | { req: Emitter });

interface Emitter {
  on(event: string, listener: (...args: Foreign[]) => void): unknown;
}

/** What lacre uses of `ServerResponse`. */
export interface NodeResponse {
  readonly headersSent?: boolean;
  writeHead(status: number, headers: Record<string, string>): unknown;
  write(body: string): unknown;
  end(body: string): unknown;
}

export async function answerNode(respond: Respond, request: NodeRequest, response: NodeResponse): Promise<void> {
  const reply = await replyToNode(respond, request);
  // Fastify's reply, if this was mounted there in place of the plugin.
  const raw: NodeResponse = (response as Foreign).raw ?? response;
  // A timeout middleware has answered. Writing again would throw, and take the process down.
  if (raw.headersSent) return;
  raw.writeHead(reply.status, { ...reply.headers, ...(reply.body && { "content-length": `${reply.body.length}` }) });
  if (reply.headers.connection !== "close") return void raw.end(reply.body);
  // Hanging up at once on a sender that is still writing would cost it the reply.
  raw.write(reply.body);
  await new Promise((resolve) => setTimeout(resolve, LINGER_MILLIS));
  raw.end("");
}

/** Fastify and Koa wrap Node's own request. */
const unwrapped = (request: Foreign): Foreign => request.raw ?? request.req ?? request;

export async function replyToNode(respond: Respond, request: Foreign, stream = unwrapped(request)): Promise<Reply> {
  const { method, headers } = request;
  const context = { request, env: undefined, ctx: undefined };
  const reply = await respond({ method, headers, context, readBody: (limit) => readBody(request, stream, limit) });
  // Otherwise Node would read the rest, to keep the connection. HTTP/2 has no such header.
  if (reply.outcome === "body_too_large" && unwrapped(request).httpVersionMajor === 1)
    reply.headers.connection = "close";
  return reply;
}

function readBody(request: Foreign, stream: Foreign, limit: number): Promise<Uint8Array> | Uint8Array {
  if (!stream.readableEnded && !stream.readableDidRead && !stream.readableEncoding) {
    return readStream(stream, new BodyBuffer(limit, request.headers["content-length"]));
  }
  const kept = keptBytes(request, stream);
  if (!kept) throw bodyNotRaw(cureFor(request));
  checkSize(kept.length, limit);
  return kept;
}

/** The body of a stream that something else has read. */
function keptBytes(request: Foreign, stream: Foreign): Uint8Array | undefined {
  // Vercel puts the bytes back behind a `read` of its own. This comes first, as its `body` parses, and may throw.
  const replayed = Object.hasOwn(stream, "read") ? asBytes(stream.read()) : undefined;
  // `rawBody` is where NestJS, Koa and Cloud Functions keep them; `body` is where express.raw() does.
  return replayed ?? asBytes(request.rawBody) ?? bytesOfKeptText(request) ?? asBytes(request.body);
}

/** Decoding can lose bytes, and a mismatch would then pass for a forgery. The length shows if it did. */
function bytesOfKeptText({ rawBody, headers }: Foreign): Uint8Array | undefined {
  if (typeof rawBody !== "string") return undefined;
  const bytes = bytesOf(rawBody);
  const length = headers["content-encoding"] ? undefined : headers["content-length"];
  return length === undefined || Number(length) === bytes.length ? bytes : undefined;
}

function readStream(stream: Foreign, body: BodyBuffer): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const broken = (cause?: unknown) => reject(coded(FAULTS.body_incomplete, { cause }));
    if (stream.destroyed) return broken();
    const add = (chunk: Uint8Array) => {
      try {
        body.add(chunk);
      } catch (error) {
        // Not destroyed, since that would take the socket and the reply with it.
        stream.off("data", add).pause();
        reject(error);
      }
    };
    stream.on("data", add).on("error", broken);
    stream.on("end", () => resolve(body.bytes)).on("close", () => stream.readableEnded || broken());
    stream.resume();
  });
}

function cureFor(request: Foreign): string {
  if (typeof request.rawBody === "string") return "rawBody is text that lost some of them. Keep it as a Buffer.";
  if (request.raw) {
    return (
      'In Fastify, mount the receiver with the plugin from "lacre/fastify", and let no hook read the stream. ' +
      "In NestJS, create the app with { rawBody: true }."
    );
  }
  if (request.app && !request.req) {
    return (
      'In Express, mount this route before express.json(), or put app.use(path, express.raw({ type: "*/*" })) before it. ' +
      'In NestJS, create the app with { rawBody: true }, and call app.useBodyParser("json", options) in place of app.use(json(options)).'
    );
  }
  if ("previewData" in request) {
    return "In a Next.js pages route, add: export const config = { api: { bodyParser: false } }.";
  }
  return "Let nothing read the request first. In Koa, pass ctx.request, where its body parser keeps them.";
}
