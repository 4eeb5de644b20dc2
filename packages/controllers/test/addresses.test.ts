import { expect, it } from "vitest";
import { addressesFor } from "../src/node/addresses.ts";

const TYPES = { i: "InternalIP", e: "ExternalIP", h: "Hostname" };
const entryOf = (word: string) => ({
  type: TYPES[word[0]],
  address: word === "h" ? "worker" : word === "i6" ? "fd00::6" : `10.0.0.${word[1]}`,
});
const listOf = (words: string) => words.split(" ").filter(Boolean).map(entryOf);

it.for([
  ["a new Node takes the cloud's order", "", "i1 e2 i3 h", "i1 e2 i3 h"],
  ["a host name alone decides nothing", "h", "i1 i2 e3", "i1 i2 e3 h"],
  ["the Node's order stays", "h i2 e3 i1", "i1 i2 e3 h", "h i2 e3 i1"],
  ["a new address does not take the lead", "i2 i6 h", "i1 i2 i6 e3 h", "i2 i6 i1 e3 h"],
  ["the successor of a lost leader does", "i1 i2 h", "i3 i2 h", "i3 i2 h"],
  ["the order stays under --node-ip", "h e3 i2", "i1 i2 e3", "h e3 i2", "10.0.0.2"],
  ["--node-ip says which family leads", "i1 i6 h", "i1 i6", "i6 i1 h", "fd00::6,10.0.0.1"],
])("%s", ([, observed, ofCloud, expected, nodeIP]) => {
  const metadata = { annotations: { "alpha.kubernetes.io/provided-node-ip": nodeIP } };
  const after = (addresses) =>
    addressesFor({ metadata, status: { addresses } }, { addresses: listOf(ofCloud) });
  expect(after(listOf(observed))).toEqual(listOf(expected));
  expect(after(listOf(expected))).toEqual(listOf(expected));
});
