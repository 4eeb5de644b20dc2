import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { type Effect, timestamp, type Work } from "./actions.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { ApiError, mustFind, refuseIfNameTaken } from "./errors.ts";
import { allows, type Listable, listReply } from "./lists.ts";
import type { FakeAction, Labels, Resource } from "./records.ts";
import { ok, parseBody } from "./requests.ts";

// Hetzner's resources all answer alike. Each is described once as a `Kind`, and `endpointsOf` serves it.

interface Stored extends Listable {
  protection?: { delete: boolean };
}

/** The record that a request names. It is looked up anew each time, since it may be gone when an action is due. */
interface Subject<R> {
  readonly project: Project;
  readonly resource: Resource;
  find(): R;
}

/** Checks that a change is allowed, and returns it, not yet made. */
export type Change<R, Input> = (record: R, input: Input, project: Project) => Effect;

/** Answers `POST /things/{id}/actions/name` with the reply's body. */
export type ActionHandler<R> = (subject: Subject<R>, body: unknown) => object;

export interface Kind<R extends Stored> {
  /** The key of one record in a reply. With an `s` it is the key of a list, and the path. */
  readonly type: string;
  records(project: Project): Map<number, R>;
  /** Adds what the API derives, and leaves out what it does not show. */
  show?(record: R, project: Project): object;
  /** The fields that a list can be filtered by, beside the name and the labels. */
  readonly filters?: readonly (keyof R & string)[];
  /** A filter that is more than the comparison of a field. */
  isListed?(record: R, query: URLSearchParams): boolean;
  /** Stores a new record. What it returns beside the record goes into the reply. */
  create?(body: unknown, project: Project): { record: R };
  /** Reads the body of a `PUT`, and returns the fields to replace. */
  update?(body: unknown, record: R): Partial<R>;
  /** Throws if the record cannot go, and otherwise returns what else its deletion does. */
  remove?(record: R, project: Project): Effect;
  /** Answers a `DELETE` in place of a plain 204. */
  removeWith?(subject: Subject<R>, prepare: () => Effect): FakeReply | undefined;
  /** The writes, beside actions, that a running action holds up. Default: only a deletion. */
  readonly lockedFor?: readonly ("update" | "delete")[];
  /** By the last part of the path. */
  readonly actions?: Readonly<Record<string, ActionHandler<R>>>;
}

export function endpointsOf<R extends Stored>(kind: Kind<R>): Endpoints<ProjectRequest> {
  const { type, show = (record) => record, filters = [], isListed = () => true, create } = kind;
  const path = `/v1/${type}s`;
  return {
    // These come first, or `actions` would be taken for an ID.
    ...(kind.actions && actionEndpoints(kind, path)),
    [`GET ${path}`]: ({ project, query }) => {
      const matches = [...kind.records(project).values()].filter(
        (record) => filters.every((field) => allows(query, field, record[field])) && isListed(record, query),
      );
      return listReply(`${type}s`, query, matches, (record) => show(record, project));
    },
    [`GET ${path}/:id`]: ({ project }, id) =>
      ok({ [type]: show(subjectOf(kind, project, id).find(), project) }),
    ...(create && {
      [`POST ${path}`]: ({ project, body }) => {
        const { record, ...more } = create(body, project);
        return { status: 201, body: { [type]: show(record, project), ...more } };
      },
    }),
    ...(kind.update && {
      [`PUT ${path}/:id`]: ({ project, body }, id) =>
        ok({ [type]: show(update(kind, subjectOf(kind, project, id), body), project) }),
    }),
    ...(kind.remove && {
      [`DELETE ${path}/:id`]: ({ project }, id) => remove(kind, subjectOf(kind, project, id)),
    }),
  };
}

function subjectOf<R extends Stored>({ type, records }: Kind<R>, project: Project, id: string): Subject<R> {
  const find = () => mustFind(records(project), id, type);
  return { project, find, resource: { id: find().id, type } };
}

function update<R extends Stored>(kind: Kind<R>, { project, resource, find }: Subject<R>, body: unknown): R {
  const record = find();
  const changes = kind.update?.(body, record);
  if (kind.lockedFor?.includes("update")) project.runner.refuseIfBusy(resource);
  if (changes?.name && changes.name !== record.name) refuseIfNameTaken(kind.records(project), changes.name);
  return Object.assign(record, changes);
}

