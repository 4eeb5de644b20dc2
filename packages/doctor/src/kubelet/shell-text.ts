import type { Snapshot } from "../snapshot.ts";
import { readCommands } from "./commands.ts";
import { readLog } from "./log.ts";
import { type Origin, settingsFromFlags } from "./settings.ts";

const VERSION = /(?:kubeletVersion\\*"?[=:]|INSTALL_(?:K3S|RKE2)_VERSION=)[\\"']*(v1\.\d+)/g;

/** Takes the kubelet's settings from commands and logs, which often come mixed. False if the text has neither. */
export function collectShellText(snapshot: Snapshot, text: string, origin: Origin): boolean {
  const [commands, log] = [readCommands(text), readLog(text)];
  if (!commands.isAboutKubelet && !log.isLog) return false;
  snapshot.kubelets.push({
    ...settingsFromFlags(origin, [...commands.flags, ...log.flags]),
    refusals: log.refusals,
  });
  // After an upgrade a journal has two versions, and the later one counts.
  let version: string | undefined;
  for (const match of text.matchAll(VERSION)) version = match[1];
  if (version) snapshot.declaredVersions.push(version);
  if (commands.isCutOff) {
    snapshot.skip(
      `The end of the command in ${origin.locate("kubelet")}`,
      "It is cut off. ps -ww -C kubelet -o args prints all of it.",
    );
  } else if (!commands.isAboutKubelet && log.refusals.length === 0) {
    snapshot.skip(
      `The rest of the log in ${origin.locate("")}`,
      "No line of it says that the kubelet refuses to start.",
    );
  }
  return true;
}
