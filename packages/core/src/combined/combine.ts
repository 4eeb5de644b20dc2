import { z } from "zod";
import type { Clock } from "../async/clock.ts";
import { allEnded } from "../async/limiter.ts";
import { withUrgency } from "../async/urgency.ts";
import type { Instances, Lookup, Zone } from "../contract/instances.ts";
import type { CloudProvider, ConnectOptions } from "../contract/provider.ts";
import type { ServerSpec, Servers } from "../contract/servers.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import { createZones } from "../instances/instances.ts";
import { readCallOptions } from "../provider/call-options.ts";
import type { CloudDefinition, ConfigSources } from "../provider/registry.ts";
import { clockOption, loggerOption, objectWith, readOptions } from "../provider/settings.ts";
import { quote } from "../text/format.ts";
import { combineBalancers } from "./balancers.ts";
import { Locator } from "./locator.ts";
import { choicesFor, fromAll, Member, type Signal } from "./member.ts";
import { combineRoutes } from "./routes.ts";
import { type CombinedServerSpec, combineServers } from "./servers.ts";

/** Several clouds, regions or projects as one provider. Closing it closes them all. */
export interface CombinedProvider extends CloudProvider {
  readonly servers?: Servers<ServerSpec | CombinedServerSpec>;
  /** One member, such as for its `api`. It rejects while that cannot be connected. */
  member(name: string): Promise<CloudProvider>;
}

/** How `connectProviders` connects one member. Beside these it takes the options of its own cloud. */
export interface MemberOptions extends Omit<ConnectOptions, "signal">, ConfigSources {
  /** `openstack`, `hetzner`, or a cloud of your own. */
  readonly definition: CloudDefinition;
  readonly [option: string]: unknown;
}

// An object puts keys that are numbers first, which would change the default member.
const NAME = /^[A-Za-z]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?$/;

function readMembers<T>(members: Readonly<Record<string, T>>, each: z.ZodType, hint: string): [string, T][] {
  const name = z.string().regex(NAME);
  const schema = z
    .record(name, each, {
      error: ({ code }) =>
        code === "invalid_key" ? "expected a name that starts with a letter and fits a label" : undefined,
    })
    .refine((all) => Object.keys(all).length > 0, "expected at least one");
  validate(schema, members, { subject: "providers", code: "invalid-argument", hint });
  return Object.entries(members);
}

/**
 * Makes one provider of several that are connected, for one set of controllers. Their names are what the annotation
 * `mooring.provider` takes, and the first that has balancers is the default. Connect all with the same `clusterID`.
 *
 * @example
 * const cloud = combineProviders({ east, west, hetzner });
 */
export function combineProviders(
  providers: Readonly<Record<string, CloudProvider>>,
  options: { readonly clock?: Clock | undefined } = {},
): CombinedProvider {
  const { clock } = readOptions(z.strictObject({ clock: clockOption }), options);
  const isProvider = (value: unknown) => typeof Object(value).instances?.lookupAll === "function";
  const hint =
    "Pass connected providers by name, such as { east: await connectOpenStack(), hetzner: await connectHetzner() }.";
  const entries = readMembers(providers, z.custom(isProvider, "expected a connected provider"), hint);
  const twin = entries.find(
    ([, { instances }], i) => entries.findIndex(([, other]) => other.instances === instances) < i,
  );
  if (twin) {
    throw new CloudError(`The provider ${twin[0]} is also there under another name.`, {
      code: "invalid-argument",
      hint: "List each provider once.",
    });
  }
  return combine(
    entries.map(([name, provider]) => new Member(name, provider, clock)),
    clock,
  );
}

/**
 * Connects several providers, and combines them. One that is down is warned of, and connected when it is next needed.
 * It rejects if a member's settings are wrong, or if no member can be connected. All members get `shared`.
 *
 * @example
 * const cloud = await connectProviders(
 *   { east: { definition: openstack, cloudConfig: "east.conf" }, hetzner: { definition: hetzner } },
 *   { clusterID },
 * );
 */
