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
import { hostShouldHash, hostTags } from "../host-hmac.js";
import { hasInbox, Inbox, query } from "../inbox/entries.js";
import { storeEvent } from "../inbox/intake.js";
import { watchInbox } from "../inbox/watch.js";
import { type DrainOptions, type DrainResult, Worker, type WorkOptions } from "../inbox/worker.js";
import { checkOptions } from "../options.js";
import { checkSize } from "../read-body.js";
import { type Awaitable, type Foreign, isThenable } from "../stores/store.js";
import { Attempt } from "./attempt.js";
import { type CatchUpOptions, type CatchUpResult, catchUp } from "./catch-up.js";
import type { AuthenticEvent, Context, Delivery, TransactionalDelivery } from "./delivery.js";
import type { Incoming } from "./incoming.js";
import { type OptionsFunction, OptionsSource } from "./options-source.js";
import { type Outcome, type Reply, replyFor } from "./reply.js";
import { logError, report } from "./report.js";
import { type HandlerOptions, Routes } from "./routes.js";
import type { ReceiverOptions, Settings } from "./settings.js";

export type Handler<Event = Foreign, Env = Foreign> = (event: Event, delivery: Delivery<Env>) => unknown;

type EventOf<Pattern extends string, Checked> = Checked extends false ? Foreign : EventFor<Pattern>;

type ResourceOf<Event> = Event extends { data: { object: infer Resource } } ? Resource : Foreign;

/** An event on its way to its handler, or into the inbox. */
type Taking = Pick<Attempt, "finish"> & { failure?: Attempt["failure"] };

const UNHANDLED: Taking = { finish: async () => "unhandled" };

/** A Worker's `waitUntil` is cut off after 30 s. */
const SECONDS_AFTER_REPLY = 20;

