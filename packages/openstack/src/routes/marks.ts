import type { MarkStore, StoredMarks } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import { type NeutronApi, neutronWrites, type WireRouter } from "../api/neutron.ts";

const PREFIX = "mooring-routes:";
const MAX_TAG_LENGTH = 255;
const MAX_TAGS = 50;
/** Up to this many new tags are added one by one, before the old ones go. So that many places are left free. */
const FEW = 3;

const isMark = (tag: string) => tag.startsWith(PREFIX);

function marksOf(tags: readonly string[]): StoredMarks {
  const values = tags.filter(isMark).map((tag) => tag.slice(PREFIX.length));
  const maxCount = MAX_TAGS - FEW - (tags.length - values.length);
  return { values, maxLength: MAX_TAG_LENGTH - PREFIX.length, maxCount };
}

/** Keeps the marks of routes in the router's tags. */
export function routerTags(
  neutron: NeutronApi,
  router: WireRouter,
  reread: (signal: Signal) => Promise<WireRouter>,
): MarkStore | undefined {
  if (!router.tags) return undefined;
  /** `undefined` after a write whose effect is not certain. */
  let known: readonly string[] | undefined = router.tags;
  const readTags = async (signal: Signal) => (await reread(signal)).tags ?? [];

  return {
    ...marksOf(router.tags),
    async update(edit, signal) {
      function edited(tags: readonly string[]): readonly string[] {
        const marks = edit(marksOf(tags))?.map((mark) => PREFIX + mark);
        return marks ? [...tags.filter((tag) => !isMark(tag)), ...marks] : tags;
      }
      const before = known ?? (await readTags(signal));
      const after = edited(before);
      const added = after.filter((tag) => !before.includes(tag));
      known = undefined;
      if (added.length > FEW) {
        // One request for a large cluster's start. It could undo a write made since the reading, so that is new.
        await neutron.sendOnce(neutronWrites.routerTags(router.id, edited(await readTags(signal))), signal);
        return;
      }
      for (const tag of added) await neutron.sendOnce(neutronWrites.routerTag(router.id, "add", tag), signal);
      for (const tag of before.filter((old) => !after.includes(old))) {
        await neutron.sendOnce(neutronWrites.routerTag(router.id, "remove", tag), signal);
      }
      known = after;
    },
  };
}
