import type { ConfigNotice } from "../contract/plan.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { count } from "../text/format.ts";

const MAX_SHOWN = 30;

/** Gathers what is wrong with a configuration, so that one run reports all of it. */
export class Problems {
  readonly warnings: ConfigNotice[] = [];
  readonly #errors: ConfigNotice[] = [];

  /** Whether an error has been noted about this, so that its consequences need no error of their own. */
  mentions(subject: RegExp): boolean {
    return this.#errors.some(({ message }) => subject.test(message));
  }

  error(message: string, hint: string, place?: string): void {
    this.#errors.push({ code: "invalid-config", message, hint, ...(place && { place }) });
  }

  warn(code: string, message: string, hint: string, place?: string): void {
    this.warnings.push({ code, message, hint, ...(place && { place }) });
  }

  /** Notes a `CloudError` instead of throwing it. */
  async attempt<T>(work: () => Promise<T> | T): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!isCloudError(error)) throw error;
      this.error(error.message, error.hint);
      return undefined;
    }
  }

  throwIfAny(): void {
    const [first] = this.#errors;
    if (!first) return;
    // The warnings go with them: a misspelt key is often why another is missing.
    const all = [...this.#errors, ...this.warnings];
    if (all.length === 1) throw invalidConfig(first.message, first.hint, first.place);
    const shown = all.slice(0, MAX_SHOWN);
    const lines = shown.map(({ message }) => `\n- ${message}`).join("");
    const hints = [...new Set(shown.map(({ hint }) => hint))].join(" ");
    const message = `The settings have ${count(all.length, "problem")}:${lines}`;
    throw new CloudError(message, { code: "invalid-config", hint: hints, problems: shown });
  }
}

/** An `invalid-config` error: what is wrong with a setting, and what to do about it. */
export function invalidConfig(message: string, hint: string, place?: string): CloudError {
  const code = "invalid-config";
  return new CloudError(message, {
    code,
    hint,
    problems: place ? [{ code, message, hint, place }] : undefined,
  });
}
