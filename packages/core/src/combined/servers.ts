import { allEnded } from "../async/limiter.ts";
import type { Instance } from "../contract/instances.ts";
import type { CallOptions, Notice } from "../contract/plan.ts";
import type { ServerResult, ServerSpec, Servers } from "../contract/servers.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { whyNotFound } from "../instances/missing.ts";
import { describeOwner, readOwner } from "../kubernetes/owner.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { quote } from "../text/format.ts";
import type { Locator } from "./locator.ts";
import { choicesFor, fromAll, type Member, PROVIDER_KEY, type Signal } from "./member.ts";
import { joinResults } from "./move.ts";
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
): Servers<ServerSpec | CombinedServerSpec> {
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

  /** Owner and name mean one server in all members together, so one that exists is never made again elsewhere. */
  async function place(input: ServerSpec | CombinedServerSpec, signal: Signal) {
    const { provider, ...spec }: CombinedServerSpec = Object(input);
    const subject = `The server ${quote(String(spec.name))} of ${describeOwner(readOwner(spec.owner))}`;
    const asked = provider ?? (Object(spec.owner.metadata).annotations?.[PROVIDER_KEY]?.trim() || undefined);
    const nominal = makers().find(({ name }) => name === (asked ?? name));
    if (!nominal) {
      throw new CloudError(
        `${subject} is for the provider ${quote(String(asked))}, and none that makes servers has that name.`,
        {
          code: "invalid-argument",
          hint: choicesFor(String(asked), makers()),
        },
      );
    }
    const warnings: Notice[] = [];
    const others = makers().filter((member) => member !== nominal);
    const searches = await Promise.all(
      others.map(async (member) => ({
        member,
        ...(await member.promptly(
          "instances",
          async ({ servers }) => servers?.list({ owner: spec.owner }, { signal }),
          signal,
        )),
      })),
    );
    for (const { member, value } of searches) {
      const instance = value?.find(({ name }) => name === spec.name);
      if (!instance) continue;
      if (asked === undefined) return { member, spec, warnings };
      const own = await (await serversOf(nominal, signal)).list({ owner: spec.owner }, { signal });
      const hasTwin = own.some(({ name }) => name === spec.name);
      warnings.push(madeElsewhere(subject, member, nominal, instance));
      if (!hasTwin) return { member, spec, warnings, existing: member.labelled(instance) };
    }
    for (const { member, error } of searches) {
      // A caller that names a member may be doing so because another is down.
      if (error && asked === undefined) throw member.failed(`${subject} may exist already`, error);
      if (error) warnings.push(member.down(`${subject} may exist twice`, error));
    }
    return { member: nominal, spec, warnings };
  }

  /** The member that has a server. For one that none shows, any that can read its ID gives the right answer. */
  async function memberOf(target: { readonly providerID: string }, signal: Signal): Promise<Member> {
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
    return verdict?.member ?? possible[0] ?? (makers()[0] as Member);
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

    async plan(input, options) {
      const { signal } = readCallOptions(options);
      const { member, spec, warnings, existing } = await place(input, signal);
      const plan = existing
        ? { changes: [], skipped: [], warnings: [] }
        : await (await serversOf(member, signal)).plan(spec, options);
      return { ...plan, warnings: [...plan.warnings, ...warnings] };
    },

    async ensure(input, options) {
      const { signal } = readCallOptions(options);
      const { member, spec, warnings, existing } = await place(input, signal);
      if (existing) return { changes: [], skipped: [], warnings, done: true, instance: existing };
      const result = labelled(member, await (await serversOf(member, signal)).ensure(spec, options));
      return { ...result, warnings: [...result.warnings, ...warnings] };
    },

    async delete(target, options) {
      const { signal } = readCallOptions(options);
      const remove = async (member: Member) =>
        labelled(member, await (await serversOf(member, signal)).delete(target, options));
      if ("providerID" in Object(target) && !("owner" in target))
        return remove(await memberOf(target, signal));
      await Promise.allSettled(makers().map((member) => member.connected(signal)));
      return joinResults(await allEnded(makers().map(remove)));
    },

    async power(target, action, options) {
      const { signal } = readCallOptions(options);
      const member = await memberOf(target, signal);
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

function labelled(member: Member, result: ServerResult): ServerResult {
  return result.instance ? { ...result, instance: member.labelled(result.instance) } : result;
}

function madeElsewhere(subject: string, holder: Member, asked: Member, { providerID }: Instance): Notice {
  return {
    code: "needs-new-server",
    message: `${subject} is asked for in ${asked.name}, but exists in ${holder.name} as ${providerID}.`,
    hint: `To have it only in ${asked.name}, delete that one by its providerID first.`,
  };
}
