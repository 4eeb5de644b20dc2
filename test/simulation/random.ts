import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";

/** Mulberry32, whose whole state is one number. */
export function createRandom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  function fraction() {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), 1 | state);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), 61 | bits);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
  const between = (low: number, high: number) => low + Math.floor(fraction() * (high - low + 1));
  return {
    fraction,
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)],
  };
}

/** Makes the process's time and randomness follow from the seed, until the returned function is called. */
export function makeRepeatable(seed: number, now: () => number) {
  const { fraction, between } = createRandom(~seed);
  const real = { now: Date.now, random: Math.random, bytes: crypto.randomBytes, uuid: crypto.randomUUID };
  function install(sources: typeof real) {
    Date.now = sources.now;
    Math.random = sources.random;
    Object.assign(crypto, { randomBytes: sources.bytes, randomUUID: sources.uuid });
    syncBuiltinESMExports();
  }
  const bytes = (length: number) => Buffer.from(Array.from({ length }, () => between(0, 255)));
  const uuid = () =>
    bytes(15)
      .toString("hex")
      .replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
  install({ now, random: fraction, bytes, uuid });
  return () => install(real);
}
