import type { ServiceLike } from "../contract/kubernetes.ts";
import type { MetadataOptions, ServerIdentity } from "../contract/metadata.ts";
import type { ConfigNotice, Notice } from "../contract/plan.ts";
import type { CloudProvider, ConnectOptions, Environment } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { LabelSelector } from "../kubernetes/labels.ts";
import type { ProviderIDReader } from "../provider-id/codec.ts";
import { schemeOf } from "../provider-id/parse.ts";
import { quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";

/** Where settings come from, in words that fit every cloud. */
export interface ConfigSources {
  /** The file that `--cloud-config` names. */
  readonly cloudConfig?: string | undefined;
  readonly env?: Environment | undefined;
}

/** Settings that can be used, and what is doubtful in them. */
export interface LoadedConfig<Config> {
  config: Config;
  warnings: ConfigNotice[];
}

/** A cloud, for code that serves any. Only `connect` and `identifyMachine` use the network. */
export interface CloudDefinition<Config = unknown, ID = unknown> {
  /** The name that `--cloud-provider` takes. */
  readonly name: string;
  /** The providerID schemes of this cloud. */
  readonly schemes: readonly string[];
  readonly providerID: ProviderIDReader<ID>;
  /** What would stop a balancer for this Service, and what would only be warned of. */
  validateService(service: ServiceLike, config?: Config): { errors: Notice[]; warnings: Notice[] };
  /** Which Nodes, by their labels, may be this Service's backends. Throws for an invalid Service. */
  nodeSelectorOf?(service: ServiceLike, config?: Config): LabelSelector | undefined;
  /** What the cloud's Go controller passes over in this Service's annotations, and this provider obeys. */
  ignoredByGo?(service: ServiceLike): Notice[];
  /** Reads the text of a `--cloud-config` file on its own. `undefined` if it is not this cloud's kind of file. */
  readConfigText?(text: string, file: string): Promise<LoadedConfig<Config>> | undefined;
  loadConfig(sources?: ConfigSources): Promise<LoadedConfig<Config>>;
  /** A copy of the settings that is safe to print. */
  maskConfig?(config: Config): unknown;
  /** Reads the identity of the machine that this runs on, from local metadata. */
  identifyMachine?(
    options?: MetadataOptions & ConfigSources & { readonly configDrive?: string | undefined },
  ): Promise<ServerIdentity>;
  connect(options?: ConnectOptions & ConfigSources): Promise<CloudProvider>;
}

/** A set of clouds to choose from at run time. */
export interface Registry {
  register(cloud: CloudDefinition): void;
  names(): string[];
  /** Throws if no cloud has this name. */
  get(name: string): CloudDefinition;
  /** The cloud whose scheme this ID has, if one is registered. */
  forProviderID(providerID: string | undefined): CloudDefinition | undefined;
  connect(name: string, options?: ConnectOptions & ConfigSources): Promise<CloudProvider>;
}

/** Picks clouds by name or by providerID. There is no global registry: importing a cloud registers nothing. */
export function createRegistry(initial: readonly CloudDefinition[] = []): Registry {
  const clouds = new Map<string, CloudDefinition>();
  const withScheme = (scheme: string | undefined) =>
    [...clouds.values()].find(({ schemes }) => scheme !== undefined && schemes.includes(scheme));

  function register(cloud: CloudDefinition): void {
    if (typeof cloud?.name !== "string" || !Array.isArray(cloud.schemes)) throw notADefinition();
    const rival = clouds.get(cloud.name) ?? cloud.schemes.map(withScheme).find(Boolean);
    if (rival) {
      throw new CloudError(`The name or a scheme of ${quote(cloud.name)} is taken by ${quote(rival.name)}.`, {
        code: "invalid-argument",
        hint: "Register each cloud once, under its own name and schemes.",
      });
    }
    clouds.set(cloud.name, cloud);
  }

  function get(name: string): CloudDefinition {
    const cloud = clouds.get(name);
    if (cloud) return cloud;
    const known = [...clouds.keys()];
    throw new CloudError(`No cloud is registered as ${quote(String(name))}.`, {
      code: "invalid-argument",
      hint: `${didYouMean(String(name), known)}Registered: ${known.join(", ") || "none"}.`,
    });
  }

  if (!Array.isArray(initial)) throw notADefinition();
  initial.forEach(register);
  return {
    register,
    get,
    names: () => [...clouds.keys()],
    forProviderID: (providerID) => withScheme(schemeOf(providerID)?.toLowerCase()),
    connect: async (name, options) => get(name).connect(options),
  };
}

function notADefinition(): CloudError {
  return new CloudError("A registry holds only CloudDefinitions.", {
    code: "invalid-argument",
    hint: "Pass createRegistry a list of the definitions that the cloud packages export.",
  });
}
