// Imports the named modules in a fresh process, and prints what that cost.
import { peakBytes } from "./peak.mjs";

const start = performance.now();
for (const name of process.argv.slice(2)) await import(name);
console.log(JSON.stringify({ ms: performance.now() - start, bytes: peakBytes() }));
