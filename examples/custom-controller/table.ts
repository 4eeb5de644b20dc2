import Table from "cli-table3";
import type { Row } from "./reconcile.ts";

export function printRows(title: string, rows: readonly Row[]): void {
  const style = { head: [], border: [] };
  const table = new Table({
    head: ["Object", "Found", "Done"],
    colWidths: [22, 38, 54],
    wordWrap: true,
    style,
  });
  table.push(...rows);
  console.log(`${title}\n${table.toString()}`);
}
