import { type Clock, CloudError } from "mooring/core";
import * as core from "mooring/core/driver";
import { z } from "zod";
import { type Api, size } from "./api.ts";

/** The fields that Puddle adds to a spec. */
const extras = z.object({ backups: z.boolean().optional() });

/** What `prepare` hands to `create`. */
type Request = { body: object; redact(text: string): string };

export function createServerDriver(
  api: Api,
  clock: Clock,
): core.ServerDriver<core.Server, z.infer<typeof extras>, Request> {
  const image = z.object({ id: z.string(), name: z.string() });
  const sizes = new core.Catalog("size", (signal) => api.read("/sizes", size.array(), signal), clock);
  const images = new core.Catalog("image", (signal) => api.read("/images", image.array(), signal), clock);
  const pathOf = ({ instance }: core.Server) => core.urlPath`/machines/${instance.id}`;

  return {
    rules: {
      markPrefix: "mooring.",
      hasUniqueNames: false,
      listLagMs: 5_000,
      maxUserDataBytes: 16_384,
      checkName: core.checkHostname,
      checkLabel: core.checkKubernetesLabel,
    },
    extras: { fields: Object.keys(extras.shape), schema: extras },
    types: async (signal) => (await sizes.list(signal)).map(({ id: _, ...type }) => type),
    // Puddle's builds never fail. A cloud whose builds do gives the phase `failed`, and the `fault`.
    factsOf: ({ instance }) => ({ phase: instance.cloudState === "building" ? "building" : "built" }),
    deleteCommand: ({ instance }) => ["puddle", "rm", instance.id],

    async prepare({ name, labels, userData, redact, ...desired }, signal) {
      if (desired.zone || desired.sshKeys?.length || desired.networks?.length) {
        const hint = "Leave them out. Keys can go into the user data.";
        throw new CloudError("Puddle has no zones, SSH keys or networks.", { code: "unsupported", hint });
      }
      const [type, from] = await Promise.all([
        sizes.find(desired.type, signal),
        images.find(desired.image, signal),
      ]);
      // The labels hold the mark.
      return { body: { name, labels, userData, size: type.id, image: from.id, ...desired.extras }, redact };
    },
    create: (request, signal) => api.create({ path: "/machines", ...request }, signal),
    relabel: (server, body, signal) =>
      api.write({ method: "PATCH", path: `${pathOf(server)}/labels`, body }, signal),
    async delete(server, signal) {
      await core.unlessNotFound(api.write({ method: "DELETE", path: pathOf(server) }, signal));
      return {};
    },
    async power(server, action, signal) {
      await api.write({ method: "POST", path: `${pathOf(server)}/power`, body: { action } }, signal);
      return {};
    },
  };
}
