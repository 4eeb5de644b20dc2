import { canonicalIP, parseCIDR } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "./actions.ts";
import type { Project } from "./cloud.ts";
import { ApiError, limitExceeded, mustFind, refuseIfNameTaken } from "./errors.ts";
import {
  type ActionHandler,
  type Kind,
  newRecord,
  nothing,
  serverResource,
  setting,
  store,
  where,
} from "./kit.ts";
import type { FakeAction, FakeFirewall, Labels, ServerRecord } from "./records.ts";
import { idField, namedBody, parseBody, parseSelector, renaming } from "./requests.ts";

const MAX_FIREWALLS_PER_SERVER = 5;
const MAX_EFFECTIVE_RULES = 500;

const isNetwork = (text: string) => parseCIDR(text)?.cidr === text.replace(/^[^/]+/, canonicalIP);
const ranges = z
  .array(z.string().refine(isNetwork, "must be a CIDR range with no host bits set"))
  .max(100)
  .default([]);

function isPortRange(text: string): boolean {
  const [first = 0, last = first] = text.split("-").map(Number);
  return text === "any" || (/^\d+(-\d+)?$/.test(text) && first >= 1 && first <= last && last <= 65_535);
}

const rule = z
  .strictObject({
    description: z.string().max(255).nullable().default(null),
    direction: z.enum(["in", "out"]),
    protocol: z.enum(["tcp", "udp", "icmp", "esp", "gre"]),
    port: z
      .string()
      .refine(isPortRange, "must be a port, a range such as 80-85, or any")
      .nullable()
      .default(null),
    source_ips: ranges,
    destination_ips: ranges,
  })
  .refine(
    ({ direction, source_ips, destination_ips }) =>
      source_ips.length > 0 === (direction === "in") && destination_ips.length > 0 === (direction === "out"),
    "direction 'in' takes only source_ips, and 'out' only destination_ips",
  )
  .refine(
    ({ protocol, port }) => ["tcp", "udp"].includes(protocol) === (port !== null),
    "tcp and udp need a port, and other protocols take none",
  );

const rules = z
  .array(rule)
  .max(50)
  .refine(
    (all) =>
      all.flatMap((each) => [...each.source_ips, ...each.destination_ips]).length <= MAX_EFFECTIVE_RULES,
    `must have at most ${MAX_EFFECTIVE_RULES} ranges in all`,
  );

const target = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("server"), server: z.strictObject({ id: idField }) }),
  z.strictObject({
    type: z.literal("label_selector"),
    label_selector: z.strictObject({ selector: z.string().min(1) }),
  }),
]);

type Target = z.output<typeof target>;
type TargetChange = (firewall: Applied, target: Target, project: Project) => Effect;
type Applied = Pick<FakeFirewall, "id" | "selectors">;

const createBody = namedBody.extend({ rules: rules.default([]), apply_to: z.array(target).default([]) });
const rulesBody = z.strictObject({ rules });

export const firewalls: Kind<FakeFirewall> = {
  type: "firewall",
  records: (project) => project.firewalls,
  show,
  create(body, project) {
    const input = parseBody(createBody, body);
    refuseIfNameTaken(project.firewalls, input.name);
    check({ id: 0, selectors: [] }, input.apply_to, apply, project);
    const record = Object.assign(addFirewall(project, input), { rules: input.rules });
    return {
      record,
      actions: input.apply_to.map((each) => start("apply_firewall", record, each, apply, project)),
    };
  },
  update: renaming,
  lockedFor: ["update", "delete"],
  remove(firewall, project) {
    if (show(firewall, project).applied_to.length > 0)
      throw new ApiError("resource_in_use", "the firewall is still in use");
    return nothing;
  },
  actions: {
    apply_to_resources: forEachTarget("apply_firewall", "apply_to", apply),
    remove_from_resources: forEachTarget("remove_firewall", "remove_from", withdraw),
    set_rules({ project, resource, find }, body) {
      const input = parseBody(rulesBody, body);
      const prepare = () => setting(find(), input);
      return { actions: [project.runner.start({ command: "set_firewall_rules", resource, prepare })] };
    },
  },
};

export function addFirewall(project: Project, named: { name: string; labels?: Labels }): FakeFirewall {
  return store(project.firewalls, { ...newRecord(project, named), rules: [], selectors: [] });
}

type Guarded = Pick<ServerRecord, "firewalls" | "labels">;

