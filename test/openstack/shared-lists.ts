import { expect } from "vitest";
import { ID, webService } from "./balancer-harness.ts";

/**
 * Three Services share the project's lists, and what someone else does to a member shows in those. It runs on the fake
 * and on the lab. `pass` lets time go by, since Octavia's timestamps count whole seconds.
 */
export async function checkSharedLists(h, settings: object, pass: (ms: number) => Promise<unknown>) {
  const requests: string[] = [];
  const onRequest = ({ operation }) => void requests.push(operation);
  const balancers = await h.connect(settings, { http: { onRequest } });
  const services = ["a", "b", "c"].map((name) => webService({ name: `shared-${name}` }));
  async function ensureAll(options = { maxAgeMs: 1 }) {
    await pass(1_100);
    requests.length = 0;
    const results = await Promise.all(services.map((service) => balancers.ensure(service, h.nodes, options)));
    const inDepth = requests.filter((operation) => /status tree|list members/.test(operation)).length;
    return { results, changed: results.map(({ changes }) => changes.length > 0), inDepth };
  }
  const { results } = await ensureAll();
  const id = results[0].annotations[ID];
  const [pool] = (await h.account.settled(id)).pools;
  const listMembers = () => h.account.list("load-balancer", `/pools/${pool.id}/members`);
  const members = await listMembers();
  async function byHand(method: string, body?: object) {
    await h.account.call("load-balancer", method, `/pools/${pool.id}/members/${members[0].id}`, body);
    await h.account.settled(id);
  }

  await ensureAll();
  expect(await ensureAll()).toMatchObject({ changed: [false, false, false], inDepth: 0 });
  expect(requests.filter((operation) => operation === "Octavia: list listeners").length).toBeLessThan(3);
  // A caller who has not said that an earlier reading will do gets a whole new one.
  expect(await ensureAll({})).toMatchObject({ changed: [false, false, false], inDepth: 3 });

  await byHand("PUT", { member: { name: "renamed" } });
  expect(await ensureAll()).toMatchObject({ changed: [false, false, false], inDepth: 1 });
  await byHand("DELETE");
  expect((await ensureAll()).changed).toEqual([true, false, false]);
  const addressesOf = (items) => items.map(({ address }) => address).sort();
  expect(addressesOf(await listMembers())).toEqual(addressesOf(h.servers));

  // With small pages, one of these deletes what marks the next page of another's list.
  await Promise.all(services.map((service) => balancers.delete(service)));
  expect((await Promise.all(services.map(h.remainsOf))).flat()).toEqual([]);
}