/** Reads a request, verifies it, runs its handler once, and answers. */
export class Receiver<Env = Foreign, Checked extends boolean = true, Transaction = Foreign> {
  /** The events that were stored with the option `inbox`. */
  readonly inbox: Inbox<Env> = new Inbox((context) => this.#source.require(contextOf(context)));
  readonly #routes = new Routes();
  readonly #source: OptionsSource;

  constructor(options: ReceiverOptions<Checked, Transaction> | OptionsFunction<Env, Checked, Transaction>) {
    this.#source = new OptionsSource(options, this.#routes);
  }

  /** Handles one type, a `prefix.*` or `*`. Of those that match, only the closest runs. */
  on<Pattern extends EventType | (string & {}), IsTransactional extends boolean = false>(
    pattern: Pattern,
    handler: (
      event: EventOf<Pattern, Checked>,
      delivery: IsTransactional extends true
        ? TransactionalDelivery<Transaction, Env, ResourceOf<EventOf<Pattern, Checked>>>
        : Delivery<Env, ResourceOf<EventOf<Pattern, Checked>>>,
    ) => unknown,
    options?: HandlerOptions<IsTransactional>,
  ): this {
    this.#routes.add(pattern, handler, options ?? {}, this.#source.fixed);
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
    return this.#dispatch(await this.#source.require(contextOf(context)), event, context);
  }

  /** Lets a deliberate resend of a done event run again. */
  async forget(id: string, context?: Partial<Context<Env>>): Promise<void> {
    if (typeof id !== "string") throw invalidOption("forget() takes the event's id.");
    const { store, namespace } = await this.#source.require(contextOf(context));
    if (store.inbox && (await hasInbox(store.inbox))) await query(store.inbox, "forget", namespace, { id });
    await store.forget(namespace, id.trim());
  }

  /** Fetches the events that this endpoint missed, and dispatches them oldest first. */
  async catchUp(options: CatchUpOptions, context?: Partial<Context<Env>>): Promise<CatchUpResult> {
    const settings = await this.#source.require(contextOf(context));
    return catchUp(options, settings, (payload) => this.#dispatch(settings, payload, context));
  }

  /** Runs the inbox's events as they come, until `signal` aborts. Any number of workers may share an inbox. */
  async work(options: WorkOptions = {}, context?: Partial<Context<Env>>): Promise<void> {
    checkOptions(options, { signal: "object", namespaces: "string" });
    const whole = contextOf(context);
    await new Worker(await this.#source.require(whole), this.#routes, whole, "work", options).run(options.signal);
  }

  /** Runs the inbox's events that are due, and ends: for cron, serverless hosts and tests. */
  async drain(options: DrainOptions = {}, context?: Partial<Context<Env>>): Promise<DrainResult> {
    checkOptions(options, { seconds: "number", signal: "object", namespaces: "string" });
    const whole = contextOf(context);
    return new Worker(await this.#source.require(whole), this.#routes, whole, "drain", options).run(options.signal);
  }

  readonly #respond = (incoming: Incoming): Promise<Reply> => {
    const { fixed } = this.#source;
    if (incoming.method !== "POST") return this.#refuse(coded(FAULTS.not_post), incoming.headers, fixed);
    return fixed ? this.#receive(fixed, incoming) : this.#setUpAndReceive(incoming);
  };

  async #setUpAndReceive(incoming: Incoming): Promise<Reply> {
    const given = await this.#source
      .ask(incoming.context)
      .catch((error) => logError(error, { code: "options_unavailable" }));
    if (!given) return replyFor("options_unavailable");
    if (!given.options) return this.#refuse(coded(FAULTS.no_options), incoming.headers);
    try {
      return this.#receive(given.check(), incoming);
    } catch (error) {
      return this.#refuse(error, incoming.headers, given.options);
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

  #admit(settings: Settings, body: Body, headers: HeaderSource, context: Context, tags?: Uint8Array): Promise<Reply> {
    const { keys, envelope, typeField, livemode, organization } = settings;
    const bytes = bytesOf(body);
    checkSize(bytes.length, settings.maxBodyBytes);
    const now = keys.now();
    const [id, timestamp, signature] = readHeaders(headers);
    const { keyring } = keys;
    if (!tags && hostShouldHash(keyring, bytes)) {
      return hostTags(keyring, bytes, id, timestamp, signature, now)
        .then((computed) => this.#admit(settings, bytes, headers, context, computed))
        .catch((thrown) => this.#refuse(classify(thrown), headers, settings));
    }
    const { patterns } = this.#routes;
    const route = keyring.admit(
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
      tags,
    );
    const event = { id: id.trim(), namespace: settings.namespace, body: bytes, context };
    return this.#take(settings, route, event, true)
      .finish()
      .then((outcome) => answer(settings, outcome));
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
    const taking = this.#take(
      settings,
      route,
      { id: id.trim(), namespace: settings.namespace, body: bytes, context: contextOf(context) },
      false,
    );
    const reply = await answer(settings, await taking.finish());
    if (reply.status !== 200) throw taking.failure ? taking.failure.error : coded(FAULTS.in_progress);
    return reply;
  }

  #take(settings: Settings, route: Route, event: AuthenticEvent & { body: Uint8Array }, isSigned: boolean): Taking {
    // An inbox's handlers may all be in another program.
    if (typeof route === "string" && (!settings.inbox || this.#routes.patterns)) this.#routes.notices.unhandled(route);
    if (!settings.inbox) {
      return typeof route === "string" ? UNHANDLED : new Attempt(settings, this.#routes.job(settings, route, event));
    }
    const taking: Taking = {
      finish: async () => {
        try {
          const outcome = await storeEvent(settings, event.id, event.body, isSigned);
          if (isSigned && outcome === "queued") this.#workAfterReply(settings, event.context);
          return outcome;
        } catch (error) {
          taking.failure = { error };
          await report(settings.onError, error, { code: codeOf(error), id: event.id });
          return codeOf(error);
        }
      },
    };
    return taking;
  }

  /** Where the host lets work go on after the reply, the event need not wait for the next cron. */
  #workAfterReply(settings: Settings, context: Context): void {
    if (!context.ctx?.waitUntil || !this.#routes.patterns) return;
    context.ctx.waitUntil(
      new Worker(settings, this.#routes, context, "afterReply", { seconds: SECONDS_AFTER_REPLY }).run(),
    );
  }

  async #refuse(error: unknown, headers: HeaderSource, options?: Pick<ReceiverOptions, "onError">): Promise<Reply> {
    const [code, onError] = [codeOf(error), options?.onError ?? logError];
    if (REPLIES[code].reported) {
      // Only a request whose signature passed has its payload read.
      const id = error instanceof WebhookPayloadError ? readHeaders(headers)[0].trim() : undefined;
      await report(onError, error, id === undefined ? { code } : { code, id });
    } else if (code !== "header_missing" && readHeaders(headers).every(Boolean)) {
      await this.#routes.notices.refused(onError, error as WebhookError);
    }
    return replyFor(code);
  }
}

function contextOf(given: Partial<Context> | undefined): Context {
  return { request: undefined, env: undefined, ctx: undefined, ...given };
}

function answer(settings: Settings, outcome: Outcome): Awaitable<Reply> {
  const wait = outcome === "in_progress" ? { "retry-after": `${settings.retryAfterSeconds}` } : undefined;
  const reply = replyFor(outcome, wait);
  // Before the reply, since a serverless host freezes after it.
  const watching = reply.status === 200 && outcome !== "unhandled" ? watchInbox(settings) : undefined;
  return watching?.then(() => reply) ?? reply;
}

/** Anything but lacre's own error came from the app's `clock` or headers object. */
function codeOf(error: unknown): WebhookError["code"] {
  return error instanceof WebhookError ? error.code : "option_invalid";
}
