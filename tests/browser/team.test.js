// Several people at one hub: with a keyboard, without JavaScript, and with names that look like code.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, afterEach, before, describe, it } from "node:test";

import { Lab, PASSWORD } from "./support/lab.js";
import { Person, launch } from "./support/person.js";

const HOSTILE = `<script>alert("x")</script>/../&'`;

/**
 * What an authenticator app shows, as RFC 6238 has it.
 * @param {string} secret in Base32
 * @param {number} stepsAhead
 */
function oneTimeCode(secret, stepsAhead) {
  const bits = [...secret].map((letter) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, "0"));
  const key = Buffer.from((bits.join("").match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2)));
  const counter = Buffer.alloc(8);
  counter.writeUInt32BE(Math.floor(Date.now() / 30_000) + stepsAhead, 4);
  const mac = createHmac("sha1", key).update(counter).digest();
  return `${(mac.readUInt32BE(mac[19] & 15) & 0x7fffffff) % 1e6}`.padStart(6, "0");
}

describe("a team", () => {
  const lab = new Lab();
  /** @type {import("playwright-core").Browser} */ let browser;
  /** @type {string} */ let url;
  /** @type {Person} */ let admin;
  /** @type {Person} */ let operator;

  /** @type {(person: Person, reason: string) => Promise<void>} */
  async function draftRule(person, reason) {
    await person.press("Policy", "Add a rule");
    await person.fill({ "Kind of message": "Commands (control)", Meter: ".7", Reason: reason });
    await person.page.getByRole("radio", { name: /^Deny/ }).check();
    await person.press("Save to the draft");
  }

  before(async () => {
    [browser, { url }] = await Promise.all([launch(), lab.hub()]);
    await lab.addUser("admin", "admin");
    admin = await Person.at(browser, url);
    operator = await Person.at(browser, url, { javaScriptEnabled: false });
    await admin.logIn("admin");
  });
  afterEach(() => [admin, operator].forEach((person) => person.assertNoProblems()));
  after(() => Promise.all([browser.close(), lab.close()]));

  it("adds users and an API token", async () => {
    await admin.press("Settings", "Users");
    for (const [name, role] of [[HOSTILE, /^Operator/], ["viewer", /^Viewer/], ["leaver", /^Viewer/]]) {
      await admin.fill({ Name: `${name}`, "First password": PASSWORD });
      await admin.page.getByRole("radio", { name: role }).check();
      await admin.press("Add the user");
    }
    await admin.inspect("users");
    await admin.press("Edit leaver");
    await admin.inspect("user");
    await admin.press("Remove…");
    await admin.inspect("user-remove");
    await admin.press("Remove", "API tokens");
    await admin.inspect("empty-tokens");

    await admin.fill({ Name: "prometheus" });
    await admin.press("Create the token");
    await admin.inspect("tokens");
    const headers = { authorization: `Bearer ${await admin.page.locator("pre").innerText()}` };
    assert.equal((await fetch(`${url}/metrics`, { headers })).status, 200);
    await admin.press("Revoke prometheus");
    await admin.inspect("token-revoke");
    await admin.press("Revoke");
    assert.equal((await fetch(`${url}/metrics`, { headers })).status, 401);
  });

  it("works without JavaScript, and keeps a hostile name as text", async () => {
    await operator.logIn(HOSTILE);
    await operator.press("Devices", "Add a device", "By its key");
    await operator.fill({ Name: HOSTILE, "Public key file": lab.file("junk.pem", "junk") });
    await operator.getsError("Add the device", "Public key file", /./);
    assert.equal(await operator.field("Name").inputValue(), HOSTILE);
    await operator.fill({ "Public key file": await lab.spareKey("first") });
    await operator.press("Add the device", "It matches: confirm", "Add a meter");
    await operator.fill({ ApTitle: ".5.1", Address: "tcp://127.0.0.1:1", "Serial number (optional)": HOSTILE });
    await operator.press("Add the meter", "Policy", "Add a group");
    await operator.fill({ Name: HOSTILE, Devices: HOSTILE });
    await operator.press("Save to the draft", "Review and apply");
    await operator.fill({ "Note for the history": HOSTILE });
    await operator.press("Apply");

    for (const trail of [["Dashboard"], ["Audit"], ["Devices", HOSTILE], ["Meters", HOSTILE], ["Policy", "History"]]) {
      for (const name of trail) {
        await admin.press(name);
        await admin.sees(HOSTILE);
        assert.equal(await admin.page.locator("body script").count(), 0);
      }
    }
  });

  it("compares old and new after a key change", async () => {
    await admin.open("/devices/upload");
    await admin.inspect("upload");
    await admin.fill({ Name: HOSTILE, "Public key file": await lab.spareKey("second") });
    await admin.press("Add the device", "Dashboard");
    await admin.inspect("alarm");
    await admin.press("Compare the keys", HOSTILE);
    await admin.inspect("key-changed");
    await admin.press("Compare the keys");
    await admin.inspect("compare");
    const [old, offered] = await admin.page.locator(".fingerprint").allTextContents();
    assert.notEqual(old, offered);
    await admin.press("It differs: reject");
    assert.equal(await admin.page.locator(".fingerprint").textContent(), old);
  });

  it("imports a factory list, replaces a device, and acts on several at once", async () => {
    const rows = ["name,key"];
    for (const name of ["pole-1", "pole-2", "spare"]) rows.push(`${name},"${readFileSync(await lab.spareKey(name), "utf8")}"`);
    await admin.open("/devices/import");
    await admin.inspect("factory-list");
    await admin.fill({ "List of keys": lab.file("factory.csv", rows.join("\n")) });
    await admin.field("Mark these keys as verified").check();
    await admin.press("Import the keys");
    await admin.sees("3 devices added");

    await admin.press(HOSTILE, "Replace…");
    await admin.fill({ "Name of the spare": "nobody" });
    await admin.getsError("Replace and revoke", "Name of the spare", /nobody/);
    await admin.inspect("replace");
    await admin.fill({ "Name of the spare": "spare" });
    await admin.press("Replace and revoke");
    await admin.sees("taken over 1 meter");

    await admin.press("Devices");
    await admin.fill({ "Name or fingerprint starts with": "pole" });
    await admin.press("Search");
    await admin.field("Select all on this page").check();
    await admin.sees("2 selected");
    await admin.press("Revoke…");
    await admin.inspect("bulk-revoke");
    await admin.press("Revoke");
    await admin.sees("Revoked 2 devices");
    await admin.inspect("devices");
    await admin.press("pole-1", "Remove…");
    await admin.inspect("device-remove");
    await admin.press("Remove");
    await admin.fill({ "Name or fingerprint starts with": "pole-1" });
    await admin.press("Search");
    await admin.sees("Nothing matches");
    await admin.inspect("no-match");
  });

  it("edits and removes a meter", async () => {
    await admin.press("Meters");
    await admin.navigate(() => admin.page.locator("tbody th a").click());
    await admin.press("Edit");
    await admin.fill({ Address: "nowhere" });
    await admin.getsError("Save", "Address", /tcp:/);
    await admin.inspect("meter-edit");
    await admin.fill({ Address: "udp://127.0.0.1:2" });
    await admin.press("Save");
    await admin.sees("udp://127.0.0.1:2");
    await admin.press("Remove…");
    await admin.inspect("meter-remove");
    await admin.press("Remove");
    await admin.sees("No meters yet");
  });

  it("imports a file that is larger than any form, and pages through it", async () => {
    const row = (/** @type {number} */ index) => `.8.${1000 + index},spare,tcp://127.0.0.1:1,B-${index},${"x".repeat(1000)}`;
    const rows = ["ap_title,device,address,serial,remarks", ...Array.from({ length: 5000 }, (_, index) => row(index))];
    await admin.press("Meters", "Import");
    await admin.fill({ File: lab.file("large.csv", rows.join("\n")) });
    await admin.press("Preview the changes", "Import 5,000 meters");
    await admin.fill({ Device: "spare" });
    await admin.press("Search", "Next page");
    await admin.sees(/B-50 .*B-99 /);
    assert.equal(await admin.field("Device").inputValue(), "spare");
    await admin.inspect("paging");
    await admin.press("First page");
    await admin.sees("B-0 ");
  });

  it("does not let two operators overwrite each other silently", async () => {
    await draftRule(admin, "the admin's rule");
    await draftRule(operator, "the operator's rule");
    await admin.press("Review and apply");
    await operator.press("Review and apply", "Apply");

    await admin.isRefused(() => admin.press("Apply"));
    await admin.sees("changed the policy while you were editing", /Changed since you began.*the operator's rule/);
    await admin.inspect("conflict");
    await operator.press("Policy");
    await operator.sees("the operator's rule");

    await admin.press("Discard…");
    await admin.inspect("discard");
    await admin.press("Discard");
    await admin.sees("Rules in force", "the operator's rule");
  });

  it("edits the policy as text", async () => {
    await admin.press("Policy", `Edit the group ${HOSTILE}`);
    await admin.inspect("group");
    await admin.press("Cancel", "As text");
    const text = await admin.field("policy.toml").inputValue();
    await admin.fill({ "policy.toml": `${text}\n[[rule` });
    await admin.getsError("Save to the draft", "policy.toml", /line/i);
    await admin.inspect("text");
    await admin.fill({ "policy.toml": text });
    await admin.press("Save to the draft");
    await admin.sees("Rules in force");
  });

  it("logs in, reorders rules and applies them with the keyboard alone", async () => {
    const typist = await Person.at(browser, url);
    const { keyboard } = typist.page;
    /** @param {string} name */
    const use = async (name) => {
      for (let stops = 0; !(await typist.control(name).evaluate((it) => it.matches(":focus-visible"))); stops++) {
        assert(stops < 60, `Tab never reaches ${name}`);
        await keyboard.press("Tab");
      }
      await typist.navigate(() => keyboard.press("Enter"));
    };
    await typist.open("/policy");
    await keyboard.press("Tab");
    await keyboard.type("admin");
    await keyboard.press("Tab");
    await keyboard.type(PASSWORD);
    await typist.navigate(() => keyboard.press("Enter"));
    for (const name of ["Move rule 1 down", "Review and apply", "Apply"]) await use(name);
    await typist.sees("is in force", /1 Readings.*2 Commands meters under/);
    typist.assertNoProblems();
  });

  it("offers a viewer no way to change anything but their own login", async () => {
    const viewer = await Person.at(browser, url);
    await viewer.logIn("viewer");
    for (const name of ["Dashboard", "Devices", "spare", "Meters", "Policy", "As text", "History", "Compare revision 1", "Evidence"]) {
      await viewer.press(name);
      assert.equal(await viewer.page.locator("main :is(form[method=post], .primary, .risky)").count(), 0, name);
    }
    await viewer.isRefused(() => viewer.open("/devices/revoke?name=spare"));
    await viewer.sees("takes the operator role");
    await viewer.inspect("forbidden");

    await viewer.press("Settings");
    await viewer.inspect("account");
    await viewer.press("Set it up");
    const secret = await viewer.page.locator("pre").innerText();
    await viewer.fill({ "The code that the app shows": "abc", "Your password": PASSWORD });
    await viewer.getsError("Turn on", "The code that the app shows", /wrong/);
    await viewer.inspect("totp");
    await viewer.fill({ "The code that the app shows": oneTimeCode(secret, 0), "Your password": PASSWORD });
    await viewer.press("Turn on", "Log out");

    await viewer.fill({ Name: "viewer", Password: PASSWORD });
    await viewer.getsError("Log in", "One-time code", /code/);
    await viewer.fill({ Password: PASSWORD, "One-time code": oneTimeCode(secret, 1) });
    await viewer.press("Log in", "Settings", "Turn off…");
    await viewer.inspect("totp-off");
    viewer.assertNoProblems();
  });

  it("opens the demo's live dashboard from its link", async () => {
    const { found } = await lab.start(["demo", "--keep-running"], /http:\S+\/login\/[\w-]+(?=\s)/);
    const visitor = await Person.at(browser, new URL(found).origin);
    await visitor.open(found);
    await visitor.sees("Devices up 1");
    const messages = await visitor.page.locator(".legend .deniable").innerText();
    await visitor.page.locator(".legend .deniable").filter({ hasNotText: new RegExp(`^${messages}$`) }).waitFor();
    visitor.assertNoProblems();
  });
});
