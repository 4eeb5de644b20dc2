import { parseGoBoolean } from "@mooring/core/internal";

/** Where an object came from. */
export interface Origin {
  /** Where a word stands in it, such as `kubelet.env:3`. */
  locate(word: string): string;
}

export interface Flag {
  /** Without the dashes. */
  readonly name: string;
  readonly value: string | undefined;
}

export interface Gate {
  readonly name: string;
  /** `undefined` if the kubelet would not read it as a boolean. */
  readonly value: boolean | undefined;
}

/** The flags and feature gates that one file or object gives a kubelet. */
export interface KubeletSettings {
  readonly origin: Origin;
  readonly flags: readonly Flag[];
  readonly gates: readonly Gate[];
}

export function settingsFromFlags(origin: Origin, flags: readonly Flag[]): KubeletSettings {
  const lists = flags.filter(({ name }) => name === "feature-gates").map(({ value }) => value ?? "");
  return { origin, flags, gates: lists.flatMap(readGateList) };
}

/** Reads `A=true,B=false`. An entry that a template or a variable fills in later is left out. */
export function readGateList(list: string): Gate[] {
  return list
    .split(",")
    .filter((entry) => entry.trim() !== "" && !isTemplate(entry))
    .map((entry) => {
      const [name = "", ...value] = entry.split("=");
      return { name: name.trim(), value: parseGoBoolean(value.join("=").trim()) };
    });
}

export const isTemplate = (text: string) => /[${}]/.test(text);

/** `--name`, `--name=value` or `--name value`, inside any quotes of a shell, systemd or an environment file. */
const FLAG =
  /(?<![\w-])--(\w[\w.-]*)(?:(?:=|[ \t]+(?![-\s]))(?:\\?(["'])([^\s"'\\][^"'\\\n]*|)\\?\2|([^\s"'\\]*)))?/g;
const COMMENT_LINE = /^[ \t]*[#;].*$/gm;
const TRAILING_COMMENT = /[ \t]#[^"'\n]*$/gm;
/** A unit's other commands are not the kubelet. */
const OTHER_COMMAND = /^[ \t]*Exec(?!Start[ \t]*=)\w+[ \t]*=.*$/gm;
const ARGUMENT_FILE =
  /^[ \t]*((export[ \t]+)?KUBELET_\w+[ \t]*=|Environment(File)?[ \t]*=.*kubelet|ExecStart[ \t]*=.*kubelet|(\S*\/)?kubelet[ \t]+[-\\]|--[a-z])/im;

/** Whether a text is a kubelet's environment file, systemd unit or command line. */
export function isArgumentFile(text: string): boolean {
  return ARGUMENT_FILE.test(text);
}

export function readArguments(text: string): Flag[] {
  const live = text
    .replace(COMMENT_LINE, "")
    .replace(/\\[ \t]*\n/g, " ")
    .replace(TRAILING_COMMENT, "")
    .replace(OTHER_COMMAND, "");
  return Array.from(live.matchAll(FLAG), ([, name = "", , quoted, plain]) => ({
    // Kubernetes' commands take an underscore for a dash.
    name: name.replaceAll("_", "-"),
    value: quoted ?? plain,
  }));
}
