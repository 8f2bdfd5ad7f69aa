// A new operator's whole day. On the hub she uses nothing but the browser.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";

import { Lab, PASSWORD, eventually, freeAddress } from "./support/lab.js";
import { Person, launch } from "./support/person.js";

const METER_KEY = "2:000102030405060708090a0b0c0d0e0f";

describe("a new operator's day", () => {
  const lab = new Lab();
  /** @type {import("playwright-core").Browser} */ let browser;
  /** @type {Awaited<ReturnType<Lab["hub"]>>} */ let hub;
  /** @type {Awaited<ReturnType<Lab["serve"]>>} */ let gateway;
  /** @type {Person} */ let she;
  /** @type {Person} */ let technician;
  /** @type {string[]} */ const secrets = [];

  const noteSecrets = () => secrets.push(...lab.secrets("hub"), ...lab.secrets("gateway"));

  /** @type {(apTitle: string, ...options: string[]) => Promise<string>} */
  async function startMeter(apTitle, ...options) {
    const address = await freeAddress();
    await lab.start(["simulate", "--listen", address, "--ap-title", apTitle, ...options], /listening/);
    return `tcp://${address}`;
  }

  /** @param {string} search */
  async function openMeter(search) {
    await she.open("/meters");
    await she.fill({ "ApTitle or serial starts with": search });
    await she.press("Search");
    await she.navigate(() => she.page.locator("tbody th a").click());
  }

  async function readMode() {
    await openMeter("A-0001");
    await she.press("Read");
    await she.sees("SIM-0001");
    return she.page.locator("#reading .badge").innerText();
  }

  before(async () => {
    [browser, hub] = await Promise.all([launch(), lab.hub()]);
    she = await Person.at(browser, hub.url);
  });
  afterEach(() => she.assertNoProblems());
  after(() => Promise.all([browser.close(), lab.close()]));

  it("sets the first password through the one-time link", async () => {
    await she.open("/");
    await she.sees("No administrator yet");
    await she.inspect("no-admin");

    await she.open(hub.setupLink);
    await she.fill({ Name: "night-shift", Password: PASSWORD, "Repeat the password": "another" });
    await she.getsError("Create the account", "Repeat the password", /differ/);
    assert.equal(await she.field("Name").inputValue(), "night-shift");
    await she.inspect("setup");
    await she.fill({ Password: PASSWORD, "Repeat the password": PASSWORD });
    await she.press("Create the account");
    await she.sees("Get to your first reading");

    const [cookie] = await she.page.context().cookies();
    assert.deepEqual([cookie.httpOnly, cookie.sameSite], [true, "Lax"]);
  });

  it("finds every empty page explained", async () => {
    for (const [path, words] of Object.entries({
      "/": "Add a gateway",
      "/devices": "No devices yet",
      "/meters": "No meters yet",
      "/meters/silent": "No meter is silent",
      "/meters/unregistered": "No unregistered meters",
      "/evidence": "No evidence yet",
      "/policy": "The two modes",
      "/policy/try": "Describe a message",
    })) {
      await she.open(path);
      await she.sees(words);
      await she.inspect(`empty${path.replaceAll("/", "-")}`);
    }
    await she.isRefused(() => she.open("/nowhere"));
    await she.inspect("not-found");
  });

  it("enrols a gateway, and watches it come up without reloading", async () => {
    await she.open("/");
    await she.press("Add");
    await she.fill({ Name: "pole-7" });
    await she.press("Issue a token");
    await she.inspect("token");
    const [, ...command] = (await she.page.locator("pre").innerText()).split(" ");
    await she.press("Add another");
    await she.sees("Tokens not used yet", "pole-7");
    await she.inspect("enrol");

    await she.press("Dashboard");
    await she.sees(/Devices up 0/);
    await lab.run([...command, "--dir", "gateway", ...(await lab.nodeOptions())]);
    gateway = await lab.serve("gateway");
    await eventually("the live count", async () => /Done: Bring it online.*Devices up 1/.test(await she.text()));
    noteSecrets();
  });

  it("imports meters, after a preview", async () => {
    const rows = [
      "ap_title,device,address,serial,password",
      `.123.1,pole-7,${await startMeter(".123.1")},A-0001,hunter2hunter2`,
      `.123.2,pole-7,${await startMeter(".123.2", "--serial", "KEYED", "--key", METER_KEY)},A-0002,`,
      `.123.3,pole-7,tcp://${await freeAddress()},A-0003,`,
    ];
    await she.press("Dashboard", "Import");
    await she.fill({ File: lab.file("bad.csv", [...rows, ".123.4,pole-9,tcp://127.0.0.1:1,A-0004,"].join("\n")) });
    await she.getsError("Preview the changes", "File", /1 line/);
    await she.sees(/Line 5/);
    await she.inspect("import");

    await she.fill({ File: lab.file("meters.csv", rows.join("\r\n")) });
    await she.press("Preview the changes");
    await she.sees(/New 3/, /Dropped.*password/);
    await she.inspect("preview");
    await she.press("Import 3 meters");
    await she.sees("3 meters added", "A-0003");
    await she.inspect("meters");
    assert.match((await she.download("Export")).toString(), /A-0002/);
    secrets.push("hunter2hunter2");
  });

  it("reads a meter, which completes the checklist", async () => {
    await she.press("Dashboard", "Read");
    await she.inspect("meter");
    await she.fill({ Table: "ST23" });
    await she.press("Read");
    await she.sees("summations", "Deniable");
    await she.inspect("reading");

    await she.press("Dashboard");
    assert.doesNotMatch(await she.text(), /first reading/);
  });

  it("reads a meter with its key, which is not sent back", async () => {
    await openMeter("A-0002");
    await she.fill({ "Meter key, if it has one": "2:00" });
    await she.getsError("Read", "Meter key, if it has one", /./);
    await she.fill({ "Meter key, if it has one": METER_KEY });
    await she.press("Read");
    await she.sees("KEYED", "Authenticated");
    secrets.push(METER_KEY.slice(2));
  });

  it("sees which hop fails for a dead meter", async () => {
    await openMeter(".123.3");
    await she.press("Check the path");
    await she.sees(/Gateway Fine Meter Fails here/);
    await she.inspect("failing-hop");
    await she.open("/meters/silent");
    await she.sees("A-0003");
    await she.inspect("silent");

    await assert.rejects(lab.run(["read", ".123.99", "ST1", "--via", `tcp://${hub.lan}`]));
    await she.open("/meters/unregistered");
    await she.reloadsUntil(/123\.99/);
    await she.inspect("unregistered");
  });

  it("changes a rule, and the next message uses the other mode", async () => {
    assert.equal(await readMode(), "Deniable");
    await she.press("Policy", "Edit rule 1");
    await she.page.getByRole("radio", { name: /^Authenticated/ }).check();
    await she.fill({ Reason: "readings are billed", Tables: "ST1, nonsense" });
    await she.getsError("Save to the draft", "Tables", /./);
    assert.equal(await she.field("Reason").inputValue(), "readings are billed");
    await she.inspect("rule");
    await she.fill({ Tables: "" });
    await she.press("Save to the draft");
    await she.inspect("draft");

    await she.press("Try a message", "Try it");
    await she.sees(/With your draft Authenticated/, /in force Deniable/);
    await she.inspect("try");
    assert.equal(await readMode(), "Deniable", "a draft is not in force");

    await she.press("Policy", "Review and apply");
    await she.sees('+ action = "authenticated"');
    await she.inspect("review");
    await she.fill({ "Note for the history": "for the audit" });
    await she.press("Apply");
    assert.equal(await readMode(), "Authenticated");
  });

  it("rolls the policy back", async () => {
    await she.press("Policy", "History");
    await she.sees(/for the audit night-shift/);
    await she.inspect("history");
    await she.press("Compare revision 1");
    await she.inspect("rollback");
    await she.press("Roll back");
    assert.equal(await readMode(), "Deniable");
  });

  it("rotates the gateway's key to ML-DSA, and then the hub's", async () => {
    await she.press("Devices", "pole-7", "Rotate keys…");
    await she.fill({ "Algorithm of the new key": "ML-DSA-65" });
    await she.inspect("rotate");
    await she.press("Rotate");
    await she.reloadsUntil(/Algorithm ML-DSA-65.*Former keys/i);
    await she.inspect("device");

    await she.press("Settings", "Key", "Rotate…");
    await she.inspect("hub-key-rotate");
    await she.press("Rotate");
    noteSecrets();
    await she.reloadsUntil(/needed by 0 devices/);
    await she.inspect("hub-key");
    assert.match((await she.download("Download the public key")).toString(), /PUBLIC KEY/);
    await she.press("Retire…");
    await she.inspect("hub-key-retire");
    await she.press("Retire");
    assert.equal(await readMode(), "Deniable");
  });

  it("downloads evidence, and verifies it", async () => {
    await she.press("Evidence");
    await she.reloadsUntil(/Signed Delivered/);
    await she.inspect("evidence");
    await she.press("Download…");
    await she.inspect("evidence-export");
    const evidence = await she.download("Download");

    await she.press("Evidence", "Verify a file");
    await she.fill({ "Evidence file": lab.file("cut", evidence.subarray(0, -1)) });
    await she.getsError("Verify", "Evidence file", /does not verify/);
    await she.fill({ "Evidence file": lab.file("whole", evidence) });
    await she.press("Verify");
    await she.sees("The file is genuine");
    await she.inspect("evidence-verify");
  });

  it("takes a backup", async () => {
    await lab.run(["backup", "keygen", "recovery.pem"]);
    await she.press("Settings", "Backup");
    await she.inspect("empty-backup");
    await lab.run(["backup", "set-key", "recovery.pem.pub", "--dir", "hub"]);
    await she.press("Settings", "Backup");
    await she.inspect("backup");
    await lab.run(["backup", "verify", lab.file("backup", await she.download("Download a backup")), "--key", "recovery.pem"]);
  });

  it("shares a browser with the gateway's own pages", async () => {
    technician = new Person(await she.page.context().newPage(), gateway.url);
    await technician.open(gateway.setupLink);
    await technician.fill({ Name: "crew", Password: PASSWORD, "Repeat the password": PASSWORD });
    await technician.press("Create the account");
    await technician.sees("Link to the hub Up", "Link Fine");
    await technician.inspect("field-dashboard");
    await technician.press("Meters");
    await technician.sees("A-0001");
    await technician.inspect("field-meters");
    await technician.navigate(() => technician.page.locator("tbody th a").first().click());
    await technician.press("Check the path");
    await technician.sees("Meter Fine");
    await technician.press("Evidence", "Audit", "Settings", "Key");
    technician.assertNoProblems();

    await she.page.bringToFront();
    await she.press("Dashboard");
    await she.sees("Devices up 1");
    await she.inspect("dashboard");
  });

  it("revokes the gateway, after being told what that does", async () => {
    await she.press("Devices", "pole-7", "Revoke…");
    await she.sees("3 meters will be out of reach", "cannot be undone");
    await she.inspect("revoke");
    await she.press("Revoke");
    await she.reloadsUntil(/Revoked No link/);
    await she.inspect("revoked");
    await openMeter("A-0001");
    await she.sees("Link Fails here", /revoked/);

    await technician.open("/");
    await technician.reloadsUntil(/Link Fails here/);
    await technician.inspect("field-down");
    technician.assertNoProblems();
  });

  it("finds her day in the audit log, and logs out", async () => {
    await she.press("Audit", "Verify the chain");
    await she.sees("The chain is intact");
    await she.inspect("audit");
    await she.fill({ Subject: "pole-7", Who: "night-shift" });
    await she.press("Filter");
    await she.sees("device.revoke");
    assert.match((await she.download("Download")).toString(), /"policy\.apply"/);

    await she.press("Log out");
    await she.open("/devices");
    await she.sees("Log in");
    await she.inspect("login");
  });

  it("was never sent a private key", () => {
    const received = [...she.received, ...technician.received].join("").replace(/\s/g, "");
    assert(secrets.length >= 8 && received.includes("Devicesup"));
    for (const secret of ["PRIVATEKEY", ...secrets]) assert(!received.includes(secret));
  });
});
