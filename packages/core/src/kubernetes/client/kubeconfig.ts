/** The part of the official client's `KubeConfig` that is used. Versions 1.x and 2.x both fit. */
export interface KubeConfigLike {
  getCurrentCluster(): { readonly server: string; readonly proxyUrl?: string | undefined } | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}
