import { STATUS_CODES } from "node:http";
import { createRouter } from "@mooring/core/testing";
import type { Call } from "./cloud.ts";
import { ok, type Service } from "./service.ts";

export const IMAGE = {
  id: "00000000-0000-4000-8000-000000000001",
  name: "dummy",
  status: "active",
  visibility: "public",
  disk_format: "raw",
  container_format: "bare",
  tags: [],
};

const errorBody = (status: number, message: string) => ({
  code: `${status} ${STATUS_CODES[status]}`,
  title: STATUS_CODES[status],
  message,
});

/** Just enough for the `openstack` command, which looks up images whenever it shows a server. */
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
  answer: createRouter<Call>({
    "GET /images": ({ query }) =>
      ok({ images: !query.has("marker") && (query.get("name") ?? IMAGE.name) === IMAGE.name ? [IMAGE] : [] }),
    "GET /images/:id": (_call, id) =>
      id === IMAGE.id ? ok(IMAGE) : { status: 404, body: errorBody(404, `No image found with ID ${id}`) },
  }),
};
