export type { DiagnoseOptions } from "./case.ts";
export { diagnose } from "./diagnose.ts";
export { type ExamineOptions, examine } from "./examine.ts";
export type { Input } from "./input/files.ts";
export type { ClusterReader, ClusterReply } from "./live/cluster.ts";
export type { CloudAccess } from "./live/connect.ts";
export type { FindingCode } from "./report/codes.ts";
export type { Finding, NotChecked, Report, Severity } from "./report/types.ts";
