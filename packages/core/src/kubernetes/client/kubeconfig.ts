/** The part of the official client's `KubeConfig` that is used. Versions 1.x and 2.x both fit. */
export interface KubeConfigLike {
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string | undefined } | null;
  /** With this, Mooring itself runs the user's credential plugin and reads its token file. */
  getCurrentUser?(): object | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}

/** A cluster as the official client holds it. */
export interface KubeCluster {
  readonly server: string;
  readonly proxyUrl?: string | undefined;
  readonly tlsServerName?: string | undefined;
  readonly skipTLSVerify?: boolean | undefined;
  /** As in the file. The official client drops them, and `loadKubeConfig` keeps them. */
  readonly extensions?: readonly { readonly name?: string; readonly extension?: unknown }[] | undefined;
}

/** A user as the official client holds it. It has checked nothing, and passes on the file's nulls. */
export interface KubeUser {
  readonly token?: unknown;
  readonly username?: unknown;
  readonly exec?: unknown;
  readonly authProvider?: {
    readonly config?: { readonly exec?: unknown; readonly tokenFile?: string } | null;
  } | null;
}
