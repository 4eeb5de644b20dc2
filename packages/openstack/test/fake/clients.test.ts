import client from "openstack-client";
import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

test("the npm package openstack-client lists servers and adds a route", async () => {
  const { fake } = await setUp();
  const { env, ids } = fake;
  const { id, address } = fake.addServer({ name: "worker-1" });
  const token = await client.authenticate({
    endpoint: env.OS_AUTH_URL,
    name: env.OS_USERNAME,
    password: env.OS_PASSWORD,
    userDomainName: env.OS_USER_DOMAIN_NAME,
    projectName: env.OS_PROJECT_NAME,
    projectDomainName: env.OS_PROJECT_DOMAIN_NAME,
  });
  const region = env.OS_REGION_NAME;
  const routes = [{ destination: "10.244.1.0/24", nexthop: address }];

  expect(await client.nova.serverDetail.list(token, region)).toMatchObject([
    { id, name: "worker-1", status: "ACTIVE" },
  ]);
  expect(await client.neutron.subnet.list(token, region)).toMatchObject([
    { id: ids.externalSubnet },
    { "router:external": true },
    { id: ids.subnet },
  ]);
  await client.neutron.router.update(token, region, ids.router, { routes });
  expect(fake.state.routers.get(ids.router).routes).toEqual(routes);
});
