import type { Cloud } from "../cloud.ts";
import { SERVICES } from "../services.ts";
import type { FakeServiceType } from "../types.ts";
import { DOMAIN, hexID, type Token } from "./identities.ts";

const ROLES = ["member", "load-balancer_member", "reader"];

function catalogURL(cloud: Cloud, type: FakeServiceType, projectID: string): string {
  const { catalogVersions } = cloud.options;
  const root = `${cloud.url}/${type}`;
  if (!(catalogVersions ?? type === "compute")) return root;
  const versioned = `${root}/${SERVICES[type].versions[0]}`;
  return catalogVersions === "project" && type === "compute" ? `${versioned}/${projectID}` : versioned;
}

function showCatalog(cloud: Cloud, projectID: string) {
  const { region, services } = cloud.options;
  const entry = (type: string, name: string, url: string) => ({
    id: hexID(),
    type,
    name,
    endpoints: ["public", "internal"].map((side) => ({
      id: hexID(),
      interface: side,
      region,
      region_id: region,
      url,
    })),
  });
  return [
    entry("identity", "keystone", `${cloud.url}/identity/v3`),
    ...services.map((type) => entry(type, SERVICES[type].name, catalogURL(cloud, type, projectID))),
  ];
}

export function showToken(cloud: Cloud, { user, project, methods, issuedAt, expiresAt, extras }: Token) {
  return {
    methods,
    user: { domain: DOMAIN, id: user.id, name: user.name, password_expires_at: null },
    audit_ids: [hexID().slice(0, 22)],
    issued_at: `${cloud.timestamp(issuedAt)}.000000Z`,
    expires_at: `${cloud.timestamp(expiresAt)}.000000Z`,
    ...(project && {
      project: { domain: DOMAIN, ...project },
      is_domain: false,
      roles: ROLES.map((name) => ({ id: hexID(), name })),
      catalog: showCatalog(cloud, project.id),
    }),
    ...extras,
  };
}

export const showVersion = (cloud: Cloud) => ({
  id: "v3.14",
  status: "stable",
  updated: "2020-04-07T00:00:00Z",
  links: [{ rel: "self", href: `${cloud.url}/identity/v3/` }],
  "media-types": [{ base: "application/json", type: "application/vnd.openstack.identity-v3+json" }],
});
