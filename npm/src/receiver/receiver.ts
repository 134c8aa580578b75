import { core } from "#backend";
import { answerFetch, type WorkerContext } from "../adapters/fetch.js";
import { HotReload } from "../adapters/hot-reload.js";
import { answerLambda, type LambdaEvent, type LambdaResult } from "../adapters/lambda.js";
import { answerNode, type NodeRequest, type NodeResponse, replyToNode } from "../adapters/node.js";
import { asBytes, type Body, bytesOf, parseJson } from "../body.js";
import type { Route } from "../core.js";
import { callCore, classify, coded, invalidOption, WebhookError } from "../errors.js";
import type { EventFor, EventType } from "../event.js";
import { CHALLENGE_HEADER, CHALLENGE_RESPONSE_HEADER, FAULTS, REPLIES } from "../generated/rules.js";
import { type HeaderSource, readHeader, readHeaders } from "../headers.js";
import { checkSize } from "../read-body.js";
import { type Awaitable, isThenable } from "../stores/store.js";
import { Attempt, type Job } from "./attempt.js";
import { type CatchUpOptions, type CatchUpResult, catchUp } from "./catch-up.js";
import type { Context, Delivery, Foreign } from "./delivery.js";
import type { Incoming } from "./incoming.js";
import { type Reply, replyFor } from "./reply.js";
import { type ErrorHandler, logError, report } from "./report.js";
import { type ReceiverOptions, Settings } from "./settings.js";

export type Handler<Event = Foreign, Env = Foreign> = (event: Event, delivery: Delivery<Env>) => unknown;

/** Gives each request its options; `null` refuses it as unauthentic. */
export type OptionsFunction<Env, Checked extends boolean> = (
  context: Context<Env>,
) => Awaitable<ReceiverOptions<Checked> | null | undefined>;

/** Reads a request, verifies it, runs its handler once, and answers. */
export class Receiver<Env = Foreign, Checked extends boolean = true> {
  readonly #source: Settings | OptionsFunction<Env, Checked>;
  readonly #handlers: Handler[] = [];
  readonly #hotReload = new HotReload();
  #patterns = "";

  constructor(options: ReceiverOptions<Checked> | OptionsFunction<Env, Checked>) {
    this.#source = typeof options === "function" ? options : new Settings(options);
  }

