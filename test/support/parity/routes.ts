import type { Probe } from "./probe.ts";

const route = (index: number, nexthop = "10.20.0.50") => ({ destination: `10.244.${index}.0/24`, nexthop });

export async function probeRoutes({ neutron, ids, fact, unlessZed }: Probe) {
  const path = `/routers/${ids.router}`;
  const put = (suffix) => async (label, expected, routes, headers?) =>
    (await neutron(label, expected, `PUT ${path}${suffix}`, { router: { routes } }, headers)).router;
  const [replace, add, remove] = ["", "/add_extraroutes", "/remove_extraroutes"].map(put);

  await neutron("router", 200, `GET ${path}`);
  const first = await add("add route", 200, [route(1)]);
  const again = await add("add route again", 200, [route(1)]);
  const absent = await remove("remove an absent route", 200, [route(2)]);
  fact(
    "revisions of no change",
    [again, absent].map((router) => router.revision_number - first.revision_number),
    [0, 0],
  );
  fact("two next hops", (await add("second next hop", 200, [route(1, "10.20.0.51")])).routes.length, 2);
  await add("next hop out of reach", "400 InvalidRoutes", [route(2, "10.99.0.1")]);
  await add("router as next hop", "400 InvalidRoutes", [route(2, "10.20.0.1")]);
  const withHostBits = { ...route(3), destination: "10.244.3.5/24" };
  await replace("host bits in a replacement", 400, [withHostBits]);
  await add("host bits in an addition", "200 10.244.3.5/24", [withHostBits]);
  await add("mixed families", 200, [{ ...route(4), destination: "fd00::/64" }]);
  await replace("duplicate route", 400, [route(1), route(1)]);
  await replace(
    "31 routes",
    "400 RoutesExhausted",
    [...Array(31).keys()].map((index) => route(index)),
  );

  const stale = { "if-match": `revision_number=${first.revision_number}` };
  await replace("stale revision", "412 RevisionNumberConstraintFailed", [], stale);
  await add("stale revision of an addition", 412, [route(5)], stale);
  await replace("bare revision", 200, [route(6)], { "if-match": "1" });
  const { revision_number } = await replace("quoted revision", 200, [route(7)], { "if-match": '"1"' });
  await replace("current revision", 200, [route(8)], { "if-match": `revision_number=${revision_number}` });

  const tags = `PUT ${path}/tags`;
  const tagged = (await neutron("router before tags", 200, `GET ${path}`)).router;
  const current = { "if-match": `revision_number=${tagged.revision_number}` };
  await neutron("tags with a precondition", 500, tags, { tags: ["a"] }, current);
  await neutron("duplicate tag", 400, tags, { tags: ["a", "a"] });
  await neutron("longest tag", 200, tags, { tags: ["a".repeat(255)] });
  await neutron("too long a tag", 400, tags, { tags: ["a".repeat(256)] });
  await neutron("no tags", 200, tags, { tags: [] });

  const subnet = { subnet_id: ids.subnet };
  await neutron("interface again", 400, `PUT ${path}/add_router_interface`, subnet);
  await neutron(
    "interface with a route",
    "409 RouterInterfaceInUseByRoute",
    `PUT ${path}/remove_router_interface`,
    subnet,
  );
  await neutron("router in use", "409 RouterInUse", `DELETE ${path}`);
  const cleared = await replace("null clears the routes", '200 "routes":[]', null);
  fact(
    "a refused deletion takes the gateway",
    cleared.external_gateway_info === null,
    unlessZed(true, false),
  );
}
