import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type CloudError, isCloudError } from "@mooring/core";
import { onTestFinished } from "vitest";

type Files = Record<string, string | Uint8Array>;

function writeFiles(folder: string, files: Files): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A folder with these files, which is removed after the test. */
export function scratchFolder(files: Files = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "mooring-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

export const scratchFile = (name: string, content: string | Uint8Array) =>
  join(scratchFolder({ [name]: content }), name);

/** A Secret as the kubelet mounts it. `replace` swaps the `..data` link, as the kubelet does. */
export function mountSecret(files: Files) {
  const folder = scratchFolder();
  function replace(contents: Files) {
    symlinkSync(
      basename(writeFiles(mkdtempSync(join(folder, "..version-")), contents)),
      join(folder, "..next"),
    );
    renameSync(join(folder, "..next"), join(folder, "..data"));
  }
  replace(files);
  for (const name of Object.keys(files)) symlinkSync(join("..data", name), join(folder, name));
  return { path: (name: string) => join(folder, name), replace };
}

/** Listens on a free loopback port until the test ends, and gives the port. */
export async function listen(server: Server, host = "127.0.0.1"): Promise<number> {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

export const serve = async (listener: RequestListener) =>
  `http://127.0.0.1:${await listen(createServer(listener))}`;

/** Serves these files, and 404 for the rest. A number is a status to answer with. */
export async function serveFiles(files: Record<string, string | Uint8Array | number>) {
  const paths: string[] = [];
  const url = await serve((request, response) => {
    paths.push(request.url);
    const file = files[request.url.slice(1)] ?? 404;
    if (typeof file === "number") response.writeHead(file).end();
    else response.end(file);
  });
  return { url, paths };
}

/** A server that hangs up on everyone. A port that is merely free could be taken by another test. */
export const serveNothing = () => serve((request) => request.socket.destroy());

/** The `CloudError` that the work ends in. */
export async function failureOf(work: Promise<unknown>): Promise<CloudError> {
  const outcome = await work.then(
    () => new Error("Expected a CloudError, but the call succeeded."),
    (error) => error,
  );
  if (!isCloudError(outcome)) throw outcome;
  return outcome;
}

/** A logger that keeps the warnings. */
export function warningLog() {
  const warnings: { code: string; message: string }[] = [];
  const warn = ({ code }, message: string) => void warnings.push({ code, message });
  return { warnings, logger: { debug() {}, info() {}, warn } };
}

/** `mkfs.vfat` is in sbin, which only root has on its path. */
export const TOOL_ENV = {
  ...process.env,
  PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
  MTOOLS_SKIP_CHECK: "1",
};

export function skipWithout(tools: string[], { skip }): void {
  const missing = tools.filter(
    (tool) => spawnSync("sh", ["-c", 'command -v "$0"', tool], { env: TOOL_ENV }).status,
  );
  skip(missing.length > 0, `Install ${missing.join(" and ")} to run this test.`);
}
