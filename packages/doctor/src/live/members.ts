import {
  type CloudDefinition,
  type CloudProvider,
  type ConfigNotice,
  type ConnectOptions,
  connectProviders,
  type MemberOptions,
  type Notice,
} from "@mooring/core";
import { didYouMean, quote } from "@mooring/core/driver";
import { memberNamedBy, PROVIDER_KEY } from "@mooring/core/internal";
import type { Service } from "../objects/service.ts";

/** The cloud by whose rules a Service is checked, or why it has none. */
export type CloudOfService = (service: Service) => {
  cloud?: CloudDefinition;
  cloudConfig?: unknown;
  problem?: Notice;
};

/** Connects a combination as the controllers would. `warn` is told whose each warning is. */
export async function connectMembers(
  members: Readonly<Record<string, MemberOptions>>,
  shared: ConnectOptions,
  warn: (warning: ConfigNotice, source: string) => void,
): Promise<{ provider: CloudProvider; cloudOf: CloudOfService }> {
  const known = new Map<string, { cloud: CloudDefinition; cloudConfig: unknown }>();
  const withoutBalancers = new Set<string>();
  const definitions: Record<string, MemberOptions> = {};
  for (const [name, member] of Object.entries(members)) {
    const { definition, cloudConfig, env = shared.env } = member;
    known.set(name, {
      cloud: definition,
      cloudConfig: (await definition.loadConfig({ cloudConfig, env })).config,
    });
    const onWarning = (warning: ConfigNotice) => {
      if (warning.feature === "loadBalancer") withoutBalancers.add(name);
      warn(warning, cloudConfig ?? `Cloud/${name}`);
    };
    definitions[name] = { ...member, onWarning };
  }
  const provider = await connectProviders(definitions, shared);
  const names = [...known.keys()].filter((name) => !withoutBalancers.has(name));

  const cloudOf: CloudOfService = ({ key, object }) => {
    const { asked, recorded = "" } = memberNamedBy(object.metadata?.annotations ?? {});
    if (asked === undefined) return known.get(recorded) ?? known.get(names[0] ?? "") ?? {};
    if (names.includes(asked)) return known.get(asked) ?? {};
    const message = `Service ${key} has the annotation ${PROVIDER_KEY}: ${quote(asked)}, and no provider with balancers has that name.`;
    const hint = `${didYouMean(asked, names)}Name one of: ${names.map(quote).join(", ")}.`;
    return { problem: { code: "invalid-service", message, hint } };
  };
  return { provider, cloudOf };
}
