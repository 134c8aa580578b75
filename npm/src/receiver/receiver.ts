import { core } from "#backend";
import { answerFetch, type WorkerContext } from "../adapters/fetch.js";
import { answerLambda, type LambdaEvent, type LambdaResult } from "../adapters/lambda.js";
import { answerNode, type NodeRequest, type NodeResponse, replyToNode } from "../adapters/node.js";
import { asBytes, type Body, bytesOf, parseJson } from "../body.js";
import type { Route } from "../core.js";
import { classify, coded, invalidOption, WebhookError, WebhookPayloadError } from "../errors.js";
import type { EventFor, EventType } from "../event.js";
import { CHALLENGE_HEADER, CHALLENGE_RESPONSE_HEADER, FAULTS, REPLIES } from "../generated/rules.js";
import { type HeaderSource, readHeader, readHeaders } from "../headers.js";
import { checkSize } from "../read-body.js";
import { type Awaitable, type Foreign, isThenable } from "../stores/store.js";
import { Attempt } from "./attempt.js";
import { type CatchUpOptions, type CatchUpResult, catchUp } from "./catch-up.js";
import type { Context, Delivery, TransactionalDelivery } from "./delivery.js";
import type { Incoming } from "./incoming.js";
import { Notices } from "./notices.js";
import { type Outcome, type Reply, replyFor } from "./reply.js";
import { logError, report } from "./report.js";
import { type HandlerOptions, Routes } from "./routes.js";
import { type ReceiverOptions, Settings } from "./settings.js";

export type Handler<Event = Foreign, Env = Foreign> = (event: Event, delivery: Delivery<Env>) => unknown;

/** Gives each request its options; `null` refuses it as unauthentic. */
export type OptionsFunction<Env, Checked extends boolean, Transaction = Foreign> = (
  context: Context<Env>,
) => Awaitable<ReceiverOptions<Checked, Transaction> | null | undefined>;

type EventOf<Pattern extends string, Checked> = Checked extends false ? Foreign : EventFor<Pattern>;

/** Reads a request, verifies it, runs its handler once, and answers. */
export class Receiver<Env = Foreign, Checked extends boolean = true, Transaction = Foreign> {
  readonly #source: Settings | OptionsFunction<Env, Checked>;
  readonly #routes = new Routes();
  readonly #notices = new Notices();

  constructor(options: ReceiverOptions<Checked, Transaction> | OptionsFunction<Env, Checked, Transaction>) {
    this.#source = typeof options === "function" ? options : new Settings(options);
  }

  /** Handles one type, a `prefix.*` or `*`. Of those that match, only the closest runs. */
  on<Pattern extends EventType | (string & {}), IsTransactional extends boolean = false>(
    pattern: Pattern,
    handler: (
      event: EventOf<Pattern, Checked>,
      delivery: IsTransactional extends true ? TransactionalDelivery<Transaction, Env> : Delivery<Env>,
    ) => unknown,
    options?: HandlerOptions<IsTransactional>,
  ): this {
    this.#routes.add(pattern, handler, options ?? {}, this.#fixedSettings);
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

  get #fixedSettings(): Settings | undefined {
    return typeof this.#source === "function" ? undefined : this.#source;
  }

  readonly #respond = (incoming: Incoming): Promise<Reply> => {
    const source = this.#source;
    if (incoming.method !== "POST") return this.#refuse(coded(FAULTS.not_post), incoming.headers, this.#fixedSettings);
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
    if (!options) return this.#refuse(coded(FAULTS.no_options), incoming.headers);
    try {
      return this.#receive(this.#routes.check(new Settings(options)), incoming);
    } catch (error) {
      return this.#refuse(error, incoming.headers, options);
    }
  }

  // Not async: a body that is already here goes straight to its attempt, with no promise between.
  #receive(settings: Settings, { headers, context, readBody }: Incoming): Promise<Reply> {
    const refuse = (thrown: unknown) => this.#refuse(classify(thrown), headers, settings);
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
    const { keys, envelope, typeField, livemode, organization } = settings;
    const bytes = bytesOf(body);
    checkSize(bytes.length, settings.maxBodyBytes);
    const now = keys.now();
    const [id, timestamp, signature] = readHeaders(headers);
    const { patterns } = this.#routes;
    const route = keys.keyring.admit(
      bytes,
      id,
      timestamp,
      signature,
      now,
      patterns,
      envelope,
      typeField,
      livemode,
      organization,
    );
    const attempt = this.#attemptAt(settings, route, id, bytes, context);
    return attempt
      ? attempt.finish().then((outcome) => replyAfter(settings, outcome))
      : Promise.resolve(replyFor("unhandled"));
  }

  async #dispatch(settings: Settings, event: unknown, context?: Partial<Context> & { id?: string }): Promise<Reply> {
    const bytes = asBytes(event) ?? bytesOf(typeof event === "string" ? event : (JSON.stringify(event) ?? ""));
    const { envelope, typeField, livemode, organization } = settings;
    let route: Route;
    try {
      route = core.admitStored(bytes, context?.id, this.#routes.patterns, envelope, typeField, livemode, organization);
    } catch (thrown) {
      const error = classify(thrown);
      await report(settings.onError, error, { code: codeOf(error), id: context?.id });
      throw error;
    }
    const id = context?.id ?? (parseJson(bytes, bytes) as { id: string }).id;
    const attempt = this.#attemptAt(settings, route, id, bytes, contextOf(context));
    const reply = replyFor(attempt ? await attempt.finish() : "unhandled");
    if (reply.status !== 200) throw attempt?.failure ? attempt.failure.error : coded(FAULTS.in_progress);
    return reply;
  }

  #attemptAt(settings: Settings, route: Route, id: string, body: Uint8Array, context: Context): Attempt | undefined {
    if (typeof route === "string") return void this.#notices.unhandled(route);
    return new Attempt(settings, this.#routes.job(settings, route, id.trim(), body, context));
  }

  async #refuse(error: unknown, headers: HeaderSource, options?: Pick<ReceiverOptions, "onError">): Promise<Reply> {
    const [code, onError] = [codeOf(error), options?.onError ?? logError];
    if (REPLIES[code].reported) {
      // Only a request whose signature passed has its payload read.
      const id = error instanceof WebhookPayloadError ? readHeaders(headers)[0].trim() : undefined;
      await report(onError, error, id === undefined ? { code } : { code, id });
    } else if (code !== "header_missing" && readHeaders(headers).every(Boolean)) {
      await this.#notices.refused(onError, error as WebhookError);
    }
    return replyFor(code);
  }

  async #requireSettings(context: Partial<Context> | undefined): Promise<Settings> {
    if (typeof this.#source !== "function") return this.#source;
    const options = await this.#source(contextOf(context));
    if (!options) throw invalidOption("the options function gave nothing. Pass the context that it needs.");
    return this.#routes.check(new Settings(options));
  }
}

function contextOf(given: Partial<Context> | undefined): Context {
  return { request: undefined, env: undefined, ctx: undefined, ...given };
}

function replyAfter({ retryAfterSeconds }: Settings, outcome: Outcome): Reply {
  return replyFor(outcome, outcome === "in_progress" ? { "retry-after": `${retryAfterSeconds}` } : undefined);
}

/** Anything but lacre's own error came from the app's `clock` or headers object. */
function codeOf(error: unknown): WebhookError["code"] {
  return error instanceof WebhookError ? error.code : "option_invalid";
}
