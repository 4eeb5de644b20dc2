import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { createRouter, type Endpoints, Refusal } from "@mooring/core/testing";
import { type Call, type Cloud, ok, type Scope, type Service, store } from "./cloud.ts";
import type { FakeImage } from "./nova/records.ts";
import { pageLink, pageOf } from "./requests.ts";

const DEFAULT_PAGE_SIZE = 25;

const errorBody = (status: number, message: string) => ({
  code: `${status} ${STATUS_CODES[status]}`,
  title: STATUS_CODES[status],
  message,
});

const refusal = (status: number, message: string) =>
  new Refusal({ status, body: errorBody(status, message) });

export const addImage = ({ state }: Cloud, image: Pick<FakeImage, "name"> & Partial<FakeImage>) =>
  store(state.images, { id: randomUUID(), status: "active", min_disk: 0, min_ram: 0, ...image });

/** Another project's image is as missing as a deleted one. */
export function lookUpImage({ cloud, projectID }: Scope, id: string): FakeImage | undefined {
  const image = cloud.state.images.get(id);
  return (image?.owner ?? projectID) === projectID ? image : undefined;
}

const show = (image: FakeImage) => ({
  ...image,
  visibility: image.owner ? "private" : "public",
  disk_format: "raw",
  container_format: "bare",
  tags: [],
});

function list(call: Call) {
  const { cloud, query } = call;
  const limit = Math.min(Number(query.get("limit") ?? DEFAULT_PAGE_SIZE), cloud.options.pageMax);
  const page = pageOf({
    records: cloud.state.images.values(),
    matches: ({ id, name, status }) =>
      lookUpImage(call, id) !== undefined &&
      (query.get("name") ?? name) === name &&
      (query.get("status") ?? status) === status,
    query,
    limit,
    unknownMarker: () => refusal(400, "marker not found"),
  });
  const last = page.length === limit ? page.at(-1) : undefined;
  return ok({
    images: page.map(show),
    first: "/v2/images",
    schema: "/v2/schemas/images",
    ...(last && { next: pageLink("next", "/v2/images", query, last.id).href }),
  });
}

const endpoints: Endpoints<Call> = {
  "GET /images": list,
  "GET /images/:id"(call, id) {
    const image = lookUpImage(call, id);
    if (!image) throw refusal(404, `No image found with ID ${id}`);
    return ok(show(image));
  },
};

/** Images can be read, and only a test or the shelving of a server adds them. */
export const glance: Service = {
  name: "glance",
  versions: ["v2"],
  errorBody,
  discover(cloud, path) {
    const links = [{ rel: "self", href: `${cloud.url}/image/v2/` }];
    return path === ""
      ? { status: 300, body: { versions: [{ id: "v2.0", status: "CURRENT", links }] } }
      : undefined;
  },
  endpoints,
  answer: createRouter(endpoints),
};
