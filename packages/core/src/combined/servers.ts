import type { Clock } from "../async/clock.ts";
import { allEnded, KeyedLock } from "../async/limiter.ts";
import type { Instance } from "../contract/instances.ts";
import type { CallOptions, WaitOptions } from "../contract/plan.ts";
import type { ServerResult, ServerSpec, Servers } from "../contract/servers.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { whyNotFound } from "../instances/missing.ts";
import type { Stage } from "../loop/job.ts";
import { Loop } from "../loop/loop.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { SILENT, WAIT_TIMEOUT_MS } from "../provider/settings.ts";
import { deletion, FAILED } from "../servers/plan.ts";
import { POLLING } from "../servers/rhythm.ts";
import type { Locator } from "./locator.ts";
import { fromAll, type Member, type Signal } from "./member.ts";
import { joinPlans, joinResults } from "./move.ts";
import { findSite, isLiving, readRequest, type Site, type SiteRequest } from "./site.ts";
import { hasCode } from "./verdict.ts";

/** A server of a combination. The fields of its member's own cloud may stand beside these. */
export interface CombinedServerSpec extends ServerSpec {
  /** The member to make it in. Default: the owner's annotation `mooring.provider`, or else the first that makes servers. */
  readonly provider?: string | undefined;
  readonly [field: string]: unknown;
}

export function combineServers(
  members: readonly Member[],
  locator: Locator,
  clock: Clock,
): Servers<ServerSpec | CombinedServerSpec> {
  const lock = new KeyedLock();
  /** It only waits for a server in one member that keeps another from making it. The members send every write. */
  const loop = new Loop<Site & Stage<never>>({
    clock,
    logger: SILENT,
    waitTimeoutMs: WAIT_TIMEOUT_MS,
    polling: POLLING,
  });
  const makers = () => members.filter((member) => member.mayHave("servers"));
  const all = <T>(
    subject: string,
    options: CallOptions | undefined,
    read: (servers: Servers, member: Member) => Promise<T[]>,
  ) =>
    fromAll(
      makers(),
      subject,
      async ({ servers }, member) => (servers ? read(servers, member) : []),
      readCallOptions(options).signal,
    );

  async function ensure(request: SiteRequest, options: WaitOptions | undefined): Promise<ServerResult> {
    const checked = readCallOptions(options);
    const { signal } = checked;
    const survey = async (stop: Signal) => ({ ...(await findSite(request, makers(), stop)), steps: [] });
    const call = { key: request.key, operation: "ensure", fields: {} };
    const { result, stage: site } = await loop.run(call, { survey, apply: async () => undefined }, checked);
    const results: ServerResult[] = [{ ...result, ...(site?.existing && { instance: site.existing }) }];
    const isDone = () => results.every(({ done }) => done);
    for (const { member, instance } of site?.remains ?? [])
      results.push(await (await serversOf(member, signal)).delete(instance, options));
    if (site?.member && isDone()) {
      const servers = await serversOf(site.member, signal);
      results.push(labelled(site.member, await servers.ensure(request.spec, options)));
    }
    return joinServerResults(results);
  }

  /** The member that has a server. For one that none shows, all that can read its ID, as any may have had it. */
  async function membersOf(
    target: { readonly providerID: string },
    signal: Signal,
  ): Promise<[Member, ...Member[]]> {
    const providerID = String(target?.providerID);
    const possible = members.filter((member) => member.mayHold(providerID));
    const [verdict] =
      possible.length > 1 ? await locator.lookupAll([{ spec: { providerID } }], { signal }) : [];
    const lookup = verdict?.lookup;
    if (lookup?.kind === "unknown" && !hasCode(lookup, "no-witness")) {
      const { message, hint } = whyNotFound(lookup);
      throw new CloudError(message, {
        code: hasCode(lookup, "ambiguous-match") ? "conflict" : "unavailable",
        hint,
      });
    }
    if (verdict?.member) return [verdict.member];
    const [first = possible[0] ?? (makers()[0] as Member), ...others] = makers().filter((each) =>
      possible.includes(each),
    );
    return [first, ...others];
  }

  return {
    types: async (options) =>
      all("types of server", options, async (servers, { name }) =>
        (await servers.types(options)).map((type) => ({ ...type, provider: name })),
      ),
    list: async (filter, options) =>
      all("servers", options, async (servers, member) =>
        (await servers.list(filter, options)).map((instance) => member.labelled(instance)),
      ),
    listMarked: async (options) =>
      all("servers", options, async (servers, member) =>
        (await servers.listMarked(options)).map((item) => ({
          ...item,
          instance: member.labelled(item.instance),
        })),
      ),

    async get(target, options) {
      const found = await all("servers", options, async (servers, member) => {
        const server = await servers.get(target, options);
        return server ? [labelled(member, server)] : [];
      });
      return found.find(isLiving) ?? found[0];
    },

    async plan(input, options) {
      const { signal } = readCallOptions(options);
      const request = readRequest(input, makers());
      const { member, remains, warnings } = await findSite(request, makers(), signal);
      const changes = remains.map(({ instance, phase }) =>
        phase === "failed" ? deletion(instance, FAILED) : [],
      );
      const plan = member && (await (await serversOf(member, signal)).plan(request.spec, options));
      return joinPlans([{ changes: changes.flat(), skipped: [], warnings }, ...(plan ? [plan] : [])]);
    },

    async ensure(input, options) {
      const request = readRequest(input, makers());
      // Two calls for different members would each find no server in the other's.
      return lock.run(request.key, () => ensure(request, options), readCallOptions(options).signal);
    },

    async delete(target, options) {
      const { signal } = readCallOptions(options);
      const remove = async (member: Member) =>
        labelled(member, await (await serversOf(member, signal)).delete(target, options));
      const isByID = "providerID" in Object(target) && !("owner" in target);
      if (!isByID) await Promise.allSettled(makers().map((member) => member.connected(signal)));
      return joinServerResults(
        await allEnded((isByID ? await membersOf(target, signal) : makers()).map(remove)),
      );
    },

    async power(target, action, options) {
      const { signal } = readCallOptions(options);
      const [member] = await membersOf(target, signal);
      return labelled(member, await (await serversOf(member, signal)).power(target, action, options));
    },
  };
}

async function serversOf(member: Member, signal: Signal): Promise<Servers> {
  const { servers } = await member.connected(signal);
  if (servers) return servers;
  throw new CloudError(`The provider ${member.name} cannot make, delete or restart servers.`, {
    code: "unsupported",
    hint: "Do it with that cloud's own tools.",
  });
}

function joinServerResults(results: readonly ServerResult[]): ServerResult {
  const instance = results.find((each) => each.instance)?.instance;
  return { ...joinResults(results), ...(instance && { instance }) };
}

function labelled<T extends { instance?: Instance }>(member: Member, result: T): T {
  return result.instance ? { ...result, instance: member.labelled(result.instance) } : result;
}
