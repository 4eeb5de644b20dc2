import { type Flag, readArguments, readGateList } from "./settings.ts";

/** What the commands in a text give a kubelet. */
export interface Commands {
  /** Whether any of them starts or configures one, with or without flags. */
  isAboutKubelet: boolean;
  readonly flags: Flag[];
  /** Whether a listing has cut one off at the edge of the screen. */
  isCutOff: boolean;
}

const COMMENT = /^\s*[#;]/;
/** One flag a line, as in a wrapped command, a file of arguments, or /proc/PID/cmdline with its NULs replaced. */
const FLAG_LINE = /^[\s│|]*["']?--\w/;
/** A kubelet that refuses a flag may go on to list all that it has. */
const USAGE_LINE = /^\s*--[\w-]+( \w+)? {2,}[^-\s\\#]/;

/** The program, and not a folder such as /var/lib/kubelet, or a unit that systemctl is asked about. */
const KUBELET =
  /(?<![\w.-])(?<!\/lib\/|(?:-u|status|cat|enable|restart|install|grep) )(?:kubelet(?:\.exe|-wrapper)?|kubelite)["',]*(?=\s+["']?[-$]|\s*$)/;
const VARIABLE = /(?<![\w${])(?:KUBELET_\w+|KUBE_(?:LOGTOSTDERR|LOG_LEVEL|ALLOW_PRIV)|DAEMON_ARGS)[ \t]*=/i;
const UNIT_LINE = /^\s*(?:Environment(?:File)?\s*=.*kubelet|ExecStart\s*=\s*\S*kubelet)/i;
/** A unit's other commands are not the kubelet. */
const OTHER_COMMAND = /\bExec(?!Start[ \t]*=)\w+[ \t]*=/;
const DISTRIBUTION =
  /get\.(k3s|rke2)\.io|INSTALL_(K3S|RKE2)_|\b(k3s|rke2)["']?\s+["']?(server|agent)\b|--kubelet-(extra-)?arg/;

/** Reads shell, systemd and environment files, and listings of processes. Other programs' flags are left out. */
export function readCommands(text: string): Commands {
  const found: Commands = { isAboutKubelet: false, flags: [], isCutOff: false };
  const seen = new Set<string>();
  for (const statement of statementsIn(text)) {
    const flags = flagsIn(statement);
    if (!flags) continue;
    found.isAboutKubelet = true;
    if (endsEarly(statement, flags.at(-1))) {
      found.isCutOff = true;
      flags.push(...withoutItsEnd(flags.pop()));
    }
    for (const flag of flags) {
      // A journal repeats the command at each restart.
      const key = `${flag.name}=${flag.value}`;
      if (!seen.has(key)) found.flags.push(flag);
      seen.add(key);
    }
  }
  return found;
}

/** Linux starts no command that is longer. */
const MAX_STATEMENT_LENGTH = 2 ** 21;

/** Each line, with those that continue it. */
function* statementsIn(text: string): Generator<string> {
  let statement = "";
  let goesOn = false;
  for (const [line] of text.matchAll(/^.+/gm)) {
    if (COMMENT.test(line) || USAGE_LINE.test(line)) continue;
    const content = withoutComment(line).trimEnd();
    if (!(goesOn || FLAG_LINE.test(line)) || statement.length > MAX_STATEMENT_LENGTH) {
      yield statement;
      statement = "";
    }
    const isEscaped = content.endsWith("\\");
    statement += ` ${isEscaped ? content.slice(0, -1) : content}`;
    // With one argument a line, a value may follow its flag.
    goesOn = isEscaped || /^(--(feature-gates|cloud-provider|kubelet-arg)|\S*\/(k3s|rke2))$/.test(content);
  }
  yield statement;
}

/** A `#` before a quote may be inside a value. */
function withoutComment(line: string): string {
  if (!line.includes("#")) return line;
  const afterQuotes = Math.max(line.lastIndexOf('"'), line.lastIndexOf("'")) + 1;
  const start = line.slice(afterQuotes).search(/\s#/);
  return start < 0 ? line : line.slice(0, afterQuotes + start);
}

/** `undefined` if the statement has nothing to do with a kubelet. */
function flagsIn(written: string): Flag[] | undefined {
  if (!/kube|k3s|rke2|--/i.test(written) || OTHER_COMMAND.test(written)) return undefined;
  // A terminal shows the NULs of /proc/PID/cmdline as ^@, or not at all.
  const statement = /kubelet--\w/.test(written)
    ? written.replaceAll("--", " --")
    : written.replaceAll("^@", " ");
  if (DISTRIBUTION.test(statement)) return passedOnIn(statement);
  const start = statement.search(KUBELET);
  if (VARIABLE.test(statement) || UNIT_LINE.test(statement)) return readArguments(statement);
  if (start >= 0 && !isMentioned(statement, start)) return readArguments(statement.slice(start));
  // Flags with no program before them, or under a heading.
  return /^\s*(\w[\w ]*:\s+)?["']?--\w/.test(statement) ? readArguments(statement) : undefined;
}

/** The last word of a sentence, or the value of another program's flag. */
function isMentioned(statement: string, start: number): boolean {
  const word = /\S*$/.exec(statement.slice(Math.max(0, start - 200), start))?.[0] ?? "";
  return word.startsWith("-") || (!word.endsWith("/") && !/\s["']?[-$]/.test(statement.slice(start)));
}

/** `--kubelet-arg=name=value` of k3s and RKE2, in any quotes. */
const KUBELET_ARG = /--kubelet-arg[\s=,"'\\]+(?:--)?(\w[\w.-]*)(?:=[\\"']*((?:, |[^\s"'\\@`;])*))?/g;
/** `--kubelet-extra-args "--a --b"` of k0s. */
const EXTRA_ARGS = /--kubelet-extra-args[\s=]+(?:"([^"]*)"|'([^']*)'|(\S+))/g;

function passedOnIn(statement: string): Flag[] {
  return [
    ...Array.from(statement.matchAll(KUBELET_ARG), ([, name = "", value]) => ({ name, value })),
    ...[...statement.matchAll(EXTRA_ARGS)].flatMap(([, ...forms]) => readArguments(forms.join(""))),
  ];
}

/** systemctl marks where it cuts a line. `ps` does not, but a kubelet that runs has no half of a value. */
function endsEarly(statement: string, last: Flag | undefined): boolean {
  if (/(…|\.\.\.|[^\s<]>)$/.test(statement.slice(-3))) return !/<[\w-]+>$/.test(statement.slice(-80));
  if (!last?.value || !statement.endsWith(last.value) || !/ \d+:\d\d /.test(statement)) return false;
  if (last.name === "cloud-provider") return last.value !== "external" && "external".startsWith(last.value);
  return last.name === "feature-gates" && readGateList(last.value).at(-1)?.value === undefined;
}

/** Of a list of gates, the entries before the last are whole. */
function withoutItsEnd(flag: Flag | undefined): Flag[] {
  if (flag?.name !== "feature-gates") return [];
  return [{ ...flag, value: flag.value?.split(",").slice(0, -1).join(",") }];
}