  /** Handles one type, a `prefix.*` or `*`. Of those that match, only the closest runs. */
  on<Pattern extends EventType | (string & {})>(
    pattern: Pattern,
    handler: Handler<Checked extends false ? Foreign : EventFor<Pattern>, Env>,
  ): this {
    if (typeof pattern !== "string" || typeof handler !== "function") {
      throw invalidOption("on() takes one pattern and its handler.");
    }
    // Calling a generator runs none of it, so its event would be marked done unhandled.
    if (/GeneratorFunction/.test(handler.constructor.name)) throw invalidOption("a handler must not be a generator.");
    const replaced = this.#hotReload.replaced(pattern, this.#patterns.match(/\S+/g) ?? []);
    if (replaced >= 0) {
      this.#handlers[replaced] = handler;
      return this;
    }
    callCore(() => core.checkPattern(pattern, this.#patterns));
    this.#patterns = [this.#patterns, pattern].join(" ");
    this.#handlers.push(handler);
    return this;
  }

  /** For Next.js route handlers, Deno and Bun. */
  readonly fetch = (request: Request): Promise<Response> => answerFetch(this.#respond, contextOf({ request }));

  /** For Cloudflare Workers. The work goes on if the sender hangs up. */
  readonly worker = (request: Request, env: Env, ctx: WorkerContext): Promise<Response> => {
    const response = answerFetch(this.#respond, { request, env, ctx });
    ctx.waitUntil(response);
    return response;
  };

  /** For node:http, Express, NestJS and Next.js pages. */
  readonly node = (request: NodeRequest, response: NodeResponse): Promise<void> =>
    answerNode(this.#respond, request, response);

  /** For AWS Lambda behind HTTP. */
  readonly lambda = (event: LambdaEvent, context?: unknown): Promise<LambdaResult> =>
    answerLambda(this.#respond, event, context);

  /** @internal For `lacre/fastify`, which sends the reply itself. */
  replyToNode(request: unknown, stream: unknown): Promise<Reply> {
    return replyToNode(this.#respond, request, stream);
  }

  /** For any other framework: the reply to a POST whose body you have read. */
  handle(body: Body, headers: HeaderSource, context?: Partial<Context<Env>>): Promise<Reply> {
    return this.#respond({ method: "POST", headers, context: contextOf(context), readBody: () => body });
  }

  /**
   * Routes and deduplicates an event that was verified earlier: parsed, or as its JSON. It throws
   * unless the event may be acknowledged. Pass `id` if the event has none of its own.
   */
  async dispatch(event: unknown, context?: Partial<Context<Env>> & { id?: string }): Promise<Reply> {
    return this.#dispatch(await this.#requireSettings(context), event, context);
  }

  /** Lets a deliberate resend of a done event run again. */
  async forget(id: string, context?: Partial<Context<Env>>): Promise<void> {
    if (typeof id !== "string") throw invalidOption("forget() takes the event's id.");
    const settings = await this.#requireSettings(context);
    await settings.store.forget(settings.namespace, id.trim());
  }

  /** Fetches the events that this endpoint missed, and dispatches them oldest first. */
  async catchUp(options: CatchUpOptions, context?: Partial<Context<Env>>): Promise<CatchUpResult> {
    const settings = await this.#requireSettings(context);
    return catchUp(options, settings, (payload) => this.#dispatch(settings, payload, context));
  }

  readonly #respond = (incoming: Incoming): Promise<Reply> => {
    if (incoming.method !== "POST") return Promise.resolve(replyFor("method_not_allowed"));
    const source = this.#source;
    return typeof source === "function" ? this.#setUpAndReceive(source, incoming) : this.#receive(source, incoming);
  };

  async #setUpAndReceive(source: OptionsFunction<Env, Checked>, incoming: Incoming): Promise<Reply> {
    let options: ReceiverOptions | null | undefined;
    try {
      options = await source(incoming.context);
    } catch (error) {
      logError(error, { code: "options_unavailable" });
      return replyFor("options_unavailable");
    }
    if (!options) return replyFor("signature_mismatch");
    try {
      return this.#receive(new Settings(options), incoming);
    } catch (error) {
      return refusal(options.onError ?? logError, error);
    }
  }

  // Not async: a body that is already here goes straight to its attempt, with no promise between.
  #receive(settings: Settings, { headers, context, readBody }: Incoming): Promise<Reply> {
    const refuse = (thrown: unknown) => refusal(settings.onError, classify(thrown));
    try {
      const challenge = readHeader(headers, CHALLENGE_HEADER);
      if (challenge) {
        const response = settings.keys.keyring.challengeResponse(challenge);
        return Promise.resolve(replyFor("challenge", { [CHALLENGE_RESPONSE_HEADER]: response }));
      }
      const body = readBody(settings.maxBodyBytes);
      if (!isThenable(body)) return this.#admit(settings, body, headers, context);
      return Promise.resolve(body)
        .then((whole) => this.#admit(settings, whole, headers, context))
        .catch(refuse);
    } catch (thrown) {
      return refuse(thrown);
    }
  }

  #admit(settings: Settings, body: Body, headers: HeaderSource, context: Context): Promise<Reply> {
    const { keys, envelope, livemode, organization } = settings;
    const bytes = bytesOf(body);
    checkSize(bytes.length, settings.maxBodyBytes);
    const now = keys.now();
    const [id, timestamp, signature] = readHeaders(headers);
    const route = keys.keyring.admit(
      bytes,
      id,
      timestamp,
      signature,
      now,
      this.#patterns,
      envelope,
      livemode,
      organization,
    );
    const job = this.#jobFor(route, id, bytes, context);
    return job ? new Attempt(settings, job).finish() : Promise.resolve(replyFor("unhandled"));
  }

  async #dispatch(settings: Settings, event: unknown, context?: Partial<Context> & { id?: string }): Promise<Reply> {
    const bytes = asBytes(event) ?? bytesOf(typeof event === "string" ? event : (JSON.stringify(event) ?? ""));
    const { envelope, livemode, organization } = settings;
    let route: Route;
    try {
      route = callCore(() => core.admitStored(bytes, context?.id, this.#patterns, envelope, livemode, organization));
    } catch (error) {
      await refusal(settings.onError, error);
      throw error;
    }
    const id = context?.id ?? (parseJson(bytes, bytes) as { id: string }).id;
    const job = this.#jobFor(route, id, bytes, contextOf(context));
    if (!job) return replyFor("unhandled");
    const attempt = new Attempt(settings, job);
    const reply = await attempt.finish();
    if (reply.status !== 200) throw attempt.failure ? attempt.failure.error : coded(FAULTS.in_progress);
    return reply;
  }

  #jobFor(route: Route, id: string, body: Uint8Array, context: Context): Job | undefined {
    const handler = this.#handlers[route ?? -1];
    return handler && { id: id.trim(), body, context, run: (delivery) => handler(parseJson(body, body), delivery) };
  }

  async #requireSettings(context: Partial<Context> | undefined): Promise<Settings> {
    if (typeof this.#source !== "function") return this.#source;
    const options = await this.#source(contextOf(context));
    if (!options) throw invalidOption("the options function gave nothing. Pass the context that it needs.");
    return new Settings(options);
  }
}

function contextOf(given: Partial<Context> | undefined): Context {
  return { request: undefined, env: undefined, ctx: undefined, ...given };
}

async function refusal(onError: ErrorHandler, error: unknown): Promise<Reply> {
  // Anything else came from the app's own `clock` or headers object.
  const code = error instanceof WebhookError ? error.code : "option_invalid";
  if (REPLIES[code].reported) await report(onError, error, { code });
  return replyFor(code);
}
