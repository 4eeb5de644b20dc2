import type { Endpoints } from "@mooring/core/testing";
import type { z } from "zod";
import type { Effect } from "../actions.ts";
import * as networking from "../balancers/networking.ts";
import * as services from "../balancers/services.ts";
import * as settings from "../balancers/settings.ts";
import * as targets from "../balancers/targets.ts";
import type { Project, ProjectRequest } from "../project.ts";
import type { FakeLoadBalancer } from "../records.ts";
import { parseBody } from "../validation.ts";
import { findBalancer, resourceOf } from "./balancers.ts";

export const balancerActionEndpoints: Endpoints<ProjectRequest> = {
  ...endpoint("add_service", services.addBody, services.add),
  ...endpoint("update_service", services.updateBody, services.update),
  ...endpoint("delete_service", services.removeBody, services.remove),
  ...endpoint("add_target", targets.targetBody, targets.add),
  ...endpoint("remove_target", targets.targetBody, targets.remove),
  ...endpoint("attach_to_network", networking.attachBody, networking.attach),
  ...endpoint("detach_from_network", networking.detachBody, networking.detach),
  ...endpoint("enable_public_interface", networking.noBody, networking.enablePublicInterface),
  ...endpoint("disable_public_interface", networking.noBody, networking.disablePublicInterface),
  ...endpoint("change_dns_ptr", networking.pointerBody, networking.changePointer),
  ...endpoint("change_algorithm", settings.algorithmBody, settings.changeAlgorithm),
  ...endpoint("change_protection", settings.protectionBody, settings.changeProtection),
  ...endpoint("change_type", settings.typeBody, settings.changeType, "change_load_balancer_type"),
};

function endpoint<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  change: (balancer: FakeLoadBalancer, input: z.output<Schema>, project: Project) => Effect,
  command = name,
): Endpoints<ProjectRequest> {
  return {
    [`POST /v1/load_balancers/:id/actions/${name}`]: ({ project, body }, id) => {
      const resource = resourceOf(findBalancer(project, id));
      const input = parseBody(schema, body ?? {});
      const prepare = () => change(findBalancer(project, id), input, project);
      return { status: 201, body: { action: project.actions.start({ command, resource, prepare }) } };
    },
  };
}
