import { HEADER_NAMES } from "./generated/rules.js";

type Value = string | number | readonly string[] | null | undefined;

/** A request's headers, in any letter case: a plain object, a `Headers` or a `Map`. */
export type HeaderSource = { readonly [name: string]: Value } | Iterable<readonly [string, Value]> | SignedHeaders;

/** The three headers of a signed message. */
export type SignedHeaders = Record<(typeof HEADER_NAMES)[number][0], string>;

const [ID, TIMESTAMP, SIGNATURE] = HEADER_NAMES;

/** Each is empty if absent. */
export function readHeaders(headers: HeaderSource): [id: string, timestamp: string, signature: string] {
  // As Node gives them. A load of its own for each name is one that the engine can cache.
  const plain = headers as Partial<SignedHeaders> | null | undefined;
  const id = plain?.[ID[0]];
  const timestamp = plain?.[TIMESTAMP[0]];
  const signature = plain?.[SIGNATURE[0]];
  if (typeof id === "string" && typeof timestamp === "string" && typeof signature === "string") {
    return [id, timestamp, signature];
  }
  return [either(headers, ID), either(headers, TIMESTAMP), either(headers, SIGNATURE)];
}

export function signedHeaders(id: string, timestamp: string, signature: string): SignedHeaders {
  return { [ID[0]]: id, [TIMESTAMP[0]]: timestamp, [SIGNATURE[0]]: signature };
}

function either(headers: HeaderSource, names: readonly [string, string]): string {
  return readHeader(headers, names[0]) ?? readHeader(headers, names[1]) ?? "";
}

/** `name` is in lower case. */
export function readHeader(headers: HeaderSource, name: string): string | undefined {
  if (typeof headers !== "object" || headers === null) return undefined;
  const lookup = headers as Record<string, unknown>;
  const direct = typeof lookup.get === "function" ? lookup.get(name) : lookup[name];
  if (typeof direct === "string") return direct;
  // Only `Headers` answers null, and it has already tried every letter case.
  if (direct === null && typeof lookup.get === "function") return undefined;
  // `String` joins a list with commas.
  const value = direct ?? inAnyCase(headers, name);
  return value === undefined || value === null ? undefined : String(value);
}

function inAnyCase(headers: HeaderSource, name: string): unknown {
  if (Symbol.iterator in headers) {
    for (const pair of headers) if (isNamed(pair?.[0], name)) return pair[1];
  } else {
    for (const key in headers) if (isNamed(key, name)) return (headers as Record<string, unknown>)[key];
  }
  return undefined;
}

function isNamed(key: unknown, name: string): boolean {
  // The first letter rules out most names of the same length, with no new string.
  const isAlike =
    typeof key === "string" && key.length === name.length && (key.charCodeAt(0) | 32) === name.charCodeAt(0);
  return isAlike && key.toLowerCase() === name;
}
