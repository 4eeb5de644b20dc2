import { describe, expect, it } from "vitest";
import { changesOf, codesOf } from "../../../../test/support/objects.ts";
import { awkwardCloud, owner, specOf } from "./cloud.ts";

const ownerWith = (metadata) => ({ ...owner, metadata: { ...owner.metadata, ...metadata } });
/** No label can hold this UID, so the new mark has other keys than the old. */
const restored = ownerWith({ uid: "uid 2" });

describe.each(["two", "one"])("a pool that is restored into the cluster %s", (clusterID) => {
  async function restore() {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf({ userData: "first" }));
    const { servers } = cloud.connect({ clusterID, restoredFrom: "one" });
    return { cloud, servers, withoutOption: cloud.connect({ clusterID }).servers };
  }

  it.each([
    ["first", []],
    ["second", [expect.stringMatching(/differs in userData\.$/)]],
  ])("takes its server over for good, with the user data %j", async (userData, warnings) => {
    const { cloud, servers, withoutOption } = await restore();
    const spec = specOf({ owner: restored, userData });
    expect(await servers.list({ owner: restored })).toHaveLength(1);
    const results = [await servers.ensure(spec), await withoutOption.ensure(spec)];
    expect(results.map(changesOf)).toEqual([["update server worker-1"], []]);
    for (const result of results) expect(result.warnings.map(({ message }) => message)).toEqual(warnings);
    await cloud.servers.delete({ owner });
    expect(cloud.ids()).toEqual(["1"]);
  });

  it("deletes the earlier servers with their disks, which an owner of another name cannot", async () => {
    const { cloud, servers } = await restore();
    for (const other of [{ name: "other" }, { namespace: "other" }])
      await servers.delete({ owner: ownerWith({ uid: "uid-3", ...other }) });
    await cloud.connect({ clusterID, restoredFrom: "three" }).servers.delete({ owner: restored });
    expect(cloud.ids()).toEqual(["1"]);
    await servers.delete({ owner: restored });
    expect([cloud.ids(), cloud.disks]).toEqual([[], []]);
  });

  it("is told of the option, and keeps a server that it has made without it", async () => {
    const { cloud, servers, withoutOption } = await restore();
    const { warnings } = await withoutOption.ensure(specOf({ owner: restored }));
    expect(codesOf(warnings)).toEqual(["name-in-use"]);
    expect(warnings[0].hint).toContain('restoredFrom: "one"');
    await servers.ensure(specOf({ owner: restored }));
    expect(cloud.ids()).toEqual(["2"]);
  });
});
