import { didYouMean } from "../text/similar.ts";
import { invalidConfig, type Problems } from "./problems.ts";
import type { ValueType } from "./value-types.ts";

/** One setting: its name in the file or the environment, how it is read, and what it is for. */
export interface Setting<T = unknown> {
  readonly key: string;
  readonly type: ValueType<T extends readonly (infer Item)[] ? Item : T>;
  /** An array makes the setting repeatable. */
  readonly default: T;
  readonly meaning: string;
  readonly secret?: boolean;
}

type Leaf = string | number | boolean | undefined | readonly unknown[];

/** Has the shape of a typed configuration. It drives parsing and the reference page. */
export type SettingsTable<Config> = {
  readonly [Key in keyof Config]: [Config[Key]] extends [Leaf]
    ? Omit<Setting, "default" | "type"> & {
        readonly default: Config[Key];
        readonly type: ValueType<Config[Key] extends readonly (infer Item)[] ? Item : Config[Key]>;
      }
    : SettingsTable<Config[Key]>;
};

/** A value as someone wrote it. `where` names it in messages, such as `cloud.conf:7: region`. */
export interface Written {
  readonly text: string;
  readonly where: string;
  /** The file and line alone, if it has them. */
  readonly place?: string;
}

/** What was written for a setting, in order. `path` is its place in the typed configuration. */
export type SettingSource = (setting: Setting, path: readonly string[]) => readonly Written[];

const isSetting = (node: object): node is Setting => "meaning" in node;

/** Every setting of a table, with its path. */
export function settingsOf(table: object, path: readonly string[] = []): [Setting, string[]][] {
  return Object.entries(table).flatMap(([name, node]): [Setting, string[]][] =>
    isSetting(node) ? [[node, [...path, name]]] : settingsOf(node, [...path, name]),
  );
}

/** Builds a configuration. Empty text counts as not set, and of a single value the last one wins. */
export function readTable<Config>(
  table: SettingsTable<Config>,
  source: SettingSource,
  problems: Problems,
): Config {
  function readSetting(setting: Setting, path: readonly string[]): unknown {
    const repeatable = Array.isArray(setting.default);
    const all = source(setting, path);
    const values = (repeatable ? all : all.slice(-1))
      .filter(({ text }) => text !== "")
      .flatMap(({ text, where, place }) => {
        // The decoder puts U+FFFD for a byte of another encoding, which would silently change a password.
        if (text.includes("\ufffd"))
          problems.error(`${where} is not UTF-8 text.`, "Type the value again, and save it as UTF-8.", place);
        const value = setting.type.parse(text);
        if (value !== undefined) return [value];
        // The value is not shown: a secret can end up under any key.
        problems.error(
          `${where} takes ${setting.type.accepts}.`,
          "Correct the value, or remove it to get the default.",
          place,
        );
        return [];
      });
    if (values.length === 0) return structuredClone(setting.default);
    return repeatable ? values : values[0];
  }
  const readNode = (node: object, path: readonly string[]): unknown =>
    isSetting(node)
      ? readSetting(node, path)
      : Object.fromEntries(
          Object.entries(node).map(([name, child]) => [name, readNode(child, [...path, name])]),
        );
  return readNode(table, []) as Config;
}

/** Reads a caller's typed object by the rules of the text form, so that both accept the same values. */
export function objectSource(input: unknown, table: object, name: string, problems: Problems): SettingSource {
  refuseUnknownKeys(input, table, name, problems);
  return (_, path) => {
    const where = [name, ...path].join(".");
    const value = path.reduce<unknown>((parent, key) => Object(parent)[key], input);
    return [value ?? []].flat().flatMap((item) => {
      const unit = typeof item === "number" && where.endsWith("Ms") ? "ms" : "";
      if (["string", "number", "boolean"].includes(typeof item)) return [{ text: `${item}${unit}`, where }];
      problems.error(
        `${where} is not a string, a number or a boolean.`,
        "See the type of the config option.",
      );
      return [];
    });
  };
}

function refuseUnknownKeys(input: unknown, table: object, where: string, problems: Problems): void {
  if (input === undefined || input === null || isSetting(table)) return;
  if (typeof input !== "object" || Array.isArray(input)) {
    problems.error(`${where} is not an object.`, "See the type of the config option.");
    return;
  }
  const known = new Map<string, object>(Object.entries(table));
  for (const [key, value] of Object.entries(input)) {
    const node = known.get(key);
    if (node) refuseUnknownKeys(value, node, `${where}.${key}`, problems);
    else
      problems.error(
        `There is no setting ${where}.${key}.`,
        `${didYouMean(key, known.keys())}Correct or remove it.`,
      );
  }
}

/** A copy that is safe to print. */
export function maskSecrets<Config extends object>(config: Config, table: object): Config {
  const copy = structuredClone(config);
  for (const [, path] of settingsOf(table).filter(([setting]) => setting.secret)) {
    const parent = Object(path.slice(0, -1).reduce<unknown>((node, key) => Object(node)[key], copy));
    const key = path.at(-1) ?? "";
    if (parent[key] !== undefined) parent[key] = "[redacted]";
  }
  return copy;
}

/** A configuration as a caller may give it: every setting optional, at every depth. */
export type ConfigInput<Config> = Config extends readonly unknown[]
  ? Readonly<Config>
  : Config extends object
    ? { readonly [Key in keyof Config]?: ConfigInput<Config[Key]> | undefined }
    : Config;

/** A path passed bare, or `cloudconf` for `cloudConf`, would silently fall back on the environment's cloud. */
export function refuseStraySources(sources: unknown, known: readonly string[]): void {
  if (typeof sources !== "object" || sources === null)
    throw invalidConfig("The options are not an object.", `Pass an object with any of ${known.join(", ")}.`);
  for (const key of Object.keys(sources).filter((name) => !known.includes(name))) {
    const plain = key.toLowerCase().replace(/[-_]/g, "");
    const meant = known.find((name) => name.toLowerCase() === plain);
    if (meant) throw invalidConfig(`There is no option "${key}".`, `Write "${meant}".`);
  }
}
