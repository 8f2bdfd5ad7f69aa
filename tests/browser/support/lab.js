// The real binary, as nodes and simulated meters on loopback.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const BINARY = process.env.AMPHIKEY_BINARY ?? resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/amphikey");

/** In milliseconds. Only there so that a broken build fails a test and does not hang it. */
export const TIMEOUT = Number(process.env.AMPHIKEY_TIMEOUT_MS ?? 90_000);
export const PASSWORD = "a rather long password";

/**
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} probe
 * @returns {Promise<NonNullable<T>>} its first truthy answer
 */
export async function eventually(what, probe) {
  for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline; await sleep(100)) {
    const answer = await probe();
    if (answer) return answer;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Counts up, since a port that was handed out may not be bound yet. */
let portStep = Math.floor(Math.random() * 12_000);

/** Below the ports that the kernel hands out, so that it stays free until a node takes it. */
export async function freeAddress() {
  for (;;) {
    const port = 20_000 + (portStep++ % 12_000);
    const server = createServer().listen(port, "127.0.0.1");
    if (await once(server, "listening").catch(() => false)) {
      await once(server.close(), "close");
      return `127.0.0.1:${port}`;
    }
  }
}

/** A scratch folder, and the processes that live as long as it does. */
export class Lab {
  folder = mkdtempSync(join(tmpdir(), "amphikey-browser-"));
  /** @type {(() => Promise<void>)[]} */
  #stops = [];

  /** @param {string[]} args */
  async run(args, input = "") {
    const running = promisify(execFile)(BINARY, args, { cwd: this.folder, maxBuffer: 1 << 28 });
    running.child.stdin?.on("error", () => {}).end(input);
    return (await running).stdout;
  }

  /**
   * Starts a command, and waits until it prints a match.
   * @param {string[]} args
   * @param {RegExp} ready
   */
  async start(args, ready) {
    const child = spawn(BINARY, args, { cwd: this.folder, stdio: ["ignore", "pipe", "pipe"] });
    const exited = once(child, "exit");
    const stop = async () => {
      child.kill();
      await exited;
    };
    this.#stops.push(stop);

    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const [found] = await eventually(`${ready} from ${args}`, () => {
      if (child.exitCode !== null) throw new Error(`${args} has ended:\n${output}`);
      return output.match(ready);
    });
    return { found, stop };
  }

  /**
   * Serves a node that has no admin yet.
   * @param {string} name its state folder
   */
  async serve(name) {
    const { stop } = await this.start(["serve", "--dir", name], /`amphikey user link` prints/);
    const setupLink = (await this.run(["user", "link", "--dir", name])).trim();
    return { setupLink, url: new URL(setupLink).origin, stop };
  }

  /** Ports for a new node. */
  async nodeOptions() {
    return ["--lan", await freeAddress(), "--web", await freeAddress()];
  }

  async hub(name = "hub") {
    const [wan, options] = [await freeAddress(), await this.nodeOptions()];
    await this.run(["init", "hub", "--dir", name, "--wan", wan, ...options]);
    return { wan, lan: options[1], ...(await this.serve(name)) };
  }

  /**
   * Makes a gateway that is never started, and returns the file of its public key.
   * @param {string} name
   */
  async spareKey(name) {
    const hubKey = this.file("hub.pem", await this.run(["key", "show", "--dir", "hub"]));
    await this.run(["init", "field", "--dir", name, "--hub", "tcp://127.0.0.1:1", "--hub-key", hubKey]);
    return this.file(`${name}.pem`, await this.run(["key", "show", "--dir", name]));
  }

  /** @type {(name: string, role: string, node?: string) => Promise<string>} */
  addUser(name, role, node = "hub") {
    return this.run(["user", "add", name, "--role", role, "--dir", node], PASSWORD);
  }

  /** @type {(name: string, content: string | Buffer) => string} */
  file(name, content) {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /**
   * The last full line of each secret that a node holds now. A key's first lines can be public.
   * @param {string} node
   */
  secrets(node) {
    const names = readdirSync(join(this.folder, node)).filter((name) => /\.(pem|secret)$/.test(name));
    const texts = names.map((name) => readFileSync(join(this.folder, node, name), "utf8"));
    return texts.filter((text) => !text.includes("PUBLIC KEY")).flatMap((text) => text.match(/^\S{40,}$/gm)?.slice(-1) ?? []);
  }

  async close() {
    await Promise.all(this.#stops.map((stop) => stop()));
    rmSync(this.folder, { recursive: true });
  }
}
