import { createServer, request as httpRequest } from "node:http";
import { connect as connectTCP } from "node:net";
import { listen } from "./scratch.ts";

/** An HTTP proxy that passes everything on to one loopback port, whatever host is asked for. */
export async function startProxy(port: number, login?: string) {
  const seen: string[] = [];
  function admits({ method, url, headers }) {
    seen.push(`${method} ${url}`);
    return !login || headers["proxy-authorization"] === `Basic ${btoa(login)}`;
  }
  const proxy = createServer((request, response) => {
    if (!admits(request)) return void response.writeHead(407).end();
    const options = {
      host: "127.0.0.1",
      port,
      method: request.method,
      path: new URL(request.url).pathname,
    };
    request.pipe(
      httpRequest(options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))),
    );
  });
  proxy.on("connect", (request, socket) => {
    socket.on("error", () => {});
    if (!admits(request)) return void socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connectTCP(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });
  return { address: `127.0.0.1:${await listen(proxy)}`, seen };
}
