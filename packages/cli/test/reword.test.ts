import { expect, it } from "vitest";
import { reword, rewordAll } from "../src/reword.ts";

it.each([
  ['Or set adopt: ["default/web"], and wait.', "Or set --adopt=default/web, and wait."],
  ['Set applyHeld: ["*"].', "Set --apply-held='*'."],
  ['Set clusterCIDRs: ["10.0.0.0/8", "fd00::/56"].', "Set --cluster-cidr=10.0.0.0/8,fd00::/56."],
  ["Set trustScope: true, or set deleteNodes: false.", "Set --trust-scope, or set --delete-nodes=false."],
  ['Set clusterName: "Ann\'s clusterID".', "Set --cluster-name='Ann'\\''s clusterID'."],
  [
    "Set deletionGraceMs: 500 or raise http.timeoutMs.",
    "Set --deletion-grace-period=500ms or raise --cloud-request-timeout.",
  ],
  ["Ranges outside clusterCIDRs: 10.0.0.0/8.", "Ranges outside --cluster-cidr: 10.0.0.0/8."],
  ['Set nodeSelector: "pool=a".', "Set --node-selector='pool=a'."],
  [
    "Invalid options: clusterID: too long; adopt.0: expected namespace/name.",
    "Invalid options: --cluster-id: too long; --adopt: expected namespace/name.",
  ],
])("rewords %s", (text, expected) => {
  expect([reword(text), reword(expected)]).toEqual([expected, expected]);
});

it.each([
  'The balancer "set trustScope: true" and the server "a \\" clusterID b" differ.',
  "Its last warning is Failed: “Set clusterID first.”",
  "Cannot read /etc/clusterID/clusterName, clusterID.conf or example.com/trustScope.",
  "Service a/adopt asks for the loadBalancerClass x, and we adopt it: its name: 7 stays.",
  "Invalid Service: name: expected a string.",
])("leaves alone %s", (text) => {
  expect(reword(text)).toBe(text);
});

it("rewords only the prose of a result", () => {
  const plan = (hint) => [{ edits: [{ to: "clusterID" }], error: { code: "clusterID", hint } }];
  expect(rewordAll(plan("Set clusterID."))).toEqual(plan("Set --cluster-id."));
});