export async function connectProviders(
  definitions: Readonly<Record<string, MemberOptions>>,
  { signal, ...shared }: ConnectOptions = {},
): Promise<CombinedProvider> {
  const { clock, logger } = readOptions(z.object({ clock: clockOption, logger: loggerOption }), shared);
  const each = z.looseObject({ definition: objectWith<CloudDefinition>("connect") });
  const hint =
    "Pass each member's options by name, such as { east: { definition: openstack }, hetzner: { definition: hetzner } }.";
  const members = readMembers(definitions, each, hint).map(([name, { definition, ...own }]) => {
    const connect = (closed: AbortSignal) => definition.connect({ ...shared, ...own, signal: closed });
    return new Member(name, { schemes: definition.schemes, connect }, clock);
  });
  try {
    const outcomes = await Promise.all(
      members.map(async (member) => ({
        member,
        ...(await member.promptly("connection", async () => {}, signal)),
      })),
    );
    const failures = outcomes.flatMap(({ member, error }) => (error ? { member, error } : []));
    const fatal = failures.find(
      ({ error }) => error.code === "invalid-config" || failures.length === members.length,
    );
    if (fatal) throw fatal.member.failed("Connecting has stopped", fatal.error);
    for (const { member, error } of failures) {
      const notice = member.down("Some Nodes and Services have to wait", error);
      logger.warn({ code: notice.code, hint: notice.hint, provider: member.name }, notice.message);
      shared.onWarning?.(notice);
    }
    return combine(members, clock);
  } catch (error) {
    await allEnded(members.map((member) => member.close()));
    throw error;
  }
}

function combine(members: readonly Member[], clock: Clock): CombinedProvider {
  const locator = new Locator(members);
  const lookupAll: Instances["lookupAll"] = async (nodes, options) => {
    const verdicts = await withUrgency(readCallOptions(options), (signal) =>
      locator.lookupAll(nodes, { ...options, signal }),
    );
    return verdicts.map(({ lookup }) => lookup);
  };
  const instances: Instances = {
    lookupAll,
    lookup: async (node, options) => (await lookupAll([node], options))[0] as Lookup,
    list: async (options) =>
      fromAll(
        members,
        "servers",
        async (provider, member) =>
          (await provider.instances.list(options)).map((instance) => member.labelled(instance)),
        readCallOptions(options).signal,
      ),
    scopeOf: locator.homes.scopeOf,
  };
  const name = members.map((member) => member.name).join("+");
  const some = (capability: Parameters<Member["mayHave"]>[0]) =>
    members.some((member) => member.mayHave(capability));
  const close = async () => void (await allEnded(members.map((member) => member.close())));
  return {
    name,
    instances,
    zones: createZones(instances, { name, currentZone: (signal) => currentZone(members, signal) }),
    ...(some("routes") && { routes: combineRoutes(members, locator) }),
    ...(some("loadBalancer") && { loadBalancer: combineBalancers(members, locator, clock) }),
    ...(some("servers") && { servers: combineServers(members, locator, clock) }),
    checkSettings: async (options) =>
      fromAll(
        members,
        "settings",
        async (provider, member) =>
          (await provider.checkSettings?.(options))?.map((notice) => ({
            place: `Cloud/${member.name}`,
            ...notice,
          })) ?? [],
        readCallOptions(options).signal,
      ),
    async member(wanted) {
      const member = members.find((each) => each.name === wanted);
      if (member) return member.connected(undefined);
      const hint = choicesFor(String(wanted), members);
      throw new CloudError(`No provider is named ${quote(String(wanted))}.`, {
        code: "invalid-argument",
        hint,
      });
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** This machine is in one member at most. Two regions of one cloud read the same metadata, but each adds its own region. */
async function currentZone(members: readonly Member[], signal: Signal): Promise<Zone> {
  const outcomes = await Promise.all(
    members.map((member) => member.attempt(({ zones }) => zones.current({ signal }), signal)),
  );
  const [first, ...others] = outcomes.flatMap(({ value }) => value ?? []);
  if (first) return others.every(({ region }) => region === first.region) ? first : { zone: first.zone };
  const errors = outcomes.map(({ error }) => error);
  throw errors.find((error) => !isCloudError(error, "unsupported")) ?? errors[0];
}
