import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { BALANCER_TYPES, LOCATIONS } from "../catalog.ts";
import { mustFind } from "../errors.ts";
import { listReply } from "../listing.ts";

export const catalogEndpoints: Endpoints = {
  "GET /v1/locations": ({ query }) => listReply("locations", query, LOCATIONS),
  "GET /v1/locations/:id": (_, id) => entryReply("location", LOCATIONS, id),
  "GET /v1/load_balancer_types": ({ query }) => listReply("load_balancer_types", query, BALANCER_TYPES),
  "GET /v1/load_balancer_types/:id": (_, id) => entryReply("load_balancer_type", BALANCER_TYPES, id),
};

function entryReply(kind: string, entries: readonly { id: number }[], id: string): FakeReply {
  const byID = new Map(entries.map((entry) => [entry.id, entry]));
  return { status: 200, body: { [kind]: mustFind(byID, id, kind) } };
}
