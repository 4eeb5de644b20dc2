import type { CallOptions } from "./plan.ts";

/** How to reach a cloud's metadata service. */
export interface MetadataOptions extends CallOptions {
  /** Scheme, host and port, such as `http://[fe80::a9fe:a9fe%eth0]`. Default: the link-local addresses. */
  readonly endpoint?: string | undefined;
  /** The deadline of each request. Default 1,500, so that a machine outside the cloud fails quickly. */
  readonly timeoutMs?: number | undefined;
}

/** What every cloud tells a server about itself. It says nothing about any other Node. */
export interface ServerIdentity {
  /** What this machine's Node should carry in `spec.providerID`. */
  providerID: string;
  id: string;
  /** The server's name in the cloud. */
  name: string;
  hostname: string;
  /** A valid label value. */
  zone: string | undefined;
  /** Where this was read. */
  source: "configDrive" | "metadataService";
}
