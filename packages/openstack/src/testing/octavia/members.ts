import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import type { Call, Scope } from "../cloud.ts";
import { type Cloud, NO_CONTENT, where } from "../cloud.ts";
import { lookUp, SUBNET } from "../neutron/resource.ts";
import { firstDuplicate, integerField, ipField, unwrap } from "../requests.ts";
import type { Job } from "./job.ts";
import { changeInPool } from "./providers.ts";
import type { FakeMember, FakePool } from "./records.ts";
import {
  commonFields,
  find,
  itemReply,
  listReply,
  MEMBER,
  newRecord,
  notFound,
  octaviaError,
  POOL,
  parse,
  purgeMember,
  referencesTo,
  resolve,
  type View,
} from "./resource.ts";

const changeable = commonFields.extend({
  weight: integerField(0, 256).optional(),
  backup: z.boolean().optional(),
  monitor_address: ipField.nullish(),
  monitor_port: integerField(1, 65_535).nullish(),
});

const newMember = changeable.extend({
  address: ipField,
  protocol_port: integerField(1, 65_535),
  subnet_id: z.string().nullish(),
});

const batchBody = z.object({ members: z.array(z.unknown()) });

type MemberFields = z.output<typeof newMember>;

/** What a batch update resets when it is left out. Names and tags are kept. */
const DEFAULTS = {
  weight: 1,
  backup: false,
  admin_state_up: true,
  monitor_address: null,
  monitor_port: null,
};

const view: View<FakeMember> = {
  kind: MEMBER,
  filters: ["address", "protocol_port", "subnet_id", "weight", "backup"],
};

const keyOf = ({ address, protocol_port }: MemberFields) => `ip ${address} on protocol_port ${protocol_port}`;

const membersOf = ({ cloud }: Scope, pool: FakePool) => resolve(cloud.state.members, pool.members);

function refuseDuplicates(members: readonly MemberFields[]): void {
  const duplicate = firstDuplicate(members.map(keyOf));
  if (duplicate) throw octaviaError(409, `Another member on this pool is already using ${duplicate}`);
}

function parseMember(scope: Scope, body: unknown): MemberFields {
  const fields = parse(scope, newMember, body);
  if (fields.subnet_id && !lookUp(scope, SUBNET, fields.subnet_id))
    throw octaviaError(400, `Subnet ${fields.subnet_id} not found.`);
  return fields;
}

export const parseMembers = (scope: Scope, bodies: readonly unknown[]) =>
  bodies.map((body) => parseMember(scope, body));

export function addMembers(
  job: Job,
  pool: FakePool,
  desired: readonly MemberFields[],
  needsRoom = true,
): FakeMember[] {
  refuseDuplicates([...membersOf(job.scope, pool), ...desired]);
  const operating_status = pool.healthmonitor_id ? "OFFLINE" : "NO_MONITOR";
  const added = desired.map((fields) =>
    job.create(MEMBER, {
      subnet_id: null,
      ...newRecord(job.scope, MEMBER, needsRoom),
      operating_status,
      vnic_type: "normal",
      ...DEFAULTS,
      ...fields,
    }),
  );
  job.set(pool, { members: [...pool.members, ...referencesTo(added)] });
  return added;
}

function removeMembers(job: Job, pool: FakePool, doomed: Iterable<FakeMember>): void {
  for (const member of doomed) job.remove(MEMBER, member, () => purgeMember(job.scope.cloud, pool, member));
}

/** Members are matched by address and port, and keep their IDs. */
function setMembers(job: Job, pool: FakePool, desired: readonly MemberFields[], keepsOthers: boolean): void {
  job.batchOf = pool;
  refuseDuplicates(desired);
  const unmatched = new Map(membersOf(job.scope, pool).map((member) => [keyOf(member), member]));
  const missing = desired.filter((fields) => !unmatched.has(keyOf(fields)));
  for (const fields of desired) {
    const member = unmatched.get(keyOf(fields));
    if (member) job.update(MEMBER, member, { ...DEFAULTS, ...fields });
    unmatched.delete(keyOf(fields));
  }
  if (keepsOthers)
    for (const item of unmatched.values()) job.tell(MEMBER, { action: "update", item, fields: item });
  else removeMembers(job, pool, unmatched.values());
  // The quota is checked against what the batch leaves, and only if that is more than before.
  addMembers(job, pool, missing, missing.length > (keepsOthers ? 0 : unmatched.size));
}

function findMember(call: Call, poolID: string, id: string): FakeMember {
  if (!find(call, POOL, poolID).members.some((member) => member.id === id)) throw notFound(MEMBER, id);
  return find(call, MEMBER, id);
}

function changeMembers<Result>(
  call: Call,
  poolID: string,
  write: (job: Job, pool: FakePool) => Result,
): Result {
  const pool = find(call, POOL, poolID);
  return changeInPool(call, pool, (job) => write(job, pool));
}

export const memberEndpoints: Endpoints<Call> = {
  "GET /lbaas/pools/:pool/members": (call, poolID) =>
    listReply(call, view, membersOf(call, find(call, POOL, poolID))),
  "POST /lbaas/pools/:pool/members"(call, poolID) {
    const fields = parseMember(call, unwrap(call.body, "member"));
    const [member] = changeMembers(call, poolID, (job, pool) => addMembers(job, pool, [fields]));
    return itemReply(call, view, find(call, MEMBER, member?.id), 201);
  },
  "PUT /lbaas/pools/:pool/members"(call, poolID) {
    const desired = parseMembers(call, parse(call, batchBody, call.body).members);
    const keepsOthers = call.query.get("additive_only")?.toLowerCase() === "true";
    changeMembers(call, poolID, (job, pool) => setMembers(job, pool, desired, keepsOthers));
    return { status: 202 };
  },
  "GET /lbaas/pools/:pool/members/:id": (call, poolID, id) =>
    itemReply(call, view, findMember(call, poolID, id)),
  "PUT /lbaas/pools/:pool/members/:id"(call, poolID, id) {
    const fields = parse(call, changeable, unwrap(call.body, "member"));
    const member = findMember(call, poolID, id);
    changeMembers(call, poolID, (job) => job.update(MEMBER, member, fields));
    return itemReply(call, view, member);
  },
  "DELETE /lbaas/pools/:pool/members/:id"(call, poolID, id) {
    const member = findMember(call, poolID, id);
    changeMembers(call, poolID, (job, pool) => removeMembers(job, pool, [member]));
    return NO_CONTENT;
  },
};

/** What the monitors would find out about the members at these addresses. */
export function setMembersHealthy({ state }: Cloud, addresses: readonly string[], healthy: boolean): void {
  for (const pool of where(state.pools, ({ healthmonitor_id }) => Boolean(healthmonitor_id)))
    for (const member of resolve(state.members, pool.members))
      if (addresses.includes(member.address)) member.operating_status = healthy ? "ONLINE" : "ERROR";
}
