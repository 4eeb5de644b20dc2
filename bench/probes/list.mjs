// Lists every server with one client, in a fresh process, and prints what the listing cost.
import { peakBytes } from "./peak.mjs";

const { HCLOUD_TOKEN: token, HCLOUD_ENDPOINT: baseURL } = process.env;
// Without one, both clients would call the real Hetzner.
if (!baseURL) throw new Error("Set HCLOUD_ENDPOINT to a fake Hetzner, or use: npm run bench -- clients");

async function mooring() {
  const { connectHetzner } = await import("mooring/hetzner");
  const cloud = await connectHetzner();
  return async () => (await cloud.instances.list({ maxAgeMs: 0 })).length;
}

async function hcloudJS() {
  const { Client } = (await import("hcloud-js")).default;
  const client = new Client({ token, baseURL });
  // Mooring has connected by now, so this client gets a first request too.
  await client.locations.list();
  return async () => {
    const servers = [];
    for (let page = 1; page; ) {
      const list = await client.servers.list({ page, perPage: 50 });
      servers.push(...list.servers);
      page = list.nextPage;
    }
    return servers.length;
  };
}

const list = await (process.argv[2] === "mooring" ? mooring() : hcloudJS());
const start = performance.now();
const servers = await list();
console.log(JSON.stringify({ servers, ms: performance.now() - start, bytes: peakBytes() }));
process.exit();
