import { expect, test } from "vitest";
import { z } from "zod";
import { readSpec, skipWithoutSpecs } from "../../../../test/support/specs.ts";
import { tokenReply } from "../../src/api/keystone.ts";
import { NEUTRON } from "../../src/api/neutron.ts";
import { FLAVOR_DETAILS, SERVERS } from "../../src/api/nova.ts";
import { createdReply, membersOf, OCTAVIA, statusReply } from "../../src/api/octavia.ts";

const inVersions = (versions, ...names) =>
  versions.flatMap((version) => names.map((name) => `nova/servers/${version}${name}`));
const replies = (prefix, ...verbs) => verbs.map((verb) => `${prefix}-${verb}-response`);

const RECORDS = [
  [SERVERS, inVersions(["", "v2.47/", "v2.69/", "v2.100/"], "server-get-resp", "servers-details-resp")],
  [SERVERS, ["nova/servers/v2.90/server-get-resp"]],
  [
    FLAVOR_DETAILS,
    [
      "nova/flavors/flavor-get-resp",
      "nova/flavors/flavors-detail-resp",
      "nova/flavors/v2.102/flavor-get-resp",
    ],
  ],
  [
    NEUTRON.ports,
    [
      ...replies("neutron/ports/port", "show", "update"),
      "neutron/ports/ports-list-response",
      "neutron/trunks/trunk-details-show-response",
    ],
  ],
  [NEUTRON.networks, ["neutron/networks/network-show-response", "neutron/networks/networks-list-response"]],
  [NEUTRON.subnets, ["neutron/subnets/subnet-show-response", "neutron/subnets/subnets-list-response"]],
  [
    NEUTRON.routers,
    [
      ...replies("neutron/routers/router", "show", "update", "add-extraroutes", "remove-extraroutes"),
      "neutron/routers/routers-list-response",
    ],
  ],
  [
    NEUTRON.floatingIPs,
    [
      ...replies("neutron/floatingips/floatingip", "create", "show", "update"),
      "neutron/floatingips/floating-ips-list-response",
    ],
  ],
  [NEUTRON.groups, replies("neutron/security-groups/security", "group-create", "groups-list")],
  [NEUTRON.rules, replies("neutron/security-groups/security-group", "rule-create", "rules-list")],
  [
    OCTAVIA.balancers,
    [
      ...replies("octavia/loadbalancer", "create", "full-create", "show"),
      "octavia/loadbalancers-list-response",
    ],
  ],
  [OCTAVIA.listeners, [...replies("octavia/listener", "create", "show"), "octavia/listeners-list-response"]],
  [OCTAVIA.pools, [...replies("octavia/pool", "create", "show"), "octavia/pools-list-response"]],
  [
    OCTAVIA.monitors,
    [...replies("octavia/healthmonitor", "create", "show"), "octavia/healthmonitors-list-response"],
  ],
  [membersOf("pool"), ["octavia/member-create-response", "octavia/members-list-response"]],
];

test.for(RECORDS.flatMap(([kind, samples]) => samples.map((sample) => [sample, kind])))(
  "our schema reads the records of %s",
  ([sample, { one, many, schema }], context) => {
    skipWithoutSpecs(context);
    const document = readSpec(`openstack/${sample}.json`);
    const records = document[many] ?? [document[one]];
    expect(z.array(schema).min(1).safeParse(records).error?.issues).toBeUndefined();
  },
);

test.for([
  ["keystone/auth/responses/project-scoped-password", tokenReply],
  ["keystone/auth/responses/unscoped-password", tokenReply],
  ["keystone/admin/auth-application-credential-response", tokenReply],
  ["keystone/admin/auth-password-project-scoped-response", tokenReply],
  ["octavia/loadbalancer-status-response", statusReply],
  ["octavia/loadbalancer-full-create-response", createdReply],
])("our schema reads %s", ([sample, schema], context) => {
  skipWithoutSpecs(context);
  expect(schema.safeParse(readSpec(`openstack/${sample}.json`)).error?.issues).toBeUndefined();
});
