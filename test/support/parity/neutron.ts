import { type Probe, UNKNOWN_ID } from "./probe.ts";

export async function probeNeutron(probe: Probe) {
  const { neutron, ids, fact } = probe;
  const { port } = await neutron("create port", 201, "POST /ports", {
    port: {
      name: "Parity",
      network_id: ids.network,
      tags: ["dropped"],
      fixed_ips: [{ ip_address: "10.20.0.9" }],
    },
  });
  try {
    fact("tags of a new port", port.tags, []);
    await probeReads(probe, port);
    await probePort(probe, port);
    await probeGroups(probe, port);
    await probeFloatingIPs(probe, port);
  } finally {
    await neutron("delete port", 204, `DELETE /ports/${port.id}`);
  }
}

async function probeReads({ neutron, ids, asStranger, unlessZed }: Probe, port) {
  const list = `GET /ports?network_id=${ids.network}`;
  await neutron("network", 200, `GET /networks/${ids.network}`);
  await neutron("subnet", '200 "start":"10.20.0.2","end":"10.20.0.254"', `GET /subnets/${ids.subnet}`);
  await neutron("external network", `200 ${ids.externalSubnet}`, `GET /networks/${ids.externalNetwork}`);
  await neutron(
    "external subnet",
    unlessZed(`200 ${ids.externalSubnet}`, '200 "subnets":[]'),
    `GET /subnets?network_id=${ids.externalNetwork}`,
  );
  await neutron("router's ports", 200, `GET /ports?device_id=${ids.router}`);
  await neutron("extension", 200, "GET /extensions/extraroute");
  await neutron("unknown extension", 404, "GET /extensions/none");
  await neutron("unknown port", "404 PortNotFound", `GET /ports/${UNKNOWN_ID}`);
  await neutron(
    "another project's router",
    "404 RouterNotFound",
    `GET /routers/${ids.router}`,
    undefined,
    asStranger,
  );
  await neutron("whole name in any case", `200 ${port.id}`, `${list}&name=PARITY`);
  await neutron("part of a name", "200 []", `${list}&name=Par`);
  await neutron("ports without a device", `200 ${port.id}`, `${list}&device_id=&fields=id&fields=name`);
  await neutron("port by address", `200 ${port.id}`, `${list}&fixed_ips=ip_address=10.20.0.9&fields=id`);
  await neutron("unknown port filter", "400 HTTPBadRequest", `${list}&colour=red`);
  await neutron("no limit", `200 ${port.id}`, `${list}&name=Parity&limit=0`);
  await neutron("unknown port marker", "404 PortNotFound", `${list}&limit=1&marker=${UNKNOWN_ID}`);
  const page = await neutron("full last page of ports", "200 name=Parity", `${list}&name=Parity&limit=1`);
  const next = page.ports_links.find(({ rel }) => rel === "next");
  await neutron("page after the last port", "200 []", `GET /ports${new URL(next.href).search}`);
  await neutron("network in use", "409 NetworkInUse", `DELETE /networks/${ids.network}`);
  await neutron("subnet in use", "409 SubnetInUse", `DELETE /subnets/${ids.subnet}`);
  await neutron("overlapping subnet", "400 InvalidInput", "POST /subnets", {
    subnet: { network_id: ids.network, ip_version: 4, cidr: "10.20.0.0/25" },
  });
}

async function probePort({ neutron, ids }: Probe, { id, mac_address }) {
  const update = (label, expected, port) => neutron(label, expected, `PUT /ports/${id}`, { port });
  const pairs = (...indexes) => ({
    allowed_address_pairs: indexes.map((i) => ({ ip_address: `10.244.${i}.0/24` })),
  });
  const at = (ip_address) => ({ port: { network_id: ids.network, fixed_ips: [{ ip_address }] } });
  await neutron("address in use", "409 IpAddressAlreadyAllocated", "POST /ports", at("10.20.0.9"));
  await neutron("address of no subnet", "400 InvalidIpForNetwork", "POST /ports", at("10.21.0.9"));
  await update("unknown port field", "400 HTTPBadRequest", { colour: "red" });
  await update("read-only field", "400 HTTPBadRequest", { status: "ACTIVE" });
  await update("address pair", `200 "mac_address":"${mac_address}","ip_address"`, pairs(1));
  await update("duplicate pair", "400 DuplicateAddressPairInRequest", pairs(1, 1));
  await update("eleventh pair", "400 AllowedAddressPairExhausted", pairs(...Array(11).keys()));
  await update("groups without port security", "409 PortSecurityPortHasSecurityGroup", {
    ...pairs(),
    port_security_enabled: false,
  });
  await update("port security off", 200, { ...pairs(), security_groups: [], port_security_enabled: false });
  await update("pair without port security", "409 AddressPairAndPortSecurityRequired", pairs(1));
  await update("port security on", 200, { port_security_enabled: true });
  await neutron("tag", 201, `PUT /ports/${id}/tags/a%20b`);
  await neutron("tag again", 201, `PUT /ports/${id}/tags/a%20b`);
  await neutron("port by tag", `200 ${id}`, `GET /ports?network_id=${ids.network}&tags=a%20b&fields=id`);
  await neutron("untag", 204, `DELETE /ports/${id}/tags/a%20b`);
  await neutron("untag again", "404 TagNotFound", `DELETE /ports/${id}/tags/a%20b`);
}

