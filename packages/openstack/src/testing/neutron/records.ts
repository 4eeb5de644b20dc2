/** What every Neutron record has. */
export interface FakeNeutronRecord {
  id: string;
  project_id: string;
  tenant_id: string;
  description: string | null;
  tags: string[];
  revision_number: number;
  created_at: string;
  updated_at: string;
  /** The API's other fields are served as they are stored. */
  [field: string]: unknown;
}

/** A network, as Neutron shows it. */
export interface FakeNetwork extends FakeNeutronRecord {
  name: string;
  subnets: string[];
  shared: boolean;
  port_security_enabled: boolean;
  "router:external": boolean;
}

/** A subnet, as Neutron shows it. */
export interface FakeSubnet extends FakeNeutronRecord {
  name: string;
  network_id: string;
  ip_version: number;
  cidr: string;
  gateway_ip: string | null;
  allocation_pools: { start: string; end: string }[];
}

/** A subnet pool, as Neutron shows it. */
export interface FakeSubnetPool extends FakeNeutronRecord {
  name: string;
  ip_version: number;
  prefixes: string[];
  default_prefixlen: string;
  min_prefixlen: string;
  max_prefixlen: string;
}

/** An address that a port holds. */
export interface FakeFixedIP {
  subnet_id: string;
  ip_address: string;
}

/** A port, as Neutron shows it. */
export interface FakePort extends FakeNeutronRecord {
  name: string;
  network_id: string;
  mac_address: string;
  admin_state_up: boolean;
  status: string;
  device_id: string;
  device_owner: string;
  fixed_ips: FakeFixedIP[];
  port_security_enabled: boolean;
  security_groups: string[];
  allowed_address_pairs: { ip_address: string; mac_address: string }[];
  extra_dhcp_opts: { opt_name: string; opt_value: string | null; ip_version: number }[];
}

/** A port that a trunk carries on a VLAN. */
export interface FakeSubport {
  port_id: string;
  segmentation_type: string;
  segmentation_id: number;
}

/** A trunk, as Neutron shows it. */
export interface FakeTrunk extends FakeNeutronRecord {
  name: string;
  port_id: string;
  sub_ports: FakeSubport[];
}

/** One of a router's static routes. */
export interface FakeRoute {
  destination: string;
  nexthop: string;
}

/** A router, as Neutron shows it. */
export interface FakeRouter extends FakeNeutronRecord {
  name: string;
  routes: FakeRoute[];
  external_gateway_info: {
    network_id: string;
    external_fixed_ips: FakeFixedIP[];
    enable_snat: boolean;
  } | null;
}

/** A floating IP, as Neutron shows it. */
export interface FakeFloatingIP extends FakeNeutronRecord {
  floating_ip_address: string;
  floating_network_id: string;
  router_id: string | null;
  port_id: string | null;
  fixed_ip_address: string | null;
}

/** A rule, as Neutron shows it. It is stored inside its group. */
export interface FakeSecurityGroupRule extends FakeNeutronRecord {
  security_group_id: string;
  direction: string;
  ethertype: string;
  protocol: string | null;
  port_range_min: number | null;
  port_range_max: number | null;
  remote_ip_prefix: string | null;
  remote_group_id: string | null;
}

/** A security group, as Neutron shows it. */
export interface FakeSecurityGroup extends FakeNeutronRecord {
  name: string;
  security_group_rules: FakeSecurityGroupRule[];
}