/** Those that name the server, and those that select it. */
export function firewallsOf(server: Guarded, project: Project): FakeFirewall[] {
  return where(
    project.firewalls,
    ({ id, selectors }) =>
      server.firewalls.includes(id) || selectors.some((each) => parseSelector(each)(server.labels)),
  );
}

export function checkFirewallCount(server: Guarded, project: Project, added?: number): void {
  const ids = new Set([
    ...firewallsOf(server, project).map(({ id }) => id),
    ...(added === undefined ? [] : [added]),
  ]);
  if (ids.size > MAX_FIREWALLS_PER_SERVER) throw limitExceeded("firewalls_per_server");
}

function serversOf(target: Target, project: Project): ServerRecord[] {
  if (target.type === "label_selector") {
    const selects = parseSelector(target.label_selector.selector);
    return where(project.servers, ({ labels }) => selects(labels));
  }
  const server = project.servers.get(target.server.id);
  if (!server)
    throw new ApiError("firewall_resource_not_found", `server with ID '${target.server.id}' not found`);
  return [server];
}

function show({ selectors, ...firewall }: FakeFirewall, project: Project) {
  const asTarget = ({ id }: ServerRecord) => ({ type: "server", server: { id } });
  const named = where(project.servers, (server) => server.firewalls.includes(firewall.id)).map(asTarget);
  const selected = selectors.map((selector) => {
    const target = { type: "label_selector", label_selector: { selector } } as const;
    return { ...target, applied_to_resources: serversOf(target, project).map(asTarget) };
  });
  return { ...firewall, applied_to: [...named, ...selected] };
}

function apply(firewall: Applied, target: Target, project: Project): Effect {
  const servers = serversOf(target, project);
  const isApplied =
    target.type === "server"
      ? servers.some((server) => server.firewalls.includes(firewall.id))
      : firewall.selectors.includes(target.label_selector.selector);
  if (isApplied)
    throw new ApiError("firewall_already_applied", "the firewall is already applied to the resource");
  for (const server of servers) checkFirewallCount(server, project, firewall.id);
  if (target.type === "label_selector") return () => firewall.selectors.push(target.label_selector.selector);
  if (servers.some(({ ipv4, ipv6 }) => !ipv4 && !ipv6)) {
    throw new ApiError("private_net_only_server", "the server has no public interface");
  }
  return () => servers[0]?.firewalls.push(firewall.id);
}

function withdraw(firewall: Applied, target: Target, project: Project): Effect {
  if (target.type === "label_selector") {
    const index = firewall.selectors.indexOf(target.label_selector.selector);
    if (index >= 0) return () => firewall.selectors.splice(index, 1);
  } else {
    for (const server of serversOf(target, project)) {
      const index = server.firewalls.indexOf(firewall.id);
      if (index >= 0) return () => server.firewalls.splice(index, 1);
      if (firewallsOf(server, project).some(({ id }) => id === firewall.id)) {
        throw new ApiError(
          "firewall_managed_by_label_selector",
          "the firewall is applied by a label selector",
        );
      }
    }
  }
  throw new ApiError("firewall_resource_not_found", "the firewall is not applied to the resource");
}

/** One bad target refuses the whole request. */
function check(firewall: Applied, targets: readonly Target[], change: TargetChange, project: Project): void {
  if (new Set(targets.map((each) => JSON.stringify(each))).size < targets.length) {
    throw new ApiError("server_already_added", "a resource is listed more than once");
  }
  for (const each of targets) change(firewall, each, project);
}

function start(
  command: string,
  { id }: Applied,
  target: Target,
  change: TargetChange,
  project: Project,
): FakeAction {
  return project.runner.enqueue({
    command,
    resource: { id, type: "firewall" },
    related: serversOf(target, project).flatMap((server) => serverResource(server.id)),
    prepare: () => change(mustFind(project.firewalls, id, "firewall"), target, project),
  });
}

function forEachTarget(command: string, field: string, change: TargetChange): ActionHandler<FakeFirewall> {
  const schema = z.strictObject({ [field]: z.array(target) });
  return ({ project, resource, find }, body) => {
    const targets = parseBody(schema, body)[field] ?? [];
    project.runner.refuseIfBusy(resource);
    check(find(), targets, change, project);
    return { actions: targets.map((each) => start(command, find(), each, change, project)) };
  };
}
