import type { ApiFault } from "@mooring/core/driver";
import { z } from "zod";

export type FaultReader = (body: unknown, status: number) => ApiFault | undefined;

const keystoneError = z.object({ error: z.object({ title: z.string(), message: z.string() }) });
const novaError = z.record(z.string(), z.object({ code: z.number(), message: z.string() }));
const neutronError = z.object({ NeutronError: z.object({ type: z.string(), message: z.string() }) });
const octaviaError = z.object({ faultcode: z.string(), faultstring: z.string() });
const barbicanError = z.object({ title: z.string(), description: z.string() });

export const keystoneFault: FaultReader = (body, status) => {
  const error = keystoneError.safeParse(body).data?.error;
  if (!error) return undefined;
  const fault = { cloudCode: error.title, message: error.message };
  // An unknown application credential or trust is a 404.
  if (status !== 401 && status !== 404) return fault;
  const hint =
    "Check the user, the password or secret, their domains, and that the user has a role in the project.";
  return { ...fault, code: "unauthorized", hint };
};

/** Every service answers a bad token in Keystone's words. */
const orBadToken =
  (read: FaultReader): FaultReader =>
  (body, status) =>
    status === 401 ? keystoneFault(body, status) : read(body, status);

export const novaFault = orBadToken((body, status) => {
  const [entry] = Object.entries(novaError.safeParse(body).data ?? {});
  if (!entry) return undefined;
  const [cloudCode, { message }] = entry;
  // A wrong path is a 404 too, and must never pass for a deleted server.
  const isAboutThePath =
    status === 404 && (cloudCode !== "itemNotFound" || /^The resource could not be found/.test(message));
  return isAboutThePath ? undefined : { cloudCode, message };
});

const NEUTRON_MEANINGS = new Map<string, Pick<ApiFault, "code" | "hint">>([
  ["OverQuota", { code: "quota-exceeded" }],
  [
    "RoutesExhausted",
    { code: "quota-exceeded", hint: "Ask the cloud's operator to raise Neutron's max_routes." },
  ],
  [
    "AllowedAddressPairExhausted",
    { code: "quota-exceeded", hint: "Remove unused address pairs from the port." },
  ],
  [
    "IpAddressGenerationFailure",
    { code: "quota-exceeded", hint: "The network has no free address. Release one, or use another network." },
  ],
  [
    "ExternalGatewayForFloatingIPNotFound",
    {
      code: "rejected",
      hint: "Connect the balancer's subnet to the floating network with a router, or make the Service internal.",
    },
  ],
]);

export const neutronFault = orBadToken((body) => {
  const error = neutronError.safeParse(body).data?.NeutronError;
  if (!error || error.type === "HTTPNotFound") return undefined;
  return { cloudCode: error.type, message: error.message, ...NEUTRON_MEANINGS.get(error.type) };
});

export const octaviaFault = orBadToken((body, status) => {
  const error = octaviaError.safeParse(body).data;
  if (!error) return undefined;
  const fault = { cloudCode: error.faultcode, message: error.faultstring };
  if (/quota/i.test(fault.message)) return { ...fault, code: "quota-exceeded" };
  // Only the text tells a passing conflict from a lasting one.
  if (status === 409)
    return { ...fault, code: /immutable|PENDING_/.test(fault.message) ? "busy" : "rejected" };
  return status === 500 && /already allocated/i.test(fault.message) ? { ...fault, code: "rejected" } : fault;
});

export const barbicanFault = orBadToken((body) => {
  const error = barbicanError.safeParse(body).data;
  return error && { cloudCode: error.title, message: error.description };
});
