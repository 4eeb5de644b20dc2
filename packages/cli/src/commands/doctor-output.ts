import { count, groupBy, listSome } from "@mooring/core/driver";
import type { Finding, Report, Severity } from "@mooring/doctor";
import { printable, type Terminal } from "../terminal.ts";

const MOST_MESSAGES = 3;
const MOST_COMMANDS = 5;
const STYLES = { error: "1;31", warning: "1;33", info: "1;36", bold: "1", dim: "2" };

type Paint = (style: keyof typeof STYLES, text: string) => string;

export function wantsColour({ stdout, env }: Terminal): boolean {
  return stdout.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

export function formatReport({ findings, notChecked, checked }: Report, colour: boolean): string {
  const paint: Paint = (style, text) => (colour ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text);
  const gaps = Array.from(
    groupBy(notChecked, ({ reason }) => [reason]),
    ([reason, items]) => paint("dim", `  ${items.map(({ subject }) => subject).join("; ")}: ${reason}`),
  );
  const paragraphs = [
    ...findings.map((finding) => linesOf(finding, paint)),
    ...(gaps.length > 0 ? [[paint("bold", "Not checked"), ...gaps]] : []),
    [summaryOf(findings, checked)],
  ];
  return `${paragraphs.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function linesOf(finding: Finding, paint: Paint): string[] {
  const { severity, code, object, message, fix, commands, others, consequences } = finding;
  const shown = others.slice(0, MOST_MESSAGES - 1).filter((other) => other.message !== message);
  const unshown = others.filter((other) => !shown.includes(other));
  const hidden = commands.length - MOST_COMMANDS;
  const body = [
    message,
    ...shown.map((other) => other.message),
    ...(unshown.length > 0 ? [`Also: ${listSome(unshown.map((other) => other.object))}`] : []),
    `${paint("bold", "Fix:")} ${fix}`,
    ...commands.slice(0, MOST_COMMANDS).map((command) => `  ${command}`),
    ...(hidden > 0 ? [paint("dim", `  # and ${hidden} more, which -o json lists`)] : []),
    ...(consequences.length > 0 ? [paint("bold", "Leads to:")] : []),
    ...consequences.flatMap((effect) => [
      `  ${headingOf(effect, paint)}`,
      paint("dim", `    ${effect.message}`),
    ]),
  ];
  return [
    `${paint(severity, severity)} ${headingOf({ code, object, others }, paint)}`,
    ...body.map((line) => `  ${line}`),
  ];
}

function headingOf(
  { code, object, others }: Pick<Finding, "code" | "object" | "others">,
  paint: Paint,
): string {
  return `${paint("bold", code)} ${object}${others.length > 0 ? ` and ${others.length} more` : ""}`;
}

function summaryOf(findings: readonly Finding[], checked: Report["checked"]): string {
  const tally = (wanted: Severity) =>
    count(findings.filter(({ severity }) => severity === wanted).length, wanted);
  const amounts = [
    [checked.nodes, "Node"],
    [checked.machines, "Machine"],
    [checked.services, "Service"],
    [checked.kubeletSettings, "kubelet source"],
    [checked.cloudConfigs, "cloud config"],
  ] as const;
  const seen = amounts.filter(([amount]) => amount > 0).map(([amount, noun]) => count(amount, noun));
  return `${tally("error")}, ${tally("warning")}. Read ${seen.join(", ") || "no Node, Machine, Service or setting"}.`;
}

const QUIET_MS = 1_000;
const CLEAR_LINE = "\r\u001b[K";

/** Shows the current step on stderr once a run has lasted a second: in place on a terminal, else line by line. */
export function startProgress({ stderr, env }: Terminal) {
  const inPlace = stderr.isTTY === true && env.TERM !== "dumb";
  let step = "";
  let isShowing = false;
  const draw = () => stderr.write(inPlace ? `${CLEAR_LINE}${step}…` : `${step}…\n`);
  const timer = setTimeout(() => {
    isShowing = true;
    draw();
  }, QUIET_MS);
  return {
    show(next: string) {
      step = printable(next).replaceAll("\n", " ");
      if (isShowing) draw();
    },
    stop() {
      clearTimeout(timer);
      if (isShowing && inPlace) stderr.write(CLEAR_LINE);
    },
  };
}
