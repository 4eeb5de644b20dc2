import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { readOptions } from "@mooring/core/driver";
import {
  type FakeReply,
  type FakeRequest,
  type FakeServer,
  Refusal,
  startFakeServer,
} from "@mooring/core/testing";
import {
  addNetwork,
  addServer,
  existing,
  explained,
  seed,
  serverWithID,
  statusOf,
  updateServer,
} from "./arrange.ts";
import { addSecret } from "./barbican.ts";
import { Cloud, DOMAIN, optionsSchema, type User, WRONG_PATH, where } from "./cloud.ts";
import { controlOf } from "./control.ts";
import { addImage } from "./glance.ts";
import { answerKeystone, authenticate, keystoneErrorBody } from "./keystone.ts";
import { startMetadataService } from "./metadata.ts";
import { addServerGroup } from "./nova/catalog.ts";
import { addKeyPair } from "./nova/key-pairs.ts";
import { flavorNamed, removeServer } from "./nova/servers.ts";
import { setMembersHealthy } from "./octavia/members.ts";
import { SERVICES } from "./services.ts";
import type { FakeOpenStack, FakeOpenStackEnv, FakeOpenStackOptions } from "./types.ts";

/**
 * Serves a stateful fake of Keystone, Nova, Neutron and Octavia on loopback.
 * No traffic flows, nobody is an admin, and endpoints that it lacks answer 501.
 *
 * @example
 * const fake = await startFakeOpenStack();
 * const { providerID } = fake.addServer({ name: "worker-1" });
 * // Point any OpenStack client at the variables in `fake.env`.
 * await fake.close();
 */
export async function startFakeOpenStack(options: FakeOpenStackOptions = {}): Promise<FakeOpenStack> {
  const { port, maxLogBytes, initialServers: specs = [], ...deployment } = options;
  const cloud = new Cloud(readOptions(optionsSchema, deployment));
  const { identities } = cloud;
  const ids = seed(cloud);
  const initialServers = specs.map((spec) => explained("add the server", () => addServer(cloud, spec)));
  const metadataServices = new Map<string, Promise<FakeServer>>();
  const server = await startFakeServer(
    {
      clock: cloud.clock,
      handle: (request) => answer(cloud, request),
      errorBody: (status, request) => errorBody(cloud, status, request),
      control: controlOf(cloud, () => fake),
    },
    { port, maxLogBytes },
  );
  cloud.url = server.url;

  /** Work that is already due must not see a change that comes after it. */
  function settled(): Cloud {
    cloud.pending.settle();
    return cloud;
  }
  const serverOf = (id: string) => serverWithID(settled(), id);
  const { id, name, secret } = identities.credential;

  const fake: FakeOpenStack = {
    ...server,
    env: envOf(cloud, identities.demo),
    otherEnv: envOf(cloud, identities.other),
    applicationCredential: { id, name, secret },
    trustID: identities.trust.id,
    ids,
    initialServers,
    get state() {
      return settled().state;
    },
    addNetwork: (spec) =>
      explained("add the network", () => addNetwork(settled(), spec, cloud.state.routers.get(ids.router))),
    addServer: (spec = {}) => explained("add the server", () => addServer(settled(), spec)),
    updateServer: (id, changes) =>
      explained("change the server", () => updateServer(cloud, serverOf(id), changes)),
    removeServer: (id) => removeServer(cloud, serverOf(id)),
    setState(id, state) {
      const status = statusOf(state);
      Object.assign(
        serverOf(id),
        { status, task: null },
        !["BUILD", "ERROR"].includes(status) && { launched: true },
      );
    },
    setHealthy(id, healthy) {
      const { id: serverID } = serverOf(id);
      const ports = [...cloud.state.ports.values()].filter(({ device_id }) => device_id === serverID);
      setMembersHealthy(
        cloud,
        ports.flatMap(({ fixed_ips }) => fixed_ips.map(({ ip_address }) => ip_address)),
        healthy,
      );
    },
    setCellDown(id, down = true) {
      serverOf(id).cellDown = down;
    },
    failNextBuild: (failure = {}) => void cloud.buildFailures.push(failure),
    addFlavor: ({ name, ...sizes }) => Object.assign(flavorNamed(cloud, name), sizes),
    addImage: (image) => addImage(cloud, image),
    addKeyPair: (name) =>
      void addKeyPair({ cloud, projectID: ids.project }, name, `ssh-ed25519 ${btoa(randomUUID())}`),
    addServerGroup: ({ name, policy = "anti-affinity" }) =>
      addServerGroup({ cloud, projectID: ids.project }, { name, policy }),
    removeFlavor(wanted) {
      const [flavor] = where(cloud.flavors, ({ id, name }) => wanted === id || wanted === name);
      cloud.flavors.delete(existing(flavor, "flavor", wanted, "Name one that a server was added with.").id);
    },
    revokeTokens: () => identities.tokens.clear(),
    setPassword: (password, user = "demo") => identities.setPassword(identities[user], password),
    failNextBalancer() {
      cloud.balancerFailures += 1;
    },
    failNextPart(kind, action = "create") {
      cloud.partFailures.push({ kind, action });
    },
    raceNextPortUpdate: (rivalGroups) => cloud.portRaces.stage(rivalGroups),
    setQuota(resource, limit) {
      cloud.quotas.set(resource, limit);
    },
    addSecret: (kind = "container", { usable = true } = {}) =>
      addSecret({ cloud, projectID: ids.project }, kind, usable),
    removeSecret(reference) {
      const key = [...cloud.secrets.keys()].find((other) => reference.endsWith(other));
      cloud.secrets.delete(existing(key, "secret", reference, "Pass what addSecret gave."));
    },
    async metadataURL(id) {
      const service = metadataServices.get(id) ?? startMetadataService(cloud, serverOf(id).id);
      metadataServices.set(id, service);
      return (await service).url;
    },
    advance(ms) {
      server.advance(ms);
      settled();
    },
    async close() {
      const servers = [server, ...(await Promise.all(metadataServices.values()))];
      await Promise.all(servers.map((open) => open.close()));
    },
  };
  return fake;
}

