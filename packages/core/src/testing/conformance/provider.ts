import assert from "node:assert/strict";
import { inspect } from "node:util";
import { isCloudError } from "../../errors/cloud-error.ts";
import { type Checks, FRESH, nodeOf, rejectsWith } from "./bench.ts";

export const providerChecks: Checks = {
  async "rejects a cancelled call with the signal's reason"(bench) {
    const { instances } = await bench.connect();
    const reason = new Error("cancelled by the check");
    const controller = new AbortController();
    const call = instances.list({ ...FRESH, signal: controller.signal });
    controller.abort(reason);
    await assert.rejects(call, (error) => error === reason);
    await assert.rejects(instances.list({ signal: controller.signal }), (error) => error === reason);
  },

  async "can be closed twice, and refuses calls afterwards"(bench) {
    const provider = await bench.connect();
    await provider.instances.list();
    await provider.close();
    await provider[Symbol.asyncDispose]();
    await rejectsWith("closed", provider.instances.list());
  },

  async "shows no secret in an error, a log line or util.inspect"(bench) {
    const { secrets = [] } = bench.cloud;
    const shown: unknown[] = [];
    const log = (...line: unknown[]) => void shown.push(line);
    const provider = await bench.connect({ logger: { debug: log, info: log, warn: log } });
    const lookup = () => provider.instances.lookup(nodeOf({ name: "anything" }), FRESH);
    shown.push(provider, await lookup());
    for (const fault of [{ status: 401 }, { status: 400, body: `You sent ${secrets.join(" and ")}` }]) {
      const outcome = await bench.during(fault, lookup);
      assert.ok(isCloudError(outcome), `HTTP ${fault.status} must make a call throw`);
      shown.push(outcome);
    }
    const text = inspect(shown, { depth: null, showHidden: true, maxArrayLength: null });
    assert.ok(!secrets.some((secret) => text.includes(secret)), "a secret was shown");
  },
};
