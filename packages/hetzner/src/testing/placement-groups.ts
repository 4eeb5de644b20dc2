import { z } from "zod";
import type { Project } from "./cloud.ts";
import { ApiError, mustFind, refuseIfNameTaken } from "./errors.ts";
import { idsOf, type Kind, newRecord, nothing, store, where } from "./kit.ts";
import type { FakePlacementGroup, Labels } from "./records.ts";
import { namedBody, parseBody, renaming } from "./requests.ts";

const MAX_SPREAD = 10;

const createBody = namedBody.extend({ type: z.literal("spread") });

export const placementGroups: Kind<FakePlacementGroup> = {
  type: "placement_group",
  records: (project) => project.placementGroups,
  show: showPlacementGroup,
  filters: ["type"],
  create(body, project) {
    const input = parseBody(createBody, body);
    refuseIfNameTaken(project.placementGroups, input.name);
    return { record: addPlacementGroup(project, input), action: null };
  },
  update: renaming,
  remove({ id }, project) {
    if (membersOf(project, id).length > 0)
      throw new ApiError("service_error", "the placement group has servers");
    return nothing;
  },
};

const membersOf = ({ servers }: Project, id: number) =>
  where(servers, (server) => server.placement_group === id);

export function addPlacementGroup(
  project: Project,
  named: { name: string; labels?: Labels },
): FakePlacementGroup {
  return store(project.placementGroups, { ...newRecord(project, named), type: "spread" });
}

export function showPlacementGroup(group: FakePlacementGroup, project: Project) {
  return { ...group, servers: idsOf(membersOf(project, group.id)) };
}

export function checkRoomInGroup(project: Project, id: number): void {
  mustFind(project.placementGroups, id, "placement_group");
  if (membersOf(project, id).length >= MAX_SPREAD) {
    throw new ApiError("placement_error", "the placement group is full");
  }
}
