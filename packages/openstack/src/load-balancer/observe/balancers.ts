import { isCloudError } from "@mooring/core";
import { isNamesake } from "@mooring/core/driver";
import { isBeingDeleted, type WireBalancer } from "../../api/octavia.ts";
import { byID } from "../../api/resources.ts";
import { readLeniently } from "../annotations.ts";
import { featuresOf } from "../desired/features.ts";
import { clusterNameIn, goName, legacyName, markTag, posedGoName, readMarks } from "../marks.ts";
import {
  type Candidate,
  goesWithService,
  hasPosed,
  judgeBalancer,
  ownListeners,
} from "../ownership/candidate.ts";
import { rankBalancers } from "../ownership/choice.ts";
import type { Reader } from "./cloud.ts";

/** How long the list of a restored cluster's balancers is used. It only shrinks, and each is read again by its ID. */
const EARLIER_MAX_AGE_MS = 10 * 60_000;

/** `lenient` passes over an annotation that names another project's balancer. */
type Strictness = "strict" | "lenient";

/** Two requests if the balancer has our mark. `namesake` is marked for a Service of this name in another cluster. */
export async function findBalancers(reader: Reader, strictness: Strictness) {
  const { claimant } = reader;
  const balancers = await searchBalancers(reader, strictness);
  const distinct = byID(balancers.filter(({ provisioning_status }) => provisioning_status !== "DELETED"));
  const found = await Promise.all(
    [...distinct.values()].map(async (balancer) => {
      const floatingIPs = balancer.vip_port_id ? await floatingIPsOn(reader, balancer.vip_port_id) : [];
      return judgeBalancer(balancer, floatingIPs, claimant);
    }),
  );
  return {
    candidates: rankBalancers(found, claimant),
    namesake: found.find(({ ownership, balancer }) => ownership === "other" && !isBeingDeleted(balancer)),
  };
}

async function floatingIPsOn({ neutron, listed, signal }: Reader, port_id: string) {
  const found = (await listed.floatingIPs())?.filter((floatingIP) => floatingIP.port_id === port_id);
  // An admin also sees one that another project has put there, which the project's list lacks.
  return found && (found.length > 0 || !neutron.isAdmin)
    ? found
    : neutron.floatingIPs.list({ port_id }, signal);
}

async function searchBalancers(reader: Reader, strictness: Strictness): Promise<WireBalancer[]> {
  const { octavia, neutron, claimant, signal } = reader;
  const { service, restoredFrom } = claimant;
  const annotatedID = readLeniently(service)["load-balancer-id"]?.toLowerCase();
  const hasTags = featuresOf(await reader.version(), undefined).tags;
  const search = async (filter: { tags: string } | { name: string }) => {
    // Octavia's filters ignore letter case.
    const matches = ({ name, tags }: WireBalancer) =>
      "name" in filter ? name === filter.name : tags?.includes(filter.tags) === true;
    const query = { ...filter, project_id: neutron.projectID };
    return (
      (await reader.listed.balancers(matches)) ??
      (await octavia.balancers.list(query, signal)).filter(matches)
    );
  };
  // Octavia answers 403 for the balancer of another project.
  const unlessForeign = (error: unknown) => {
    if (strictness === "strict" || !isCloudError(error, "forbidden")) throw error;
  };

  const marked = hasTags && claimant.clusterID ? await search({ tags: markTag(claimant) }) : [];
  const earlier = (restoredFrom ? await reader.allBalancers(EARLIER_MAX_AGE_MS) : []).filter((balancer) =>
    readMarks(balancer).some((mark) => mark.clusterID === restoredFrom && isNamesake(mark, claimant)),
  );
  const ids = new Set([annotatedID ?? [], earlier.map(({ id }) => id)].flat());
  const fetched = await Promise.all(
    [...ids]
      .filter((id) => !marked.some((balancer) => balancer.id === id))
      .map(async (id) => (await octavia.balancers.get(id, signal).catch(unlessForeign)) ?? []),
  );
  const names = marked.length > 0 ? [] : [goName(claimant), legacyName(service)];
  const named = await Promise.all(names.map((name) => search({ name })));
  const posedName = marked.length === 0 && posedGoName(claimant);
  const posed = posedName
    ? (await search({ name: posedName })).filter((item) => hasPosed(item, claimant))
    : [];
  const found = [...marked, ...fetched.flat(), ...named.flat(), ...posed];
  if (found.length > 0 || annotatedID || service.publishedIPs.length === 0) return found;
  // The Service has an address from somewhere. Only this finds a balancer that it shares, or one of another cluster name.
  const all = await reader.allBalancers(0);
  return all.filter(({ name, tags }) =>
    [name ?? "", ...(tags ?? [])].some((text) => clusterNameIn(text, service)),
  );
}

/** An old Go release leaves no tag on its balancer, so only its listeners show that a sharer is not the last. */
export async function countUntaggedUser({ octavia, signal }: Reader, candidate: Candidate) {
  if (candidate.isOwner || !goesWithService(candidate)) return candidate;
  const listeners = await octavia.listeners.of(candidate.balancer.id, signal);
  const hasOthers = ownListeners(listeners, candidate, []).length < listeners.length;
  return hasOthers ? { ...candidate, otherUsers: 1 } : candidate;
}
