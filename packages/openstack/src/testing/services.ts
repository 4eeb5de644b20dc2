import { STATUS_CODES } from "node:http";
import { createRouter } from "@mooring/core/testing";
import { barbican } from "./barbican.ts";
import { type Call, ok, type Service } from "./cloud.ts";
import { neutron } from "./neutron/service.ts";
import { IMAGE } from "./nova/servers.ts";
import { nova } from "./nova/service.ts";
import { octavia } from "./octavia/service.ts";
import type { FakeServiceType } from "./types.ts";

const glanceErrorBody = (status: number, message: string) => ({
  code: `${status} ${STATUS_CODES[status]}`,
  title: STATUS_CODES[status],
  message,
});

/** Just enough for the `openstack` command, which looks up images whenever it shows a server. */
const glance: Service = {
  name: "glance",
  versions: ["v2"],
  errorBody: glanceErrorBody,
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
      id === IMAGE.id
        ? ok(IMAGE)
        : { status: 404, body: glanceErrorBody(404, `No image found with ID ${id}`) },
  }),
};

export const SERVICES: Readonly<Record<FakeServiceType, Service>> = {
  compute: nova,
  network: neutron,
  "load-balancer": octavia,
  "key-manager": barbican,
  image: glance,
};
