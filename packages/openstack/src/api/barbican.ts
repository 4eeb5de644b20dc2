import { type ApiClient, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";

const REFERENCE = /\/(containers|secrets)\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\/?$/i;

export const isBarbicanReference = (reference: string) => REFERENCE.test(reference);

export function barbicanApi(client: ApiClient) {
  return {
    /** Asks the catalog's Barbican. The reference's own host comes from a Service, and never gets our token. */
    async has(reference: string, signal: Signal): Promise<boolean> {
      const [, collection = "", id = ""] = REFERENCE.exec(reference) ?? [];
      const request = {
        operation: "get certificate",
        path: urlPath`/${collection}/${id}`,
        schema: z.object({}),
        signal,
      };
      return (await unlessNotFound(client.request(request))) !== undefined;
    },
  };
}

export type BarbicanApi = ReturnType<typeof barbicanApi>;

const barbicanErrorBody = z.object({ title: z.string(), description: z.string() });

export const barbicanFault = orBadToken((body, status) => {
  const error = barbicanErrorBody.safeParse(body).data;
  // A wrong path has no description, and must not pass for a deleted secret.
  if (status === 404 && !error?.description) return undefined;
  return error && { cloudCode: error.title, message: error.description };
});
