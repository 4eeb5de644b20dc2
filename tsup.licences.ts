import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Options } from "tsup";

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Writes the licences of the packages that a build has bundled, since they have to travel with the copies. */
export const licences = (target: string): Plugin => ({
  name: "licences",
  setup(build) {
    build.initialOptions.metafile = true;
    build.onEnd(async ({ metafile }) => {
      const folders = Object.keys(metafile?.inputs ?? {}).flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []);
      if (folders.length === 0) return;
      const notices = await Promise.all([...new Set(folders)].map(noticeOf));
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, notices.sort().join("\n\n"));
    });
  },
});

async function noticeOf(folder: string): Promise<string> {
  const read = (file: string) => readFile(join(folder, file), "utf8");
  const { name, version, license = "" } = JSON.parse(await read("package.json"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} ${license}`, ...(await Promise.all(files.map(read)))].join("\n\n");
}
