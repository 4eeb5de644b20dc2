import { settingsOf } from "@mooring/core/driver";
import { it } from "vitest";
import { expectGenerated, markdownTable } from "../../../../test/support/docs.ts";
import { settingsTable } from "../../../../test/support/settings-table.ts";
import { CLIENT_NAMES } from "../../src/config/client-settings.ts";
import { CLASS_SETTINGS } from "../../src/config/cloud-conf.ts";
import { SETTINGS, STEERING } from "../../src/config/settings.ts";

it("the settings page lists every setting", async () => {
  const settings = [
    ...settingsOf(SETTINGS),
    ...settingsOf(STEERING).map(([setting]) => [setting, []]),
    ...settingsOf(CLASS_SETTINGS, ["loadBalancer", "classes", "<name>"]),
  ];
  const sectionOf = ([{ key }]) => (key.includes(".") ? key.split(".")[0] : "Variables");
  const tables = [...new Set(settings.map(sectionOf))].map((section) => {
    const rows = settings.filter((row) => sectionOf(row) === section);
    return [section, settingsTable("Name", rows, (key) => key.split(".").at(-1))];
  });
  const names = markdownTable(
    ["In clouds.yaml", "Variable", "In `config`"],
    Object.entries(CLIENT_NAMES).map(([path, all]) => [
      all.map((name) => `\`${name}\``).join(", "),
      all.map((name) => `\`OS_${name.toUpperCase()}\``).join(", "),
      `\`${path}\``,
    ]),
  );
  await expectGenerated("openstack-settings.md", { ...Object.fromEntries(tables), names });
});
