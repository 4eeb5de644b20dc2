import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { NO_CONTENT, ok } from "../cloud.ts";
import type { FakeNovaServer } from "./records.ts";
import {
  checkMetadataQuota,
  findReachable,
  findUnlocked,
  metadataField,
  parseBody,
  refuseUnless,
  tagsField,
} from "./requests.ts";
import { type NovaCall, novaError, touch } from "./servers.ts";

// A server's metadata and tags.

const TAKES_LABELS = ["ACTIVE", "PAUSED", "SUSPENDED", "SHUTOFF"];

const metadataBody = z.strictObject({ metadata: metadataField });
const itemBody = z.strictObject({ meta: metadataField });
const tagsBody = z.strictObject({ tags: tagsField });

type Metadata = FakeNovaServer["metadata"];

function writeMetadata(call: NovaCall, id: string, change: (current: Metadata) => Metadata) {
  const server = findUnlocked(call, id);
  const metadata = change(server.metadata);
  refuseUnless(server, "update metadata", TAKES_LABELS);
  checkMetadataQuota(metadata);
  touch(call.cloud, server, { metadata });
  return ok({ metadata });
}

function requireItem(metadata: Metadata, key: string): Metadata {
  if (Object.hasOwn(metadata, key)) return metadata;
  throw novaError(404, "Metadata item was not found");
}

function findTagged(call: NovaCall, id: string, tag?: string): FakeNovaServer {
  if (call.minor < 26) throw novaError(404, "The resource could not be found.");
  const server = findReachable(call, id);
  if (tag === undefined || server.tags.includes(tag)) return server;
  throw novaError(404, `Server ${id} has no tag '${tag}'`);
}

function writeTags(server: FakeNovaServer, body: unknown): string[] {
  const { tags } = parseBody(tagsBody, body);
  refuseUnless(server, "update tags", TAKES_LABELS, null);
  server.tags = [...new Set(tags)];
  return server.tags;
}

export const labelEndpoints: Endpoints<NovaCall> = {
  "GET /servers/:id/metadata": (call, id) => ok({ metadata: findReachable(call, id).metadata }),
  "POST /servers/:id/metadata": (call, id) =>
    writeMetadata(call, id, (current) => ({ ...current, ...parseBody(metadataBody, call.body).metadata })),
  "PUT /servers/:id/metadata": (call, id) =>
    writeMetadata(call, id, () => parseBody(metadataBody, call.body).metadata),
  "GET /servers/:id/metadata/:key": (call, id, key) =>
    ok({ meta: { [key]: requireItem(findReachable(call, id).metadata, key)[key] } }),
  "PUT /servers/:id/metadata/:key"(call, id, key) {
    const { meta } = parseBody(itemBody, call.body);
    if (Object.keys(meta).join("/") !== key) throw novaError(400, "Request body and URI mismatch");
    writeMetadata(call, id, (current) => ({ ...current, ...meta }));
    return ok({ meta });
  },
  "DELETE /servers/:id/metadata/:key"(call, id, key) {
    writeMetadata(call, id, (current) => {
      const { [key]: _, ...rest } = requireItem(current, key);
      return rest;
    });
    return NO_CONTENT;
  },

  "GET /servers/:id/tags": (call, id) => ok({ tags: findTagged(call, id).tags }),
  "PUT /servers/:id/tags": (call, id) => ok({ tags: writeTags(findTagged(call, id), call.body) }),
  "DELETE /servers/:id/tags"(call, id) {
    writeTags(findTagged(call, id), { tags: [] });
    return NO_CONTENT;
  },
  "GET /servers/:id/tags/:tag"(call, id, tag) {
    findTagged(call, id, tag);
    return NO_CONTENT;
  },
  "PUT /servers/:id/tags/:tag"(call, id, tag) {
    const server = findTagged(call, id);
    if (server.tags.includes(tag)) return NO_CONTENT;
    writeTags(server, { tags: [...server.tags, tag] });
    return { status: 201, headers: { location: call.url } };
  },
  "DELETE /servers/:id/tags/:tag"(call, id, tag) {
    const server = findTagged(call, id, tag);
    writeTags(server, { tags: server.tags.filter((other) => other !== tag) });
    return NO_CONTENT;
  },
};
