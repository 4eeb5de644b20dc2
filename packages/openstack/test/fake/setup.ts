import { type FakeOpenStackOptions, startFakeOpenStack } from "@mooring/openstack/testing";
import { onTestFinished } from "vitest";
import { passwordLogin } from "../../../../test/support/parity/probe.ts";

/** A fake whose clock stands still, with a bare client for each of its services. */
export async function setUp(options: FakeOpenStackOptions = {}) {
  const fake = await startFakeOpenStack({ realTime: false, ...options });
  onTestFinished(fake.close);
  const client =
    (base: string, token = "") =>
    async (request: string, body?: unknown, headers = {}) => {
      const [method, path] = request.split(" ");
      const reply = await fetch(fake.url + base + path, {
        method,
        headers: { "x-auth-token": token, ...headers },
        body: JSON.stringify(body),
      });
      const text = await reply.text();
      return {
        status: reply.status,
        headers: reply.headers,
        body: text.startsWith("{") ? JSON.parse(text) : text,
      };
    };
  const logIn = (body = passwordLogin(fake.env)) => client("/identity/v3")("POST /auth/tokens", body);
  const token = (await logIn()).headers.get("x-subject-token");
  const octavia = client("/load-balancer/v2/lbaas", token);
  return {
    fake,
    logIn,
    nova: client("/compute/v2.1", token),
    neutron: client("/network/v2.0", token),
    barbican: client("/key-manager/v1", token),
    octavia,
    createBalancer: (fields = {}) =>
      octavia("POST /loadbalancers", { loadbalancer: { vip_subnet_id: fake.ids.subnet, ...fields } }),
  };
}

export const atVersion = (version: string) => ({ "openstack-api-version": `compute ${version}` });
