import { didYouMean, quote } from "@mooring/core/driver";
import type { CheckContext } from "../context.ts";
import {
  type GateHistory,
  IN_TREE_PROVIDERS,
  minorOf,
  NEWEST_RELEASE,
  readFlagTable,
  readGateTable,
} from "../kubelet/releases.ts";
import { type Flag, type Gate, isTemplate, type Refusal } from "../kubelet/settings.ts";
import type { Diagnostic } from "../report.ts";
import { type Snapshot, SUBJECTS } from "../snapshot.ts";

type Verdict = Omit<Diagnostic, "object">;

/** The releases that the settings must suit: one, or the oldest and newest of a cluster in mid-upgrade. */
interface Span {
  readonly oldest: number;
  readonly newest: number;
}

const USE_EXTERNAL = "Write --cloud-provider=external, and run a cloud controller.";
const USE_BOOLEAN = "Write Name=true in a list, or Name: true without quotes in a KubeletConfiguration.";

export function* checkKubelet({ snapshot, release }: CheckContext): Generator<Diagnostic> {
  const { kubelets } = snapshot;
  if (!kubelets.some(({ flags }) => flags.length > 0)) {
    snapshot.skip(SUBJECTS.kubeletFlags, "No file of kubelet arguments was given.");
  }
  if (kubelets.length === 0) return snapshot.skip(SUBJECTS.kubelet, "No kubelet configuration was found.");
  const span = release === undefined ? presentReleases(snapshot) : { oldest: release, newest: release };
  if (!span) {
    snapshot.skip("Whether the kubelet starts", "Its version is not known. Set kubernetesVersion.");
  } else if (span.newest > NEWEST_RELEASE) {
    snapshot.skip(
      `Changes to the kubelet after 1.${NEWEST_RELEASE}`,
      "They are newer than the doctor's tables.",
    );
  }
  const [gateTable, flagTable] = [readGateTable(), readFlagTable()];
  for (const { origin, gates, flags, refusals = [] } of kubelets) {
    for (const refusal of refusals) {
      const verdict = judgeRefusal(refusal, gateTable, flagTable, span);
      yield { ...verdict, severity: "error", object: origin.locate(refusal.name), variant: verdict.message };
    }
    // What the kubelet itself has said counts before the tables.
    const refused = new Set(
      refusals.map(({ kind, name }) => (kind === "provider" ? "cloud-provider" : name)),
    );
    for (const gate of gates.filter(({ name }) => !refused.has(name))) {
      const verdict = judgeGate(gate, gateTable, span);
      if (verdict) yield { ...verdict, object: origin.locate(gate.name), variant: verdict.message };
    }
    for (const flag of flags.filter(({ name }) => !refused.has(name))) {
      const verdict = judgeFlag(flag, flagTable, span);
      if (verdict) yield { ...verdict, object: origin.locate(flag.name), variant: verdict.message };
    }
  }
}

/** A configuration says which version it is meant for. Failing that, the Nodes say what they run. */
function presentReleases({ declaredVersions, nodes }: Snapshot): Span | undefined {
  const running = new Set(Array.from(nodes.values(), ({ kubeletVersion = "" }) => kubeletVersion));
  const releases = [declaredVersions, [...running]]
    .map((versions) => [...new Set(versions.flatMap((version) => minorOf(version) ?? []))])
    .find((minors) => minors.length > 0);
  return releases && { oldest: Math.min(...releases), newest: Math.max(...releases) };
}

/** An error if the kubelet to be run refuses the setting, and a warning if only a later one does. */
function refusedFrom(from: number, span: Span | undefined, fact: string) {
  const isNow = span !== undefined && span.newest >= from;
  const outcome = isNow
    ? `the kubelet of 1.${span.newest} does not start`
    : "from then on the kubelet does not start";
  return {
    severity: isNow ? "error" : "warning",
    rank: isNow ? 0 : from,
    message: `${fact}, so ${outcome}.`,
  } as const;
}

