import { type FakeHetznerOptions, startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, onTestFinished } from "vitest";

/** Made with `ssh-keygen -t ed25519`, and its private half thrown away. */
export const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMXRHikDfmis384hSdHKAY4PSHOkwUPLZrYOATYHtpaK";
/** What `ssh-keygen -l -E md5` says of it. */
export const FINGERPRINT = "c3:68:01:c9:b1:fc:d4:f0:d9:19:ca:f1:e6:3c:b0:f0";

const DEFAULTS = {
  servers: { server_type: "cx23", image: "debian-13" },
  volumes: { size: 10, location: "fsn1" },
  networks: { ip_range: "172.16.0.0/16", subnets: [{ type: "cloud", network_zone: "eu-central" }] },
  primary_ips: { type: "ipv4", location: "fsn1" },
  floating_ips: { type: "ipv4", home_location: "fsn1" },
  placement_groups: { type: "spread" },
  load_balancers: { load_balancer_type: "lb11", location: "fsn1" },
  ssh_keys: { public_key: PUBLIC_KEY },
  certificates: { type: "managed", domain_names: ["example.com"] },
};

/** A fake, and short ways to call its Cloud API in process. `watch` sees every exchange. */
export async function startApi(options: FakeHetznerOptions = {}, watch?) {
  const fake = await startFakeHetzner({ realTime: false, ...options });
  onTestFinished(() => fake.close());
  const headers = { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}`, host: new URL(fake.url).host };
  const copy = (value) => value && JSON.parse(JSON.stringify(value));
  let serial = 0;

  function send(method: string, path: string, body?: object) {
    const url = new URL(fake.env.HCLOUD_ENDPOINT + path);
    const reply = fake.answer({
      method,
      path: url.pathname,
      query: url.searchParams,
      headers,
      body: copy(body),
    });
    return { ...reply, url, body: copy(reply.body) };
  }

  function call(method: string, path: string, body?: object) {
    watch?.before(method, path, body, send);
    const reply = send(method, path, body);
    watch?.after(method, reply);
    return reply;
  }

  function succeed(method: string, path: string, body?: object) {
    const reply = call(method, path, body);
    expect(reply.status, `${method} ${path}: ${reply.body?.error?.message}`).toBeLessThan(300);
    return reply.body;
  }

  /** "ok", or the code of the refusal. */
  const outcome = (method: string, path: string, body?: object) =>
    call(method, path, body).body?.error?.code ?? "ok";
  const bodyFor = (kind: string, fields: object) => ({
    name: `made-${++serial}`,
    ...DEFAULTS[kind],
    ...fields,
  });

  function handle(kind: string, id: number) {
    const path = `/${kind}/${id}`;
    return {
      id,
      path,
      read: () => succeed("GET", path)[kind.slice(0, -1)],
      act: (name: string, body?: object) => outcome("POST", `${path}/actions/${name}`, body),
      update: (body: object) => outcome("PUT", path, body),
      remove: () => outcome("DELETE", path),
    };
  }

  return {
    fake,
    call,
    succeed,
    outcome,
    handle,
    tryToMake: (kind: string, fields = {}) => outcome("POST", `/${kind}`, bodyFor(kind, fields)),
    make: (kind: string, fields = {}) =>
      handle(kind, succeed("POST", `/${kind}`, bodyFor(kind, fields))[kind.slice(0, -1)].id),
  };
}

export const onServer = ({ id }) => ({ type: "server", server: { id } });
export const onLabel = (selector: string) => ({ type: "label_selector", label_selector: { selector } });
export const SSH_RULE = { direction: "in", protocol: "tcp", port: "22", source_ips: ["0.0.0.0/0", "::/0"] };
