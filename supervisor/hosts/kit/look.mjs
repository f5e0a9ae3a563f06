// Lists how the agent's files differ from a commit. It writes nothing, and git runs no program.
// A file's name need not be UTF-8, so names are kept as Latin-1, a byte each, until they are sent.
import { execFile } from "node:child_process";
import { lstat, readdir, readFile, readlink, realpath } from "node:fs/promises";
import { MAX_WALKED } from "./changes.mjs";
import { SIZES } from "./protocol.mjs";
import { digest } from "./text.mjs";
import { repository } from "./workspace.mjs";

/** @import * as wire from "./protocol.mjs" */

// A larger file goes by its size and time.
const MAX_READ_BYTES = 4 * 2 ** 20;
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;
// No refresh of the index, and no fetch of what a partial clone lacks.
const ENVIRONMENT = { GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "", LC_ALL: "C" };
// To look inside a submodule, git would run under that one's configuration.
const PLAIN = ["-z", "--no-renames", "--ignore-submodules=dirty"];
const OUTSIDE = "the folder is not in a git repository";
const TOO_SLOW = `the files could not be read in ${SIZES.LOOK_SECONDS} s`;

/** @param {wire.Look} order @param {string} cwd @param {AbortSignal} cancelled
 * @returns {Promise<wire.Sight>} */
export async function look(order, cwd, cancelled) {
  const [at, work] = [Date.now() / 1000, new AbortController()];
  const timer = setTimeout(() => work.abort(), SIZES.LOOK_SECONDS * 1000);
  cancelled.addEventListener("abort", () => work.abort());
  try {
    return { ...(await new Looking(order, cwd, work.signal).sight()), at };
  } catch (error) {
    return { problem: work.signal.aborted ? TOO_SLOW : said(error) };
  } finally {
    clearTimeout(timer);
  }
}

class Looking {
  #order;
  #folder;
  #signal;
  #watched;
  #settings = ["core.fsmonitor="];

  /** @param {wire.Look} order @param {string} folder @param {AbortSignal} signal */
  constructor(order, folder, signal) {
    this.#order = order;
    this.#folder = folder;
    this.#signal = signal;
    const pattern = new RegExp(order.watched ?? "");
    this.#watched = (/** @type {string} */ name) => pattern.test(text(name));
  }

