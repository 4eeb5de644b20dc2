import { setUp } from "../setup.ts";

export const owner = {
  apiVersion: "example.com/v1",
  kind: "Pool",
  metadata: { namespace: "default", name: "a", uid: "uid-a" },
};

export const specOf = (more = {}) => ({ owner, name: "a-1", type: "m1.small", image: "dummy", ...more });

/** An empty project whose builds take half a minute. */
export async function setUpPool({ fake = {}, ...options } = {}) {
  const world = await setUp({ servers: 0, fake: { buildMs: 30_000, pendingMs: 3_000, ...fake }, ...options });
  const { all, cloud } = world;
  const counts = () => ({
    servers: all("servers").length,
    ports: all("ports").filter(({ device_owner }) => !device_owner.startsWith("network:")).length,
    volumes: all("volumes").length,
  });
  return { ...world, servers: cloud.servers, counts };
}

export const NOTHING = { servers: 0, ports: 0, volumes: 0 };
