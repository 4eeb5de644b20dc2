import { printable, type Terminal } from "../../terminal.ts";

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
