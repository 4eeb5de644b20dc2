export type { FindingCode } from "./codes.ts";
export type { DiagnoseOptions } from "./context.ts";
export { diagnose } from "./diagnose.ts";
export { type ExamineOptions, examine } from "./examine.ts";
export type { Input } from "./input/files.ts";
export type { ClusterReader, ClusterReply } from "./live/cluster.ts";
export type { Finding, Report, Severity } from "./report.ts";
