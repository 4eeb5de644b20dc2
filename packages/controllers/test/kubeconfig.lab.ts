import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { loadKubeConfig } from "@mooring/controllers";
import { Connection } from "@mooring/core/internal";
import { expect, it } from "vitest";
import { labEnv } from "../../../test/support/lab.ts";
import { run } from "../../../test/support/processes.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";

const lab = labEnv("kubernetes");
const WHOAMI = {
  label: "whoami",
  method: "POST",
  path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
  body: { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" },
};

const kubectl = (KUBECONFIG: string, words: string) =>
  run(lab.KUBECTL, words.split(" "), { env: { KUBECONFIG, HOME: scratchFolder(), PATH: process.env.PATH } });

const ca = readFileSync(join(lab.KUBECONFIG, "../tls.crt"));
const token = /token: "?([^\s",}]+)/.exec(readFileSync(lab.KUBECONFIG, "utf8"))[1];
const answer = { apiVersion: "client.authentication.k8s.io/v1", kind: "ExecCredential", status: { token } };
const exec = {
  apiVersion: answer.apiVersion,
  command: "echo",
  args: [JSON.stringify(answer)],
  interactiveMode: "Never",
};
const caData = { "certificate-authority-data": ca.toString("base64") };

it.for([
  ["a token file", { tokenFile: "token" }, {}, true],
  ["a token file before a token", { tokenFile: "token", token: "stale" }, {}, true],
  ["a plugin", { exec }, {}, true],
  ["a token before a plugin", { exec, token: "stale" }, {}, false],
  ["a CA as data", { token }, { ...caData, "certificate-authority": null }, true],
  ["a CA twice", { token }, caData, false],
  ["a CA that is not to be checked", { token }, { "insecure-skip-tls-verify": true }, false],
  ["a server without a scheme", { token }, { server: lab.LAB_KUBE_URL.replace("https://", "") }, false],
  ["another name for the server", { token }, { "tls-server-name": "elsewhere.example" }, false],
  ["a token and a password", { token, username: "me", password: "mine" }, {}, false],
  [
    "impersonation",
    {
      token,
      as: "jö",
      "as-uid": "7",
      "as-groups": ["a,b", "c"],
      "as-user-extra": { "a.example/b": ["c", "d"] },
    },
    {},
    true,
  ],
  ["a token file and a password", { tokenFile: "token", username: "me", password: "mine" }, {}, false],
  ["a key without a certificate", { token, "client-key": "lost.pem" }, {}, true],
  ["a number for a plugin", { exec: { ...exec, env: [{ name: "A", value: 1 }] } }, {}, false],
  ["groups without a user", { token, "as-groups": ["a"] }, {}, false],
])("agrees with kubectl on %s", async ([, user, more, works]) => {
  const cluster = { server: lab.LAB_KUBE_URL, "certificate-authority": "ca.crt", ...more };
  const users = { users: [{ name: "u", user }] };
  const rest = {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user: { token: "hidden by the first file" } }],
  };
  const KUBECONFIG = [
    scratchFolder({ config: JSON.stringify(users), token: `${token}\n` }),
    scratchFolder({ config: JSON.stringify(rest), "ca.crt": String(ca) }),
  ]
    .map((folder) => join(folder, "config"))
    .join(delimiter);

  const { code, stdout, stderr } = await kubectl(KUBECONFIG, "auth whoami -o json");
  const ours = await loadKubeConfig({}, { KUBECONFIG })
    .then((kubernetes) => new Connection(kubernetes).request(WHOAMI, undefined))
    .catch(() => undefined);
  expect(code === 0, stderr).toBe(works);
  expect(ours?.status).toEqual(works ? JSON.parse(stdout).status : undefined);
});
