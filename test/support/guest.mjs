// What runs in the lab's network namespaces. It prints JSON lines, and ends when its input does.
//
//   guest.mjs serve NAME PORT...          answers TCP and UDP on both families with NAME and the caller's address
//   guest.mjs ask TARGET                  connects once, and prints the outcome
//   guest.mjs keep TARGET                 connects 20 times a second, and prints each outcome
//
// TARGET is JSON: { address, port, protocol?, from?, timeoutMs? }.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer, isIPv6 } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const print = (value) => console.log(JSON.stringify(value));

async function serve(name, ...ports) {
  const answer = (peer) => JSON.stringify({ name, peer: peer?.replace("::ffff:", "") });
  for (const port of ports.map(Number)) {
    const tcp = createServer((socket) => socket.on("error", () => {}).end(answer(socket.remoteAddress)));
    const udp = createSocket("udp6", (_, peer) => udp.send(answer(peer.address), peer.port, peer.address));
    await Promise.all([once(tcp.listen(port, "::"), "listening"), once(udp.bind(port, "::"), "listening")]);
  }
  print("ready");
  await text(process.stdin);
  process.exit();
}

async function askOverUDP({ address, port, from }, signal) {
  const socket = createSocket(isIPv6(address) ? "udp6" : "udp4");
  try {
    // A connected socket takes an answer only from the address that it asked.
    await once(socket.bind(0, from), "listening");
    socket.connect(port, address, () => socket.send("?"));
    return String((await once(socket, "message", { signal }))[0]);
  } finally {
    // It keeps its port. OVN would take a later flow from that port for this one, and send it to the same member.
    socket.unref();
  }
}

const askOverTCP = ({ address, port, from }, signal) =>
  text(connect({ host: address, port, localAddress: from, signal }));

async function ask(target) {
  const at = Date.now();
  try {
    const signal = AbortSignal.timeout(target.timeoutMs ?? 20_000);
    const answer = await (target.protocol === "UDP" ? askOverUDP : askOverTCP)(target, signal);
    print({ at, tookMs: Date.now() - at, ...JSON.parse(answer) });
  } catch (error) {
    print({
      at,
      to: target.address,
      error: error.name === "AbortError" ? "no answer" : (error.code ?? error.message),
    });
  }
}

async function keep(target) {
  process.stdin.resume();
  while (!process.stdin.readableEnded) {
    void ask(target);
    await setTimeout(50);
  }
}

const [verb, ...rest] = process.argv.slice(2);
await (verb === "serve" ? serve(...rest) : { ask, keep }[verb](JSON.parse(rest[0])));
