// An operator who gives a collector's subtree to a gateway.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";

import { Lab } from "./support/lab.js";
import { Person, launch } from "./support/person.js";

const BOX = "A whole subtree";

describe("a subtree", () => {
  const lab = new Lab();
  /** @type {import("playwright-core").Browser} */ let browser;
  /** @type {Person} */ let admin;

  before(async () => {
    browser = await launch();
    const { url } = await lab.hub();
    await lab.addUser("admin", "admin");
    await lab.run(["device", "add", "pole-7", "--key", await lab.spareKey("pole-7"), "--dir", "hub"]);
    admin = await Person.at(browser, url);
    await admin.logIn("admin");
  });
  afterEach(() => admin.assertNoProblems());
  after(() => Promise.all([browser.close(), lab.close()]));

  it("is added, stays one through an edit, and can become a meter", async () => {
    await admin.open("/meters/add");
    await admin.fill({ ApTitle: "2.16", Device: "pole-7", Address: "tcp://127.0.0.1:1" });
    await admin.field(BOX).check();
    await admin.getsError("Add the meter", "ApTitle", /everything under the base OID/);
    await admin.inspect("subtree-add");
    await admin.fill({ ApTitle: ".124" });
    await admin.press("Add the meter", "Edit");
    assert.ok(await admin.field(BOX).isChecked());
    await admin.fill({ Address: "tcp://127.0.0.1:2" });
    await admin.press("Save");
    await admin.sees("A subtree, which routes", "127.0.0.1:2");
    await admin.inspect("subtree");
    await admin.open("/meters");
    await admin.sees("and all below it");
    await admin.inspect("subtree-list");

    await admin.open("/meter/edit?ap_title=.124");
    await admin.field(BOX).uncheck();
    await admin.press("Save");
    assert.doesNotMatch(await admin.text(), /A subtree/);
  });
});
