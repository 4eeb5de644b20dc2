import { beforeEach, describe, expect, it } from "vitest";
import { skipWithoutSpecs } from "../../../../test/support/specs.ts";
import { replyProblems, requestProblems } from "../support/api-document.ts";
import { startCluster } from "../support/cluster.ts";

beforeEach(skipWithoutSpecs);

const at = (path: string) => new URL(`http://127.0.0.1/v1${path}`);

describe("the check that every provider test runs under", () => {
  const target = { type: "server", server: { id: 1 } };

  it.each([
    ["GET", "/balancers", undefined, /no such operation/],
    ["GET", "/servers?label=a", undefined, /unknown parameter label/],
    ["GET", "/servers?sort=size", undefined, /sort must be equal to one of/],
    ["POST", "/load_balancers", { name: "web", load_balancer_type: 1 }, /load_balancer_type must be string/],
    ["POST", "/load_balancers/1/actions/add_target", { ...target, private: true }, /unknown field private/],
  ])("catches the request %s %s with %j", (method, path, body, problem) => {
    expect(requestProblems(method, at(path), body).join()).toMatch(problem);
  });

  it("catches a reply with a missing field or a wrong status", () => {
    expect(replyProblems("GET", at("/servers/1"), 200, { server: { id: 1 } }).join()).toMatch(/required/);
    expect(replyProblems("GET", at("/servers/1"), 201, {})).toEqual(["undocumented status 201"]);
  });
});

it("the fake's endpoints that the provider never calls follow the document too", async () => {
  const { fake, api, ensure, balancer } = await startCluster();
  await ensure();
  const path = `/load_balancers/${balancer().id}`;
  const selector = { type: "label_selector", label_selector: { selector: "!role" } };
  const { action } = await api("POST", `${path}/actions/add_target`, selector);
  const certificate = fake.addCertificate({ name: "one" });
  const paths = [
    path,
    `/actions?id=${action.id}`,
    `/certificates/${certificate.id}`,
    "/locations/1",
    "/load_balancer_types/1",
  ];
  for (const each of paths) expect(replyProblems("GET", at(each), 200, await api("GET", each))).toEqual([]);
});
