import { settingsOf } from "@mooring/core/driver";
import { it } from "vitest";
import { expectGenerated } from "../../../../test/support/docs.ts";
import { settingsTable } from "../../../../test/support/settings-table.ts";
import { VARIABLES } from "../../src/config/variables.ts";

it("the settings page lists every variable", async () => {
  const { loadBalancers, robot, ...general } = VARIABLES;
  await expectGenerated("hetzner-settings.md", {
    general: settingsTable("Variable", settingsOf(general)),
    balancers: settingsTable("Variable", settingsOf({ loadBalancers })),
    robot: settingsTable("Variable", settingsOf({ robot })),
  });
});
