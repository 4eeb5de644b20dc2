import { once } from "node:events";
import { createServer } from "node:http";
import { ApiClient, connectProvider } from "@mooring/core/driver";
import { onTestFinished } from "vitest";
import { z } from "zod";

export const TOKEN = "t0ps3cret-token";

export const json = (response, status, body = {}, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

/** A real server whose `handle` also gets the number of the request, and a client for it that never sleeps. */
export async function serve(handle, { dialect = {}, ...options } = {}) {
  const seen = { requests: [], connections: 0, sleeps: [], logs: [] };
  const server = createServer((request, response) => handle(request, response, seen.requests.push(request)));
  server.on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const log = (...line) => seen.logs.push(line);
  const clock = { now: () => Date.UTC(2030, 0), sleep: async (ms) => void seen.sleeps.push(ms) };
  const opened = {};
  async function open(connection) {
    opened.clientOf = (service) =>
      new ApiClient(connection, {
        service,
        baseURL: url,
        requestIDHeader: "x-request-id",
        credentials: async () => ({ headers: { "x-token": TOKEN }, secrets: [TOKEN] }),
        readFault: (body) => body?.fault && { cloudCode: "Fault", message: body.fault },
        ...dialect,
      });
    opened.client = opened.clientOf("Test");
    return { name: "test", instances: { schemes: [] } };
  }
  const logger = { debug: log, info: log, warn: log };
  const provider = await connectProvider({ env: {}, clock, logger, ...options }, { warnings: [], open });
  const stop = () => server.close().closeAllConnections();
  onTestFinished(() => provider.close().then(stop));

  const send = (request = {}) =>
    opened.client.request({ operation: "work", path: "/things", schema: z.unknown(), ...request });
  const failure = (request) =>
    send(request).then(
      () => Promise.reject(new Error("The request succeeded.")),
      (error) => error,
    );
  return { seen, url, send, failure, provider, ...opened, stop };
}
