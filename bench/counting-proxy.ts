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
    requests.push({ method, path, at: performance.now() });
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      headers,
      body: (await text(incoming)) || undefined,
      redirect: "manual",
    });
    const kept = [...reply.headers].filter(([name]) => /^(content-type|x-subject-token)$/.test(name));
    outgoing.writeHead(reply.status, Object.fromEntries(kept)).end(through(await reply.text()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const through = (content: string) =>
    content.replace(LAB_URL, `http://127.0.0.1:${server.address().port}/$1`);
  function close() {
    server.close();
    server.closeAllConnections();
  }
  return { requests, through, close };
}
