import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

const VERSION_PATHS = {
  identity: "",
  compute: "",
  network: "/v2.0",
  "load-balancer": "/v2.0/lbaas",
  "key-manager": "/v1",
};

type ServiceType = keyof typeof VERSION_PATHS;

/** Asks until `read` gives something. */
export async function until<T>(
  what: string,
  read: () => Promise<T | undefined | false>,
  timeoutMs = 240_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 10; Date.now() < deadline; pauseMs = Math.min(1_000, pauseMs * 2)) {
    const result = await read();
    if (result) return result;
    await setTimeout(pauseMs);
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A bare client that shares no code with the provider. */
export async function signIn(env: Record<string, string>) {
  const domain = { name: "Default" };
  const user = { name: env.OS_USERNAME, password: env.OS_PASSWORD, domain };
  const auth = {
    identity: { methods: ["password"], password: { user } },
    scope: { project: { name: env.OS_PROJECT_NAME, domain } },
  };
  const json = { "content-type": "application/json", accept: "application/json" };
  const login = await fetch(`${env.OS_AUTH_URL}/auth/tokens`, {
    method: "POST",
    headers: json,
    body: JSON.stringify({ auth }),
  });
  const { token } = await login.json();
  const headers = { ...json, "x-auth-token": login.headers.get("x-subject-token") ?? "" };
  const urlOf = (type: ServiceType) =>
    token.catalog
      .find((service) => service.type === type)
      .endpoints.find((endpoint) => endpoint.interface === "public").url + VERSION_PATHS[type];

  async function send(type: ServiceType, method: string, path: string, body?: unknown) {
    const reply = await fetch(urlOf(type) + path, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    return { status: reply.status, body: text ? JSON.parse(text) : undefined };
  }
  async function call(...request: Parameters<typeof send>) {
    const { status, body } = await send(...request);
    if (status >= 300) throw new Error(`${request[1]} ${request[2]}: ${status} ${JSON.stringify(body)}`);
    return body;
  }
  return { projectID: token.project.id, send, call };
}

/**
 * A project in the lab or in the fake, with a routed network that no other test uses.
 * `boot` makes a server on that network and gives its ID. `close` removes what the account has made.
 */
export async function openAccount(
  env: Record<string, string>,
  boot: (account, name: string, fields: object) => Promise<string>,
) {
  const { projectID, send, call } = await signIn(env);
  const list = async (type: ServiceType, path: string) =>
    Object.entries(await call(type, "GET", path)).find(([key]) => !key.endsWith("_links"))?.[1];
  const name = `test-${randomUUID().slice(0, 8)}`;
  const [external] = await list("network", "/networks?router:external=true");
  const { network } = await call("network", "POST", "/networks", { network: { name } });
  const { subnet } = await call("network", "POST", "/subnets", {
    subnet: { name, network_id: network.id, ip_version: 4, cidr: "10.20.0.0/24" },
  });
  const { router } = await call("network", "POST", "/routers", {
    router: { name, external_gateway_info: { network_id: external.id } },
  });
  await call("network", "PUT", `/routers/${router.id}/add_router_interface`, { subnet_id: subnet.id });
  const ids = {
    project: projectID,
    network: network.id,
    subnet: subnet.id,
    router: router.id,
    externalNetwork: external.id,
    externalSubnet: external.subnets[0],
  };
  const serverIDs = new Set<string>();

  async function bootServer(serverName: string, fields: object) {
    const id = await boot({ ids, call }, serverName, fields);
    serverIDs.add(id);
    const { server } = await until(`server ${serverName}`, async () => {
      const reply = await call("compute", "GET", `/servers/${id}`);
      return reply.server.status === "ACTIVE" && reply;
    });
    const [port] = await list("network", `/ports?device_id=${id}`);
    return {
      id,
      name: server.name,
      providerID: `openstack:///${id}`,
      address:
        port.fixed_ips.find(({ subnet_id }) => subnet_id === subnet.id)?.ip_address ??
        port.fixed_ips[0].ip_address,
      portID: port.id,
    };
  }

  async function removeServer(id: string) {
    serverIDs.delete(id);
    // A test may have deleted it through a provider.
    await send("compute", "DELETE", `/servers/${id}`);
    await until(
      `the deletion of server ${id}`,
      async () => (await send("compute", "GET", `/servers/${id}`)).status === 404,
    );
  }

  /** Gives the balancer once it is no longer pending, or `undefined` once it is gone. */
  async function settled(id: string) {
    const { body } = await until(`balancer ${id}`, async () => {
      const reply = await send("load-balancer", "GET", `/loadbalancers/${id}`);
      return !reply.body.loadbalancer?.provisioning_status.startsWith("PENDING") && reply;
    });
    return body.loadbalancer;
  }

  async function removeBalancer(id: string) {
    if (await settled(id)) await call("load-balancer", "DELETE", `/loadbalancers/${id}?cascade=true`);
    await settled(id);
  }

  const balancers = () => list("load-balancer", `/loadbalancers?vip_network_id=${network.id}`);

  /** Nova goes on listing a server as DELETED for a moment, while it gives back its allocations. */
  const servers = async () =>
    (await list("compute", "/servers/detail")).filter(({ status }) => status !== "DELETED");

  async function close() {
    for (const { id } of await list("network", `/floatingips?router_id=${router.id}`))
      await call("network", "DELETE", `/floatingips/${id}`);
    await Promise.all([
      ...(await balancers()).map(({ id }) => removeBalancer(id)),
      ...[...serverIDs].map(removeServer),
    ]);
    await call("network", "PUT", `/routers/${router.id}`, { router: { routes: [] } });
    for (const { id, device_owner } of await list("network", `/ports?device_id=${router.id}`)) {
      if (device_owner.includes("interface"))
        await call("network", "PUT", `/routers/${router.id}/remove_router_interface`, { port_id: id });
    }
    await call("network", "DELETE", `/routers/${router.id}`);
    await call("network", "DELETE", `/networks/${network.id}`);
  }

  const auth = { url: env.OS_AUTH_URL, username: env.OS_USERNAME, password: env.OS_PASSWORD, projectID };
  /** Settings for this account's network, with any `[LoadBalancer]` keys that a test needs. */
  const config = (loadBalancer = {}) => ({
    auth,
    region: env.OS_REGION_NAME,
    routes: { routerID: router.id },
    loadBalancer: { subnetID: subnet.id, floatingNetworkID: external.id, ...loadBalancer },
  });
  const cloudConf = (loadBalancerLines = "") =>
    `[Global]\nauth-url=${auth.url}\nusername=${auth.username}\npassword=${auth.password}\ntenant-id=${projectID}\ndomain-name=Default\nregion=${env.OS_REGION_NAME}\n` +
    `[Route]\nrouter-id=${router.id}\n[LoadBalancer]\nsubnet-id=${subnet.id}\nfloating-network-id=${external.id}\n${loadBalancerLines}\n`;

  return {
    env,
    ids,
    config,
    cloudConf,
    send,
    call,
    list,
    addServer: (serverName: string) => bootServer(serverName, {}),
    /** `fields` go into Nova's request, where the account is in the lab. */
    bootServer,
    removeServer,
    servers,
    balancers,
    settled,
    removeBalancer,
    close,
  };
}

export type Account = Awaited<ReturnType<typeof openAccount>>;
