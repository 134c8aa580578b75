type Method = (...args: unknown[]) => unknown;

/** Throws, and tells the app's owner. */
export type Refuse = () => never;

/**
 * A client whose calls are refused unless allowed. A handler may leave work running, as when one branch
 * of a `Promise.all` fails: its next statement would commit alone, or join another event's transaction.
 */
export function guarded<Client extends object>(
  client: Client,
  isAllowed: (method: string | symbol | undefined, args: unknown[]) => boolean,
  refuse: Refuse,
): Client {
  const callAs = (name?: string | symbol) => (method: object, _: unknown, args: unknown[]) =>
    isAllowed(name, args) ? Reflect.apply(method as Method, client, args) : refuse();
  return new Proxy<Client>(client, {
    apply: callAs(),
    get(_, name) {
      const member = Reflect.get(client, name);
      return typeof member === "function" && name !== "constructor"
        ? new Proxy(member, { apply: callAs(name) })
        : member;
    },
  });
}
