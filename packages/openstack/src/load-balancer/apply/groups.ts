import type { Signal } from "../../api/keystone.ts";
import type { WirePort } from "../../api/neutron.ts";
import type { PortBatch, PortEditor, PortFields } from "../../api/rewrite.ts";
import type { OpenStackStep } from "../plan/step.ts";

type GroupStep = Extract<OpenStackStep, { kind: "group-port" }>;

/** Gives the function that puts a group on a port or takes it off. One request verifies a whole run of such steps. */
export function createGroupEditor(editor: PortEditor) {
  /** By group. What a call that was cut off has left is verified with the group's next run. */
  const batches = new Map<string, PortBatch>();

  return async (step: GroupStep, signal: Signal): Promise<void> => {
    const { port, groupID, attach, endsRun } = step;
    const batch = batches.get(groupID) ?? editor.batch();
    batches.set(groupID, batch);
    try {
      await batch.edit(
        { port, changesFor: (current) => withGroup(current, step), isRemoval: !attach },
        signal,
      );
    } finally {
      // A refusal for the last port says nothing about the others.
      if (endsRun) await batch.verify(signal).then(() => batches.delete(groupID));
    }
  };
}

function withGroup(port: WirePort, { groupID, attach }: GroupStep): PortFields | undefined {
  const groups = port.security_groups ?? [];
  if (groups.includes(groupID) === attach) return undefined;
  return { security_groups: attach ? [...groups, groupID] : groups.filter((id) => id !== groupID) };
}