function remove<R extends Stored>(kind: Kind<R>, subject: Subject<R>): FakeReply {
  const { project, resource, find } = subject;
  function prepare(): Effect {
    if (find().protection?.delete)
      throw new ApiError("protected", `the ${kind.type} is protected from deletion`);
    const release = kind.remove?.(find(), project);
    return () => {
      release?.();
      kind.records(project).delete(resource.id);
    };
  }
  if (kind.lockedFor?.includes("delete") ?? true) project.runner.refuseIfBusy(resource);
  const reply = kind.removeWith?.(subject, prepare);
  if (reply) return reply;
  prepare()();
  return { status: 204 };
}

function actionEndpoints<R extends Stored>(kind: Kind<R>, path: string): Endpoints<ProjectRequest> {
  const concerns = (action: FakeAction, id?: number) =>
    action.resources.some((each) => each.type === kind.type && each.id === (id ?? each.id));
  function list({ project, query }: ProjectRequest, id?: number) {
    const matches = [...project.actions.values()].filter(
      (action) =>
        concerns(action, id) && allows(query, "id", action.id) && allows(query, "status", action.status),
    );
    return listReply("actions", query, matches, undefined, [
      "id",
      "command",
      "status",
      "started",
      "finished",
    ]);
  }
  function one({ project }: ProjectRequest, actionID: string, id?: number) {
    const action = mustFind(project.actions, actionID, "action");
    if (!concerns(action, id)) throw new ApiError("not_found", `action with ID '${actionID}' not found`);
    return ok({ action });
  }
  const known = ({ project }: ProjectRequest, id: string) => subjectOf(kind, project, id).resource.id;
  const endpoints: Endpoints<ProjectRequest> = {
    [`GET ${path}/actions`]: (request) => list(request),
    [`GET ${path}/actions/:id`]: (request, actionID) => one(request, actionID),
    [`GET ${path}/:id/actions`]: (request, id) => list(request, known(request, id)),
    [`GET ${path}/:id/actions/:action_id`]: (request, id, actionID) =>
      one(request, actionID, known(request, id)),
  };
  for (const [name, handle] of Object.entries(kind.actions ?? {})) {
    endpoints[`POST ${path}/:id/actions/${name}`] = ({ project, body }, id) => ({
      status: 201,
      body: handle(subjectOf(kind, project, id), body ?? {}),
    });
  }
  return endpoints;
}

interface ActionDetails<R, Input> {
  /** The other resources that the action names, and those of them that it locks. */
  involves?(record: R, input: Input): Pick<Work, "related" | "locked">;
  /** What the reply has beside the action. */
  reply?(record: R, input: Input): object;
}

/** The usual action: its body is read, its change is checked at once, and is made when the action ends. */
export function action<R, Schema extends z.ZodType>(
  command: string,
  schema: Schema,
  change: Change<R, z.output<Schema>>,
  { involves, reply }: ActionDetails<R, z.output<Schema>> = {},
): ActionHandler<R> {
  return ({ project, resource, find }, body) => {
    const input = parseBody(schema, body);
    const prepare = () => change(find(), input, project);
    const action = project.runner.start({ command, resource, prepare, ...involves?.(find(), input) });
    return { action, ...reply?.(find(), input) };
  };
}

/** The effect of replacing some of a record's fields. */
export const setting =
  <R extends object>(record: R, fields: Partial<R>): Effect =>
  () =>
    Object.assign(record, fields);

export const nothing: Effect = () => {};

export const noBody = z.strictObject({});
export const protectionBody = z.strictObject({ delete: z.boolean().optional() });

/** `check` throws if the record's protection cannot be set so. */
export const changeProtection = <R extends { protection: { delete: boolean } }>(
  check?: (record: R, isProtected: boolean) => void,
): ActionHandler<R> =>
  action("change_protection", protectionBody, (record: R, { delete: wanted = record.protection.delete }) => {
    check?.(record, wanted);
    return setting(record.protection, { delete: wanted });
  });

/** What every new record starts with. */
export function newRecord<Name extends string | null>(
  { cloud }: Project,
  { name, labels = {} }: { name: Name; labels?: Labels | undefined },
  id = cloud.nextID(),
) {
  return { id, name, created: timestamp(cloud.clock.now()), labels: { ...labels } };
}

export function store<R extends { id: number }>(records: Map<number, R>, record: R): R {
  records.set(record.id, record);
  return record;
}

export const where = <R>(records: Map<number, R>, test: (record: R) => unknown): R[] =>
  [...records.values()].filter(test);

export const idsOf = (records: readonly { id: number }[]) => records.map(({ id }) => id);

/** For an action's resources: the server, if there is one. */
export const serverResource = (id: number | null | undefined): Resource[] =>
  id ? [{ id, type: "server" }] : [];
