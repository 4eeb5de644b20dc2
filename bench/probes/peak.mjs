import { readFileSync } from "node:fs";

/** The peak resident size of a process. `maxRSS` would count that of the process which started it. */
export const peakBytes = (pid = "self") =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024;
