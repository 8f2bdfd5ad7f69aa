// Times the lists and searches of the web interface on a small hub and on a large one, in turns.
// It fails if the large one takes more than twice as long. Run it with `npm run scale`.

import assert from "node:assert/strict";
import { randomFillSync } from "node:crypto";

import { Lab, PASSWORD, freeAddress } from "./support/lab.js";

const ROUNDS = 101;
const LIMIT = 2;

/** Each finds the same rows on both hubs, or a full page of them. */
const PAGES = {
  dashboard: "/",
  devices: "/devices",
  "devices, a later page": "/devices?after=pole-00040",
  "devices by name": "/devices?search=pole-0007",
  "devices, no match": "/devices?search=abcdef",
  "devices by trust, no match": "/devices?state=revoked",
  "devices that are down": "/devices?state=down",
  "devices that are up, no match": "/devices?state=up",
  meters: "/meters",
  "meters by a short prefix": "/meters?search=S",
  "meters by ApTitle": "/meters?search=.9.1000077",
  "meters by serial": "/meters?search=S000007",
  "meters, no match": "/meters?search=nothing",
  "silent meters": "/meters/silent",
};

const lab = new Lab();

/** @type {(count: number, line: (index: number) => string) => string} */
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

/**
 * Fills a hub through its own imports, and returns a function that times a page of it.
 * @param {number} devices
 * @param {number} meters
 */
async function hubOf(devices, meters) {
  const dir = ["--dir", `hub-${devices}`];
  await lab.run(["init", "hub", "--wan", await freeAddress(), "--signature", "ml-dsa", ...(await lab.nodeOptions()), ...dir]);

  // Any bytes of the right length are an ML-DSA public key, though nobody can sign for it.
  const der = Buffer.from((await lab.run(["key", "show", ...dir])).replace(/-----.*-----/g, ""), "base64");
  const key = () => `-----BEGIN PUBLIC KEY-----\n${randomFillSync(der, der.length - 32).toString("base64")}\n-----END PUBLIC KEY-----`;
  const device = (/** @type {number} */ index) => `pole-${`${index % devices}`.padStart(5, "0")}`;
  const keyList = lab.file("keys.csv", `name,key\n${lines(devices, (index) => `${device(index)},"${key()}"`)}`);
  await lab.run(["device", "import", keyList, "--trust", ...dir]);

  const meter = (/** @type {number} */ index) => `.9.${1e6 + index},${device(index)},tcp://127.0.0.1:1,S${`${index}`.padStart(7, "0")}`;
  await lab.run(["meter", "import", lab.file("meters.csv", `ap_title,device,address,serial\n${lines(meters, meter)}`), ...dir]);

  const { url, setupLink } = await lab.serve(dir[1]);
  const headers = { cookie: await becomeAdmin(setupLink) };
  return async (/** @type {string} */ path) => {
    const start = performance.now();
    const response = await fetch(url + path, { headers, redirect: "manual" });
    const rows = (await response.text()).split('scope="row"').length - 1;
    assert.equal(response.status, 200, path);
    return { rows, time: performance.now() - start };
  };
}

/**
 * Returns the login's cookie.
 * @param {string} setupLink
 */
async function becomeAdmin(setupLink) {
  const cookieOf = (/** @type {Response} */ response) => response.headers.getSetCookie()[0].split(";")[0];
  const page = await fetch(setupLink);
  const csrf = (await page.text()).match(/name="csrf" value="(\w+)"/)?.[1] ?? "";
  const body = new URLSearchParams({ csrf, name: "admin", password: PASSWORD, repeat: PASSWORD });
  return cookieOf(await fetch(setupLink, { method: "POST", body, headers: { cookie: cookieOf(page) }, redirect: "manual" }));
}

try {
  const hubs = [await hubOf(100, 100), await hubOf(10_000, 1_000_000)];
  console.log(`| Page | Rows | Small, ms | Large, ms | Ratio |\n|---|---|---|---|---|`);
  for (const [name, path] of Object.entries(PAGES)) {
    /** @type {{ rows: number, time: number }[][]} */
    const samples = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, time] of hubs.entries()) samples[index].push(await time(path));
    }
    const [small, large] = samples.map((all) => all.sort((a, b) => a.time - b.time)[ROUNDS >> 1]);
    assert.equal(small.rows, large.rows, name);
    const ratio = large.time / small.time;
    console.log(`| ${name} | ${large.rows} | ${small.time.toFixed(1)} | ${large.time.toFixed(1)} | ${ratio.toFixed(2)} |`);
    if (ratio > LIMIT) process.exitCode = 1;
  }
} finally {
  await lab.close();
}
