import { expect, it } from "vitest";
import { readFromRoot } from "../../../test/support/manual.ts";
import { RETRYABLE_BY_CODE } from "../src/errors/cloud-error.ts";

it("docs/codes.md says rightly which errors are retryable", () => {
  const rows = [...readFromRoot("docs/codes.md").matchAll(/^\| `(.+?)` \| (yes|no) \|/gm)];
  expect(Object.fromEntries(rows.map(([, code, answer]) => [code, answer === "yes"]))).toEqual(
    RETRYABLE_BY_CODE,
  );
});
