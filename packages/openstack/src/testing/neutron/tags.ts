import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import type { Call } from "../cloud.ts";
import { firstDuplicate, textField } from "../fields.ts";
import { NO_CONTENT, ok } from "../service.ts";
import { neutronError, parse } from "./errors.ts";
import { find, type Kind, revise } from "./kinds.ts";
import type { FakeNeutronRecord } from "./records.ts";
import { findForWrite, pathOf } from "./resource.ts";

const MAX_TAGS = 50;

const tagsBody = z.object({
  tags: z
    .array(textField)
    .max(MAX_TAGS)
    .refine((tags) => !firstDuplicate(tags), "Duplicate items in the list"),
});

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
    [`PUT ${path}/:tag`](call, id, tag) {
      const item = findForWrite(call, kind, id);
      if (!item.tags.includes(tag)) revise(call.cloud, item, parse(tagsBody, { tags: [...item.tags, tag] }));
      return { status: 201, body: null };
    },
    [`DELETE ${path}/:tag`](call, id, tag) {
      const item = findForWrite(call, kind, id);
      if (!item.tags.includes(tag)) throw neutronError(404, "TagNotFound", `Tag ${tag} could not be found.`);
      revise(call.cloud, item, { tags: item.tags.filter((other) => other !== tag) });
      return NO_CONTENT;
    },
  };
}
