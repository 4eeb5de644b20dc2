import { it } from "vitest";
import { expectGenerated } from "./support/docs.ts";
import { readFromRoot } from "./support/manual.ts";

// conformance.test.ts runs the suite on that file.
it("docs/adding-a-cloud.md shows the example cloud's balancer driver as it is", async () => {
  const driver = readFromRoot("examples/third-cloud/balancers.ts");
  await expectGenerated("adding-a-cloud.md", { balancer: `\`\`\`ts\n${driver}\`\`\`` });
});
