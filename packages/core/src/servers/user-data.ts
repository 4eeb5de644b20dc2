import { CloudError } from "../errors/cloud-error.ts";

/** A shorter match is as likely a word of the cloud's own. */
const SHORTEST_ECHO = 8;

/**
 * Takes user data out of a cloud's message. A cloud may quote only a part of it, escaped or encoded, so every run of
 * characters goes that is also in one of its spellings.
 */
export function redactUserData(text: string, userData: string | undefined): string {
  if (!userData) return text;
  const spellings = [
    userData,
    userData.replace(/\s+/g, " "),
    JSON.stringify(userData),
    Buffer.from(userData).toString("base64"),
  ];
  const width = Math.min(SHORTEST_ECHO, userData.length);
  const runs = new Set(spellings.flatMap((spelling) => runsOf(spelling, width)));
  let redacted = "";
  let hiddenUntil = -1;
  for (let i = 0; i < text.length; i++) {
    if (runs.has(text.slice(i, i + width))) {
      if (i > hiddenUntil) redacted += "[user data]";
      hiddenUntil = i + width;
    }
    if (i >= hiddenUntil) redacted += text[i];
  }
  return redacted;
}

function runsOf(text: string, width: number): string[] {
  return Array.from({ length: text.length - width + 1 }, (_, i) => text.slice(i, i + width));
}

/** The same error with another message. The cause and the stack are dropped, since they repeat the old one. */
export function reworded(error: CloudError, message: string): CloudError {
  const { code, hint, retryable, retryAfterMs, status, cloudCode, mayHaveApplied } = error;
  return new CloudError(message, { code, hint, retryable, retryAfterMs, status, cloudCode, mayHaveApplied });
}
