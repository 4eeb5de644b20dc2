import { loadKubeConfig, runAsLeader } from "mooring/controllers";
import { drainController } from "./drains.ts";

const stop = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());

const kubernetes = await loadKubeConfig();
const controller = drainController(kubernetes);
await runAsLeader({ kubernetes, name: "drains", signal: stop.signal, logger: console }, controller.run);
