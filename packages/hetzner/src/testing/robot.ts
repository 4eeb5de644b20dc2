import { randomBytes } from "node:crypto";
import { addressAt, cidrContains } from "@mooring/core/driver";
import {
  createRouter,
  type FakeClock,
  type FakeReply,
  type FakeRequest,
  Refusal,
} from "@mooring/core/testing";
import { rangeOf } from "./addresses.ts";
import type { AddedRobotServer, RobotServerSpec } from "./types.ts";

interface RobotServerRecord extends Required<Omit<RobotServerSpec, "id">> {
  readonly id: number;
}

const FIRST_NUMBER = 321;

/** The dedicated servers of the customer who owns the projects. */
export class RobotAccount {
  readonly user = "#ws+fake";
  readonly password = randomBytes(12).toString("hex");
  readonly servers = new Map<number, RobotServerRecord>();
  #serversAdded = 0;

  add(spec: RobotServerSpec): AddedRobotServer {
    const serial = ++this.#serversAdded;
    const {
      name,
      id = FIRST_NUMBER + serial - 1,
      state = "running",
      product = "AX41-NVMe",
      datacenter = "FSN1-DC10",
      ipv4 = addressAt(rangeOf("198.19.128.0/17"), serial),
      ipv6 = `2001:db8:3:${serial.toString(16)}::/64`,
    } = spec;
    if (this.servers.has(id)) throw new Error(`The fake already has a dedicated server with number ${id}`);
    this.servers.set(id, { id, name, state, product, datacenter, ipv4, ipv6 });
    return { id, name, providerID: `hrobot://${id}`, ipv4: ipv4 ?? undefined, ipv6: ipv6 ?? undefined };
  }

  update(id: number, { name, state }: Partial<Pick<RobotServerSpec, "name" | "state">>): void {
    const server = this.#server(id);
    this.servers.set(id, { ...server, name: name ?? server.name, state: state ?? server.state });
  }

  remove(id: number): void {
    this.servers.delete(this.#server(id).id);
  }

  owns(ip: string): boolean {
    return [...this.servers.values()].some(({ ipv4, ipv6 }) => ip === ipv4 || cidrContains(ipv6 ?? "", ip));
  }

  #server(id: number): RobotServerRecord {
    const server = this.servers.get(id);
    if (!server) throw new Error(`The fake has no dedicated server with number ${id}`);
    return server;
  }
}

export const ROBOT_PATH = "/robot";

const HOUR_MS = 3_600_000;
const MAX_FAILED_LOGINS = 3;
const BLOCK_MS = 600_000;

const STAGED_CODES = new Map([
  [401, "UNAUTHORIZED"],
  [403, "RATE_LIMIT_EXCEEDED"],
  [404, "NOT_FOUND"],
  [503, "SERVICE_UNAVAILABLE"],
]);

export function stagedRobotErrorBody(status: number): unknown {
  const code = STAGED_CODES.get(status) ?? "INTERNAL_ERROR";
  return { error: { status, code, message: code.replaceAll("_", " ").toLowerCase() } };
}

function refusal(status: number, code: string, message: string, more: object = {}): Refusal {
  return new Refusal({ status, body: { error: { status, code, message, ...more } } });
}

const serverNotFound = () => refusal(404, "SERVER_NOT_FOUND", "Server not found");

export function createRobotApi(account: RobotAccount, clock: FakeClock): (request: FakeRequest) => FakeReply {
  const checkLogin = loginCheck(account, clock);

  function serverWith(number = ""): RobotServerRecord {
    const server = account.servers.get(Number(number));
    if (!server) throw serverNotFound();
    return server;
  }

  const route = createRouter({
    [`GET ${ROBOT_PATH}/server`]: limited(200, clock, () => {
      if (account.servers.size === 0) throw serverNotFound();
      return [...account.servers.values()].map(showServer);
    }),
    [`GET ${ROBOT_PATH}/server/:number`]: limited(200, clock, (number) => showServer(serverWith(number))),
    [`GET ${ROBOT_PATH}/reset/:number`]: limited(500, clock, (number) => showReset(serverWith(number))),
  });

  return (request) => {
    checkLogin(request);
    return route(request);
  };
}

/** Three failed logins in a row shut the caller out for ten minutes, with the right password too. */
function loginCheck({ user, password }: RobotAccount, clock: FakeClock) {
  const expected = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  let failures = 0;
  let blockedUntil = 0;
  return ({ headers }: FakeRequest): void => {
    if (clock.now() < blockedUntil) throw new Refusal({ status: 403, body: "Forbidden" });
    failures = headers.authorization === expected ? 0 : failures + 1;
    if (failures === 0) return;
    if (failures % MAX_FAILED_LOGINS === 0) blockedUntil = clock.now() + BLOCK_MS;
    throw refusal(401, "UNAUTHORIZED", "Unauthorized");
  };
}

/** Each endpoint counts its own requests of the past hour. */
function limited(perHour: number, clock: FakeClock, show: (number?: string) => unknown) {
  let times: number[] = [];
  return (_: FakeRequest, number?: string): FakeReply => {
    times = times.filter((time) => clock.now() - time < HOUR_MS);
    if (times.length >= perHour) {
      const limit = { max_request: perHour, interval: HOUR_MS / 1000 };
      throw refusal(403, "RATE_LIMIT_EXCEEDED", "Rate limit exceeded", limit);
    }
    times.push(clock.now());
    return { status: 200, body: show(number) };
  };
}

function identityOf({ id, ipv4, ipv6 }: RobotServerRecord) {
  return { server_number: id, server_ip: ipv4, server_ipv6_net: ipv6?.split("/")[0] ?? null };
}

function showServer(record: RobotServerRecord) {
  const identity = identityOf(record);
  return {
    server: {
      ...identity,
      server_name: record.name,
      product: record.product,
      dc: record.datacenter,
      traffic: "unlimited",
      status: "ready",
      cancelled: false,
      ip: record.ipv4 ? [record.ipv4] : [],
      subnet: identity.server_ipv6_net ? [{ ip: identity.server_ipv6_net, mask: "64" }] : null,
    },
  };
}

function showReset(record: RobotServerRecord) {
  if (record.state === "no reset")
    throw refusal(404, "RESET_NOT_AVAILABLE", "The server has no reset option");
  return { reset: { ...identityOf(record), type: ["sw", "hw", "man"], operating_status: record.state } };
}
