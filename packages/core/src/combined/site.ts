import type { Pending } from "../async/poll.ts";
import type { Instance } from "../contract/instances.ts";
import type { Notice } from "../contract/plan.ts";
import type { OwnedServer, ServerSpec } from "../contract/servers.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { describeOwner } from "../kubernetes/owner.ts";
import { keyOf } from "../servers/marks.ts";
import { nextSurvey } from "../servers/observe.ts";
import { invalidArgument, readIdentity } from "../servers/spec.ts";
import { quote } from "../text/format.ts";
import { choicesFor, type Member, PROVIDER_KEY, type Signal } from "./member.ts";

// An owner and a name mean one server in all members together, so one that may exist is never made again elsewhere.

/** One call's spec, and the member that it is for. */
export interface SiteRequest {
  /** Without `provider`, which no member knows. */
  readonly spec: ServerSpec;
  readonly key: string;
  readonly subject: string;
  readonly nominal: Member;
  /** The caller has named `nominal`, which is otherwise only the default. */
  readonly isNamed: boolean;
}

/** A server in one member. */
interface Sighting {
  readonly member: Member;
  readonly phase: OwnedServer["phase"];
  readonly instance: Instance;
}

/** Where a server is, or is to be made. */
export interface Site {
  /** The member that gets the spec. None does if the server is `existing`, or while something is `pending`. */
  readonly member?: Member | undefined;
  /** It is in another member than the one named, to which the spec's type, image and other fields may mean nothing. */
  readonly existing?: Instance | undefined;
  readonly pending?: Pending | undefined;
  /** Failed builds and unfinished deletions in other members. */
  readonly remains: readonly Sighting[];
  readonly warnings: Notice[];
}

export const isLiving = ({ phase }: OwnedServer) => phase === "built" || phase === "building";

export function readRequest(input: ServerSpec, makers: readonly Member[]): SiteRequest {
  const identity = readIdentity(input);
  const { provider, ...spec }: ServerSpec & { provider?: unknown } = input;
  const subject = `The server ${quote(identity.name)} of ${describeOwner(identity.owner)}`;
  const asked = provider ?? (Object(spec.owner.metadata).annotations?.[PROVIDER_KEY]?.trim() || undefined);
  const nominal = makers.find(({ name }) => name === (asked ?? name));
  if (nominal) return { spec, key: keyOf(identity), subject, nominal, isNamed: asked !== undefined };
  throw invalidArgument(
    `${subject} is for the provider ${quote(String(asked))}, and none that makes servers has that name.`,
    choicesFor(String(asked), makers),
  );
}

export async function findSite(
  request: SiteRequest,
  makers: readonly Member[],
  signal: Signal,
): Promise<Site> {
  const { spec, subject, nominal, isNamed } = request;
  const ask = async (member: Member) => ({
    member,
    ...(await member.promptly("instances", async ({ servers }) => servers?.get(spec, { signal }), signal)),
  });
  const answers = await Promise.all(makers.filter((member) => member !== nominal).map(ask));
  // If no other member can have it, the nominal one finds out by itself whether it has.
  if (answers.some(({ value, error }) => error ?? (value && isLiving(value))))
    answers.unshift(await ask(nominal));

  const sightings = answers.flatMap(({ member, value }): Sighting[] =>
    value?.instance ? [{ member, phase: value.phase, instance: member.labelled(value.instance) }] : [],
  );
  const remains = sightings.filter((each) => each.member !== nominal && !isLiving(each));
  const failures = answers.flatMap(({ member, error }) => (error ? { member, error } : []));
  const [holder, ...twins] = sightings.filter(isLiving);
  const waitFor = ({ name }: Member) =>
    nextSurvey(`the provider ${name} to create server ${quote(spec.name)}`);

  if (!holder) {
    const down = failures.find(({ member }) => member !== nominal);
    if (down) throw mayExist(request, down.member, down.error);
    const unsure = answers.find(({ member, value }) => member !== nominal && value && !value.instance);
    return { ...(unsure ? { pending: waitFor(unsure.member) } : { member: nominal }), remains, warnings: [] };
  }
  const warnings = [
    ...failures.map(({ member, error }) => member.down(`${subject} may exist twice`, error)),
    // Two members for one project show the same server.
    ...twins
      .filter(({ instance }) => instance.providerID !== holder.instance.providerID)
      .map((twin) => madeTwice(subject, holder, twin)),
  ];
  if (holder.member === nominal || !isNamed) return { member: holder.member, remains, warnings };
  return {
    existing: holder.instance,
    pending: holder.phase === "building" ? waitFor(holder.member) : undefined,
    remains,
    warnings: [madeElsewhere(request, holder), ...warnings],
  };
}

function mayExist({ subject, nominal }: SiteRequest, member: Member, cause: CloudError): CloudError {
  return new CloudError(member.down(`${subject} is not made, as it may exist already`, cause).message, {
    ...cause,
    cause,
    hint: `${cause.hint} If you know that ${member.name} does not have it, make it through member(${quote(nominal.name)}).`,
  });
}

function madeElsewhere({ subject, nominal }: SiteRequest, { member, instance }: Sighting): Notice {
  return {
    code: "needs-new-server",
    message: `${subject} is asked for in ${nominal.name}, but exists in ${member.name} as ${instance.providerID}.`,
    hint: `To have it only in ${nominal.name}, delete that one by its providerID first.`,
  };
}

function madeTwice(subject: string, holder: Sighting, { member, instance }: Sighting): Notice {
  return {
    code: "server-twice",
    message: `${subject} exists in ${holder.member.name}, and also in ${member.name} as ${instance.providerID}.`,
    hint: "Both are billed. See which of them has the Node, and delete the other by its providerID.",
  };
}
