import type { ValueType } from "../config/value-types.ts";
import type { Notice } from "../contract/plan.ts";
import { isCloudError, noticeOf } from "../errors/cloud-error.ts";
import {
  invalidService,
  readService,
  type ServiceFacts,
  type ServiceIdentity,
} from "../kubernetes/service.ts";
import { quote } from "../text/format.ts";
import { nearMisses } from "./near-misses.ts";

/** One annotation: how it is read, and its row of the reference page. */
interface AnnotationRow<T = unknown> {
  readonly type: ValueType<T>;
  readonly meaning: string;
  /** What holds without it. */
  readonly absent: string;
  /** Empty text is a value of its own, such as "no default". Otherwise it counts as absent. */
  readonly keepsEmpty?: boolean;
}

type Rows = Readonly<Record<string, AnnotationRow>>;

/** The parsed annotations of a Service, by their names in the table. */
export type AnnotationValues<Table extends Rows> = {
  readonly [Name in keyof Table]?: Table[Name] extends AnnotationRow<infer T> ? T : never;
};

/** One cloud's Service annotations. It drives parsing, the exported types and the reference page. */
export interface AnnotationTable<Table extends Rows = Rows> {
  /** Put before each name that has no `/` of its own. */
  readonly prefix: string;
  /** Another word for the cloud than the one in the prefix, which people may write by mistake. */
  readonly alias?: string;
  readonly rows: Table;
  /** Names under the prefix that mean nothing, and deserve no warning. */
  readonly ignored?: readonly string[];
}

/** The full keys of a table's annotations. */
export type AnnotationKey<Prefix extends string, Name> = Name extends `${string}/${string}`
  ? Name
  : `${Prefix}${Name & string}`;

/** The full key of one row of a table. */
export function annotationKey({ prefix }: Pick<AnnotationTable, "prefix">, name: string): string {
  return name.includes("/") ? name : prefix + name;
}

/**
 * Reads a Service's annotations. All bad values are reported together, in one error.
 * `lenient` lists them in `unreadable` instead, since such a Service must still get its backends, and be deleted.
 */
export function readAnnotations<Table extends Rows>(
  table: AnnotationTable<Table>,
  service: ServiceIdentity,
  mode?: "lenient",
): { values: AnnotationValues<Table>; warnings: Notice[]; unreadable: (keyof Table)[] } {
  const values: Record<string, unknown> = {};
  const unreadable: string[] = [];
  const problems: string[] = [];
  for (const [name, { type, keepsEmpty }] of Object.entries(table.rows)) {
    const key = annotationKey(table, name);
    const text = service.annotations[key]?.trim();
    if (text === undefined || (text === "" && !keepsEmpty)) continue;
    const value = type.parse(text);
    if (value !== undefined) values[name] = value;
    else if (mode === "lenient") unreadable.push(name);
    else problems.push(`${key} is ${quote(text)}, but takes ${type.accepts}`);
  }
  if (problems.length > 0) {
    const hint = "Correct the value, or remove the annotation to get the default.";
    throw invalidService(service, `has a bad annotation: ${problems.join("; ")}`, hint);
  }
  return {
    values: values as AnnotationValues<Table>,
    // Most callers want only the values, and comparing keys costs more than reading them.
    get warnings() {
      const keysOf = (names: readonly string[] = []) => names.map((name) => annotationKey(table, name));
      const [keys, ignored] = [keysOf(Object.keys(table.rows)), keysOf(table.ignored)];
      return nearMisses(service, { prefix: table.prefix, alias: table.alias, keys, ignored });
    },
    unreadable,
  };
}

/** A warning that something which a Service asks for has no effect. `problem` continues "Service name …". */
export function ignoredSetting(service: ServiceIdentity, problem: string, hint: string): Notice {
  return { code: "ignored-setting", message: `Service ${service.key} ${problem}.`, hint };
}

/** A warning that a live balancer differs from its Service in a way that only a new balancer can mend. */
export function needsNewBalancer(
  service: ServiceIdentity,
  setting: string,
  observed: string,
  desired: string,
): Notice {
  return {
    code: "needs-new-balancer",
    message: `Service ${service.key} asks for the ${setting} ${quote(desired)}, but its balancer has ${quote(observed)}, and the cloud cannot change that in place.`,
    hint: "Put the setting back. To move, create a second Service with the new setting, and point the clients at its address. This balancer keeps serving meanwhile.",
  };
}

/** Builds a `CloudDefinition`'s `validateService` from the parser that `ensure` uses. */
export function checkService(
  service: unknown,
  parse: (service: ServiceFacts) => { readonly warnings: readonly Notice[] },
): { errors: Notice[]; warnings: Notice[] } {
  try {
    return { errors: [], warnings: [...parse(readService(service)).warnings] };
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return { errors: [noticeOf(error)], warnings: [] };
  }
}
