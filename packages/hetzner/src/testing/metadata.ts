import { cidrContains } from "@mooring/core/driver";
import { createRouter, type FakeReply, type FakeRequest, Refusal } from "@mooring/core/testing";
import { gatewayOf, macOf } from "./addresses.ts";
import { datacenterOf } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import type { ServerAttachment, ServerRecord } from "./records.ts";

/** The real service knows its caller by address. Here the path says which server is asking. */
export const METADATA_PATH = "/metadata";

const BASE = `${METADATA_PATH}/:id/hetzner/v1`;
const NOT_FOUND = { status: 404, body: "Not Found" };

export function createMetadataService(project: Project): (request: FakeRequest) => FakeReply {
  function serverWith(id: string): ServerRecord {
    const server = project.servers.get(Number(id));
    if (!server) throw new Refusal(NOT_FOUND);
    return server;
  }

  return createRouter({
    [`GET ${BASE}/metadata`]: (_, id) => ({ status: 200, body: showDocument(serverWith(id)) }),
    [`GET ${BASE}/userdata`]: (_, id) => {
      const { user_data } = serverWith(id);
      return user_data ? { status: 200, body: user_data } : { status: 204 };
    },
    [`GET ${BASE}/metadata/public-keys`]: (_, id) => ({ status: 200, body: keysOf(serverWith(id)) }),
    [`GET ${BASE}/metadata/private-networks`]: (_, id) => {
      const entries = serverWith(id).private_net.map((each, i) => showAttachment(project, each, i + 1));
      return { status: 200, body: entries.join("") || "[]\n" };
    },
    [`GET ${BASE}/metadata/:field`]: (_, id, field) => {
      const value = fieldsOf(serverWith(id)).get(field);
      return value === undefined ? NOT_FOUND : { status: 200, body: String(value) };
    },
  });
}

function fieldsOf({ id, name, ipv4, location }: ServerRecord) {
  return new Map<string, string | number>([
    ["availability-zone", datacenterOf(location)],
    ["hostname", name],
    ["instance-id", id],
    ["local-ipv4", ""],
    ["public-ipv4", ipv4 ?? ""],
    ["region", location.network_zone],
  ]);
}

const PLAIN = /^(?!(true|false|null|yes|no|on|off)$)([a-z][\w.-]*|\d+(\.\d+){3})$/i;

/** Text that YAML would read as something else is quoted. */
const scalar = (value: string | number) => (PLAIN.test(String(value)) ? value : JSON.stringify(value));

const keysOf = ({ public_keys = [] }: ServerRecord) => JSON.stringify(public_keys);

function showDocument(server: ServerRecord): string {
  const lines = [...fieldsOf(server)].map(([field, value]) => `${field}: ${scalar(value)}`);
  // The real `vendor_data` is a quoted string over many lines, which defeats a reader that goes line by line.
  return [
    ...lines,
    `public-keys: ${keysOf(server)}`,
    'vendor_data: "#cloud-config\\n\\',
    '  hostname: other\\n"',
    "",
  ].join("\n");
}

function showAttachment(project: Project, { network: id, ip, alias_ips }: ServerAttachment, index: number) {
  const { name = "", ip_range = `${ip}/32`, subnets = [] } = project.networks.get(id) ?? {};
  const lines = [
    `ip: ${ip}`,
    `alias_ips: [${alias_ips.join(", ")}]`,
    `interface_num: ${index}`,
    `mac_address: ${macOf(ip)}`,
    `network_id: ${id}`,
    `network_name: ${scalar(name)}`,
    `network: ${ip_range}`,
    `subnet: ${subnets.find((subnet) => cidrContains(subnet.ip_range, ip))?.ip_range ?? ip_range}`,
    `gateway: ${gatewayOf(ip_range)}`,
  ];
  return `- ${lines.join("\n  ")}\n`;
}
