import { createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { expect, it, onTestFinished } from "vitest";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf, serviceOf } from "../../../../test/support/objects.ts";

/** Five Services that have one backend. `addBackend` gives each a second, and says how each call has ended. */
async function openProject() {
  const clock = createManualClock();
  const fake = await startFakeHetzner({ clock, actionMs: 3_000 });
  onTestFinished(fake.close);
  const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
  let intercept = (_request, answer) => answer();
  const dispatcher = inProcess(fake, (request, answer) => intercept(request, answer));
  const { loadBalancer } = await connectHetzner({ env, clock, dispatcher, clusterID: "c" });
  const nodes = ["a", "b"].map((name) => nodeOf(fake.addServer({ name })));
  const services = Array.from({ length: 5 }, (_, i) => serviceOf({ name: `s${i}` }));
  const ensureAll = (backends) => services.map((service) => loadBalancer.ensure(service, backends));
  await clock.finish(Promise.all(ensureAll(nodes.slice(0, 1))));
  fake.requests.length = 0;

  async function addBackend(handler = intercept) {
    intercept = handler;
    const outcomes = ensureAll(nodes).map((call) =>
      call.then(
        ({ skipped }) => (skipped.length > 0 ? "skipped" : "done"),
        () => "failed",
      ),
    );
    return (await clock.finish(Promise.all(outcomes))).sort();
  }
  return { clock, fake, addBackend };
}

const POLL = "/v1/load_balancers/actions";
const errorOf = (status, code) => ({ status, body: { error: { code, message: code } } });

it("waits share one poll, and an action that fails concerns only its own Service", async () => {
  const { fake, addBackend } = await openProject();
  fake.failNextAction({ command: "add_target" });
  expect(await addBackend()).toEqual(["done", "done", "done", "done", "skipped"]);
  const polls = fake.requests.filter(({ method, path }) => method === "GET" && path.includes("/actions"));
  expect(new Set(polls.map(({ path }) => path))).toEqual(new Set([POLL]));
  expect(polls.length).toBeLessThan(5);
});

it("an action that is not listed and cannot be read concerns only its own Service", async () => {
  const { addBackend } = await openProject();
  let hiddenID: number | undefined;
  const outcomes = await addBackend(({ path }, answer) => {
    if (path.endsWith(`/actions/${hiddenID}`)) return errorOf(500, "server_error");
    const reply = answer();
    const body = JSON.parse(reply.body);
    hiddenID ??= body.action?.id;
    body.actions &&= body.actions.filter(({ id }) => id !== hiddenID);
    return { ...reply, body };
  });
  expect(outcomes).toEqual(["done", "done", "done", "done", "failed"]);
});

it.each([
  ["fails", () => errorOf(500, "server_error")],
  ["is refused", () => errorOf(400, "invalid_input")],
  ["hangs", (clock, signal) => clock.sleep(3_600_000, signal)],
])("waits go on by themselves when their shared poll %s", async (_, fault) => {
  const { clock, addBackend } = await openProject();
  const startedAt = clock.now();
  const outcomes = await addBackend(({ path, signal }, answer) =>
    path === POLL ? fault(clock, signal) : answer(),
  );
  expect(outcomes).toEqual(Array(5).fill("done"));
  expect(clock.now() - startedAt).toBeLessThan(60_000);
});
