// Optional extras: every page works without this script.

/** How long a button says "Copied", in milliseconds. */
const COPIED_FOR = 2000;
/** How long a sent form ignores further clicks, in milliseconds. A download never leaves the page. */
const BUSY_FOR = 3000;

/**
 * Keeps the dashboard current. The server sends each part's HTML, named by the part's id.
 * @param {HTMLElement} indicator
 */
function followLive(indicator) {
  /** @type {EventSource | undefined} */
  let source;

  /** @type {(words: string, tone: string) => void} */
  const show = (words, tone) => {
    indicator.textContent = words;
    indicator.className = `dot ${tone}`;
    indicator.hidden = false;
  };

  const connect = () => {
    const events = new EventSource("/live");
    events.addEventListener("open", () => show("Live", "good"));
    events.addEventListener("error", () => {
      const gaveUp = events.readyState === EventSource.CLOSED;
      show(gaveUp ? "Not live: reload the page" : "Reconnecting", "warn");
    });
    events.addEventListener("logged-out", () => {
      events.close();
      location.assign("/login");
    });
    for (const part of document.querySelectorAll(".live-part")) {
      let shown = "";
      events.addEventListener(part.id, ({ data }) => {
        // Replacing a part would take the keyboard's focus out of it.
        if (data !== shown && !part.contains(document.activeElement)) {
          part.innerHTML = shown = data;
        }
      });
    }
    return events;
  };

  // Browsers allow six connections per server, so a hidden tab closes its stream.
  const followVisibility = () => {
    source?.close();
    source = document.hidden ? undefined : connect();
  };
  document.addEventListener("visibilitychange", followVisibility);
  followVisibility();
}

/** @param {HTMLButtonElement} button */
function offerCopy(button) {
  const text = button.parentElement?.querySelector("pre")?.textContent ?? "";
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.textContent = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Not allowed",
    );
    setTimeout(() => (button.textContent = "Copy"), COPIED_FOR);
  });
}

/**
 * Adds "select all" to a list with bulk actions, and counts what is selected.
 * @param {HTMLFormElement} form
 */
function trackSelection(form) {
  const all = form.querySelector("thead input");
  const tally = form.querySelector("[data-tally]");
  if (!(all instanceof HTMLInputElement) || !tally) return;
  const boxes = [...form.querySelectorAll("input")].filter((box) => box !== all);
  const prompt = tally.textContent;

  const update = () => {
    const count = boxes.filter((box) => box.checked).length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    tally.textContent = count > 0 ? `${count} selected` : prompt;
    for (const button of form.querySelectorAll("button")) button.disabled = count === 0;
  };
  all.hidden = false;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  form.addEventListener("change", update);
  addEventListener("pageshow", update);
}

/**
 * A double click must not issue two tokens, or move a rule twice.
 * @param {HTMLFormElement} form
 */
function sendOnce(form) {
  form.addEventListener("submit", (event) => {
    if (form.hasAttribute("aria-busy")) event.preventDefault();
    form.setAttribute("aria-busy", "true");
    setTimeout(() => form.removeAttribute("aria-busy"), BUSY_FOR);
  });
}

const indicator = document.getElementById("live");
if (indicator) followLive(indicator);

for (const button of document.querySelectorAll("button")) {
  if ("copy" in button.dataset && navigator.clipboard) offerCopy(button);
}
for (const form of document.forms) {
  if ("bulk" in form.dataset) trackSelection(form);
  if (form.getAttribute("method") === "post") sendOnce(form);
}
