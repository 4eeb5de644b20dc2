import { it } from "vitest";
import { expectGenerated } from "./support/docs.ts";
import { readFromRoot } from "./support/manual.ts";

// conformance.test.ts runs the suite on that file.
it("docs/adding-a-cloud.md shows the example cloud's balancer driver as it is", async () => {
  const driver = readFromRoot("examples/third-cloud/balancers.ts");
  await expectGenerated("adding-a-cloud.md", { balancer: `\`\`\`ts\n${driver}\`\`\`` });
});

// The files import each other, so their blocks are named, which exempts them from being compiled alone.
it("docs/writing-a-controller.md shows the Drain example as it is", async () => {
  const blocks = ["drains.ts", "main.ts", "suite.ts"].map((file) => [
    file,
    `\`\`\`ts ${file}\n// ${file}\n${readFromRoot(`examples/drain/${file}`)}\`\`\``,
  ]);
  await expectGenerated("writing-a-controller.md", Object.fromEntries(blocks));
});

it("docs/balancer-owners.md shows the Gateway example as it is", async () => {
  const controller = readFromRoot("examples/gateway/controller.ts");
  await expectGenerated("balancer-owners.md", { controller: `\`\`\`ts\n${controller}\`\`\`` });
});

it("docs/other-languages.md shows the Python example as it is", async () => {
  const program = readFromRoot("examples/python/stage_fault.py");
  await expectGenerated("other-languages.md", { example: `\`\`\`python\n${program}\`\`\`` });
});
