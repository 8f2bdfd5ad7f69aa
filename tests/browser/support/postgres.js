// Debian's PostgreSQL, on loopback and in a scratch folder.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { eventually, freeAddress } from "./lab.js";

const RELEASES = "/usr/lib/postgresql";

export async function startPostgres() {
  const programs = join(RELEASES, `${Math.max(...readdirSync(RELEASES).map(Number))}`, "bin");
  const folder = mkdtempSync(join(tmpdir(), "amphikey-postgres-"));
  /** @type {{ cwd: string, uid?: number, gid?: number }} */
  const options = { cwd: folder };
  // The server refuses to run as root.
  if (process.getuid?.() === 0) {
    const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "postgres"])));
    chownSync(folder, uid, gid);
    Object.assign(options, { uid, gid });
  }
  const setUp = "-D data -U amphikey -A trust -E UTF8 --locale C --no-sync --wal-segsize 1";
  await promisify(execFile)(join(programs, "initdb"), setUp.split(" "), options);

  const address = await freeAddress();
  const [host, port] = address.split(":");
  const server = spawn(join(programs, "postgres"), ["-D", "data", "-F", "-h", host, "-p", port, "-k", folder], options);
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  await eventually("PostgreSQL", () => log.includes("ready to accept connections"));
  return {
    url: `postgres://amphikey@${address}/postgres`,
    async stop() {
      server.kill("SIGQUIT");
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
