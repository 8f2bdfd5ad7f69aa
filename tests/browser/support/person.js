// Someone at a browser, who finds things by their labels and notes everything that goes wrong.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { PASSWORD, TIMEOUT, eventually } from "./lab.js";

const DESKTOP = { width: 1200, height: 600 };
const PHONE = { width: 375, height: 600 };
/** Chromium logs this for any page with such a status, also for a form that is rightly refused. */
const REFUSED_PAGE = /^Failed to load resource: the server responded with a status of 4/;

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export class Person {
  /** @type {string[]} Errors in the console, dialogs, and requests to other hosts. */
  problems = [];
  /** @type {string[]} The body of each page and download, and each live event. */
  received = [];

  /**
   * @param {import("playwright-core").Page} page
   * @param {string} url
   */
  constructor(page, url) {
    this.page = page;
    this.url = url;
    page.setDefaultTimeout(TIMEOUT);
    page.on("console", (line) => ["error", "warning"].includes(line.type()) && this.problems.push(line.text()));
    page.on("pageerror", (error) => this.problems.push(error.message));
    page.on("dialog", (dialog) => this.problems.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(url) || this.problems.push(request.url()));
  }

  /**
   * @param {import("playwright-core").Browser} browser
   * @param {string} url
   * @param {import("playwright-core").BrowserContextOptions} options
   */
  static async at(browser, url, options = {}) {
    const context = await browser.newContext({ viewport: DESKTOP, ...options });
    const person = new Person(await context.newPage(), url);
    const session = await context.newCDPSession(person.page);
    session.on("Network.eventSourceMessageReceived", ({ data }) => person.received.push(data));
    await session.send("Network.enable");
    return person;
  }

  /** @param {string} path */
  async open(path) {
    await this.page.goto(new URL(path, this.url).href);
    this.received.push(await this.page.content());
  }

  /** @param {string} name */
  async logIn(name) {
    await this.open("/login");
    await this.fill({ Name: name, Password: PASSWORD });
    await this.press("Log in");
    await this.sees("Dashboard");
  }

  /** @param {string} name of a link or button, in full */
  control(name) {
    const [link, button] = /** @type {const} */ (["link", "button"]).map((role) => this.page.getByRole(role, { name, exact: true }));
    return link.or(button).first();
  }

  /**
   * Goes through links and buttons that each lead to a page.
   * @param {string[]} names
   */
  async press(...names) {
    for (const name of names) await this.navigate(() => this.control(name).click());
  }

  /** @param {() => Promise<unknown>} action */
  async navigate(action) {
    await Promise.all([this.page.waitForEvent("load"), action()]);
    this.received.push(await this.page.content());
  }

  /** @param {string} label */
  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** @param {Record<string, string>} values by label; for a file, its path */
  async fill(values) {
    for (const [label, value] of Object.entries(values)) {
      const field = this.field(label);
      if ((await field.getAttribute("type")) === "file") await field.setInputFiles(value);
      else if (await field.locator("option").count()) await field.selectOption({ label: value });
      else await field.fill(value);
    }
  }

  /** @param {string} name */
  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.control(name).click()]);
    const bytes = readFileSync(await download.path());
    this.received.push(bytes.toString("latin1"));
    return bytes;
  }

  async text() {
    return (await this.page.locator("main").innerText()).replace(/\s+/g, " ");
  }

  /** @param {(string | RegExp)[]} expected */
  async sees(...expected) {
    const text = await this.text();
    for (const one of expected) {
      assert(typeof one === "string" ? text.includes(one) : one.test(text), `no "${one}" in: ${text}`);
    }
  }

  /** @param {RegExp} expected */
  async reloadsUntil(expected) {
    await eventually(`${expected}`, async () => {
      await this.open(this.page.url());
      return expected.test(await this.text());
    });
  }

  /**
   * Does something that is to be refused.
   * @param {() => Promise<unknown>} action
   */
  async isRefused(action) {
    const [response] = await Promise.all([this.page.waitForResponse((it) => it.status() >= 400), action()]);
    assert(response.status() < 500);
    const place = this.problems.findIndex((problem) => REFUSED_PAGE.test(problem));
    if (place >= 0) this.problems.splice(place, 1);
  }

  /**
   * Sends a form, and expects an error that is tied to one field.
   * @param {string} button
   * @param {string} label
   * @param {RegExp} message
   */
  async getsError(button, label, message) {
    await this.isRefused(() => this.press(button));
    const id = await this.field(label).getAttribute("aria-describedby");
    assert.equal(await this.field(label).getAttribute("aria-invalid"), "true", await this.text());
    assert.match(await this.page.locator(`#${id}`).innerText(), message);
  }

  /**
   * Runs axe-core in light and dark, and checks that the page fits a phone. With SCREENSHOTS set to
   * a folder, it also leaves a picture of each there.
   * @param {string} name
   */
  async inspect(name) {
    const { page } = this;
    await page.evaluate(axe.source);
    for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
      await page.emulateMedia({ colorScheme });
      for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
        await page.setViewportSize(viewport);
        if (process.env.SCREENSHOTS) {
          const path = join(process.env.SCREENSHOTS, `${size}-${colorScheme}`, `${name}.png`);
          await page.screenshot({ path, fullPage: true, caret: "initial" });
        }
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        if (width > viewport.width) this.problems.push(`${name} is ${width} wide on a ${size}`);
        // Colours do not depend on the width, nor the layout on colours.
        if ((colorScheme === "dark") === (size === "phone")) await this.#audit(`${name}, ${colorScheme}`);
      }
    }
  }

  /** @param {string} what */
  async #audit(what) {
    const { violations } = /** @type {import("axe-core").AxeResults} */ (
      await this.page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")
    );
    this.problems.push(...violations.map(({ id, nodes }) => `${what}: ${id} at ${nodes[0].html}`));
  }

  assertNoProblems() {
    assert.deepEqual(this.problems.splice(0), []);
  }
}
