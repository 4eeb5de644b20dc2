import assert from "node:assert/strict";
import type { CloudProvider, ProviderOptions } from "../../contract/provider.ts";
import { type CloudError, type CloudErrorCode, isCloudError } from "../../errors/cloud-error.ts";
import { buildNode, type NodeSpec } from "../builders.ts";
import type { Fault } from "../faults.ts";
import type { HarnessServer, ProviderHarness } from "./harness.ts";

/** Checks by title. A title continues "The provider …". */
export type Checks = Readonly<Record<string, (bench: Bench) => Promise<void>>>;

export const FRESH = { maxAgeMs: 0 };

/** What one check works with. */
export class Bench {
  readonly cloud: ProviderHarness<unknown>;
  readonly #providers: CloudProvider[] = [];

  constructor(cloud: ProviderHarness<unknown>) {
    this.cloud = cloud;
  }

  async connect(options: ProviderOptions = {}): Promise<CloudProvider> {
    const defaults = { clusterID: "conformance", clusterCIDRs: ["10.244.0.0/16"] };
    const provider = await this.cloud.connect({ ...defaults, ...options });
    this.#providers.push(provider);
    return provider;
  }

  /** The names repeat from check to check, so that a harness on a real cloud can reuse its servers. */
  async server(letter: "a" | "b" | "c"): Promise<HarnessServer<unknown>> {
    return this.cloud.addServer({ name: `conformance-${letter}` });
  }

  async withoutWrites<T>(what: string, work: () => Promise<T>): Promise<T> {
    const before = this.cloud.requests.length;
    const result = await work();
    const writes = this.cloud.requests.slice(before).filter(({ method }) => method !== "GET");
    assert.equal(writes.length, 0, `${what} must not write to the cloud`);
    return result;
  }

  /** Gives the result of `work` while every request fails, or the `CloudError` that it ends in. */
  async during<T>(outage: Fault, work: () => Promise<T>): Promise<T | CloudError> {
    this.cloud.failNext({ times: Number.POSITIVE_INFINITY, ...outage });
    try {
      return await work();
    } catch (error) {
      assert.ok(isCloudError(error) && error.hint, `expected a CloudError with a hint, not ${error}`);
      return error;
    } finally {
      this.cloud.clearFaults();
    }
  }

  /** Runs `work` while the answer to one write of each kind is lost. It may fail, so run it again after. */
  async losingAnswers(work: () => Promise<unknown>): Promise<void> {
    const lost = { when: "after", connection: "drop", times: 1 } as const;
    this.cloud.failNext({ ...lost, method: "PUT" });
    await this.during({ ...lost, method: "POST" }, work);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#providers.map((provider) => provider.close()));
    await this.cloud.close();
  }
}

/** Frozen, so that every check also shows that inputs are never changed. */
export function nodeOf({ name, providerID, address, podCIDRs }: NodeSpec, changes: Partial<NodeSpec> = {}) {
  return frozen(buildNode({ name, providerID, address, podCIDRs, ...changes }));
}

export function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}

export function required<T>(value: T | undefined, what: string): T {
  assert.ok(value !== undefined, `expected ${what}`);
  return value;
}

export function rejectsWith(code: CloudErrorCode, work: Promise<unknown>): Promise<void> {
  return assert.rejects(work, (error) => isCloudError(error, code), `expected a CloudError "${code}"`);
}
