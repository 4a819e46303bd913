// The Review tab: keys and clicks go to the server, and the page moves on only when it has answered.
(() => {
  // Nobody reads an item this fast, so a key within this time was meant for the one before.
  const SEEN_AFTER_MS = 250;
  const POLL_MS = 2000;
  // A tab that is left open must not hold its item for ever.
  const IDLE_MS = 5 * 60 * 1000;
  // Less of an item than this is not enough to judge it by.
  const VISIBLE_PX = 80;
  const DECISIONS = ["label", "accept", "skip", "flag"];
  const MOVES = [...DECISIONS, "undo", "next", "open"];

  let shown = { ticket: "", suggestion: "", id: "", at: 0 };
  let moving = null;
  let touchedAt = 0;
  let asked = 0;
  let searched = {};
  let counts = "";
  let deskIsInView = true;
  let choosingByKeys = false;
  const lastHtml = {};
  const lastTurn = {};
  const root = () => document.querySelector("#review");
  const find = (selector) => root().querySelector(selector);
  const part = (name) => find(`[data-part="${name}"]`);
  const setting = (name) => find(`[data-setting="${name}"]`);
  const isOpen = () => Boolean(root()?.offsetParent);

  async function ask(action, values = {}) {
    const message = { action, order: setting("order").value, blind: setting("blind").checked, ...values };
    try {
      const answer = await factify.post("run/review", [JSON.stringify(message)]);
      return JSON.parse(JSON.parse(answer).data[0]);
    } catch (error) {
      return { error: error.message };
    }
  }

  // Answers can overtake each other, so each place on the page keeps that of the latest request.
  function takes(place, turn) {
    lastTurn[place] = Math.max(lastTurn[place] ?? 0, turn);
    return lastTurn[place] === turn;
  }

  // Under the buttons; and where those are off screen, also where the reviewer is looking.
  async function say(turn, text, isError = false) {
    if (!takes("said", turn) && !text) return;
    const line = Object.assign(find("[data-said]"), { textContent: text, className: isError ? "said notice error" : "said" });
    const band = await factify.visibleBand();
    const { top, bottom } = line.getBoundingClientRect();
    if (line.textContent === text) factify.say(top < band.top || bottom > band.bottom ? text : "", isError);
  }

  function fill(turn, reply) {
    for (const element of root().querySelectorAll("[data-part]")) {
      const name = element.dataset.part;
      if (!(name in reply && takes(name, turn))) continue;
      // Replacing a part that has not changed would take the focus from its buttons.
      if (reply[name] !== lastHtml[name] || element.closest(".desk")) element.innerHTML = lastHtml[name] = reply[name];
    }
    if ("job" in reply && takes("job", turn)) find("[data-job]").textContent = reply.job;
    if ("counts" in reply && takes("counts", turn) && reply.counts !== counts) {
      counts = reply.counts;
      refreshLists();
    }
  }

  // However often it is called while it runs, `work` runs once more at most.
  function oneAtATime(work) {
    let [running, again] = [false, false];
    return async () => {
      again = true;
      if (running) return;
      running = true;
      while (again) {
        again = false;
        await work();
      }
      running = false;
    };
  }

  const refreshLists = oneAtATime(async () => {
    for (const [action, values] of [["search", searched], ["overview", {}]]) {
      if (find(`[data-loads="${action}"]`).open) fill(++asked, await ask(action, values));
    }
  });

  // The model is asked only about an item that the reviewer stays on.
  const fetchReason = oneAtATime(async () => {
    const item = shown;
    await new Promise((resolve) => setTimeout(resolve, SEEN_AFTER_MS));
    if (item !== shown || !item.lacksReason) return;
    const { claim, reason, error } = await ask("reason", { item: item.id });
    if (item === shown && !error) fill(asked, { claim, reason });
  });

  async function showItem(reply, action) {
    const { ticket, suggestion, id, lacksReason } = reply;
    shown = { ticket, suggestion, id, lacksReason, at: performance.now() };
    for (const button of root().querySelectorAll(".choices button, .actions button")) {
      const needs = { undo: true, explain: suggestion, accept: ticket && suggestion };
      button.disabled = !(needs[button.dataset.action] ?? ticket);
      button.classList.toggle("suggested", button.dataset.label === suggestion);
    }
    part("explanation").replaceChildren();
    // Keys that are meant for the Order list or a text box must not become decisions.
    const isTyping = choosingByKeys || document.activeElement?.matches("input[type=text], input[type=search]");
    if (action !== "next" || !isTyping) part("item").focus({ preventScroll: true });
    if (lacksReason) fetchReason();
    const band = await factify.visibleBand();
    const { top } = part("item").getBoundingClientRect();
    if (action !== "next" && (top < band.top || top > band.bottom - VISIBLE_PX)) root().scrollIntoView();
  }

  function refuse(message) {
    shown = { ticket: "", suggestion: "", id: "", at: 0 };
    part("item").replaceChildren(factify.make("p", { className: "notice error", textContent: message }));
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
    if (action === "search") searched = values;
    const [turn, answer] = [++asked, ask(action, values)];
    if (["explain", "export", "push"].includes(action)) say(turn, "Working…");
    if (moves) moving = answer;
    const reply = await answer;
    if (moves) moving = null;
    root().classList.toggle("refused", Boolean(reply.refused));
    if (reply.refused) return refuse(reply.error);
    if (reply.error && action === "next") return refuse(reply.error);
    if (reply.error) return say(turn, decides ? `Not saved. ${reply.error}` : reply.error, true);
    if (action === "explain" && reply.about !== shown.id) return;
    // A note that a stale page could not save stays, to be sent again.
    const noteIsSpent = moves && (decides || reply.id !== shown.id) && !reply.warning;
    if (noteIsSpent || reply.note) setting("note").value = reply.note ?? "";
    fill(turn, reply);
    if (moves) await showItem(reply, action);
    if (moves) refreshLists();
    if (action === "explain") part("explanation").scrollIntoView({ block: "nearest" });
    say(turn, reply.warning ?? reply.message ?? "", Boolean(reply.warning));
    factify.download(reply.download);
  }

  // A move that is on its way was sent with the old settings.
  async function refresh() {
    await moving;
    act("next");
  }

  function leaveField(event) {
    const isOurs = event.target === setting("note") || event.target === setting("order");
    if (event.target === setting("order")) choosingByKeys = true;
    if (!isOurs || !["Escape", "Enter"].includes(event.key)) return;
    event.preventDefault();
    choosingByKeys = false;
    part("item").focus({ preventScroll: true });
  }

  document.addEventListener("keydown", (event) => {
    if (!isOpen() || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    touchedAt = Date.now();
    const key = event.key.toLowerCase();
    if (event.target.matches("input:not([type=checkbox]), textarea, select, [contenteditable]")) return leaveField(event);
    if (event.repeat || !deskIsInView || (key === "enter" && event.target.closest("button, summary, a, input"))) return;
    // By position too, so that the keys work on any keyboard layout.
    const names = [key, event.code.replace(/^(Digit|Key)/, "").toLowerCase()];
    const buttons = [...root().querySelectorAll("[data-key]")];
    const button = names.map((name) => buttons.find((one) => one.dataset.key === name)).find(Boolean);
    if (names.includes("n") && !button) setting("note").focus();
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
    if (!event.target.closest?.("#review") || !["order", "blind"].includes(event.target.dataset.setting)) return;
    localStorage.setItem("factify-blind", setting("blind").checked ? "yes" : "");
    refresh();
  });
  document.addEventListener("toggle", ({ target }) => {
    if (!target.matches("#review [data-loads][open]")) return;
    act(target.dataset.loads, { text: target.querySelector("[type=search]")?.value });
  }, true);
  document.addEventListener("pointerdown", () => (choosingByKeys = false));
  for (const name of ["pointermove", "wheel"]) document.addEventListener(name, () => (touchedAt = Date.now()), { passive: true });

  // The desk is the item with its buttons and its explanation. An observer also knows what a Space's frame shows.
  const watcher = new IntersectionObserver(
    (entries) => (deskIsInView = entries.at(-1).intersectionRect.height >= VISIBLE_PX),
    { threshold: Array.from({ length: 101 }, (_, step) => step / 100) },
  );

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
      watcher.observe(find(".desk"));
      setting("blind").checked = Boolean(localStorage.getItem("factify-blind"));
      refresh();
    },
  };
})();
