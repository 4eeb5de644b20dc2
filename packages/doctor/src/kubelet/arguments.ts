import type { Flag } from "./settings.ts";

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