  async sight() {
    const folder = await realpath(this.#folder);
    // Starting a process holds up the agent for some milliseconds.
    if (!repository(folder).project && !process.env.GIT_DIR) return this.#outside(OUTSIDE);
    let top, head;
    try {
      const found = await this.#git(["rev-parse", "--show-toplevel", "--verify", "-q", "HEAD"], true);
      [top, head] = text(found).split("\n");
      if (folder !== top && (await this.#git(["check-ignore", "."], true)))
        return this.#outside("git ignores the folder");
    } catch (error) {
      return this.#outside(said(error).includes("not a git repository") ? OUTSIDE : said(error));
    }
    this.#folder = top;
    return this.#repository(head);
  }

  /** @param {string} head @returns {Promise<wire.Sight>} */
  async #repository(head) {
    await this.#switchOffFilters();
    const base = this.#order.base ?? head;
    if (!/^[0-9a-f]*$/.test(base)) throw new Error(`${base} is not the id of a commit`);
    const tree = base || (await this.#git(["hash-object", "-t", "tree", "/dev/null"])).trim();
    const status = await this.#entries("status", "--porcelain", "--untracked-files=all", ...PLAIN);
    const dirty = new Set(status.map((entry) => entry.slice(3)));
    const untracked = status.flatMap((entry) => (entry.startsWith("??") ? entry.slice(3) : []));
    const tracked = new Set(status.flatMap((entry) => (entry.startsWith("??") ? [] : entry.slice(3))));
    let [log, count] = ["", 0];
    if (head && head !== base) {
      for (const name of await this.#entries("diff-tree", "-r", "--name-only", ...PLAIN, tree, head))
        tracked.add(name);
      const span = base ? `${base}..${head}` : head;
      count = Number(await this.#git(["rev-list", "--count", span, "--"]));
      log = await this.#git(["rev-list", `-${SIZES.LOOK_COMMITS}`, "--format=%H %s", span, "--"]);
    }
    const lines = new Map();
    // The plumbing, since `git diff` rewrites the index. It also lists files that were only
    // touched, which the status doesn't.
    const options = ["--numstat", "--no-ext-diff", "--no-textconv", ...PLAIN];
    for (const entry of tracked.size ? await this.#entries("diff-index", ...options, tree, "--") : []) {
      const [added, removed, ...rest] = entry.split("\t");
      const name = rest.join("\t");
      if (tracked.has(name)) lines.set(name, { added: Number(added) || 0, removed: Number(removed) || 0 });
    }
    const names = [...new Set([...untracked, ...lines.keys()])];
    const files = await this.#read(names, (name) => ({ ...lines.get(name), uncommitted: dirty.has(name) }));
    return {
      head,
      branch: repository(this.#folder).branch,
      commits: [...log.matchAll(/^([0-9a-f]+) (.*)/gm)].map(([, id, subject]) => ({
        id,
        subject: text(subject).slice(0, SIZES.NAME_CHARS),
      })),
      commit_count: count,
      files,
      partial: files.length < names.length,
    };
  }

  /** git passes a file through its filter before comparing it. */
  async #switchOffFilters() {
    const keys = text(await this.#git(["config", "-z", "--name-only", "--get-regexp", "^filter\\."], true));
    for (const key of keys.split("\0").slice(0, -1)) {
      const driver = key.slice(0, key.lastIndexOf("."));
      if (driver.includes("=")) throw new Error(`git's ${driver} can't be switched off`);
      this.#settings.push(`${driver}.clean=`, `${driver}.process=`, `${driver}.required=`);
    }
  }

  /** @param {string} reason @returns {Promise<wire.Sight>} */
  async #outside(reason) {
    const names = [];
    const folders = [""];
    let walked = 0;
    for (const folder of folders) {
      this.#signal.throwIfAborted();
      for (const entry of await readdir(this.#path(folder), "latin1").catch(() => [])) {
        if (++walked >= MAX_WALKED) break;
        const name = folder + entry;
        if (!(await lstat(this.#path(name)).catch(() => null))?.isDirectory()) names.push(name);
        else if (!this.#order.skipped?.includes(text(entry))) folders.push(`${name}/`);
        this.#signal.throwIfAborted();
      }
      if (walked >= MAX_WALKED) break;
    }
    const watched = names.filter(this.#watched);
    const files = await this.#read(watched, () => ({ added: 0 }));
    return { no_repository: reason, files, partial: walked >= MAX_WALKED || files.length < watched.length };
  }

  /** As many as may be sent, with all their lines as added unless `more` says otherwise.
   * @param {string[]} names @param {(name: string) => object} more */
  async #read(names, more) {
    const ranked = names.map((name) => ({ name, rank: this.#watched(name) ? 0 : 1 }));
    const found = [];
    /** @type {wire.File[]} */
    const files = [];
    for (const { name, rank } of ranked.sort((a, b) => a.rank - b.rank).slice(0, MAX_WALKED)) {
      this.#signal.throwIfAborted();
      const status = await lstat(this.#path(name)).catch(() => null);
      if (text(name).length <= SIZES.PATH_CHARS)
        found.push({ name, rank, status, time: status?.ctimeMs ?? Number.MAX_VALUE });
    }
    found.sort((a, b) => a.rank - b.rank || b.time - a.time);
    for (const { name, status } of found.slice(0, SIZES.LOOK_FILES))
      files.push({ path: text(name), ...(status && (await this.#file(name, status))), ...more(name) });
    return files;
  }

  /** @param {string} name @param {import("node:fs").Stats} status */
  async #file(name, status) {
    this.#signal.throwIfAborted();
    let [data, added] = [Buffer.from(`${status.size} ${status.mtimeMs}`), 0];
    try {
      if (status.isDirectory()) data = Buffer.from("a repository");
      else if (status.isSymbolicLink()) data = await readlink(this.#path(name), "buffer");
      else if (status.isFile() && status.size <= MAX_READ_BYTES) {
        data = await readFile(this.#path(name));
        if (!data.includes(0))
          for (let from = 0; from < data.length; from = data.indexOf(10, from) + 1 || data.length) added++;
      }
    } catch {
      // It goes by its size and time.
    }
    return { digest: digest(data), changed_at: status.ctimeMs / 1000, added };
  }

  /** @param {string} name */
  #path(name) {
    return Buffer.concat([Buffer.from(`${this.#folder}/`), Buffer.from(name, "latin1")]);
  }

  /** @param {string[]} words */
  async #entries(...words) {
    return (await this.#git(words)).split("\0").slice(0, -1);
  }

  /** `mayBe1` is for a command that exits with 1 when it finds nothing.
   * @param {string[]} words @returns {Promise<string>} */
  #git(words, mayBe1 = false) {
    const settings = this.#settings.flatMap((setting) => ["-c", setting]);
    const [cwd, signal, env] = [this.#folder, this.#signal, { ...process.env, ...ENVIRONMENT }];
    return new Promise((resolve, reject) => {
      const options = { cwd, signal, env, maxBuffer: MAX_OUTPUT_BYTES };
      execFile("git", [...settings, ...words], { ...options, encoding: "buffer" }, (error, out, errors) => {
        if (!error || (mayBe1 && error.code === 1)) return resolve(out.toString("latin1"));
        if (error.code === "ENOENT") return reject(new Error("git is not installed"));
        if (out?.length >= MAX_OUTPUT_BYTES) return reject(new Error("git lists too many files"));
        const fatal = String(errors).match(/^fatal: (.*)/m);
        reject(new Error(`git ${words[0]} failed${fatal ? `: ${fatal[1]}` : ""}`));
      });
    });
  }
}

/** @param {string} name */
function text(name) {
  return Buffer.from(name, "latin1").toString();
}

/** @param {unknown} error */
function said(error) {
  return String(error instanceof Error ? error.message : error).slice(0, SIZES.SUMMARY_CHARS);
}
