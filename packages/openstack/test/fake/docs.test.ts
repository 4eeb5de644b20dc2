import { groupBy } from "@mooring/core/driver";
import { it } from "vitest";
import { expectGenerated, markdownTable } from "../../../../test/support/docs.ts";
import { FAILURES, lastName } from "../../../../test/support/tempest/failures.ts";
import { labPasses } from "../../../../test/support/tempest/runner.ts";
import { keystoneEndpoints } from "../../src/testing/keystone.ts";
import { ACTIONS } from "../../src/testing/nova/changes.ts";
import { SERVICES } from "../../src/testing/services.ts";

const code = (text: string) => `\`${text}\``;

/** One row for each collection, with the methods of each path below it. */
function rowsOf({ name, endpoints }) {
  const routes = Object.keys(endpoints).map((route) => {
    const [, method, collection, rest] = /^(\w+) ((?:\/lbaas|\/v3)?(?:\/[\w-]+)?)(.*)$/.exec(route);
    return { method, collection, rest: rest.replace(/:(\w+)/g, "{$1}") };
  });
  return [...groupBy(routes, ({ collection }) => [collection])].map(([collection, inIt]) => [
    name[0].toUpperCase() + name.slice(1),
    code(collection),
    [...groupBy(inIt, ({ rest }) => [rest])]
      .map(([rest, atIt]) =>
        [atIt.map(({ method }) => method).join(", "), rest && code(rest)].join(" ").trim(),
      )
      .join("; "),
  ]);
}

it("has current tables in the page of the fake OpenStack", async () => {
  const services = [{ name: "keystone", endpoints: keystoneEndpoints }, ...Object.values(SERVICES)];
  const count = services.flatMap(({ endpoints }) => Object.keys(endpoints)).length;
  const onLab = labPasses().map(lastName);
  const missed = onLab.filter((name) => name in FAILURES).length;
  await expectGenerated("fake-openstack.md", {
    coverage: [
      `The fake serves these ${count} operations.`,
      markdownTable(["Service", "Collection", "Methods, and paths below it"], services.flatMap(rowsOf)),
      `A server's actions are ${Object.keys(ACTIONS).map(code).join(", ")}.`,
    ].join("\n\n"),
    tempest: [
      `The lab is on record as passing ${onLab.length} tests, and the fake passes ${onLab.length - missed} of those. These are all that the fake fails:`,
      markdownTable(
        ["Test", "Among those", "Why the fake fails it"],
        Object.entries(FAILURES).map(([name, why]) => [code(name), onLab.includes(name) ? "yes" : "no", why]),
      ),
    ].join("\n\n"),
  });
});
