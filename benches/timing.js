const ROUNDS = 25;
const ROUND_MILLIS = 10;

/** V8 optimises a function only after some thousands of calls. */
const WARM_UP_ROUNDS = 20;

/** Nanoseconds for one run of each case, in each round. A round takes the cases in turn. */
export async function timeCases(cases, overheadMillis = 0) {
  const millisOf = async (run, times) => {
    const start = performance.now();
    await run(times);
    return performance.now() - start - overheadMillis;
  };
  const timed = [];
  for (const [name, run] of Object.entries(cases)) {
    let times = 1;
    // Twice, since the first pass is also the warm-up.
    for (let pass = 0; pass < 2; pass++) while ((await millisOf(run, times)) < ROUND_MILLIS) times *= 2;
    timed.push({ name, run, times, rounds: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, times, rounds } of timed) rounds.push(((await millisOf(run, times)) * 1e6) / times);
  }
  return Object.fromEntries(timed.map(({ name, rounds }) => [name, rounds]));
}

export const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

/** Requests a second for each case, in each round. A round takes the cases in turn, each on new requests. */
export async function ratesOf(cases, newRequest, atOnce = 1, perRound = 160, rounds = 15) {
  const rates = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      const rate = await rateOf(run, Array.from({ length: perRound }, newRequest), atOnce);
      if (round >= 0) rates[name].push(rate);
    }
  }
  return rates;
}

/** How many of these requests are run in a second. */
export async function rateOf(run, requests, atOnce) {
  const [waiting, start] = [requests.values(), performance.now()];
  const work = async () => {
    for (const request of waiting) await run(request);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return (1000 * requests.length) / (performance.now() - start);
}
