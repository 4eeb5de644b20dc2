import { annotationKey } from "@mooring/core/driver";
import { it } from "vitest";
import { expectGenerated, markdownTable } from "../../../test/support/docs.ts";
import { STATUSES } from "../src/instances/server.ts";
import { ANNOTATIONS } from "../src/load-balancer/annotations.ts";
import { FEATURES } from "../src/load-balancer/desired/features.ts";

const code = (text: string) => `\`${text}\``;

const FEATURE_NAMES = {
  timeouts: "Listener time-outs",
  tags: "Tags, and so sharing",
  flavors: "Flavors",
  allowedCIDRs: "Source ranges",
  availabilityZones: "Availability zones",
  httpMonitorOnUDP: "HTTP monitors on UDP ports",
  proxyV2: "PROXY v2",
  sctp: "SCTP",
  additionalVIPs: "An address of each family",
  rangesOfBothFamilies: "Source ranges of both families",
};

it("has current tables in the OpenStack pages", async () => {
  const states = Object.entries(STATUSES).map(([state, words]) => [code(state), words.map(code).join(", ")]);
  await expectGenerated("openstack.md", { states: markdownTable(["`state`", "Nova's status"], states) });
  await expectGenerated("openstack-balancers.md", {
    annotations: markdownTable(
      ["Annotation", "Takes", "Without it", "Meaning"],
      Object.entries(ANNOTATIONS.rows).map(([name, row]) => [
        code(annotationKey({ prefix: "" }, name)),
        row.type.accepts,
        row.absent,
        row.meaning,
      ]),
    ),
    features: markdownTable(
      ["Feature", "Octavia API", "On OVN"],
      Object.entries(FEATURES).map(([name, { since, onOVN }]) => [
        FEATURE_NAMES[name],
        since,
        onOVN ? "yes" : "no",
      ]),
    ),
  });
});
