import { type CloudError, isCloudError } from "../errors/cloud-error.ts";
import { requireProviderID } from "./parse.ts";

/** An ID, or why the text is none. */
export type SafeParseResult<ID> = { ok: true; value: ID } | { ok: false; error: CloudError };

/** Reads one cloud's providerIDs. Each method accepts `undefined`, as `spec.providerID` often is. */
export interface ProviderIDReader<ID> {
  /** Throws a `CloudError` that says what is wrong. */
  parse(text: string | undefined): ID;
  /** Never throws. */
  safeParse(text: string | undefined): SafeParseResult<ID>;
  /** Whether both name one machine, however each is spelled. False if either cannot be read. */
  same(a: string | undefined, b: string | undefined): boolean;
}

/** Builds a reader from `read`, which gets text without white space and throws a `CloudError`. */
export function createProviderIDReader<ID>(
  read: (text: string) => ID,
  isSameMachine: (a: ID, b: ID) => boolean,
): ProviderIDReader<ID> {
  const parse = (text: string | undefined) => read(requireProviderID(text));

  function safeParse(text: string | undefined): SafeParseResult<ID> {
    try {
      return { ok: true, value: parse(text) };
    } catch (error) {
      if (isCloudError(error)) return { ok: false, error };
      throw error;
    }
  }

  function same(a: string | undefined, b: string | undefined): boolean {
    const [first, second] = [safeParse(a), safeParse(b)];
    return first.ok && second.ok && isSameMachine(first.value, second.value);
  }

  return { parse, safeParse, same };
}
