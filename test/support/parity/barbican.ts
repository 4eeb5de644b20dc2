import { execFileSync } from "node:child_process";
import { type Probe, UNKNOWN_ID } from "./probe.ts";

function createBundle(): Buffer {
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=parity -keyout -";
  const input = execFileSync("openssl", request.split(" "), { stdio: "pipe" });
  return execFileSync("openssl", ["pkcs12", "-export", "-passout", "pass:"], { input });
}

export async function probeBarbican(probe: Probe) {
  const { client, urlOf, asStranger } = probe;
  const barbican = client(`${urlOf("key-manager")}/v1`);
  async function add(label: string, content: Buffer, headers = {}): Promise<string> {
    const secret = {
      name: "parity",
      payload: content.toString("base64"),
      payload_content_type: "application/octet-stream",
      payload_content_encoding: "base64",
    };
    return (await barbican(label, 201, "POST /secrets", secret, headers)).secret_ref;
  }
  const pathOf = (reference: string) => `/secrets/${reference.split("/").at(-1)}`;
  const bundle = createBundle();
  const ours = await add("store a bundle", bundle);
  const junk = await add("store what is no bundle", Buffer.from("junk"));
  const theirs = await add("store another project's bundle", bundle, asStranger);

  await client(urlOf("key-manager"), {})("versions", 300, "GET /");
  await barbican("secret", "200 ACTIVE", `GET ${pathOf(ours)}`);
  await barbican("secret that is no bundle", "200 ACTIVE", `GET ${pathOf(junk)}`);
  await barbican("another project's secret", 403, `GET ${pathOf(theirs)}`);
  await barbican("missing secret", 404, `GET /secrets/${UNKNOWN_ID}`);
  await barbican("missing container", 404, `GET /containers/${UNKNOWN_ID}`);
  await barbican("delete another project's secret", 403, `DELETE ${pathOf(theirs)}`);
  await probeListeners(probe, { ours, junk, theirs });
  await barbican("delete secret", 204, `DELETE ${pathOf(ours)}`);
  await barbican("deleted secret", 404, `GET ${pathOf(ours)}`);
  await barbican.ask(`DELETE ${pathOf(junk)}`);
  await barbican.ask(`DELETE ${pathOf(theirs)}`, undefined, asStranger);
}

/** OVN refuses TLS, but only after Octavia has checked the certificate, so no balancer needs to come up. */
async function probeListeners({ octavia, neutron, ids }: Probe, { ours, junk, theirs }) {
  const create = (label, expected, default_tls_container_ref) =>
    octavia(label, expected, "POST /loadbalancers", {
      loadbalancer: {
        provider: "ovn",
        vip_subnet_id: ids.subnet,
        listeners: [{ protocol: "TERMINATED_HTTPS", protocol_port: 443, default_tls_container_ref }],
      },
    });
  await create("listener with a bundle", "501 TERMINATED_HTTPS", ours);
  await create("listener with no bundle", "400 PKCS12 bundle is unreadable", junk);
  await create("listener with another project's", "400 Could not retrieve certificate", theirs);
  await create(
    "listener with a missing one",
    "400 Could not retrieve certificate",
    ours.replace(/[^/]+$/, UNKNOWN_ID),
  );
  const { ports } = await neutron.read(`/ports?network_id=${ids.network}&device_owner=`);
  for (const { id } of ports) await neutron.ask(`DELETE /ports/${id}`);
}
