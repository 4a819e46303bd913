// The Batch tab. All that it shows belongs to one job, which it forgets as soon as another file is chosen.
(() => {
  const POLL_MS = 700;
  const KEPT = "factify-batch";
  const ALL_ROWS = { only: "", search: "", order: "table", page: 0 };

  let root, file, timer;
  let listing = { ...ALL_ROWS };
  // The token is empty while the file is on its way. An answer for any other job than this one is dropped.
  let job = null;
  let looks = 0;
  const shown = new Map();
  const find = (selector) => root.querySelector(selector);
  const askState = (action, values = {}) => factify.ask("batch_state", action, { token: job.token, ...values });
  const askFiles = (action, values = {}) => factify.ask("batch_files", action, { token: job.token, ...values });

  // So that a reload, or signing in again, finds the job. A frame on another site may be denied storage.
  function storage() {
    try {
      return window.sessionStorage;
    } catch {
      return null;
    }
  }

  function fill(selector, html) {
    const part = find(selector);
    if (shown.get(selector) === html) return;
    shown.set(selector, html);
    const focused = part.contains(document.activeElement) && document.activeElement.dataset;
    part.innerHTML = html;
    const isSame = ({ dataset }) => ["do", "kind", "place"].every((name) => dataset[name] === focused[name]);
    if (focused) [...part.querySelectorAll("button")].find(isSame)?.focus({ preventScroll: true });
  }

  function show({ status = "", table = "", active = false }) {
    fill("#batch-status", status);
    fill("#batch-table", table);
    find(".results").hidden = !table;
    find('[data-do="start"]').disabled = active;
    find('[data-do="cancel"]').disabled = !active;
  }

  function showNotice(text, { isError = false, active = false } = {}) {
    const notice = factify.make("p", { textContent: text, className: isError ? "notice error" : "notice" });
    show({ status: notice.outerHTML, active });
    factify.reveal(find("#batch-status"));
  }

  function forget() {
    if (job?.token) askState("forget").catch(() => {});
    job = null;
    storage()?.removeItem(KEPT);
    listing = { ...ALL_ROWS };
    for (const name of ["search", "order"]) find(`[name="${name}"]`).value = listing[name];
    show({});
  }

  async function look() {
    const [asked, turn] = [job, ++looks];
    const isCurrent = () => asked === job && turn === looks;
    clearTimeout(timer);
    if (!job?.token) return;
    try {
      const state = await askState("look", { listing });
      if (!isCurrent()) return;
      if (job.isCutOff) factify.say("");
      job.isCutOff = false;
      show(state);
      if (state.active) timer = setTimeout(look, POLL_MS);
    } catch (error) {
      if (!isCurrent()) return;
      if (error.isRefusal) {
        forget();
        return showNotice(error.message, { isError: true });
      }
      // The batch goes on without us, so keep asking.
      if (!job.isCutOff) factify.say(error.message, true);
      job.isCutOff = true;
      timer = setTimeout(look, 3 * POLL_MS);
    }
  }

  async function start() {
    if (!file) return factify.say("No table is chosen; add one first.", true);
    forget();
    factify.say("");
    const started = (job = { token: "" });
    const options = { text_only: find('[name="text_only"]').checked, encoding: find('[name="encoding"]').value };
    showNotice(`Reading ${file.name}…`, { active: true });
    try {
      const path = await factify.upload(file);
      if (job !== started) return;
      const { token } = await factify.ask("batch_files", "start", { path, ...options });
      if (job !== started) return await factify.ask("batch_state", "forget", { token });
      job.token = token;
      storage()?.setItem(KEPT, token);
      await look();
    } catch (error) {
      if (job !== started) return;
      job = null;
      showNotice(error.message, { isError: true });
    }
  }

  async function cancel() {
    if (!job?.token) {
      forget();
      return showNotice("Cancelled.");
    }
    await askState("cancel");
    await look();
  }

  function choose(chosen) {
    if (!chosen) return;
    // An encoding that was picked for the last file would garble this one.
    if (file && file.name !== chosen.name) find('[name="encoding"]').value = "";
    forget();
    file = chosen;
    Object.assign(find(".file-preview"), { textContent: file.name, hidden: false });
  }

  function list(changes) {
    listing = { ...listing, page: 0, ...changes };
    return look();
  }

  const buttons = {
    start,
    cancel,
    resume: () => askState("resume").then(look),
    only: ({ kind }) => list({ only: kind }),
    page: ({ page }) => list({ page: Number(page) }).then(() => factify.reveal(find(".results"))),
    save: async ({ kind }) => factify.download((await askFiles("save", { kind })).download),
    open: async ({ place }) => factify.openInCheck((await askFiles("open", { place: Number(place) })).inputs),
    async send() {
      factify.say("Sending…");
      factify.say((await askFiles("send")).message);
    },
  };

  async function press(button) {
    try {
      await buttons[button.dataset.do](button.dataset);
    } catch (error) {
      factify.say(error.message, true);
    }
  }

  factify.whenPresent("#batch").then((element) => {
    root = element;
    root.addEventListener("click", ({ target }) => target.closest("[data-do]") && press(target.closest("[data-do]")));
    root.addEventListener("input", ({ target }) => target.name in ALL_ROWS && list({ [target.name]: target.value }));
    root.addEventListener("drop", ({ dataTransfer }) => choose(dataTransfer.files[0]));
    find("#batch-upload input").addEventListener("change", ({ target }) => {
      choose(target.files[0]);
      // Choosing the same file again, after mending it, must count as a change.
      target.value = "";
    });
    const token = storage()?.getItem(KEPT);
    job = token ? { token } : null;
    look();
  });
})();
