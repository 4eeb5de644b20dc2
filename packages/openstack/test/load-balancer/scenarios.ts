import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { signIn } from "../../../../test/support/openstack-account.ts";
import { setUp } from "../setup.ts";

export const GO_NAME = "kube_service_kubernetes_default_web";

/** The same Service, with these annotations and no others. */
export const edited = (service, annotations = {}, rest = {}) =>
  webService({ ...service.metadata, annotations, ...rest });

export const byHand = async (fake, ...request) => (await signIn(fake.env)).call("load-balancer", ...request);

/** Makes a balancer and strips our marks, which leaves what the Go controller would have made. */
export async function leftByGo(options = {}, serviceOptions = {}) {
  const world = await setUp(options);
  const service = webService(serviceOptions);
  const { status, annotations } = await world.balancers.ensure(service, world.nodes);
  const [[balancer], [floatingIP]] = [world.all("loadBalancers"), world.all("floatingIPs")];
  balancer.tags = [GO_NAME];
  if (floatingIP) floatingIP.description = floatingIP.description.replace(/ mooring:.*/, "");
  world.fake.requests.length = 0;
  const published = {
    ...service,
    metadata: { ...service.metadata, annotations },
    status: { loadBalancer: status },
  };
  return { ...world, balancer, floatingIP, service, published };
}

export const groupsIn = (all) => all("securityGroups").filter(({ name }) => name.startsWith("lb-sg-"));

/** The rules of the managed groups, as `port source`. */
export const rulesOf = (all) =>
  groupsIn(all)
    .flatMap(({ security_group_rules }) => security_group_rules)
    .map(({ port_range_min, remote_ip_prefix }) => `${port_range_min} ${remote_ip_prefix}`)
    .sort();
