// An operator who takes one hub of a cluster out of service.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";

import { Lab, freeAddress } from "./support/lab.js";
import { Person, launch } from "./support/person.js";
import { startPostgres } from "./support/postgres.js";

describe("a cluster", () => {
  const lab = new Lab();
  /** @type {import("playwright-core").Browser} */ let browser;
  /** @type {Awaited<ReturnType<typeof startPostgres>>} */ let database;
  /** @type {() => Promise<void>} */ let stopSouth;
  /** @type {Person} */ let admin;
  /** @type {string} */ let gatewayUrl;

  before(async () => {
    [browser, database] = await Promise.all([launch(), startPostgres()]);
    process.env.AMPHIKEY_PASSPHRASE = "a long way to the next hub";
    /** @type {(name: string, ...options: string[]) => Promise<string>} */
    const initHub = async (name, ...options) => {
      const addresses = ["--wan", await freeAddress(), "--cluster", await freeAddress(), ...(await lab.nodeOptions())];
      return lab.run(["init", "hub", "--dir", name, "--name", name, ...addresses, ...options]);
    };
    await initHub("north", "--database", database.url, "--signature", "ml-dsa");
    await lab.run(["cluster", "invite", "--dir", "north", "--out", "invitation.pem"]);
    await initHub("south", "--join", "invitation.pem");
    const { url } = await lab.serve("north");
    await lab.addUser("admin", "admin", "north");
    ({ stop: stopSouth } = await lab.start(["serve", "--dir", "south"], /link to hub .* is up/));

    const token = (await lab.run(["token", "issue", "pole-7", "--dir", "north"])).trim();
    await lab.run(["enrol", token, "--dir", "pole-7", "--signature", "ml-dsa", ...(await lab.nodeOptions())]);
    ({ url: gatewayUrl } = await lab.serve("pole-7"));
    admin = await Person.at(browser, url);
    await admin.logIn("admin");
  });
  afterEach(() => admin.assertNoProblems());
  after(async () => {
    await Promise.all([browser.close(), lab.close()]);
    await database.stop();
  });

  it("shows the hubs, and which of them a device is connected to", async () => {
    await admin.press("Devices");
    await admin.reloadsUntil(/pole-7 Up north, south/);
    await admin.inspect("cluster-devices");
    await admin.press("pole-7");
    await admin.sees("connected to north, south");
    await admin.press("Cluster");
    await admin.sees(/north this hub Ready/, /south Ready/);
    await admin.inspect("cluster");
  });

  it("shows a gateway both of its links, and no cluster", async () => {
    await lab.addUser("local", "admin", "pole-7");
    const local = await Person.at(browser, gatewayUrl);
    await local.logIn("local");
    await local.reloadsUntil(/Link to the hub Up tcp:.* Link to the hub Up tcp:/);
    assert.equal(await local.control("Cluster").count(), 0);
    await local.inspect("cluster-gateway");
    local.assertNoProblems();
  });

  it("drains a hub", async () => {
    await admin.press("south", "Drain");
    await admin.reloadsUntil(/It is safe to stop/);
    await admin.inspect("cluster-hub");
    await stopSouth();
    await admin.reloadsUntil(/It cannot be reached/);
  });

  it("holds a new key back until the hub that is down is removed", async () => {
    await admin.open("/settings/key/rotate");
    await admin.press("Rotate");
    await admin.sees("Still without it: south");
    await admin.inspect("cluster-key");
    await admin.press("south", "Remove…");
    await admin.inspect("cluster-remove");
    await admin.press("Remove");
    await admin.reloadsUntil(/This is the only hub/);
    await admin.open("/settings/key");
    await admin.reloadsUntil(/Former keys/);
  });
});