function envOf(cloud: Cloud, user: User): FakeOpenStackEnv {
  return {
    OS_AUTH_URL: `${cloud.url}/identity/v3`,
    OS_IDENTITY_API_VERSION: "3",
    OS_USERNAME: user.name,
    OS_PASSWORD: user.password,
    OS_USER_DOMAIN_NAME: DOMAIN.name,
    OS_PROJECT_NAME: user.project.name,
    OS_PROJECT_DOMAIN_NAME: DOMAIN.name,
    OS_REGION_NAME: cloud.options.region,
  };
}

/** What every request passes through: pending work, the choice of service, the token and the request ID. */
function answer(cloud: Cloud, request: FakeRequest): FakeReply {
  cloud.pending.settle();
  const reply = orRefusal(() => dispatch(cloud, request));
  // Clients show an error's message only if it comes in the service's own form.
  const lacks = reply.status === 501 && typeof reply.body === "string" && reply.body;
  return {
    status: reply.status,
    body: lacks ? errorBody(cloud, 501, request, lacks) : reply.body,
    headers: { ...reply.headers, "x-openstack-request-id": `req-${randomUUID()}` },
  };
}

function errorBody(
  cloud: Cloud,
  status: number,
  { path }: FakeRequest,
  message = STATUS_CODES[status] ?? "Error",
): unknown {
  const service = serviceAt(cloud, splitFirst(path)[0]);
  return service && status !== 401 ? service.errorBody(status, message) : keystoneErrorBody(status, message);
}

/** The login, and the documents that list a service's versions. */
const NEEDS_NO_TOKEN = /^(\/[\w-]+)?(\/v[\d.]+(\/auth\/tokens)?)?\/?$/;

function dispatch(cloud: Cloud, request: FakeRequest): FakeReply {
  const [type, versionedPath] = splitFirst(request.path.replace(/\/$/, ""));
  const isPublic =
    (type === "identity" || type === "v3" || serviceAt(cloud, type)) && NEEDS_NO_TOKEN.test(request.path);
  if (request.standIn && !isPublic) authenticate(cloud, request);
  if (type === "identity") return answerKeystone(cloud, { ...request, path: versionedPath });
  // Some clients take Keystone to have its host to itself.
  if (type === "v3") return answerKeystone(cloud, request);
  const service = serviceAt(cloud, type);
  if (!service) return request.standIn?.() ?? WRONG_PATH;
  const document = request.method === "GET" && service.discover(cloud, versionedPath);
  if (document) return request.standIn?.() ?? document;
  const [version, path] = splitFirst(versionedPath);
  if (!service.versions.includes(version)) return request.standIn?.() ?? WRONG_PATH;
  const projectID = authenticate(cloud, request).project?.id ?? "";
  return service.answer({ cloud, projectID, ...request, path, url: cloud.url + request.path });
}

function serviceAt(cloud: Cloud, segment: string) {
  const type = cloud.options.services.find((offered) => offered === segment);
  return type && SERVICES[type];
}

function splitFirst(path: string): [segment: string, rest: string] {
  const segment = path.split("/")[1] ?? "";
  return [segment, path.slice(segment.length + 1)];
}

function orRefusal(attempt: () => FakeReply): FakeReply {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    throw error;
  }
}
