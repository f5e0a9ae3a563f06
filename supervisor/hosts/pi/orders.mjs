// What the daemon can ask of pi.
import { SIZES } from "../kit/protocol.mjs";
import { describe, printable } from "../kit/text.mjs";
import { ARCHIVE_ENTRY, LIST_ENTRY, textOf } from "./branch.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

// Room for a reasoning model to think before its one-line answer.
const JUDGE_TOKENS = 2048;

/** @param {Pi} pi @param {Context} ctx @returns {import("../kit/session.mjs").Agent["handlers"]} */
export function orders(pi, ctx) {
  /** @param {string} provider @param {string} id */
  const find = (provider, id) => {
    const model = ctx.modelRegistry.find(provider, id);
    if (!model) throw new Error(`pi has no model ${provider}/${id}`);
    return model;
  };
  return {
    store: ({ checklist, archived }) => pi.appendEntry(archived ? ARCHIVE_ENTRY : LIST_ENTRY, checklist),

    async complete({ system, text, provider, model: id }, signal) {
      const model = id ? find(provider || (ctx.model?.provider ?? ""), id) : ctx.model;
      if (!model) throw new Error("the session has no model");
      // Unlike `complete`, this routes a virtual model to a physical one.
      const stream = ctx.modelRegistry.streamSimple(
        model,
        { systemPrompt: system, messages: [{ role: "user", content: text, timestamp: Date.now() }] },
        { signal, maxTokens: JUDGE_TOKENS },
      );
      // It resolves on failure too.
      const answer = await stream.result();
      if (answer.stopReason === "error" || answer.stopReason === "aborted") {
        throw new Error(answer.errorMessage ?? answer.stopReason);
      }
      return { text: textOf(answer).slice(-SIZES.TEXT_CHARS), tokens: tokens(answer) };
    },

    compact: () =>
      new Promise((done) => {
        ctx.compact({ onComplete: () => done({}), onError: (error) => done({ problem: describe(error) }) });
      }),

    async set_model({ model, current }) {
      if (`${ctx.model?.provider}/${ctx.model?.id}` !== current) return { problem: "stale" };
      const [provider, ...id] = model.split("/");
      return (await pi.setModel(find(provider, id.join("/")))) ? {} : { problem: "it has no key" };
    },

    // Not `confirm`, which can't tell No from a dismissal.
    async approve({ plan }, signal) {
      const choice = await ctx.ui.select(`Approve this plan?\n${printable(plan)}`, ["Approve", "Reject"], {
        signal,
      });
      if (choice !== "Reject") return { approved: choice === "Approve" ? true : null };
      return { approved: false, reason: (await ctx.ui.input("What should change?", "", { signal })) ?? "" };
    },
  };
}

/** @param {{usage?: {totalTokens?: number}}} message */
export function tokens(message) {
  return Math.round(message.usage?.totalTokens || 0);
}
