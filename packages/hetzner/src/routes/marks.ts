import type { MarkStore, StoredMarks } from "@mooring/core/driver";
import type { NetworksApi, WireNetwork } from "../api/networks.ts";

const PREFIX = "mooring.routes.";
const MAX_VALUE_LENGTH = 63;

const isMark = ([key]: [string, string]) => key.startsWith(PREFIX);

function marksOf({ labels }: WireNetwork): StoredMarks {
  const values = Object.entries(labels)
    .filter(isMark)
    .map(([, value]) => value);
  return { values: [...new Set(values)], maxLength: MAX_VALUE_LENGTH };
}

/** Keeps the marks of routes in the network's labels `mooring.routes.1`, `mooring.routes.2` and so on. */
export function networkLabels(api: NetworksApi, network: WireNetwork): MarkStore {
  return {
    ...marksOf(network),
    async update(edit, signal) {
      // The write replaces all labels and takes no precondition, so the reading must be as new as can be.
      const current = await api.get(network.id, signal);
      const marks = edit(marksOf(current))?.map((mark, i) => [`${PREFIX}${i + 1}`, mark]);
      const others = Object.entries(current.labels).filter((label) => !isMark(label));
      if (marks) await api.setLabels(network.id, Object.fromEntries([...others, ...marks]), signal);
    },
  };
}
