import type { Notice } from "../contract/plan.ts";
import { listSome, quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";

/** A setting or an annotation, and the thing in the cloud that it names. */
export interface Reference {
  /** Starts a sentence, such as `subnet-id in [LoadBalancer]`. */
  readonly setting: string;
  readonly value: string;
}

/** Says that the cloud has no `kind` as named, and what to write instead. `label` tells IDs apart for a reader. */
export function missingName(
  { setting, value }: Reference,
  kind: string,
  choices: readonly { readonly value: string; readonly label?: string | null | undefined }[],
): Notice {
  const message = `${setting} is ${quote(value)}, but the cloud shows no such ${kind}.`;
  const values = [...new Set(choices.map((choice) => choice.value))];
  const shown = new Set(
    choices.map((choice) => quote(choice.value) + (choice.label ? ` (${choice.label})` : "")),
  );
  const labelled = choices.find(({ label }) => label === value);
  const hint = labelled
    ? `That is its name, and the setting takes its ID: ${quote(labelled.value)}.`
    : choices.length > 0
      ? `${didYouMean(value, values)}Remove the setting, or choose from: ${listSome([...shown])}.`
      : `Remove the setting, or create the ${kind} first.`;
  return { code: "name-not-found", message, hint };
}
