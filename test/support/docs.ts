import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";

export const docPath = (page: string) => fileURLToPath(new URL(`../../docs/${page}`, import.meta.url));

export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

/**
 * Checks the blocks of a page that lie between `<!-- generated: name -->` and `<!-- /generated -->`.
 * `npm run docs` rewrites them.
 */
export async function expectGenerated(page: string, blocks: Record<string, string>): Promise<void> {
  const found: string[] = [];
  const current = readFileSync(docPath(page), "utf8").replace(
    /<!-- generated: (.+?) -->[\s\S]*?<!-- \/generated -->/g,
    (_, name: string) => {
      found.push(name);
      return `<!-- generated: ${name} -->\n${blocks[name]}\n<!-- /generated -->`;
    },
  );
  expect(found.toSorted()).toEqual(Object.keys(blocks).toSorted());
  await expect(current).toMatchFileSnapshot(docPath(page));
}
