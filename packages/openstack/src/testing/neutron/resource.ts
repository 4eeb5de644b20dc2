import type { Endpoints } from "@mooring/core/testing";
import type { Call, Scope } from "../cloud.ts";
import { unwrap } from "../fields.ts";
import { withFields } from "../listing.ts";
import { NO_CONTENT, ok } from "../service.ts";
import { forbidden, neutronError } from "./errors.ts";
import { checkQuota, find, type Kind, revise } from "./kinds.ts";
import { listPage } from "./list.ts";
import type { FakeNeutronRecord } from "./records.ts";

/** What sets one of Neutron's collections apart from the others. */
export interface Resource<Item> {
  readonly kind: Kind<Item>;
  /** The fields that a list can be filtered by, beside those that every record has. */
  readonly filters: readonly string[];
  create(scope: Scope, fields: unknown): Item;
  /** Checks an update, and gives the changes to make. */
  changes?(scope: Scope, item: Item, fields: unknown): object;
  remove(scope: Scope, item: Item): void;
  show?(scope: Scope, item: Item): object;
}

export const pathOf = ({ one }: Kind<unknown>) => `/${one.replaceAll("_", "-")}s`;

/** Finds a record in order to change it. */
export function findForWrite<Item extends FakeNeutronRecord>(call: Call, kind: Kind<Item>, id: string): Item {
  const item = find(call, kind, id);
  if (item.project_id !== call.projectID) throw forbidden(`update_${kind.one}`);
  // Any other spelling is ignored, and the write goes through.
  const [, expected] = /^revision_number=(\d+)$/.exec(call.headers["if-match"] ?? "") ?? [];
  const isChecked = call.cloud.options.neutronExtensions.includes("revision-if-match");
  if (isChecked && expected && Number(expected) !== item.revision_number) {
    const message = `Constrained to ${expected}, but current revision is ${item.revision_number}`;
    throw neutronError(412, "RevisionNumberConstraintFailed", message);
  }
  return item;
}

export function resourceEndpoints<Item extends FakeNeutronRecord>(resource: Resource<Item>): Endpoints<Call> {
  const { kind, changes, show = (_: Scope, item: Item) => item } = resource;
  const path = pathOf(kind);
  const many = `${kind.one}s`;
  const reply = (call: Call, item: Item) => ({ [kind.one]: withFields(show(call, item), call.query) });

  /** A bulk create makes all of its records or none. */
  function createAll(call: Call, bodies: readonly unknown[]): Item[] {
    const created: Item[] = [];
    try {
      for (const fields of bodies) {
        checkQuota(call, kind);
        created.push(resource.create(call, fields));
      }
      return created;
    } catch (error) {
      for (const item of created) resource.remove(call, item);
      throw error;
    }
  }

  return {
    [`GET ${path}`](call) {
      const { items, links } = listPage(call, kind, resource.filters);
      const shown = items.map((item) => withFields(show(call, item), call.query));
      return ok({ [many]: shown, [`${many}_links`]: links });
    },
    [`POST ${path}`](call) {
      const bulk = unwrap(call.body, many);
      const isBulk = Array.isArray(bulk);
      const created = createAll(call, isBulk ? bulk : [unwrap(call.body, kind.one)]);
      const shown = created.map((item) => show(call, item));
      return { status: 201, body: isBulk ? { [many]: shown } : { [kind.one]: shown[0] } };
    },
    [`GET ${path}/:id`]: (call, id) => ok(reply(call, find(call, kind, id))),
    [`DELETE ${path}/:id`](call, id) {
      resource.remove(call, findForWrite(call, kind, id));
      return NO_CONTENT;
    },
    ...(changes && {
      [`PUT ${path}/:id`](call: Call, id: string) {
        const item = findForWrite(call, kind, id);
        revise(call.cloud, item, changes(call, item, unwrap(call.body, kind.one)));
        return ok(reply(call, item));
      },
    }),
  };
}
