/** What every Octavia record has. */
export interface FakeOctaviaRecord {
  id: string;
  name: string;
  project_id: string;
  provisioning_status: string;
  operating_status: string;
  tags: string[];
  updated_at: string | null;
  /** The API's other fields are served as they are stored. */
  [field: string]: unknown;
}

/** A load balancer, as Octavia shows it. */
export interface FakeLoadBalancer extends FakeOctaviaRecord {
  description: string;
  provider: string;
  vip_address: string;
  vip_port_id: string;
  vip_subnet_id: string;
  vip_network_id: string;
  additional_vips: { subnet_id: string; ip_address: string }[];
  listeners: { id: string }[];
  pools: { id: string }[];
}

/** A listener, as Octavia shows it. */
export interface FakeListener extends FakeOctaviaRecord {
  protocol: string;
  protocol_port: number;
  default_pool_id: string | null;
  default_tls_container_ref: string | null;
  insert_headers: Record<string, string>;
  allowed_cidrs: string[] | null;
  loadbalancers: { id: string }[];
}

/** A pool, as Octavia shows it. */
export interface FakePool extends FakeOctaviaRecord {
  protocol: string;
  lb_algorithm: string;
  session_persistence: { type: string } | null;
  healthmonitor_id: string | null;
  loadbalancers: { id: string }[];
  listeners: { id: string }[];
  members: { id: string }[];
}

/** A member, as Octavia shows it. It belongs to the pool whose `members` names it. */
export interface FakeMember extends FakeOctaviaRecord {
  address: string;
  protocol_port: number;
  subnet_id: string | null;
  monitor_port: number | null;
}

/** A health monitor, as Octavia shows it. */
export interface FakeHealthMonitor extends FakeOctaviaRecord {
  type: string;
  pools: { id: string }[];
}
