import { coded } from "../errors.js";
import { FAULTS } from "../generated/rules.js";

type Method = (...args: unknown[]) => unknown;

/**
 * A client whose calls throw unless allowed. A handler may leave work running, as when one branch of
 * a `Promise.all` fails: its next statement would commit alone, or join another event's transaction.
 */
export function guarded<Client extends object>(
  client: Client,
  isAllowed: (method: string | symbol | undefined, args: unknown[]) => boolean,
): Client {
  const callAs = (name?: string | symbol) => (method: object, _: unknown, args: unknown[]) => {
    if (!isAllowed(name, args)) throw coded(FAULTS.transaction_over);
    return Reflect.apply(method as Method, client, args);
  };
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