async function probeGroups({ neutron, fact }: Probe, port) {
  await neutron("tags on a new group", 400, "POST /security-groups", { security_group: { tags: ["a"] } });
  const created = await neutron("create group", 201, "POST /security-groups", {
    security_group: { name: "parity" },
  });
  const { id, security_group_rules: rules } = created.security_group;
  fact(
    "rules of a new group",
    rules.map(({ direction }) => direction),
    ["egress", "egress"],
  );
  const rule = (port, fields = {}) => ({
    security_group_id: id,
    direction: "ingress",
    protocol: "TCP",
    port_range_min: port,
    port_range_max: port,
    ...fields,
  });
  const add = (label, expected, security_group_rule) =>
    neutron(label, expected, "POST /security-group-rules", { security_group_rule });
  const addAll = (label, expected, security_group_rules) =>
    neutron(label, expected, "POST /security-group-rules", { security_group_rules });
  const { security_group_rule: first } = await add("create rule", '201 "tcp"', rule(80));
  await add("duplicate rule", "409 SecurityGroupRuleExists", rule(80, { remote_ip_prefix: "0.0.0.0/0" }));
  await add(
    "IPv6 prefix in an IPv4 rule",
    "400 SecurityGroupRuleParameterConflict",
    rule(81, { remote_ip_prefix: "::/0" }),
  );
  await add("inverted ports", "400 SecurityGroupInvalidPortRange", rule(81, { port_range_max: 1 }));
  await addAll("bulk with a duplicate", "409 SecurityGroupRuleExists", [rule(81), rule(80)]);
  await addAll("bulk rules", 201, [rule(81), rule(82, { remote_ip_prefix: "10.0.0.0/8" })]);
  await neutron("rules of a group", 200, `GET /security-group-rules?security_group_id=${id}`);
  await neutron("delete rule", 204, `DELETE /security-group-rules/${first.id}`);
  await neutron("deleted rule", "404 SecurityGroupRuleNotFound", `DELETE /security-group-rules/${first.id}`);
  const attach = (label, expected, security_groups) =>
    neutron(label, expected, `PUT /ports/${port.id}`, { port: { security_groups } });
  await attach("attach an unknown group", "404 SecurityGroupNotFound", [UNKNOWN_ID]);
  await attach("attach group", 200, [id]);
  await neutron("ports of a group", `200 ${port.id}`, `GET /ports?security_groups=${id}&fields=id`);
  await neutron("group in use", "409 SecurityGroupInUse", `DELETE /security-groups/${id}`);
  await attach("detach group", 200, []);
  await neutron("delete group", 204, `DELETE /security-groups/${id}`);
}

async function probeFloatingIPs({ neutron, ids }: Probe, port) {
  const create = (label, expected, fields) =>
    neutron(label, expected, "POST /floatingips", {
      floatingip: { floating_network_id: ids.externalNetwork, ...fields },
    });
  await create("chosen address", "403 PolicyNotAuthorized", { floating_ip_address: "203.0.113.200" });
  await create("tags on a new floating IP", 400, { tags: ["a"] });
  await create("long description", 400, { description: "x".repeat(256) });
  await create("floating IP of a private network", 400, { floating_network_id: ids.network });
  const { floatingip } = await create("create floating IP", `201 ${ids.router}`, {
    port_id: port.id,
    subnet_id: ids.externalSubnet,
  });
  const path = `/floatingips/${floatingip.id}`;
  await create("second floating IP", "409 FloatingIPPortAlreadyAssociated", { port_id: port.id });
  await neutron("describe floating IP", `200 ${port.id}`, `PUT ${path}`, {
    floatingip: { description: "parity" },
  });
  await neutron(
    "interface with a floating IP",
    "409 RouterInterfaceInUseByFloatingIP",
    `PUT /routers/${ids.router}/remove_router_interface`,
    { subnet_id: ids.subnet },
  );
  await neutron("detach floating IP", 200, `PUT ${path}`, { floatingip: { port_id: null } });

  const { subnet } = await neutron("create subnet", 201, "POST /subnets", {
    subnet: { network_id: ids.network, ip_version: 4, cidr: "10.22.0.0/24" },
  });
  const { body } = await neutron.ask("POST /ports", {
    port: { network_id: ids.network, fixed_ips: [{ subnet_id: subnet.id }] },
  });
  await neutron("port without a router", "404 ExternalGatewayForFloatingIPNotFound", `PUT ${path}`, {
    floatingip: { port_id: body.port.id },
  });
  await neutron.ask(`DELETE /ports/${body.port.id}`);
  await neutron("delete subnet", 204, `DELETE /subnets/${subnet.id}`);
  await neutron("delete floating IP", 204, `DELETE ${path}`);
  await neutron("deleted floating IP", "404 FloatingIPNotFound", `GET ${path}`);
}
