import { CloudError, type Environment, type MemberOptions } from "@mooring/core";
import { didYouMean, quote } from "@mooring/core/driver";
import { type Command, InvalidArgumentError, Option } from "commander";
import { clouds } from "./command.ts";

/** One of the repeated flags, and the number of `--cloud-provider` flags before it. */
interface Given {
  readonly name?: string | undefined;
  readonly value: string;
  readonly position: number;
}

/** The flags of the commands that can work on several clouds. */
export interface MemberFlags {
  readonly cloudProvider?: readonly Given[];
  readonly cloudConfig?: readonly Given[];
}

export function addMemberFlags(command: Command, { required }: { required: boolean }): Command {
  const position = () => command.opts<MemberFlags>().cloudProvider?.length ?? 0;
  function provider(text: string, earlier: readonly Given[] = []): Given[] {
    const [, name, value = ""] = /^(?:([^=]*)=)?(.*)$/s.exec(text) ?? [];
    if (!clouds.names().includes(value))
      throw new InvalidArgumentError(
        `${didYouMean(value, clouds.names())}Allowed choices are ${clouds.names().join(", ")}.`,
      );
    return [...earlier, { name, value, position: position() }];
  }
  return command
    .addOption(
      new Option(
        "--cloud-provider <name>",
        `the cloud: ${clouds.names().join(" or ")}; repeat it to combine several, and name each as in east=openstack`,
      )
        .argParser(provider)
        .makeOptionMandatory(required),
    )
    .option(
      "--cloud-config <file>",
      "the cloud.conf, on OpenStack; with several clouds, one after each",
      (value, earlier: readonly Given[] = []) => [...earlier, { value, position: position() }],
    );
}

type Member = Pick<MemberOptions, "definition" | "cloudConfig" | "env">;

/** The clouds that the flags ask for, by name and in order. */
export function membersOf(
  { cloudProvider: providers = [], cloudConfig: files = [] }: MemberFlags,
  env: Environment,
): Record<string, Member> {
  if (providers.length === 0 && files.length > 0) {
    throw refusal(
      "--cloud-config needs --cloud-provider.",
      "Add --cloud-provider to sign in with it. To check the file without the network, give it with -f.",
    );
  }
  const configs = pair(providers, files);
  const members = new Map<string, Member>();
  for (const [i, { name: given, value: cloud }] of providers.entries()) {
    // A chart may repeat a flag that it also sets itself, and Go takes that for one cloud.
    const isRepeat = (other: Given, j: number) =>
      other.value === cloud &&
      !other.name &&
      j !== i &&
      (configs[j] ? !configs[i] || (configs[j] === configs[i] && j < i) : !configs[i] && j < i);
    if (given === undefined && providers.some(isRepeat)) continue;
    const name = given ?? freeName(cloud, members);
    if (members.has(name))
      throw refusal(
        `Two providers are named ${quote(name)}.`,
        "Give each --cloud-provider a name of its own.",
      );
    const member = {
      definition: clouds.get(cloud),
      cloudConfig: configs[i],
      env: given ? envOf(given, env) : env,
    };
    const twin = [...members].find(([, other]) => isSame(member, other));
    if (twin) {
      throw refusal(
        `The providers ${twin[0]} and ${name} have the same settings.`,
        `Give each its own cloud.conf or its own variables. For --cloud-provider=west=${cloud}, the names of those start with WEST_.`,
      );
    }
    members.set(name, member);
  }
  return Object.fromEntries(members);
}

/** The file of each provider. If there are fewer files, each is for the provider before it that reads one. */
function pair(providers: readonly Given[], files: readonly Given[]): (string | undefined)[] {
  // Charts write `--cloud-config=` when they have no file.
  const reading = [...providers.keys()].filter((i) => clouds.get(providers[i]?.value ?? "").readConfigText);
  const takers = [[...providers.keys()], reading].find(({ length }) => length === files.length);
  const configs: (string | undefined)[] = [];
  for (const [n, { value, position }] of files.entries()) {
    const taker = takers?.[n] ?? reading.findLast((i) => i < position) ?? reading[0] ?? 0;
    if (configs[taker] && providers.some(({ name, value }) => name || value !== providers[0]?.value))
      throw refusal(
        "One provider has two --cloud-config files.",
        "Put each file right after its --cloud-provider.",
      );
    configs[taker] = value || undefined;
  }
  return configs;
}

function freeName(cloud: string, taken: ReadonlyMap<string, Member>): string {
  const namesakes = [...taken.keys()].filter((name) => name === cloud || name.startsWith(`${cloud}-`));
  return taken.has(cloud) ? `${cloud}-${namesakes.length + 1}` : cloud;
}

const prefixOf = (name: string) => `${name.toUpperCase().replace(/[^A-Z0-9]/g, "_")}_`;

/** For the member `east`, the variable `EAST_HCLOUD_TOKEN` takes the place of `HCLOUD_TOKEN` and `HCLOUD_TOKEN_FILE`. */
function envOf(name: string, env: Environment): Environment {
  const prefix = prefixOf(name);
  const own = Object.entries(env).flatMap(([key, value]) =>
    key.startsWith(prefix) ? [[key.slice(prefix.length), value] as const] : [],
  );
  if (own.length === 0) return env;
  const settingOf = (key: string) => key.replace(/_FILE$/, "");
  const replaced = new Set(own.map(([key]) => settingOf(key)));
  return Object.fromEntries([
    ...Object.entries(env).filter(([key]) => !replaced.has(settingOf(key))),
    ...own,
  ]);
}

const isSame = (a: Member, b: Member) =>
  a.definition === b.definition &&
  (a.cloudConfig === b.cloudConfig || !a.definition.readConfigText) &&
  a.env === b.env;

const refusal = (message: string, hint: string) =>
  new CloudError(message, { code: "invalid-argument", hint });
