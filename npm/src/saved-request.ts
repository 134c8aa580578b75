import { core } from "#backend";
import { type Body, bytesOf } from "./body.js";
import { callCore } from "./errors.js";
import { type SignedHeaders, signedHeaders } from "./headers.js";

const NEWLINE = 0x0a;

export interface SavedRequest {
  /** Each is empty if the capture lacks it. */
  headers: SignedHeaders & { "content-length": string };
  /** Empty if only headers were given. */
  body: Uint8Array;
}

/**
 * Reads a request that a person saved or pasted, for `diagnose`: raw HTTP, a curl command or a Lambda's
 * event; or headers alone, as any language prints them. Throws `header_invalid` if it cannot be read.
 */
export function readSavedRequest(capture: Body): SavedRequest {
  let rest = callCore(() => core.readSavedRequest(bytesOf(capture)));
  const line = () => {
    const end = rest.indexOf(NEWLINE);
    const text = new TextDecoder().decode(rest.subarray(0, end));
    rest = rest.subarray(end + 1);
    return text;
  };
  const headers = { ...signedHeaders(line(), line(), line()), "content-length": line() };
  return { headers, body: rest };
}
