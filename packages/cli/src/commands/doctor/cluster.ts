import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https, { type RequestOptions } from "node:https";
import { json } from "node:stream/consumers";
import type { Environment } from "@mooring/core";
import type { ClusterReader } from "@mooring/doctor";
import { loadKubeConfig } from "../../kubeconfig.ts";

const TIMEOUT_MS = 30_000;

/** Opens a cluster as kubectl would, for reading only. */
export async function openCluster(
  file: string | undefined,
  context: string | undefined,
  env: Environment,
): Promise<ClusterReader> {
  const config = await loadKubeConfig({ kubeconfig: file, context }, env);
  const server = config.getCurrentCluster()?.server.replace(/\/+$/, "") ?? "";
  return {
    kubectlFlags: [...(file ? [`--kubeconfig=${file}`] : []), ...(context ? [`--context=${context}`] : [])],
    async get(path, signal) {
      const options: RequestOptions = {
        signal,
        timeout: TIMEOUT_MS,
        headers: { accept: "application/json" },
      };
      await config.applyToHTTPSOptions(options);
      // The client passes on the newline at the end of a token file.
      const sent = options.headers as OutgoingHttpHeaders;
      if (typeof sent.Authorization === "string") sent.Authorization = sent.Authorization.trim();
      const reply = await send(server + path, options);
      const status = reply.statusCode ?? 0;
      const body = await json(reply).catch(() => {
        if (status === 200) throw new Error("its answer is not whole JSON");
      });
      return { status, body, date: reply.headers.date };
    },
  };
}

function send(url: string, options: RequestOptions): Promise<IncomingMessage> {
  return new Promise((answered, failed) => {
    const request = (url.startsWith("https:") ? https : http).get(url, options, answered).on("error", failed);
    request.on("timeout", () => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1_000} s`)));
  });
}
