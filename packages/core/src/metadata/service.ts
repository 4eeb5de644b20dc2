import { get as httpGet, type IncomingMessage } from "node:http";
import { get as httpsGet } from "node:https";
import { networkInterfaces } from "node:os";
import { z } from "zod";
import { withSignals } from "../async/abort.ts";
import { invalidConfig } from "../config/problems.ts";
import type { MetadataOptions } from "../contract/metadata.ts";
import { CloudError, type CloudErrorCode, isCloudError } from "../errors/cloud-error.ts";
import type { Schema } from "../errors/validate.ts";
import { endpointURL } from "../http/url.ts";
import { readOptions } from "../provider/settings.ts";
import { readAtMost } from "../text/bytes.ts";
import { MAX_METADATA_BYTES, type MetadataFiles, noSourceAnswered } from "./files.ts";

const DEFAULT_TIMEOUT_MS = 1_500;

const OFF_CLOUD_HINT =
  "The metadata service answers only on a server of this cloud, and a network policy can hide it from a pod.";

const optionsSchema = z.looseObject({
  endpoint: z.string().optional(),
  timeoutMs: z.number().positive().max(3_600_000).optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

const NO_OTHERS: Schema<object> = z.strictObject({});

/** Checks the options that every cloud's metadata reader takes, and any others against the cloud's `own` schema. */
export function readMetadataOptions<Own extends object = object>(
  options: unknown,
  own = NO_OTHERS as Schema<Own>,
): MetadataOptions & Own {
  const { endpoint, timeoutMs, signal, ...others } = readOptions(optionsSchema, options);
  return { endpoint, timeoutMs, signal, ...readOptions(own, others) };
}

/** Runs `read` on the metadata service. Where that has several addresses, the first to succeed counts. */
export function readMetadataService<T>(
  { endpoint, timeoutMs = DEFAULT_TIMEOUT_MS, signal }: MetadataOptions,
  read: (files: MetadataFiles) => Promise<T>,
  endpoints = endpoint === undefined ? defaultEndpoints() : [parseEndpoint(endpoint)],
): Promise<T> {
  return withSignals([signal], async (race) => {
    try {
      return await Promise.any(endpoints.map((address) => read(filesAt(address, timeoutMs, race.signal))));
    } catch (error) {
      const { errors } = error as AggregateError;
      throw errors.find((failure) => !isCloudError(failure)) ?? noSourceAnswered(errors);
    } finally {
      race.abort();
    }
  });
}

function filesAt(endpoint: MetadataEndpoint, timeoutMs: number, signal: AbortSignal): MetadataFiles {
  const failure = (code: CloudErrorCode, path: string, problem: string, hint = OFF_CLOUD_HINT) =>
    new CloudError(`Metadata service: ${describeEndpoint(endpoint)}/${path} ${problem}.`, { code, hint });

  async function bodyOf(reply: IncomingMessage, path: string): Promise<Buffer | undefined> {
    const { statusCode: status = 0 } = reply;
    if (status === 404 || status === 204) return undefined;
    if (status >= 500) throw failure("unavailable", path, `answered HTTP ${status}`, "Try again later.");
    if (status !== 200) {
      const redirect = reply.headers.location ? ", a redirect, which is not followed" : "";
      throw failure("bad-response", path, `answered HTTP ${status}${redirect}`);
    }
    const body = await readAtMost(reply, MAX_METADATA_BYTES);
    if (body) return body;
    throw failure("bad-response", path, `is larger than ${MAX_METADATA_BYTES / 2 ** 20} MiB`);
  }

  const read = (path: string) =>
    withSignals([signal], async (exchange) => {
      const late = `did not answer within ${timeoutMs / 1000} s`;
      const hint = `${OFF_CLOUD_HINT} If it is only slow, allow it more time.`;
      const timer = setTimeout(() => exchange.abort(failure("timeout", path, late, hint)), timeoutMs);
      try {
        return await bodyOf(await send(endpoint, path, exchange.signal), path);
      } catch (error) {
        exchange.signal.throwIfAborted();
        if (isCloudError(error)) throw error;
        throw failure("unreachable", path, `gave no answer (${Object(error).code})`);
      } finally {
        clearTimeout(timer);
        // Hangs up on a body that was left unread.
        exchange.abort();
      }
    });

  return {
    read,
    list: async (path) => ((await read(path))?.toString() ?? "").split(/[\s/]+/).filter(Boolean),
    unusable: (path, problem) => failure("bad-response", path, problem),
  };
}

/** An agent of its own keeps the request away from any proxy, which would describe the wrong machine. */
function send({ url, scope }: MetadataEndpoint, path: string, signal: AbortSignal): Promise<IncomingMessage> {
  const get = url.protocol === "https:" ? httpsGet : httpGet;
  const options = {
    host: url.hostname.replace(/^\[|\]$/g, "") + (scope ? `%${scope}` : ""),
    port: url.port,
    path: `${url.pathname.replace(/\/$/, "")}/${path}`,
    headers: { host: url.host, "user-agent": "mooring" },
    agent: false,
    signal,
  };
  return new Promise((resolve, reject) => get(options, resolve).on("error", reject));
}

interface MetadataEndpoint {
  readonly url: URL;
  /** The interface that a link-local IPv6 address is reached through. A `URL` cannot hold it. */
  readonly scope?: string | undefined;
}

/** The `%eth0` of `[fe80::1%eth0]`, which a URL may also spell `%25eth0`. */
const SCOPE = /%(?:25)?([\w.-]+)(?=\])/;

export function parseEndpoint(text: string): MetadataEndpoint {
  const url = endpointURL.safeParse(text.replace(SCOPE, "")).data;
  if (url) return { url: new URL(url), scope: SCOPE.exec(text)?.[1] };
  throw invalidConfig(
    "The metadata endpoint is not a usable URL.",
    "Write it as http://host:port, without a user name, password or query.",
  );
}

/** The IPv4 address, and the IPv6 one on each network card that speaks IPv6. */
export function defaultEndpoints(interfaces = networkInterfaces()): MetadataEndpoint[] {
  // A Node's other interfaces lead to pods, and a pod could answer to any link-local address.
  const cards = Object.entries(interfaces).filter(
    ([name, addresses]) =>
      /^(eth\d|en[opsxX])/.test(name) && addresses?.some(({ family }) => family === "IPv6"),
  );
  return [
    { url: new URL("http://169.254.169.254") },
    ...cards.map(([scope]) => ({ url: new URL("http://[fe80::a9fe:a9fe]"), scope })),
  ];
}

export function describeEndpoint({ url, scope }: MetadataEndpoint): string {
  const address = url.href.replace(/\/$/, "");
  return scope ? address.replace("]", `%${scope}]`) : address;
}
