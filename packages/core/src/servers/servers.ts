import { z } from "zod";
import type { OwnedServer, ServerResult, Servers } from "../contract/servers.ts";
import { CloudError, type CloudErrorCode } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import type { Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import { describeOwner, readOwner } from "../kubernetes/owner.ts";
import type { Job } from "../loop/job.ts";
import { type Call, Loop, planOf } from "../loop/loop.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { noClusterID, type ProviderSettings } from "../provider/settings.ts";
import { quote } from "../text/format.ts";
import { deleteByID, deleteOwned } from "./delete.ts";
import type { ServerDriver } from "./driver.ts";
import { EnsureJob } from "./ensure.ts";
import { keyOf } from "./marks.ts";
import { errorOf, Observer } from "./observe.ts";
import { chooseKept, type ServerStage } from "./plan.ts";
import { Power } from "./power.ts";
import { POLLING } from "./rhythm.ts";
import { type Cluster, isIn, isOfCluster, type Scope } from "./scope.ts";
import { readIdentity, readSpec } from "./spec.ts";

const owner = z.custom<object>((value) => value !== undefined);
const byID = z.object({ providerID: z.string().min(1) });

// A misspelt or missing `name` must not widen a deletion to all of an owner's servers.
const byOwner = z
  .strictObject({ owner, name: z.string().min(1).optional() })
  .refine((target) => target.name !== undefined || !("name" in target), "name is undefined");

const deletedAt = z
  .object({ metadata: z.object({ deletionTimestamp: z.union([z.string(), z.date()]) }) })
  .transform(({ metadata }) => new Date(metadata.deletionTimestamp).getTime());

const filterSchema = z
  .strictObject({ owner: z.unknown().optional(), labels: z.record(z.string(), z.string()).default({}) })
  .prefault({});

const actionSchema = z.enum(["start", "stop", "reboot", "reset"]);

const bad = (subject: string, hint: string) => ({ subject, hint, code: "invalid-argument" }) as const;
const BAD_TARGET = bad(
  "target",
  "Pass { providerID }, { owner, name }, or { owner } alone for all of its servers.",
);

export function createServers<S extends Server>(
  driver: ServerDriver<S>,
  resolver: Resolver<S>,
  settings: ProviderSettings,
): Servers {
  const observer = new Observer(driver, resolver, settings);
  const context = { driver, observer };
  const power = new Power(context, settings);
  const loop = new Loop<ServerStage>({ ...settings, polling: POLLING });

  function clusterFor(refusal: string): Cluster {
    if (settings.clusterID === undefined) throw noClusterID(refusal);
    return { clusterID: settings.clusterID, restoredFrom: settings.restoredFrom };
  }

  function idOf(target: unknown): string {
    const id = resolver.identify(validate(byID, target, bad("target", "Pass { providerID }.")).providerID);
    if (typeof id !== "string") throw errorOf(id);
    return id;
  }

  async function run(call: Call, job: Job<ServerStage>, options: unknown): Promise<ServerResult> {
    const { result, stage } = await loop.run(call, job, readCallOptions(options));
    return { ...result, ...(stage?.instance && { instance: structuredClone(stage.instance) }) };
  }

  const callFor = (operation: string, scope: Pick<Scope, "owner" | "name">): Call => ({
    key: keyOf(scope),
    operation,
    fields: { owner: describeOwner(scope.owner) },
  });

  async function listOurs(options: unknown) {
    const { signal } = readCallOptions(options);
    const cluster = clusterFor("A cluster's servers cannot be listed");
    const { servers, outage } = await resolver.index({ signal });
    const ours = servers.flatMap((server) => {
      const mark = observer.markOf(server);
      return mark && isOfCluster(cluster, mark.clusterID) ? [{ server, mark, cluster }] : [];
    });
    return { ours, outage };
  }

  async function find(scope: Scope, signal: AbortSignal | undefined): Promise<OwnedServer | undefined> {
    const cached = await observer.observe(scope, "get", signal);
    // A caller may delete a server that it is told has failed.
    const hasOnlyRemains = cached.servers.length > 0 && !chooseKept(cached.servers);
    const { servers, index, isIncomplete } = hasOnlyRemains
      ? await observer.observe(scope, "fresh", signal)
      : cached;
    const kept = chooseKept(servers);
    if (!kept && (isIncomplete || observer.hasUnansweredCreate(scope))) return { phase: "building" };
    if (!kept && index.outage) throw errorOf(index.outage);
    const found = kept ?? servers[0];
    if (!found || found.phase === "deleted") return undefined;
    return { phase: found.phase, instance: resolver.instanceOf(found.server) };
  }

  function deletion(target: unknown, allowUnmarked: boolean): [Call, Job<ServerStage>] {
    const cluster = clusterFor("A server cannot be deleted");
    if ("providerID" in Object(target) && !("owner" in Object(target))) {
      const id = idOf(target);
      const call = { key: id, operation: "delete", fields: { id } };
      return [call, deleteByID(context, id, cluster, allowUnmarked)];
    }
    const { owner, name } = validate(byOwner, target, BAD_TARGET);
    const scope = { ...cluster, owner: readOwner(owner), name };
    return [callFor("delete", scope), deleteOwned(context, scope, deletedAt.safeParse(owner).data)];
  }

  return {
    types: async (options) => structuredClone(await driver.types(readCallOptions(options).signal)),
    async list(filter, options) {
      const { owner, labels } = validate(
        filterSchema,
        filter,
        bad("filter", "Pass { owner }, { labels }, both or neither."),
      );
      const wanted = owner === undefined ? undefined : readOwner(owner);
      const { ours, outage } = await listOurs(options);
      // A caller would take the servers that are known only by ID for deleted.
      if (outage) throw errorOf(outage);
      return ours
        .filter(({ mark, cluster }) => !wanted || isIn({ ...cluster, owner: wanted }, mark))
        .map(({ server }) => resolver.instanceOf(server))
        .filter(({ details }) =>
          Object.entries(labels).every(([key, value]) => details?.labels[key] === value),
        );
    },
    async listMarked(options) {
      return (await listOurs(options)).ours.map(({ server, mark }) => ({
        instance: resolver.instanceOf(server),
        owner: { ...mark.owner },
        deleteCommand: driver.deleteCommand(server),
      }));
    },
    async get(target, options) {
      const scope = { ...readIdentity(target), ...clusterFor("A server cannot be looked for") };
      return find(scope, readCallOptions(options).signal);
    },
    async plan(spec, options) {
      const { signal } = readCallOptions(options);
      const job = new EnsureJob(
        context,
        readSpec(spec, driver),
        clusterFor("A server cannot be planned"),
        "plan",
      );
      return planOf(await job.survey(signal));
    },
    async ensure(input, options) {
      const spec = readSpec(input, driver);
      const job = new EnsureJob(context, spec, clusterFor("A server cannot be made"), "ensure");
      return run(callFor("ensure", spec), job, options);
    },
    async delete(target, options) {
      const result = await run(...deletion(target, readCallOptions(options).allowUnmarked), options);
      // The others have been deleted, but a caller that saw a success would drop its finalizer.
      const [refusal] = result.done ? result.skipped : [];
      if (!refusal) return result;
      const { node = "", message, code, hint, retryable } = refusal;
      throw new CloudError(`Server ${quote(node)} was not deleted, or not all of it. ${message}`, {
        code: code as CloudErrorCode,
        hint,
        retryable,
      });
    },
    async power(target, input, options) {
      const id = idOf(target);
      const action = validate(actionSchema, input, bad("power action", "Pass one of those four."));
      return run(
        { key: id, operation: action, fields: { id } },
        power.job(id, action, readCallOptions(options).wait === true),
        options,
      );
    },
  };
}
