/**
 * The steps of the lab benchmark as scripts that know the project and its IDs, check nothing and mark nothing.
 * Each sends only what its result needs, side by side wherever the result allows, and polls four times a second.
 */
import { setTimeout } from "node:timers/promises";
import { podRange } from "./report.ts";

const POLL_MS = 250;
/** As many as Mooring has in flight to one API. */
const AT_ONCE = 8;
const NODE_PORTS = new Map([
  [80, 30_080],
  [443, 30_443],
]);

async function sideBySide<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

export function bareRequests({ call }, ids) {
  const octavia = (method: string, path: string, body?: object) => call("load-balancer", method, path, body);
  const neutron = (method: string, path: string, body?: object) => call("network", method, path, body);
  const memberOf = ({ name, address }, protocol_port: number) => ({
    name,
    address,
    protocol_port,
    subnet_id: ids.subnet,
  });
  const addRoutes = (routes: object[]) =>
    neutron("PUT", `/routers/${ids.router}/add_extraroutes`, { router: { routes } });

  async function untilActive(id: string) {
    while (true) {
      await setTimeout(POLL_MS);
      const status = (await octavia("GET", `/loadbalancers/${id}`)).loadbalancer.provisioning_status;
      if (status === "ACTIVE") return;
      if (status === "ERROR") throw new Error(`The balancer ${id} is in ERROR.`);
    }
  }

  async function makeBalancer(servers) {
    const listeners = [...NODE_PORTS].map(([protocol_port, nodePort]) => ({
      protocol: "TCP",
      protocol_port,
      default_pool: {
        name: `pool-${protocol_port}`,
        protocol: "TCP",
        lb_algorithm: "ROUND_ROBIN",
        members: servers.map((server) => memberOf(server, nodePort)),
        healthmonitor: { type: "TCP", delay: 5, timeout: 3, max_retries: 1 },
      },
    }));
    const { loadbalancer } = await octavia("POST", "/loadbalancers", {
      loadbalancer: { name: "bare", vip_subnet_id: ids.subnet, listeners },
    });
    const floatingip = { floating_network_id: ids.externalNetwork, port_id: loadbalancer.vip_port_id };
    await Promise.all([neutron("POST", "/floatingips", { floatingip }), untilActive(loadbalancer.id)]);
    return loadbalancer;
  }

  async function makeGroup(servers) {
    const [{ security_group: group }, { ports }] = await Promise.all([
      neutron("POST", "/security-groups", { security_group: { name: "bare" } }),
      neutron("GET", `/ports?network_id=${ids.network}`),
    ]);
    const security_group_rules = [...NODE_PORTS.values()].map((port) => ({
      security_group_id: group.id,
      direction: "ingress",
      protocol: "tcp",
      port_range_min: port,
      port_range_max: port,
      remote_ip_prefix: "10.20.0.0/24",
    }));
    // The default egress rules would widen what the Nodes may send, so they go before any port has the group.
    await Promise.all([
      neutron("POST", "/security-group-rules", { security_group_rules }),
      ...group.security_group_rules.map(({ id }) => neutron("DELETE", `/security-group-rules/${id}`)),
    ]);
    const ofNodes = ports.filter(({ id }) => servers.some(({ portID }) => portID === id));
    await sideBySide(ofNodes, ({ id, security_groups }) =>
      neutron("PUT", `/ports/${id}`, { port: { security_groups: [...security_groups, group.id] } }),
    );
    return group;
  }

  return {
    async route(servers) {
      await Promise.all([call("compute", "GET", "/servers/detail"), neutron("GET", "/ports")]);
      await Promise.all([
        addRoutes(servers.map(({ address }, i) => ({ destination: podRange(i), nexthop: address }))),
        sideBySide([...servers.entries()], ([i, { portID }]) =>
          neutron("PUT", `/ports/${portID}`, {
            port: { allowed_address_pairs: [{ ip_address: podRange(i) }] },
          }),
        ),
      ]);
    },

    async createService(servers) {
      const [balancer, group] = await Promise.all([makeBalancer(servers), makeGroup(servers)]);
      return { balancer, group };
    },

    /** A Node brings only its name. Its port has the group before it becomes a member. */
    async addNode(name: string, i: number, { balancer, group }) {
      const [server] = (await call("compute", "GET", `/servers?name=^${name}$`)).servers;
      const [port] = (await neutron("GET", `/ports?device_id=${server.id}`)).ports;
      const address = port.fixed_ips[0].ip_address;
      async function join() {
        await neutron("PUT", `/ports/${port.id}`, {
          port: {
            security_groups: [...port.security_groups, group.id],
            allowed_address_pairs: [{ ip_address: podRange(i) }],
          },
        });
        for (const { protocol_port, default_pool_id } of balancer.listeners) {
          const member = memberOf({ name, address }, NODE_PORTS.get(protocol_port));
          await octavia("POST", `/pools/${default_pool_id}/members`, { member });
          await untilActive(balancer.id);
        }
      }
      await Promise.all([addRoutes([{ destination: podRange(i), nexthop: address }]), join()]);
    },
  };
}
