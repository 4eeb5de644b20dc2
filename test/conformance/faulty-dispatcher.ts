import { Readable } from "node:stream";
import { FaultQueue } from "@mooring/core/internal";
import { Agent } from "undici";

/** Gives a real cloud the `failNext` and `requests` of a fake, by standing between it and the provider. */
export function faultyDispatcher() {
  const agent = new Agent();
  const faults = new FaultQueue();
  const requests = [];
  const replyOf = (statusCode, text) => ({
    statusCode,
    headers: {},
    body: Readable.from([Buffer.from(text)]),
  });

  async function request(options) {
    requests.push({ method: options.method, path: options.path });
    const fault = faults.take(options.method, options.path);
    if (!fault) return agent.request(options);
    if (fault.when === "after" || fault.malformed) {
      const { statusCode, body } = await agent.request(options);
      const text = await body.text();
      if (fault.malformed) return replyOf(statusCode, text.slice(0, text.length / 2));
    }
    if (fault.connection) throw Object.assign(new Error("other side closed"), { code: "UND_ERR_SOCKET" });
    return replyOf(fault.status, fault.body ?? "");
  }

  return {
    dispatcher: { request, close: () => agent.close() },
    requests,
    failNext: (fault) => faults.add(fault),
    clearFaults: () => faults.clear(),
  };
}
