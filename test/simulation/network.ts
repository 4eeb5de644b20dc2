import { inProcess } from "../support/in-process.ts";

const TIMEOUT_MS = 30_000;
/** How long after the client has given up a slow write can still take effect. */
const LATEST_EFFECT_MS = 1_500;
/** How much of a `Retry-After` a controller may sit out. */
const LONGEST_RETRY_AFTER_MS = 300_000;

const broken = (code) => Object.assign(new Error("The connection broke."), { code });

/**
 * Carries a provider's requests to a fake cloud without sockets, and on the manual clock.
 * `fateOf` says what goes wrong with each: nothing, or one of the keys of `FATES`.
 */
export class Network {
  /** Every password and token that has been sent. */
  readonly secrets = new Set<string>();
  fateOf = (_request): string | undefined => undefined;
  requests = 0;
  readonly world;

  constructor(world) {
    this.world = world;
  }

  /** Once `died` has aborted, nothing more is sent or received. */
  dispatcher(died: AbortSignal) {
    return inProcess(this.world.cloud.fake, (request, answer) => this.#carry(request, answer, died));
  }

  async #carry(request, answer, died) {
    const { clock, random, cloud, monitor, controller, deadlines } = this.world;
    const secret = cloud.secretIn(request);
    if (secret) this.secrets.add(secret);
    // Trouble with the balancers' API is no excuse for a late route.
    const scopes = cloud.isAboutBalancers(request) ? ["balancers"] : undefined;
    function write() {
      // Work that was pending may have ended since it was last observed.
      monitor.observe();
      if (cloud.willFail(request)) deadlines.excuse(cloud.workMs, scopes);
      cloud.beforeWrite?.(request);
      const reply = answer();
      monitor.observe();
      return reply;
    }
    function deliver() {
      const reply = request.method === "GET" ? answer() : write();
      if (cloud.showsLowBudget(reply)) deadlines.noteLowBudget();
      if (reply.status === 429) deadlines.excuse();
      return reply;
    }

    await clock.sleep(random.between(5, 300), died);
    this.requests += 1;
    const fate = this.fateOf(request);
    this.world.note(`${request.method} ${request.path} ${request.query} ${fate ?? ""}`, request.body);
    if (!fate) return deliver();
    deadlines.excuse(lengthOf(fate), scopes);
    const reply = await FATES[fate]({ clock, random, cloud, controller, request, deliver, secret, died });
    died.throwIfAborted();
    return reply;
  }
}

const afterEffect = (fate) => (context) => {
  context.deliver();
  return fate(context);
};
const refuse = (status, headers?) => (context) => ({
  status,
  headers,
  body: context.cloud.errorBody(status, `It failed for ${context.secret}.`, context.request),
});
const drop = () => Promise.reject(broken("ECONNRESET"));
const hang = ({ clock, died }) =>
  clock.sleep(TIMEOUT_MS, died).then(() => Promise.reject(broken("ETIMEDOUT")));
const die = ({ controller }) => controller.crash() ?? drop();

const FATES = {
  fails: refuse(503),
  "fails after taking effect": afterEffect(refuse(500)),
  "is rate-limited": refuse(429, { "retry-after": "3" }),
  "is told to come back in an hour": refuse(503, { "retry-after": "3600" }),
  "is dropped": drop,
  "is dropped after taking effect": afterEffect(drop),
  "times out": hang,
  "times out after taking effect": afterEffect(hang),
  "times out before taking effect"(context) {
    const { clock, random, deliver, died } = context;
    clock.sleep(TIMEOUT_MS + random.between(0, LATEST_EFFECT_MS), died).then(deliver, deliver);
    return hang(context);
  },
  "gets half an answer"({ deliver }) {
    const reply = deliver();
    return { ...reply, body: (reply.body ?? "{}").slice(0, -1) };
  },
  "meets a proxy": ({ secret }) => ({ status: 404, body: `<h1>Not found</h1> ${secret}` }),
  "finds no server": ({ cloud, deliver, request }) => cloud.denyServers(request) ?? deliver(),
  "kills the controller": die,
  "kills the controller after taking effect": afterEffect(die),
};

function lengthOf(fate: string) {
  if (fate.startsWith("is told")) return LONGEST_RETRY_AFTER_MS;
  return fate.startsWith("times out") ? TIMEOUT_MS + LATEST_EFFECT_MS : 0;
}

/** What can happen to any single request. */
export const MISHAPS = Object.keys(FATES).filter((fate) => !/^(finds|kills|is told)/.test(fate));
