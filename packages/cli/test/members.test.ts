import { json } from "node:stream/consumers";
import { buildNode, buildService } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { Command } from "commander";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchFile, serve } from "../../../test/support/scratch.ts";
import { addMemberFlags, membersOf } from "../src/members.ts";
import { runCli, startCli } from "./run-cli.ts";
import { kubeconfigOf } from "./support.ts";

function parse(line, env = {}) {
  const command = addMemberFlags(new Command().exitOverride().configureOutput({ writeErr() {} }), {
    required: true,
  });
  const flags = line
    .split(" ")
    .map((word) => word.replace(/^p:/, "--cloud-provider=").replace(/^c:/, "--cloud-config="));
  return membersOf(command.parse(flags, { from: "user" }).opts(), env);
}

describe("repeated cloud flags", () => {
  it.each([
    ["p:openstack c:a p:hcloud", { openstack: "a", hcloud: undefined }],
    ["p:hcloud p:openstack c:a", { hcloud: undefined, openstack: "a" }],
    ["c:a p:openstack p:hcloud", { openstack: "a", hcloud: undefined }],
    ["p:openstack p:hcloud c:a", { openstack: "a", hcloud: undefined }],
    ["p:hcloud c: p:openstack c:a", { hcloud: undefined, openstack: "a" }],
    ["p:openstack c:a p:openstack c:b", { openstack: "a", "openstack-2": "b" }],
    ["p:east=openstack p:west=openstack p:hcloud c:a c:b", { east: "a", west: "b", hcloud: undefined }],
    ["p:east=openstack p:west=openstack c:b", { east: undefined, west: "b" }],
    ["p:hcloud p:hcloud", { hcloud: undefined }],
    ["p:openstack c:a p:openstack", { openstack: "a" }],
    ["p:openstack c:a p:openstack c:a", { openstack: "a" }],
    ["p:openstack c:a c:b", { openstack: "b" }],
  ])("%s", (line, files) => {
    expect(Object.entries(parse(line)).map(([name, { cloudConfig }]) => [name, cloudConfig])).toEqual(
      Object.entries(files),
    );
  });

  it.each([
    ["p:a=hcloud p:b=hcloud", /same settings/],
    ["p:hcloud c:a p:hcloud c:b", /same settings/],
    ["p:a=hcloud p:a=openstack", /Two providers are named/],
    ["p:openstack c:a c:b c:c p:hcloud", /two --cloud-config/],
    ["p:east=opnstack", /Did you mean.*openstack/],
  ])("%s is refused", (line, message) => {
    expect(() => parse(line)).toThrow(message);
  });

  it("give a named provider its own variables", () => {
    const env = { HCLOUD_TOKEN: "a", HCLOUD_NETWORK: "n", US_WEST_HCLOUD_TOKEN_FILE: "/b" };
    const members = parse("p:east=hcloud p:us-west=hcloud", env);
    expect(members.east.env).toEqual(env);
    expect(members["us-west"].env).toMatchObject({ HCLOUD_TOKEN_FILE: "/b", HCLOUD_NETWORK: "n" });
    expect(members["us-west"].env.HCLOUD_TOKEN).toBeUndefined();
  });
});

