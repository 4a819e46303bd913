// The Review tab: keys and clicks go to the server, and the page moves on only when it has answered.
(() => {
  // Nobody reads an item this fast, so a key within this time was meant for the one before.
  const SEEN_AFTER_MS = 250;
  const POLL_MS = 2000;
  // A tab that is left open must not hold its item for ever.
  const IDLE_MS = 5 * 60 * 1000;
  const DECISIONS = ["label", "accept", "skip", "flag"];
  const MOVES = [...DECISIONS, "undo", "next", "open"];

  let shown = { ticket: "", suggestion: "", id: "", at: 0 };
  let moving = null;
  let touchedAt = 0;
  let asked = 0;
  const lastHtml = {};
  const lastTurn = {};
  const root = () => document.querySelector("#review");
  const find = (selector) => root().querySelector(selector);
  const setting = (name) => find(`[data-setting="${name}"]`);
  const isOpen = () => Boolean(root()?.offsetParent);

  async function ask(action, values = {}) {
    const message = { action, order: setting("order").value, blind: setting("blind").checked, ...values };
    try {
      const response = await fetch(factify.url("gradio_api/run/review"), {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ data: [JSON.stringify(message)] }),
      });
      if (!response.ok) return { error: `The server answered with error ${response.status}; reload the page or try again.` };
      return JSON.parse((await response.json()).data[0]);
    } catch {
      return { error: "The server cannot be reached; try again when it is back." };
    }
  }

  // Answers can overtake each other, so each place on the page keeps that of the latest request.
  function takes(place, turn) {
    lastTurn[place] = Math.max(lastTurn[place] ?? 0, turn);
    return lastTurn[place] === turn;
  }

  function say(turn, text, isError) {
    if (!takes("said", turn) && !text) return;
    Object.assign(find("[data-said]"), { textContent: text, className: isError ? "said notice error" : "said" });
  }

  function fill(turn, reply) {
    for (const part of root().querySelectorAll("[data-part]")) {
      const name = part.dataset.part;
      if (!(name in reply && takes(name, turn))) continue;
      // Replacing a part that has not changed would take the focus from its buttons.
      if (reply[name] !== lastHtml[name] || name === "item") part.innerHTML = lastHtml[name] = reply[name];
    }
    if ("job" in reply && takes("job", turn)) find("[data-job]").textContent = reply.job;
  }

  function showItem(reply) {
    shown = { ticket: reply.ticket, suggestion: reply.suggestion, id: reply.id, at: performance.now() };
    for (const button of root().querySelectorAll(".choices button, .actions button")) {
      const { action, label } = button.dataset;
      const needsLabel = action === "accept" || action === "explain";
      button.disabled = action !== "undo" && !(needsLabel ? shown.suggestion : shown.ticket);
      button.classList.toggle("suggested", label === shown.suggestion);
    }
    fill(asked, { explanation: "" });
    find('[data-part="item"]').focus({ preventScroll: true });
  }

  function itemIsInView() {
    const { top, bottom } = find('[data-part="item"]').getBoundingClientRect();
    return bottom > 80 && top < innerHeight - 80;
  }

  async function act(action, values = {}) {
    const [decides, moves] = [DECISIONS.includes(action), MOVES.includes(action)];
    if (moves && moving) return;
    if (decides) {
      if (!shown.ticket || performance.now() - shown.at < SEEN_AFTER_MS) return;
      if (action === "accept") [action, values] = ["label", { label: shown.suggestion }];
      values = { ...values, ticket: shown.ticket, note: setting("note").value };
    }
    if (action === "explain") values = { item: shown.id };
    const [turn, answer] = [++asked, ask(action, values)];
    if (["explain", "export", "push"].includes(action)) say(turn, "Working…");
    if (moves) moving = answer;
    const reply = await answer;
    if (moves) moving = null;
    root().classList.toggle("refused", Boolean(reply.refused));
    if (reply.refused || (reply.error && action === "next")) {
      const refusal = Object.assign(document.createElement("p"), { className: "notice error", textContent: reply.error });
      shown.ticket = "";
      return find('[data-part="item"]').replaceChildren(refusal);
    }
    if (reply.error) return say(turn, decides ? `Not saved. ${reply.error}` : reply.error, true);
    if (action === "explain" && reply.explained !== shown.id) return;
    const movedOn = moves && reply.id !== shown.id;
    fill(turn, reply);
    say(turn, reply.warning ?? reply.message ?? "", Boolean(reply.warning));
    if (moves) showItem(reply);
    // A note that a stale page could not save stays, to be sent again.
    if ((decides || movedOn) && !reply.warning) setting("note").value = "";
    if (moves && !itemIsInView()) root().scrollIntoView();
    if (action === "explain") find('[data-part="explanation"]').scrollIntoView({ block: "nearest" });
    factify.download(reply.download);
  }

  function load(panel) {
    if (panel.open) act(panel.dataset.loads, { text: panel.querySelector("[type=search]")?.value });
  }

  // A move that is on its way was sent with the old settings.
  async function refresh() {
    await moving;
    act("next");
    load(find('[data-loads="search"]'));
  }

  document.addEventListener("keydown", (event) => {
    if (!isOpen() || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    touchedAt = Date.now();
    const key = event.key.toLowerCase();
    if (event.target.matches("input:not([type=checkbox]), textarea, select, [contenteditable]")) {
      if (event.target === setting("note") && ["escape", "enter"].includes(key)) find('[data-part="item"]').focus();
      return;
    }
    if (event.repeat || !itemIsInView() || (key === "enter" && event.target.closest("button, summary, a"))) return;
    // By position too, so that the keys work on any keyboard layout.
    const names = [key, event.code.replace(/^(Digit|Key)/, "").toLowerCase()];
    const buttons = [...root().querySelectorAll("[data-key]")];
    const button = names.map((name) => buttons.find((one) => one.dataset.key === name)).find(Boolean);
    if (key === "n") setting("note").focus();
    else if (button) button.click();
    else return;
    event.preventDefault();
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.("#review button[data-action]");
    if (!button || event.detail > 1) return;
    const { action, key, page, ...values } = button.dataset;
    act(action, page ? { ...values, page: Number(page) } : values);
  });
  document.addEventListener("submit", (event) => {
    if (!event.target.closest("#review")) return;
    event.preventDefault();
    act(event.target.dataset.action, { text: event.target.elements.text.value });
  });
  document.addEventListener("change", (event) => {
    if (!["order", "blind"].includes(event.target.dataset?.setting)) return;
    localStorage.setItem("factify-blind", setting("blind").checked ? "yes" : "");
    refresh();
  });
  document.addEventListener("toggle", (event) => event.target.dataset.loads && load(event.target), true);
  for (const name of ["pointermove", "wheel"]) document.addEventListener(name, () => (touchedAt = Date.now()), { passive: true });

  async function poll() {
    if (isOpen() && !document.hidden && !moving && !root().classList.contains("refused")) {
      fill(++asked, await ask("status", { ticket: Date.now() - touchedAt < IDLE_MS ? shown.ticket : "" }));
    }
    setTimeout(poll, POLL_MS);
  }
  poll();

  factify.review = {
    enter(tries = 100) {
      // Gradio builds a tab's content a moment after the tab is chosen.
      if (!isOpen()) return tries && setTimeout(() => factify.review.enter(tries - 1), 30);
      setting("blind").checked = Boolean(localStorage.getItem("factify-blind"));
      refresh();
    },
  };
})();