function judgeGate(
  { name, value }: Gate,
  table: Map<string, GateHistory>,
  span: Span | undefined,
): Verdict | undefined {
  if (value === undefined) {
    const message = `The feature gate ${quote(name)} is set to neither true nor false, so the kubelet does not start.`;
    return { code: "kubelet-gate-invalid", severity: "error", message, fix: USE_BOOLEAN };
  }
  const history = table.get(name);
  if (!history) return unknownGate(name, table, span);
  const { first, goneIn, lock } = history;
  if (span && span.oldest < first) {
    const message = `The feature gate ${name} came in 1.${first}, so the kubelet of 1.${span.oldest} does not start.`;
    return {
      code: "kubelet-gate-too-new",
      severity: "error",
      message,
      fix: `Set ${name} only after the upgrade.`,
    };
  }
  const isGone = span !== undefined && goneIn !== undefined && span.newest >= goneIn;
  if (lock && lock.value !== value && !isGone) {
    const fact = `The feature gate ${name} is set to ${value}, but is locked to ${lock.value} in 1.${lock.from} and later`;
    const fix = `Remove ${name}, once nothing relies on its being ${value}.`;
    return { code: "kubelet-gate-locked", ...refusedFrom(lock.from, span, fact), fix };
  }
  if (goneIn === undefined) return undefined;
  const fact = `The feature gate ${name} is removed in 1.${goneIn}`;
  return {
    code: "kubelet-gate-removed",
    ...refusedFrom(goneIn, span, fact),
    fix: `Remove ${name} from the feature gates.`,
  };
}

function unknownGate(name: string, table: Map<string, GateHistory>, span: Span | undefined): Verdict {
  const mayBeNew = !span || span.oldest > NEWEST_RELEASE;
  return {
    code: "kubelet-gate-unknown",
    severity: mayBeNew ? "info" : "warning",
    rank: NEWEST_RELEASE + 1,
    message: `The feature gate ${quote(name)} is unknown to us. Our table ends at 1.${NEWEST_RELEASE}.`,
    fix: `${didYouMean(name, table.keys())}Check that kubelet --help lists it, since a kubelet refuses a gate that it does not know.`,
  };
}

function judgeFlag(
  { name, value }: Flag,
  table: Map<string, number>,
  span: Span | undefined,
): Verdict | undefined {
  if (name === "cloud-provider" && value && value !== "external" && !isTemplate(value)) {
    const from = IN_TREE_PROVIDERS.get(value);
    const fact = `--cloud-provider=${value} names a provider that the kubelet ${from ? `refuses from 1.${from}` : "never had"}`;
    return {
      code: "kubelet-in-tree-provider",
      ...refusedFrom(from ?? 0, span, fact),
      ...(!from && { severity: "error" }),
      fix: USE_EXTERNAL,
    };
  }
  const from = table.get(name);
  if (from === undefined) return undefined;
  const fact = `The flag --${name} is gone in 1.${from} and later`;
  return {
    code: "kubelet-flag-removed",
    ...refusedFrom(from, span, fact),
    fix: `Remove --${name} from the kubelet's arguments.`,
  };
}

/** The log shows that the kubelet does not start, whatever its version. The tables add why. */
function judgeRefusal(
  { kind, name, value }: Refusal,
  gates: Map<string, GateHistory>,
  flags: Map<string, number>,
  span: Span | undefined,
): Pick<Verdict, "code" | "message" | "fix"> {
  const refuses = (what: string) => `The kubelet does not start, because it refuses ${what}.`;
  const remove = (what: string) =>
    `Remove ${what} from the kubelet's arguments and its configuration, and restart it. systemctl cat kubelet names their files.`;
  switch (kind) {
    case "unknown-gate": {
      const { first, goneIn } = gates.get(name) ?? {};
      const gate = `the feature gate ${name}`;
      if (first === undefined)
        return {
          code: "kubelet-gate-unknown",
          message: refuses(gate),
          fix: didYouMean(name, gates.keys()) + remove(name),
        };
      return goneIn === undefined || (span && span.oldest < first)
        ? {
            code: "kubelet-gate-too-new",
            message: refuses(`${gate}, which came in 1.${first}`),
            fix: remove(name),
          }
        : {
            code: "kubelet-gate-removed",
            message: refuses(`${gate}, which is removed in 1.${goneIn}`),
            fix: remove(name),
          };
    }
    case "locked-gate": {
      const message = refuses(`${name}=${value}: that feature gate is locked to the other value`);
      return { code: "kubelet-gate-locked", message, fix: remove(name) };
    }
    case "invalid-gate":
      return {
        code: "kubelet-gate-invalid",
        message: refuses(`the value of the feature gate ${name}`),
        fix: USE_BOOLEAN,
      };
    case "unknown-flag": {
      const from = flags.get(name);
      const message = refuses(`the flag --${name}${from ? `, which is gone in 1.${from} and later` : ""}`);
      return { code: from ? "kubelet-flag-removed" : "kubelet-refused", message, fix: remove(`--${name}`) };
    }
    case "provider":
      return {
        code: "kubelet-in-tree-provider",
        message: refuses(`--cloud-provider=${name}`),
        fix: USE_EXTERNAL,
      };
    case "other":
      return {
        code: "kubelet-refused",
        message: `The kubelet does not start, and says: ${name}`,
        fix: "Correct what it names, and restart it. To have its settings checked, give the doctor their files too.",
      };
  }
}
