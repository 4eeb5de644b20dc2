import { setImmediate } from "node:timers/promises";
import { Agent } from "undici";
import { onTestFinished } from "vitest";
import { inProcess } from "./in-process.ts";

/**
 * A `dispatcher` that saves the cost of HTTP by asking the fake in process. From the moment that a test stages a
 * fault or closes the fake, and for any other origin, it uses sockets, so that failures are real ones.
 */
export function shortcutTo(fake) {
  const agent = new Agent();
  onTestFinished(() => agent.destroy());
  let needsSockets = false;
  for (const name of ["failNext", "close"]) {
    const original = fake[name];
    fake[name] = (...args) => {
      needsSockets = true;
      return original(...args);
    };
  }
  const direct = inProcess(fake);
  return {
    async request(request) {
      // Requests that begin together must all be in flight before the first is answered, as on a network.
      await setImmediate();
      return (needsSockets || request.origin !== fake.url ? agent : direct).request(request);
    },
  };
}
