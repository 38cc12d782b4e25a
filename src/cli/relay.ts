// Node cannot point file descriptor 1 elsewhere. So a command whose stdout is a protocol, and which runs users' code,
// starts itself again with that descriptor on stderr, and passes the protocol both ways.

import { fork } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { PassThrough, type Readable, Writable } from "node:stream";
import { STOP_SIGNALS } from "./exit.js";

const RELAYED_VARIABLE = "COUNTERSIGN_RELAYED";

/** Null ends the input. The key tells it from whatever users' code may send to its parent. */
interface Message {
  protocol?: string | Uint8Array | null;
}

export interface ProtocolStreams {
  input: Readable;
  output: Writable;
}

/** Runs this command again in a second process, and resolves to its exit code. */
export async function relayToChild(): Promise<number> {
  const [, program = "", ...args] = process.argv;
  const child = fork(program, args, {
    stdio: ["ignore", 2, 2, "ipc"],
    serialization: "advanced",
    env: { ...process.env, [RELAYED_VARIABLE]: "1" },
  });
  // A message for a child that has ended is dropped.
  const send = (protocol: Message["protocol"]): void => void child.send({ protocol }, () => {});
  const endInput = (): void => send(null);
  process.stdin.on("data", send).on("end", endInput).on("error", endInput);
  process.stdout.once("error", endInput);
  child.on("message", (message: Message | null) => void (message?.protocol && process.stdout.write(message.protocol)));
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** In the child, its ends of the protocol. Undefined in any other process. */
export function relayedStreams(): ProtocolStreams | undefined {
  const send = process.send?.bind(process);
  if (process.env[RELAYED_VARIABLE] === undefined || !send) return undefined;
  delete process.env[RELAYED_VARIABLE];
  const input = new PassThrough();
  process.on("message", ({ protocol }: Message) => {
    if (protocol) input.write(protocol);
    else if (!input.writableEnded) input.end();
  });
  // The first process ends before this one only if it was killed, and that was meant for both.
  const die = (): void => void process.kill(process.pid, "SIGKILL");
  process.on("disconnect", die);
  if (!process.connected) die();
  const output = new Writable({
    decodeStrings: false,
    write: (protocol: string, _encoding, done) => void send({ protocol }, undefined, {}, () => done()),
  });
  return { input, output };
}
