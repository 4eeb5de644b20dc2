import { z } from "zod";
import type { Notice } from "../contract/plan.ts";
import { describeIssues } from "../errors/validate.ts";

/** Anything shaped like a Machine of Cluster API (v1beta1 or v1beta2) or of OpenShift. */
export interface MachineLike {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
  readonly metadata?: object | undefined;
  readonly spec?: object | null | undefined;
  readonly status?: object | null | undefined;
}

export interface TypedAddress {
  readonly type: string;
  readonly address: string;
}

/** What ties a Machine to a Node. */
export interface MachineIdentity {
  readonly platform: "Cluster API" | "OpenShift";
  readonly name: string;
  readonly providerID: string | undefined;
  /** The Node that the platform has linked it to. */
  readonly nodeRef: string | undefined;
  /** Names that its server may have. */
  readonly hostnames: readonly string[];
  readonly addresses: readonly TypedAddress[];
}

const text = z.string().nullish();
const reference = z.object({ name: text }).nullish();

/** YAML turns a bare `4711` into a number. */
export const providerIDSchema = z.union([z.string(), z.number().transform(String)]).nullish();
export const addressesSchema = z.array(z.object({ type: z.string(), address: z.string() })).nullish();

const machineSchema = z.object({
  apiVersion: text,
  kind: z.literal("Machine").nullish(),
  metadata: z.object({ name: z.string().min(1) }),
  spec: z
    .object({
      providerID: providerIDSchema,
      infrastructureRef: reference,
      providerSpec: z.unknown().optional(),
    })
    .nullish(),
  status: z.object({ nodeRef: reference, addresses: addressesSchema }).nullish(),
});

/** Never throws: an object that is no Machine gives a notice, so that it cannot stop the others. */
export function readMachine(machine: unknown): MachineIdentity | Notice {
  const { data, error } = machineSchema.safeParse(machine);
  if (error) {
    return {
      code: "invalid-machine",
      message: `The object cannot be read as a Machine: ${describeIssues(error)}.`,
      hint: "Pass a Machine of cluster.x-k8s.io or machine.openshift.io, as the API server returns it.",
    };
  }
  const { apiVersion, metadata, spec, status } = data;
  const isOpenShift = apiVersion
    ? apiVersion.startsWith("machine.openshift.io/")
    : Boolean(spec?.providerSpec);
  const addresses = status?.addresses ?? [];
  const listedNames = addresses.filter(({ type }) => !type.endsWith("IP")).map(({ address }) => address);
  return {
    platform: isOpenShift ? "OpenShift" : "Cluster API",
    name: metadata.name,
    providerID: spec?.providerID || undefined,
    nodeRef: status?.nodeRef?.name || undefined,
    hostnames: [metadata.name, spec?.infrastructureRef?.name || metadata.name, ...listedNames],
    addresses,
  };
}
