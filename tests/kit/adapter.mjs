// A bare adapter on the JavaScript kit. It takes steps as JSON lines, and prints each one's result.
import { createInterface } from "node:readline";
import { Session } from "../../supervisor/hosts/kit/session.mjs";
import { digest, toolCall } from "../../supervisor/hosts/kit/text.mjs";

let [busy, sent] = [false, []];
const session = new Session({
  id: "s1",
  about: { name: "bare", cwd: process.cwd(), can: ["wake", "run_check", "look"], headless: true },
  now: () => ({ busy }),
  obstacle: () => "",
  send: (text) => sent.push(text),
  show() {},
  notice() {},
  handlers: {},
});
const call = (command) => toolCall("bash", "other", { command });
const steps = {
  open: () => session.open(),
  attached: () => session.attached,
  prompt: (text) => ((busy = true), session.prompt({ origin: "human", text })),
  call: (command) => session.gate(call(command)),
  refused: (command) => session.result({ call: call(command), ok: false, digest: digest(""), refused: true }),
  ran: (command, text) => session.result({ call: call(command), ok: true, digest: digest(text) }, text),
  streamed: (...deltas) => deltas.forEach((delta) => session.streamed(delta)),
  draft: (draft) => session.presence({ draft }),
  turn: () => session.tell("turn"),
  async stop({ text = "", tail = [], open = false, ...facts }) {
    busy = false;
    await session.stop({ reason: "stop", text, tail, open, ...facts });
    return sent.splice(0)[0];
  },
  close: (signal) => session.close({ leaving: true, signal }),
};
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...given] = JSON.parse(line);
  console.log(JSON.stringify((await steps[name](...given)) ?? null));
}
process.exit();
