import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const LAB_URL = /http:\/\/127\.0\.0\.1:(\d+)/g;

/** Stands in front of every service of the lab, and puts its own address in their replies, the catalog included. */
export async function startCountingProxy() {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const [, port, path] = /^\/(\d+)(.*)$/.exec(incoming.url);
    const { host: _, connection: __, "content-length": ___, ...headers } = incoming.headers;
    const { method } = incoming;
    const request = { method, path, at: performance.now(), endedAt: Number.NaN };
    requests.push(request);
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      headers,
      body: (await text(incoming)) || undefined,
      redirect: "manual",
    });
    const kept = [...reply.headers].filter(([name]) => /^(content-type|x-subject-token)$/.test(name));
    outgoing.writeHead(reply.status, Object.fromEntries(kept)).end(through(await reply.text()));
    request.endedAt = performance.now();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const through = (content: string) =>
    content.replace(LAB_URL, `http://127.0.0.1:${server.address().port}/$1`);
  /** When each request began and ended, in seconds after `start`. */
  function timeline(start: number): string {
    const since = (ms: number) => ((ms - start) / 1000).toFixed(2).padStart(7);
    const lineOf = ({ at, endedAt, method, path }) =>
      `${since(at)}${since(endedAt)} ${method} ${path.slice(0, 90)}`;
    return requests.map(lineOf).join("\n");
  }
  function close() {
    server.close();
    server.closeAllConnections();
  }
  return { requests, through, timeline, close };
}
