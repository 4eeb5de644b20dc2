import type { Account } from "../openstack-account.ts";

/** What the script needs to know about the cloud that it runs on. */
export interface Target {
  readonly account: Account;
  /** The login of a user of another project. */
  readonly strangerEnv: Record<string, string>;
  readonly imageID: string;
  /** Where, and with which headers, a server asks for its metadata. */
  metadata(serverID: string): Promise<{ url: string; headers?: Record<string, string> }>;
  /** Lets the cloud work for a moment, between two looks at it. */
  passTime(): unknown;
  /** Whether it is the lab with OpenStack Zed. The other lab and the fake are 2025.1. */
  readonly isZed?: boolean;
}

export const UNKNOWN_ID = "00000000-0000-4000-8000-00000000dead";

const MAX_LOOKS = 800;

/** Its null or text depends on how far a worker has come. */
const RACY_FIELD = "updated_at";

/** Every path in a document, with the type of what is there. */
function shapeOf(value: unknown, path = ""): string[] {
  if (typeof value !== "object" || value === null) {
    const type = value === null ? "null" : typeof value;
    return [path.endsWith(RACY_FIELD) ? path : `${path}: ${type}`];
  }
  const inner = Object.entries(value).flatMap(([key, item]) =>
    shapeOf(item, Array.isArray(value) ? `${path}[]` : `${path}.${key}`),
  );
  return inner.length > 0 ? [...new Set(inner)].sort() : [`${path}: ${JSON.stringify(value)}`];
}

export const passwordLogin = (env, { user = {}, ...auth } = {}) => ({
  auth: {
    identity: {
      methods: ["password"],
      password: {
        user: { name: env.OS_USERNAME, password: env.OS_PASSWORD, domain: { name: "Default" }, ...user },
      },
    },
    scope: { project: { name: env.OS_PROJECT_NAME, domain: { id: "default" } } },
    ...auth,
  },
});

async function send(url: string, method: string, body?: unknown, headers = {}) {
  const json = { "content-type": "application/json", accept: "application/json" };
  const reply = await fetch(url, {
    method,
    headers: { ...json, ...headers },
    body: JSON.stringify(body),
    redirect: "manual",
  });
  const text = await reply.text();
  return {
    status: reply.status,
    headers: reply.headers,
    body: /^[{[n]/.test(text) ? JSON.parse(text) : text,
  };
}

/**
 * Makes calls and notes what comes back. `outcomes` are held against what the script expects,
 * and `shapes` against those of the other cloud.
 */
export async function createProbe(target: Target) {
  const { env, ids } = target.account;
  const logIn = (body) => send(`${env.OS_AUTH_URL}/auth/tokens`, "POST", body);
  const tokenOf = async (body) => (await logIn(body)).headers.get("x-subject-token");
  const login = await logIn(passwordLogin(env));
  const token = login.headers.get("x-subject-token");
  const urlOf = (type) =>
    login.body.token.catalog
      .find((service) => service.type === type)
      .endpoints.find((endpoint) => endpoint.interface === "public").url;
  const outcomes = { actual: {}, expected: {} };
  const shapes = {};

  function fact(label: string, actual: unknown, expected: unknown) {
    if (label in outcomes.actual) throw new Error(`Two probes are labelled "${label}"`);
    outcomes.actual[label] = actual;
    outcomes.expected[label] = expected;
  }

  /** `expected` is a status, which may be followed by words that the reply must contain. */
  function client(base: string, common: object = { "x-auth-token": token }) {
    const ask = (request: string, body?: unknown, headers = {}) => {
      const [method, path = ""] = request.split(" ");
      return send(base + path, method, body, { ...common, ...headers });
    };
    async function check(label: string, expected: number | string, ...request: Parameters<typeof ask>) {
      const reply = await ask(...request);
      const text = JSON.stringify(reply.body);
      const words = String(expected).slice(4);
      const matches = reply.status === Number.parseInt(String(expected), 10) && text.includes(words);
      fact(label, matches ? expected : `${reply.status} ${text}`, expected);
      shapes[label] = shapeOf(reply.body);
      return reply.body;
    }
    const read = async (path: string) => (await ask(`GET ${path}`)).body;
    return Object.assign(check, { ask, read });
  }

  async function wait(what: string, read) {
    for (let looks = 0; looks < MAX_LOOKS; looks++) {
      await target.passTime();
      const result = await read();
      if (result) return result;
    }
    throw new Error(`Gave up waiting for ${what}`);
  }

  return {
    target,
    env,
    ids,
    token,
    tokenOf,
    asStranger: { "x-auth-token": await tokenOf(passwordLogin(target.strangerEnv)) },
    urlOf,
    client,
    keystone: client(env.OS_AUTH_URL, {}),
    nova: client(urlOf("compute")),
    neutron: client(`${urlOf("network")}/v2.0`),
    octavia: client(`${urlOf("load-balancer")}/v2/lbaas`),
    fact,
    /** Chooses what to expect where the two releases differ. */
    unlessZed: <T>(today: T, onZed: T) => (target.isZed ? onZed : today),
    wait,
    outcomes,
    shapes,
  };
}

export type Probe = Awaited<ReturnType<typeof createProbe>>;
