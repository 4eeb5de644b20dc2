import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { labScript } from "../../../test/support/lab.ts";
import { until } from "../../../test/support/openstack-account.ts";
import { run } from "../../../test/support/processes.ts";
import { clientOf } from "../src/cluster/client.ts";
import { loadKubeConfig } from "../src/cluster/kubeconfig/load.ts";

/** A real API server that a test file has to itself, with the shipped RBAC. `kubeconfig` is that service account's. */
export async function startOwnCluster(ownPort = 26_500) {
  const folder = mkdtempSync(join(tmpdir(), "mooring-cluster-"));
  const env = { ...process.env, LAB_DIR: folder, LAB_PORT: String(ownPort), LAB_CONTROLLERS: "" };
  const succeed = async (file, args) => {
    const { code, stdout, stderr } = await run(file, args, { env });
    if (code !== 0) throw new Error(`${args.join(" ")}: ${stderr}`);
    return stdout;
  };
  const lab = (verb) => succeed(labScript("kubernetes"), [verb]);
  const stop = async () => {
    await lab("down");
    rmSync(folder, { recursive: true });
  };

  try {
    await lab("up");
    const adminFile = join(folder, "cluster/kubeconfig");
    const binary = execFileSync("bash", ["-c", `${await lab("env")}\nprintf %s "$KUBECTL"`], {
      encoding: "utf8",
    });
    const kubectl = (...args) => succeed(binary, ["--kubeconfig", adminFile, "--cache-dir", folder, ...args]);
    await until(
      "the namespaces",
      () => kubectl("get", "namespace", "default", "kube-node-lease").catch(() => ""),
      30_000,
    );
    await kubectl("apply", "-f", "deploy/rbac.yaml");
    writeFileSync(
      join(folder, "token"),
      `${await kubectl("-n", "kube-system", "create", "token", "mooring")}\n`,
    );

    /** Writes a kubeconfig for the service account, with paths relative to it. */
    function kubeconfigFor({ port = ownPort, user = { tokenFile: "../token" } } = {}) {
      const file = join(mkdtempSync(join(folder, "user-")), "kubeconfig");
      const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": "../cluster/tls.crt" };
      const config = {
        "current-context": "lab",
        clusters: [{ name: "lab", cluster }],
        users: [{ name: "mooring", user }],
        contexts: [{ name: "lab", context: { cluster: "lab", user: "mooring" } }],
      };
      writeFileSync(file, JSON.stringify(config));
      return file;
    }

    return {
      port: ownPort,
      admin: clientOf(await loadKubeConfig({ kubeconfig: adminFile })),
      kubectl,
      adminKubeconfig: adminFile,
      kubeconfig: kubeconfigFor(),
      kubeconfigFor,
      token: readFileSync(join(folder, "token"), "utf8").trim(),
      async restartApiServer() {
        const pid = Number(readFileSync(join(folder, "cluster/kube-apiserver.pid"), "utf8"));
        process.kill(pid, "SIGKILL");
        await until("the API server to die", () =>
          lab("env").then(
            () => false,
            () => true,
          ),
        );
        // Its port is free only a moment after that.
        await lab("up").catch(() => lab("up"));
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
