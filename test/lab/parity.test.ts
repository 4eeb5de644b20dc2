import { createHmac } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { test } from "vitest";
import { LAB, labEnv, openLabAccount } from "../support/lab.ts";
import { runOn, runOnFake, SECTIONS, ZED_SECTIONS } from "../support/parity/script.ts";

const isZed = LAB === "zed";

async function labTarget() {
  const env = labEnv("openstack");
  const account = await openLabAccount();
  // The lab has no metadata proxy, so these are the headers that one would add.
  const metadata = async (id) => ({
    url: env.LAB_METADATA_URL,
    headers: {
      "x-instance-id": id,
      "x-tenant-id": account.ids.project,
      "x-instance-id-signature": createHmac("sha256", "metadata-secret").update(id).digest("hex"),
    },
  });
  return {
    account,
    strangerEnv: env,
    imageID: env.LAB_IMAGE_ID,
    metadata,
    passTime: () => setTimeout(250),
    isZed,
  };
}

const missingFrom =
  (others = []) =>
  (path) =>
    !others.includes(path);

const differences = (lab, fake) =>
  Object.keys({ ...lab, ...fake }).flatMap((label) => [
    ...(lab[label] ?? [])
      .filter(missingFrom(fake[label]))
      .map((path) => `${label}: only the lab has ${path}`),
    ...(fake[label] ?? [])
      .filter(missingFrom(lab[label]))
      .map((path) => `${label}: only the fake has ${path}`),
  ]);

test.concurrent.for(Object.keys(isZed ? ZED_SECTIONS : SECTIONS))(
  "the fake answers as the lab does: %s",
  // The script looks for states that last a moment, such as a pending delete, and a busy machine can miss one.
  // No provider takes part, and a real difference fails every time.
  { retry: 2 },
  async (name, { expect }) => {
    const lab = await runOn(await labTarget(), SECTIONS[name]);
    expect.soft(lab.outcomes.actual, "the lab").toEqual(lab.outcomes.expected);
    // The fake has the fields of 2025.1, so Zed is held only to what the script expects of it.
    if (isZed) return;

    const fake = await runOnFake(SECTIONS[name]);
    expect.soft(fake.outcomes.actual, "the fake").toEqual(fake.outcomes.expected);
    expect(differences(lab.shapes, fake.shapes)).toEqual([]);
  },
);
