/**
 * A dev server runs an edited module again and keeps the others, so a receiver from another file is
 * given the same patterns once more. This tells that from a pattern that is really given twice.
 */
export class HotReload {
  readonly #givenJustNow = new Set<string>();

  /** The index of the handler that this one replaces, among those of the `earlier` patterns; else -1. */
  replaced(pattern: string, earlier: string[]): number {
    const isReload = earlier.includes(pattern) && !this.#givenJustNow.has(pattern) && isDevelopment();
    this.#givenJustNow.add(pattern);
    Promise.resolve().then(() => this.#givenJustNow.delete(pattern));
    return isReload ? earlier.indexOf(pattern) : -1;
  }
}

function isDevelopment(): boolean {
  try {
    // Spelt in full, as bundlers replace these words.
    return process.env.NODE_ENV === "development";
  } catch {
    // There is no `process`, or no leave to read its variables.
    return false;
  }
}