describe("a cluster on two clouds", () => {
  async function setUp() {
    const [openstack, hetzner] = await Promise.all([startFakeOpenStack(), startFakeHetzner()]);
    onTestFinished(() => Promise.all([openstack.close(), hetzner.close()]));
    for (const fake of [openstack, hetzner]) fake.addServer({ name: "twin" });
    const on = (name, provider, ports?) =>
      buildService({ name, ports, annotations: provider && { "mooring.provider": provider } });
    const lists = {
      nodes: [openstack.addServer({ name: "o" }), hetzner.addServer({ name: "h" }), { name: "twin" }].map(
        buildNode,
      ),
      // Hetzner would refuse the first.
      services: [
        on("dns", undefined, [{ port: 53, protocol: "UDP" }]),
        on("shop", "hcloud"),
        on("typo", "hclod"),
      ],
    };
    const metadata = { name: "kube-system", uid: "cluster-1", resourceVersion: "1" };
    let version = 1;
    const url = await serve(async (request, response) => {
      const { url: path, method } = request;
      if (path.includes("watch=")) return;
      if (method === "PATCH") {
        const [, plural, name] = /(\w+)\/([^/?]+)(?:\/status)?(?:\?|$)/.exec(path);
        const i = lists[plural]?.findIndex((item) => item.metadata.name === name) ?? -1;
        const [stored, patch] = [lists[plural]?.[i], await json(request)];
        const patched = { ...stored, ...patch, metadata: { ...stored?.metadata, ...patch.metadata } };
        if (i >= 0) lists[plural][i] = patched;
        const resourceVersion = String(++version);
        return response.end(
          JSON.stringify({ ...patched, metadata: { ...patched.metadata, resourceVersion } }),
        );
      }
      const items = (lists[/\w+(?=\?|$)/.exec(path)] ?? []).map((item) => ({
        ...item,
        metadata: { ...item.metadata, resourceVersion: "1" },
      }));
      response.end(JSON.stringify({ metadata, items }));
    });
    const args = [
      "--cloud-provider=openstack",
      "--cloud-provider=hcloud",
      `--kubeconfig=${scratchFile("kubeconfig", kubeconfigOf(url))}`,
    ];
    const env = { ...openstack.env, ...hetzner.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
    return {
      ...{ openstack, hetzner, lists },
      start: (...words) => startCli([...words, ...args], { env }),
      run: async (command) => JSON.parse((await runCli([command, ...args, "-o", "json"], { env })).stdout),
    };
  }

  it("is planned as one", async () => {
    const { objects } = await (await setUp()).run("plan");
    const about = (name) => JSON.stringify(objects.filter(({ object }) => object.endsWith(name)));
    expect(about("/twin")).toContain("ambiguous-match");
    expect(about("/twin")).not.toContain('providerID"');
    expect(about("/dns")).toContain("kube_service_kubernetes_default_dns");
    expect(about("/shop")).toContain("lb11");
    expect(about("/typo")).toContain("Did you mean");
  });

  it("is run as one, with each Service's balancer in its own cloud", async () => {
    const { start, lists, openstack, hetzner } = await setUp();
    const cli = start("run", "--leader-elect=false", "--secure-port=0");
    onTestFinished(() => cli.interrupt() ?? cli.finished);
    const addresses = () => lists.services.map(({ status }) => status?.loadBalancer?.ingress?.[0].ip);
    await vi.waitFor(() => expect(addresses().map(Boolean)).toEqual([true, true, false]), {
      timeout: 50_000,
    });
    const [[inOpenStack], [inHetzner]] = [openstack, hetzner].map(({ state }) =>
      state.loadBalancers.values(),
    );
    expect(inOpenStack.name).toBe("kube_service_kubernetes_default_dns");
    expect(inHetzner.targets).toHaveLength(1);
    cli.interrupt();
    expect((await cli.finished).code).toBe(0);
  });

  it("is examined as one, each Service by the rules of its own cloud", async () => {
    const { run, hetzner } = await setUp();
    const findings = async () =>
      (await run("doctor")).findings.flatMap((finding) => [finding, ...finding.consequences]);
    const objectsWith = (all, wanted) =>
      all.flatMap(({ code, object, others }) => (code === wanted ? [object, ...others] : []));
    const found = await findings();
    expect(objectsWith(found, "node-server-unclear")).toEqual(["Node/twin"]);
    expect(objectsWith(found, "service-invalid")).toEqual(["Service/default/typo"]);
    expect(objectsWith(found, "node-foreign")).toEqual([]);

    hetzner.failNext({ status: 401, times: Number.POSITIVE_INFINITY });
    expect((await findings()).filter(({ code }) => code === "cloud-unreachable")).toMatchObject([
      { message: expect.stringContaining("provider hcloud") },
    ]);
  });
});
