import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Kind, NO_CONTENT, ok } from "../cloud.ts";
import { firstDuplicate, textField } from "../requests.ts";
import type { FakeNeutronRecord } from "./records.ts";
import { find, findForWrite, neutronError, parse, pathOf, revise } from "./resource.ts";

const MAX_TAGS = 50;

const tagsBody = z.object({
  tags: z
    .array(textField)
    .max(MAX_TAGS)
    .refine((tags) => !firstDuplicate(tags), "Duplicate items in the list"),
});

function requireTag({ tags }: FakeNeutronRecord, tag: string): void {
  if (!tags.includes(tag)) throw neutronError(404, "TagNotFound", `Tag ${tag} could not be found.`);
}

export function tagEndpoints(kind: Kind<FakeNeutronRecord>): Endpoints<Call> {
  const path = `${pathOf(kind)}/:id/tags`;
  return {
    [`GET ${path}`]: (call, id) => ok({ tags: find(call, kind, id).tags }),
    [`PUT ${path}`](call, id) {
      // Neutron cannot check a revision here, and fails even on the right one.
      if (call.headers["if-match"]) throw neutronError(500, "HTTPInternalServerError", "Request Failed.");
      const item = findForWrite(call, kind, id);
      revise(call.cloud, item, parse(tagsBody, call.body));
      return ok({ tags: item.tags });
    },
    [`DELETE ${path}`](call, id) {
      revise(call.cloud, findForWrite(call, kind, id), { tags: [] });
      return NO_CONTENT;
    },
    [`GET ${path}/:tag`](call, id, tag) {
      requireTag(find(call, kind, id), tag);
      return NO_CONTENT;
    },
    [`PUT ${path}/:tag`](call, id, tag) {
      const item = findForWrite(call, kind, id);
      if (!item.tags.includes(tag)) revise(call.cloud, item, parse(tagsBody, { tags: [...item.tags, tag] }));
      return { status: 201, body: null };
    },
    [`DELETE ${path}/:tag`](call, id, tag) {
      const item = findForWrite(call, kind, id);
      requireTag(item, tag);
      revise(call.cloud, item, { tags: item.tags.filter((other) => other !== tag) });
      return NO_CONTENT;
    },
  };
}
