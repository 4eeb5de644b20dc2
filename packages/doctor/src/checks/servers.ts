import type { Instance, Lookup, Notice } from "@mooring/core";
import { canonicalIP, count, familyOf, listSome, quote } from "@mooring/core/driver";
import { readNode } from "@mooring/core/internal";
import { type CheckContext, cloudOfID } from "../context.ts";
import type { Node } from "../objects/node.ts";
import type { Diagnostic } from "../report.ts";
import { setProviderID } from "./nodes.ts";

const ELSEWHERE = ["no-witness", "other-project", "other-region"];
const UNCLEAR = ["unknown-provider", "ambiguous-match", "conflicting-evidence", "server-claimed"];
/** The check of providerIDs reports these. */
const ABOUT_THE_ID = ["invalid-provider-id", "distribution-id"];

/** Compares Nodes with what the cloud says of their servers. */
export function* checkServers(context: CheckContext): Generator<Diagnostic> {
  const { snapshot, observed, cloud } = context;
  const lookups = [...(observed?.lookups.values() ?? [])];
  const elsewhere = lookups.filter((lookup) => "code" in lookup && ELSEWHERE.includes(lookup.code));
  const [first] = elsewhere;
  const isWrongScope =
    first && !lookups.some((lookup) => lookup.kind === "found" && lookup.matchedBy === "providerID");
  if (isWrongScope && "code" in first) {
    yield {
      code: "cloud-wrong-scope",
      severity: "error",
      object: `Cloud/${cloud?.name ?? "all"}`,
      message: `These credentials show none of the servers of ${count(elsewhere.length, "Node")}. ${first.message}`,
      fix: "Use credentials for the project and region of the Nodes. Never give these to a Go controller, which would delete every Node that is not Ready.",
      explains: ["wrong-scope"],
    };
  }
  for (const [name, lookup] of observed?.lookups ?? []) {
    const node = snapshot.nodes.get(name);
    if (!node || (isWrongScope && "code" in lookup && ELSEWHERE.includes(lookup.code))) continue;
    if (lookup.kind === "found") yield* compare(context, node, lookup.instance);
    else if (lookup.kind === "gone") yield gone(context, node);
    else yield* doubt(context, node, lookup);
  }
}

function* compare(
  context: CheckContext,
  { name, providerID, providedIP }: Node,
  server: Instance,
): Generator<Diagnostic> {
  const object = `Node/${name}`;
  const differs = `Node ${name} runs on the server ${quote(server.name)} (${server.providerID}), whose name differs.`;
  if (server.name !== name && !providerID) {
    yield {
      code: "node-name-differs",
      severity: "error",
      object,
      message: `${differs} It has no providerID, so a controller that searches by name finds nothing.`,
      fix: "Set the Node's providerID, after which its name no longer matters. Mooring's node controller does so by itself.",
      command: setProviderID(context, name, server.providerID),
      explains: [`identity:${name}`],
      causedBy: [`identity:${name}`],
    };
  } else if (server.name !== name) {
    const fix = "Nothing needs doing while the Node keeps its providerID.";
    yield { code: "node-name-differs", severity: "info", object, message: differs, fix };
  }
  const known = server.addresses.map(({ address }) => canonicalIP(address)).filter(familyOf);
  const strange = providedIP?.split(",").find((ip) => isAddress(ip) && !known.includes(canonicalIP(ip)));
  if (!strange) return;
  yield {
    code: "node-ip-unknown",
    severity: "error",
    object,
    message: `Node ${name} has the provided IP ${strange}, but the cloud gives its server ${listSome(known) || "no address"}.`,
    fix: `${known.length > 0 ? "Give the kubelet's --node-ip one of those, or add" : "Add"} the address's network to the controller's settings.`,
    variant: String(known.length > 0),
    causedBy: known.length > 0 ? [] : ["misnamed-setting"],
    explains: [`node:${name}`, `identity:${name}`],
  };
}

/** `0.0.0.0` and `::` only choose a family. */
const isAddress = (text: string) => familyOf(text) !== undefined && /[1-9a-f]/i.test(text);

function gone({ kubectl }: CheckContext, { name, providerID, ready }: Node): Diagnostic {
  return {
    code: "node-server-gone",
    severity: ready ? "error" : "warning",
    object: `Node/${name}`,
    message: `Node ${name} is ${ready ? "Ready, but" : "not Ready, and"} the cloud has no server ${providerID}.`,
    fix: ready
      ? "If it stays Ready, its providerID is wrong or its server is in another project, and a controller may delete it at its next reboot. Register it again with the right ID."
      : "If the server runs in another project or region, leave the Node. Only if it was deleted, delete the Node too.",
    command: ready ? undefined : [...kubectl, "delete", `node/${name}`],
    explains: [`node:${name}`],
  };
}

function* doubt(context: CheckContext, node: Node, lookup: Lookup & Notice): Generator<Diagnostic> {
  const { name } = node;
  const { code, message, hint: fix } = lookup;
  const object = `Node/${name}`;
  if (ABOUT_THE_ID.includes(code) || (code === "other-cloud" && !cloudOfID(node.providerID, context.clouds)))
    return;
  if (code === "no-match" || UNCLEAR.includes(code)) {
    const likely = code === "no-match" && !node.providerID ? serverAtAddressOf(context, node) : undefined;
    yield {
      code: code === "no-match" ? "node-no-server" : "node-server-unclear",
      severity: "error",
      object,
      message,
      fix,
      command: likely && setProviderID(context, name, likely.providerID),
      variant: fix,
      explains: [`identity:${name}`],
      causedBy: ["wrong-scope"],
    };
  } else if (lookup.kind === "foreign") {
    yield {
      code: "node-foreign",
      severity: "info",
      object,
      message: `Node ${name}: ${message}`,
      fix,
      variant: code,
    };
  } else {
    context.snapshot.skip(`Servers of some Nodes (${code})`, `Node ${name}: ${message} ${fix}`);
  }
}

/** The one server that has the Node's address, unless another Node runs on it. */
function serverAtAddressOf({ observed }: CheckContext, { object }: Node): Instance | undefined {
  const { ips } = readNode(object);
  const [server, other] =
    observed?.servers.filter(({ addresses }) =>
      addresses.some(({ address }) => ips.includes(canonicalIP(address))),
    ) ?? [];
  const isTaken = [...(observed?.lookups.values() ?? [])].some(
    (lookup) => lookup.kind === "found" && lookup.instance.providerID === server?.providerID,
  );
  return other || isTaken ? undefined : server;
}
