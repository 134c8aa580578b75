import { WebhookSetupError } from "./index.js";
import type { Receiver } from "./receiver/receiver.js";
import type { Foreign } from "./stores/store.js";

export interface PluginOptions {
  receiver: Receiver<Foreign, Foreign>;
  /** Under the plugin's `prefix`. Default `/`. */
  path?: string;
}

/**
 * Mounts a receiver: `app.register(webhooks, { receiver, path: "/hooks" })`.
 * The plugin is a scope of its own, so the rest of the app keeps its body parsers.
 */
export async function webhooks(scope: Foreign, { receiver, path = "/" }: PluginOptions): Promise<void> {
  if (typeof receiver?.replyToNode !== "function") {
    throw new WebhookSetupError(
      "option_invalid",
      "the plugin needs its options: app.register(webhooks, { receiver }).",
    );
  }
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", async (_request: unknown, stream: unknown) => stream);
  // fastify-raw-body would otherwise drain the stream before the handler has it.
  scope.all(path, { config: { rawBody: false } }, async (request: Foreign, response: Foreign) => {
    const reply = await receiver.replyToNode(request, request.body);
    return response.code(reply.status).headers(reply.headers).send(reply.body);
  });
}
