const MS_PER_UNIT: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  "\u00b5s": 1e-3,
  "\u03bcs": 1e-3,
  ms: 1,
  s: 1_000,
  m: 60_000,
  h: 3_600_000,
};

const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|[u\u00b5\u03bc]s|ms|s|m|h)/gy;

/** Go counts nanoseconds in a signed 64-bit integer. */
const LONGEST_MS = 2 ** 63 / 1e6;

/** Milliseconds of a duration as Go's `time.ParseDuration` reads it (`1m30s`), or `undefined` if it would not. */
export function parseGoDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, "");
  if (unsigned === "0") return 0;
  let length = 0;
  let ms = 0;
  for (const [term, amount, unit = ""] of unsigned.matchAll(TERM)) {
    length += term.length;
    ms += Number(amount) * (MS_PER_UNIT[unit] ?? 0);
  }
  if (length === 0 || length < unsigned.length || ms > LONGEST_MS) return undefined;
  // Whole nanoseconds, so that `4.35m` is not a hair under 261 seconds.
  const rounded = Math.round(ms * 1e6) / 1e6;
  return text.startsWith("-") ? 0 - rounded : rounded;
}

/** A boolean as Go's `strconv.ParseBool` reads it, or `undefined` if it would not. */
export function parseGoBoolean(text: string): boolean | undefined {
  if (["1", "t", "T", "true", "TRUE", "True"].includes(text)) return true;
  return ["0", "f", "F", "false", "FALSE", "False"].includes(text) ? false : undefined;
}
