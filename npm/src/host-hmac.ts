// WebAssembly has no SHA instructions and WebCrypto does, so it hashes a large body four times as fast.

import { backend } from "#backend";
import { isWorkerd } from "./backend/workerd.js";
import type { Keyring, WasmKeyring } from "./core.js";

// Where the two take the same time. Node and browsers send each call to another thread, and workerd does not.
const HOST_HMAC_BYTES = isWorkerd ? 2048 : 32768;
const TAG_BYTES = 32;

// Keys and not promises of them: a Worker may not wait on a promise from another request.
const imported = new WeakMap<Keyring, CryptoKey[]>();

/** Whether WebCrypto should hash this body. A page without HTTPS has none. */
export function hostShouldHash(keyring: Keyring, body: Uint8Array): keyring is WasmKeyring {
  if (backend !== "wasm" || body.length < HOST_HMAC_BYTES || !globalThis.crypto?.subtle) return false;
  return imported.has(keyring) || (keyring as WasmKeyring).hmacKey(0) !== undefined;
}

/** Each key's HMAC, end to end, for the core to compare. The keyring is used only before the first wait. */
export async function hostTags(
  keyring: WasmKeyring,
  body: Uint8Array,
  ...headersAndTime: Parameters<WasmKeyring["signedPrefix"]>
): Promise<Uint8Array> {
  const prefix = keyring.signedPrefix(...headersAndTime);
  const content = new Uint8Array(prefix.length + body.length);
  content.set(prefix);
  content.set(body, prefix.length);
  const keys = imported.get(keyring) ?? (await importKeys(keyring));
  const tags = new Uint8Array(TAG_BYTES * keys.length);
  for (const [index, key] of keys.entries()) {
    tags.set(new Uint8Array(await crypto.subtle.sign("HMAC", key, content)), TAG_BYTES * index);
  }
  return tags;
}

async function importKeys(keyring: WasmKeyring): Promise<CryptoKey[]> {
  const importing: Promise<CryptoKey>[] = [];
  for (let key = keyring.hmacKey(0); key; key = keyring.hmacKey(importing.length)) {
    importing.push(crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]));
  }
  const keys = await Promise.all(importing);
  imported.set(keyring, keys);
  return keys;
}
