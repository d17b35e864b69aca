// The inspector's form, whose Python side is `panels/form.py`, and additions to viser's controls.
//
// Invariant: typed text stays in the browser, as a draft, until all drafts are sent in one message.
// viser's own inputs send each keystroke through a throttle that drops some, and the values that
// the server shows overwrite what is being typed.
{
  let shown = { subject: null, values: {} }; // The latest from the server.
  let editing = null; // The input whose text must stand still, because the user has entered it.

  const inputs = () => [...document.querySelectorAll(".tumble-form input")];
  const isDraft = (input) => input.classList.contains("draft");
  const inForm = (node) => Boolean(node?.closest?.(".tumble-form"));

  function fill() {
    for (const input of inputs()) {
      const value = shown.values[input.name];
      input.parentElement.hidden = value === undefined;
      if (input !== editing && !isDraft(input) && input.value !== value) input.value = value ?? "";
    }
    for (const form of document.querySelectorAll(".tumble-form")) {
      form.hidden = shown.subject === null;
    }
  }

  function forgetDrafts() {
    editing = null;
    for (const input of inputs()) input.classList.remove("draft");
  }

  // The server replaces this element whenever a value changes.
  customElements.define(
    "tumble-values",
    class extends HTMLElement {
      connectedCallback() {
        const latest = JSON.parse(this.dataset.json);
        if (latest.subject !== shown.subject) forgetDrafts();
        shown = latest;
        fill();
      }
    },
  );

  const on = (type, handler) =>
    document.addEventListener(type, (event) => inForm(event.target) && handler(event));
  on("focusin", (event) => (editing = event.target));
  on("input", (event) => event.target.classList.add("draft"));
  on("keydown", (event) => event.key === "Escape" && event.target.blur());
  // Safari gives a button no focus, so pressing Apply would count as leaving the form.
  on("mousedown", (event) => event.target.matches("button") && event.preventDefault());
  on("focusout", (event) => {
    const isInAnotherWindow = document.activeElement === event.target;
    if (inForm(event.relatedTarget) || isInAnotherWindow) return;
    forgetDrafts();
    fill();
  });
  on("submit", (event) => {
    event.preventDefault();
    const drafts = inputs().filter(isDraft).map((input) => [input.name, input.value]);
    const value = JSON.stringify({ subject: shown.subject, values: Object.fromEntries(drafts) });
    const uuid = event.target.dataset.channel;
    window.__viserMutable.sendMessage({ type: "GuiUpdateMessage", uuid, updates: { value } });
    forgetDrafts();
  });

  // All of viser's controls share one throttle, which keeps only the last message until its timer
  // fires. On a busy page that is late, so it would lose clicks. Only drags are left to wait for it.
  const THROTTLE = 50; // ms
  const nativeTimeout = window.setTimeout.bind(window);
  window.setTimeout = (work, delay, ...rest) => {
    const isThrottle = delay === THROTTLE && ["click", "input"].includes(window.event?.type);
    return isThrottle ? queueMicrotask(work) : nativeTimeout(work, delay, ...rest);
  };

  // viser labels some inputs by an id that it does not give them, which leaves them with no name.
  new MutationObserver(() => {
    for (const label of document.querySelectorAll("label[for]")) {
      if (label.control) continue;
      const input = label.closest(".mantine-Flex-root")?.querySelector("input:not([type=hidden])");
      input?.setAttribute("aria-label", label.textContent);
    }
  }).observe(document.documentElement, { childList: true, subtree: true });

  const time = Object.assign(document.createElement("div"), { className: "tumble-time" });
  tumble.showTime = (text) => {
    time.textContent = text;
    if (!time.isConnected) document.body.append(time);
  };

  tumble.openTab = (name) => {
    const tabs = [...document.querySelectorAll("[role=tab]")];
    const tab = tabs.find((each) => each.textContent === name);
    tab?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    tab?.scrollIntoView({ block: "nearest" });
  };
}
