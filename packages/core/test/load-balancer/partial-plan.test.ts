import { combinePlans, postpone, rankCandidates, withTwinRemoval } from "@mooring/core/driver";
import { expect, it } from "vitest";

const plan = (...names) => ({ steps: names.map((name) => ({ change: { name } })) });
const namesIn = ({ steps, later }) => [
  steps.map(({ change }) => change.name),
  later?.map(({ name }) => name),
];

it("asks for another survey only if one of the plans does", () => {
  expect(namesIn(combinePlans(plan("a"), {}, plan("b")))).toEqual([["a", "b"], undefined]);
  expect(namesIn(combinePlans(plan("a"), { later: [] }))).toEqual([["a"], []]);
  expect(namesIn(combinePlans(plan("a"), postpone(plan("b"))))).toEqual([["a"], ["b"]]);
});

it("removes a twin only once the kept balancer needs nothing", () => {
  expect(namesIn(withTwinRemoval(plan("fix"), plan("twin")))).toEqual([["fix"], ["twin"]]);
  expect(namesIn(withTwinRemoval(plan(), plan("twin")))).toEqual([["twin"], []]);
  expect(namesIn(withTwinRemoval(plan("fix"), plan()))).toEqual([["fix"], undefined]);
});

it("ranks by each preference in turn", () => {
  const candidates = [
    { id: 10, ownership: "ours", isPublished: false },
    { id: 1, ownership: "partial", isPublished: true },
    { id: 9, ownership: "ours", isPublished: false },
    { id: 20, ownership: "ours", isPublished: true },
  ];
  const ranked = rankCandidates(candidates, ({ id, ownership, isPublished }) => [
    { ownership },
    isPublished,
    { id },
  ]);
  expect(ranked.map(({ id }) => id)).toEqual([20, 9, 10, 1]);
});
