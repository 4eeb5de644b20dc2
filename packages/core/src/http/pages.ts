import { CloudError } from "../errors/cloud-error.ts";

const MAX_PAGES = 10_000;

export interface Page<Item, Cursor> {
  readonly items: readonly Item[];
  readonly next: Cursor | undefined;
}

/** Reads a list to its end, or throws: half a list is never returned. An item seen twice counts once. */
export async function readAllPages<Item extends { id: string | number }, Cursor extends string | number>(
  subject: string,
  readPage: (cursor: Cursor | undefined) => Promise<Page<Item, Cursor>>,
): Promise<Item[]> {
  const pages: (readonly Item[])[] = [];
  const visited = new Set<Cursor>();
  let cursor: Cursor | undefined;
  while (true) {
    const page = await readPage(cursor);
    pages.push(page.items);
    cursor = page.next;
    if (cursor === undefined) return [...new Map(pages.flat().map((item) => [item.id, item])).values()];
    if (visited.has(cursor) || visited.size >= MAX_PAGES) {
      throw new CloudError(`The pages of ${subject} never end.`, {
        code: "bad-response",
        hint: "A proxy may be dropping the query string or caching replies. Check what stands in front of the API.",
      });
    }
    visited.add(cursor);
  }
}
