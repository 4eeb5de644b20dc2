const MAX_QUOTED = 120;

/** Someone else's text, made fit for a one-line message. */
export function quote(text: string): string {
  return JSON.stringify(truncate(text, MAX_QUOTED));
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most = 5): string {
  const hidden = items.length - most;
  return items.slice(0, most).join(", ") + (hidden > 0 ? ` and ${hidden} more` : "");
}

/** `1 target`, `2 targets`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A time as Kubernetes writes it, in whole seconds. */
export const timestamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, "");
