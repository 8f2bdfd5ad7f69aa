// An operator who cuts a collector over: its subtree, a rehearsal, observe mode, a broadcast and a brake.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { after, afterEach, before, describe, it } from "node:test";

import { Lab, PASSWORD, eventually, freeAddress } from "./support/lab.js";
import { Person, launch } from "./support/person.js";

const BOX = "A whole subtree";
const INSUFFICIENT_CLEARANCE = 3;

/**
 * A cleartext write to ST7 from `.2`.
 * @param {number[]} arcs of the called ApTitle, each below 128
 */
function command(arcs, { wantsAnswer = true } = {}) {
  /** @type {(tag: number, ...content: (number | number[])[]) => number[]} */
  const element = (tag, ...content) => [tag, content.flat().length, ...content.flat()];
  const epsem = [wantsAnswer ? 0x80 : 0x82, 9, 0x40, 0, 7, 0, 3, 0, 0, 0, 0];
  const titles = [element(0xa2, element(0x80, arcs)), element(0xa6, element(0x80, 2))];
  return Buffer.from(element(0x60, ...titles, element(0xa8, element(2, 1)), element(0xbe, element(0x28, element(0x81, epsem)))));
}

describe("a network with a collector", () => {
  const lab = new Lab();
  /** @type {import("playwright-core").Browser} */ let browser;
  /** @type {Person} */ let admin;
  /** @type {Awaited<ReturnType<Lab["hub"]>>} */ let hub;
  /** @type {string} */ let collector;
  /** @type {import("node:net").Socket} */ let headEnd;

  /** @param {string[]} args */
  const onHub = (...args) => lab.run([...args, "--dir", "hub"]);
  /**
   * @param {number[]} arcs
   * @returns {Promise<number>} the response code, which ends an answer that has no data
   */
  async function send(arcs) {
    headEnd.write(command(arcs));
    return (await once(headEnd, "data"))[0].at(-1);
  }

  before(async () => {
    browser = await launch();
    [hub, collector] = [await lab.hub(), await freeAddress()];
    await lab.addUser("admin", "admin");
    await lab.addUser("ann", "operator");
    const hubKey = lab.file("hub.pem", await onHub("key", "show"));
    await lab.run(["init", "field", "--dir", "gateway", "--hub", `tcp://${hub.wan}`, "--hub-key", hubKey, ...(await lab.nodeOptions())]);
    const key = lab.file("gateway.pem", await lab.run(["key", "show", "--dir", "gateway"]));
    await onHub("device", "add", "pole-7", "--key", key, "--trust");
    await lab.serve("gateway");
    await lab.start(["simulate", "--listen", collector, "--ap-title", ".125", "--meters", "9", "--slots", "1"], /listening/);
    headEnd = connect(Number(hub.lan.split(":")[1]), "127.0.0.1");
    admin = await Person.at(browser, hub.url);
    await admin.logIn("admin");
  });
  afterEach(() => admin.assertNoProblems());
  after(() => {
    headEnd.destroy();
    return Promise.all([browser.close(), lab.close()]);
  });

  it("adds a subtree, which stays one through an edit, and can become a meter", async () => {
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

  it("rehearses and observes a deny, and then enforces it", async () => {
    await onHub("meter", "add", ".125", "--subtree", "--device", "pole-7", "--address", `tcp://${collector}`);
    await onHub("meter", "add", ".125.1", "--device", "pole-7", "--address", `tcp://${collector}`);
    const deny = '[[rule]]\nmeter = ".125.9"\nclass = "control"\naction = "deny"\nobserve = true\nreason = "the hospital"\n\n[[rule]]';
    await onHub("policy", "import", lab.file("policy.toml", (await onHub("policy", "export")).replace("[[rule]]", deny)));

    await admin.open("/policy/rehearse");
    await admin.fill({ Capture: lab.file("monday.txt", command([125, 9]).toString("hex")) });
    await admin.navigate(() => admin.page.getByRole("button", { name: "Rehearse" }).click());
    await admin.sees("1 request in monday.txt", "rule 1");
    await admin.inspect("rehearsal");

    await eventually("the link", async () => (await send([125, 9])) === 0);
    await admin.open("/policy/report");
    await admin.reloadsUntil(/messages? about 1 meter/);
    await admin.page.locator("summary").filter({ hasText: "about 1 meter" }).first().click();
    await admin.inspect("observed");
    await admin.press("Enforce all of it");
    assert.equal(await send([125, 9]), INSUFFICIENT_CLEARANCE);
  });

  it("declares a multicast, and sees who got a broadcast", async () => {
    await admin.open("/broadcasts/multicasts");
    await admin.press("Declare one");
    await admin.fill({ ApTitle: ".0.7", "Meters and subtrees": ".125" });
    await admin.inspect("multicast");
    await admin.press("Save");
    await admin.sees(".0.7");

    headEnd.write(command([125, 0], { wantsAnswer: false }));
    await admin.open("/broadcasts");
    await admin.reloadsUntil(/\.125\.0/);
    await admin.inspect("broadcasts");
    await admin.navigate(() => admin.page.getByRole("link", { name: /\.125\.0$/ }).click());
    await admin.sees(/\.125\.1 .*Reached/, /the hospital/);
    await admin.inspect("broadcast");
  });

  it("adds a brake, which only two operators can lift", async () => {
    await admin.open("/policy/brakes");
    await admin.press("Add a brake");
    await admin.fill({ "Different meters": "2", "Within this many minutes": "60", Name: "mass commands" });
    await admin.page.getByRole("radio", { name: /^All of them/ }).check();
    await admin.inspect("brake-add");
    await admin.press("Save to the draft", "Review and apply", "Apply");
    assert.deepEqual([await send([125, 1]), await send([125, 2]), await send([125, 3])], [0, 0, INSUFFICIENT_CLEARANCE]);

    const ann = await Person.at(browser, hub.url);
    await ann.logIn("ann");
    await ann.sees("mass commands");
    for (const operator of [admin, ann]) {
      assert.equal(await send([125, 3]), INSUFFICIENT_CLEARANCE);
      await operator.open("/policy/brakes");
      if (operator === ann) await ann.inspect("brakes");
      await operator.press("Lift…");
      await operator.page.getByRole("radio", { name: /^Lift the brake/ }).check();
      await operator.fill({ "Your password": PASSWORD });
      if (operator === ann) await ann.inspect("brake-lift");
      await operator.press("Approve");
    }
    assert.equal(await send([125, 3]), 0);
    ann.assertNoProblems();
  });

  it("adds a tunnel to an RTU but none to the collector, sees its connection, and removes it", async () => {
    const [listen, rtu] = [await freeAddress(), await freeAddress()];
    await onHub("meter", "add", ".126", "--device", "pole-7", "--address", `tcp://${collector}`);
    await admin.open("/devices");
    await admin.press("Tunnels", "Add a tunnel");
    await admin.fill({ Name: "rtu-7", Device: "pole-7", "Listen at": `tcp://${listen}`, Target: `tcp://${collector}` });
    await admin.getsError("Add the tunnel", "Target", /would bypass the policy/);
    await admin.inspect("tunnel-add");
    await admin.fill({ Target: `tcp://${rtu}` });
    await admin.press("Add the tunnel");
    await admin.sees("Added rtu-7.", "Ready");

    // The RTU is off, so the connection is reset.
    await once(connect(Number(listen.split(":")[1]), "127.0.0.1"), "error");
    await admin.reloadsUntil(/Last failure: .*cannot reach/);
    await admin.inspect("tunnels");
    await admin.press("rtu-7");
    await admin.sees("Failed", "0 bytes");
    await admin.inspect("tunnel-connections");
    await admin.press("Tunnels", "Remove rtu-7", "Remove");
    await admin.sees("Removed rtu-7.", "No tunnel yet");
  });
});
