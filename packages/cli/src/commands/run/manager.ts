import { createControllers, loadKubeConfig, runAsLeader } from "@mooring/controllers";
import { isCloudError, type Notice } from "@mooring/core";
import { abortable } from "@mooring/core/driver";
import { pino } from "pino";
import { EXIT, type ExitCode } from "../../command.ts";
import { reword, rewordingLogger } from "../../reword.ts";
import type { Terminal } from "../../terminal.ts";
import { createMetrics, endpoints, type Progress } from "./endpoints.ts";
import { connectCloud, controllerOptionsOf, electionOptionsOf, type RunFlags } from "./flags.ts";
import { serve } from "./port/server.ts";

const NO_CLUSTER_CIDR: Notice = {
  code: "no-cluster-cidr",
  message:
    "Without --cluster-cidr, a deleted Node's route stays until another Node needs its range or its room.",
  hint: "Set it to the ranges that kube-controller-manager allocates from.",
};

/** Wires the controllers to a cloud, a Lease, a log and a port, and runs until interrupted. */
export async function manage(
  flags: RunFlags,
  notice: Notice | undefined,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<ExitCode> {
  const level = (flags.v ?? 0) >= 4 ? "debug" : "info";
  const format = {
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (name: string) => ({ level: name }) },
  };
  const log = pino({ level, ...format }, terminal.stderr);
  // Each request to the cloud has a line for debugging, which is not worth rewording only to be dropped.
  const logger = { ...rewordingLogger(log), ...(level !== "debug" && { debug() {} }) };
  const warn = ({ message, ...fields }: Notice) => logger.warn(fields, message);
  if (notice) warn(notice);

  const options = { ...controllerOptionsOf(flags), reword };
  const kubernetes = await loadKubeConfig(flags, terminal.env);
  const metrics = createMetrics(flags.disabledMetrics);
  const progress: Progress = { isLeading: false };
  const { env } = terminal;
  const ended = new AbortController();

  async function work(): Promise<void> {
    const cloud = await connectCloud(flags, kubernetes, { env, logger, signal }, metrics.onRequest);
    try {
      if (cloud.routes && options.controllers?.includes("route") && !flags.clusterCidr?.length)
        warn(NO_CLUSTER_CIDR);
      const controllers = createControllers({ ...options, cloud, kubernetes, logger, onJob: metrics.onJob });
      progress.controllers = controllers;
      const lead = (leading: AbortSignal) => {
        progress.isLeading = true;
        return controllers.run(leading);
      };
      if (flags.leaderElect === false) await lead(signal);
      else await runAsLeader({ ...electionOptionsOf(flags), kubernetes, logger, signal }, lead);
    } finally {
      await cloud.close();
    }
  }

  try {
    if (flags.securePort !== 0) {
      const serving = serve(flags, endpoints(progress, metrics), {
        kubernetes,
        env,
        logger,
        signal: ended.signal,
      });
      await abortable(serving, signal);
    }
    await work();
  } catch (error) {
    if (isCloudError(error) && !["invalid-config", "invalid-argument"].includes(error.code)) {
      log.error({ code: error.code, hint: reword(error.hint) }, reword(error.message));
      return EXIT.problems;
    }
    if (error !== signal.reason) throw error;
  } finally {
    ended.abort();
  }
  log.info("Stopped.");
  return EXIT.fine;
}
