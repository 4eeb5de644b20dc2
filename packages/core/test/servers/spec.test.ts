import { createFakeProvider } from "@mooring/core/testing";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkKubernetesLabel } from "../../src/servers/rules.ts";
import { redactUserData } from "../../src/servers/user-data.ts";
import { awkwardCloud, owner, specOf } from "./cloud.ts";

describe("a bad spec is refused before anything is made", () => {
  it.each([
    [{ type: "smal" }, /no server type "smal".*Did you mean "small"/],
    [{ image: "debian" }, /Did you mean "debian-12" or "debian-13"/],
    [{ name: "worker_1" }, /cannot be named "worker_1".*host name/],
    [{ name: "" }, /name: /],
    [{ userData: "é".repeat(16_385) }, /has 32770 bytes, and this cloud takes 32768/],
    [{ labels: { "a b": "c" } }, /label "a b".*Use a key/],
    [{ labels: { a: "b c" } }, /label "a".*Use a value/],
    [{ labels: { a: 1 } }, /labels.a: /],
    [{ labels: { "mooring.cluster": "x" } }, /hold Mooring's mark/],
    [{ userdata: "x" }, /no field "userdata".*Did you mean "userData"/],
    [{ firewalls: ["x"] }, /no field "firewalls" on this cloud/],
    [{ sshKeys: "admin" }, /sshKeys: /],
    [{ owner: { ...owner, metadata: { name: "workers" } } }, /metadata.uid/],
    [{ owner: undefined }, /owner/],
  ])("%#", async (changes, text) => {
    const cloud = createFakeProvider();
    for (const call of ["plan", "ensure"]) {
      const { code, message, hint } = await cloud.servers[call](specOf(changes)).catch((error) => error);
      expect([code, `${message} ${hint}`]).toEqual(["invalid-argument", expect.stringMatching(text)]);
    }
    expect(cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });

  it("with more labels than leave room for the mark", async () => {
    const labels = Object.fromEntries(Array.from({ length: 11 }, (_, i) => [`label-${i}`, ""]));
    await expect(awkwardCloud().servers.ensure(specOf({ labels }))).rejects.toThrow(
      "11 labels and 10 more for its mark, and this cloud takes 20",
    );
  });

  it("without a clusterID", async () => {
    const { servers } = createFakeProvider().connect({ clusterID: undefined });
    await expect(servers.ensure(specOf())).rejects.toMatchObject({ code: "invalid-config" });
  });
});

describe("the mark", () => {
  it("stays as it is, since later releases must read it", async () => {
    const cloud = createFakeProvider();
    await cloud.servers.ensure(specOf({ labels: { role: "web" }, userData: "#cloud-config" }));
    expect(cloud.state.servers[0].labels).toMatchInlineSnapshot(`
      {
        "mooring.cluster": "fake-cluster",
        "mooring.labels.0": "2bc933af",
        "mooring.owner-group": "example.com",
        "mooring.owner-kind": "Pool",
        "mooring.owner-name": "workers",
        "mooring.owner-namespace": "default",
        "mooring.owner-uid": "uid-1",
        "mooring.server": "worker-1",
        "mooring.spec": "5df52597.dd2bc7e3.d343ec91.5d62f7e8.1ea43c2e.d343ec91.f88bd93f",
        "role": "web",
      }
    `);
  });

  it("holds any owner in labels that any cloud takes", async () => {
    const text = fc.string({ unit: "grapheme", minLength: 1, maxLength: 20 });
    const long = fc.stringMatching(/^[a-z][a-z:.-]{60,252}$/, { size: "max" });
    const metadata = fc.record(
      { namespace: text, name: fc.oneof(text, long), uid: text },
      { requiredKeys: ["name", "uid"], noNullPrototype: true },
    );
    const property = fc.asyncProperty(text, metadata, async (kind, given) => {
      const cloud = createFakeProvider();
      await cloud.servers.ensure(specOf({ owner: { apiVersion: "v1", kind, metadata: given } }));
      const [{ owner: read, instance }] = await cloud.servers.listMarked();
      expect(read).toEqual({ group: "", kind, ...given });
      expect(
        Object.entries(instance.details.labels).flatMap((label) => checkKubernetesLabel(...label) ?? []),
      ).toEqual([]);
    });
    await fc.assert(property, { seed: 15, numRuns: 25 });
  });

  it("outlasts a new version of the owner's kind and a new name, and not a new UID", async () => {
    const cloud = createFakeProvider();
    const { instance } = await cloud.servers.ensure(specOf());
    cloud.updateServer(instance.id, { name: "renamed" });
    expect(
      (await cloud.servers.ensure(specOf({ owner: { ...owner, apiVersion: "example.com/v2" } }))).changes,
    ).toEqual([]);
    cloud.updateServer(instance.id, { name: "worker-1" });
    const successor = { ...owner, metadata: { ...owner.metadata, uid: "uid-2" } };
    await expect(cloud.servers.ensure(specOf({ owner: successor }))).rejects.toMatchObject({
      code: "not-owned",
    });
  });
});

it("labels follow the spec across a restart, and other people's stay", async () => {
  const cloud = createFakeProvider();
  const many = Object.fromEntries(Array.from({ length: 9 }, (_, i) => [`label-${i}`, "x"]));
  await cloud.servers.ensure(specOf({ labels: many }));
  const [record] = cloud.state.servers;
  Object.assign(record.labels, { team: "shop", "label-1": "edited" });
  const { instance } = await cloud.connect().servers.ensure(specOf({ labels: { "label-1": "x" } }));
  expect(instance.details.labels).toEqual(record.labels);
  const unmarked = () =>
    Object.fromEntries(Object.entries(record.labels).filter(([key]) => !/^mooring\.(?!labels)/.test(key)));
  expect(unmarked()).toEqual({ team: "shop", "label-1": "x", "mooring.labels.0": expect.any(String) });
  await cloud.servers.ensure(specOf());
  expect(unmarked()).toEqual({ team: "shop" });
});

it.each([
  [{ type: "large" }, "differs in type."],
  [{ image: "debian-12", userData: "new" }, "differs in image and userData."],
  [{ zone: "zone-b" }, "differs in zone."],
  [{ sshKeys: ["a"] }, "differs in sshKeys."],
  [{ networks: ["storage"] }, "differs in networks."],
  [{ sshKeys: ["b", "a"], zone: undefined, userData: "" }, undefined],
])("the change %j to a server that has run warns that it %s", async (changes, text) => {
  const cloud = createFakeProvider();
  const first = { zone: "zone-a", sshKeys: ["a", "b"] };
  await cloud.servers.ensure(specOf(first));
  const result = await cloud.servers.ensure(specOf({ ...first, ...changes }));
  expect(result.changes).toEqual([]);
  expect(result.warnings).toMatchObject(
    text ? [{ code: "needs-new-server", message: expect.stringContaining(text) }] : [],
  );
});

describe("user data is taken out of a message", () => {
  const userData = '#cloud-config\nruncmd:\n  - join --token "k7f3q9.x2m8v5w1z4b6n0c3"\n';

  it.each([
    ["whole", userData],
    ["escaped", JSON.stringify(userData).slice(1, -1)],
    ["on one line", userData.replace(/\s+/g, " ")],
    ["in base64", btoa(userData)],
    ["cut short", btoa(userData).slice(5, 70)],
    ["as one word", "k7f3q9.x2m8v5w1z4b6n0c3"],
  ])("%s", (_, echo) => {
    expect(redactUserData(`Invalid value <${echo}> for user_data`, userData)).toBe(
      "Invalid value <[user data]> for user_data",
    );
  });

  it("also if it is short", () => {
    expect(redactUserData("got abc, or YWJj", "abc")).toBe("got [user data], or [user data]");
  });
});
