// The Sources tab. The server decides at every request what this visitor may see.
(() => {
  const POLL_MS = 800;

  let root, timer, picture;
  let chosen = [];
  // What the list shows: a search, or else a page of the latest sources.
  let searched = null;
  let page = 0;
  let turns = 0;
  const hints = new Map();
  const find = (selector) => root.querySelector(selector);
  const field = (name) => find(`[name="${name}"]`);
  const ask = (action, values = {}) => factify.ask("sources", action, values);

  async function attempt(work) {
    try {
      await work();
    } catch (error) {
      factify.say(error.message, true);
    }
  }

  // With no text, the hint that was there at first comes back.
  function hint(selector, text) {
    if (!hints.has(selector)) hints.set(selector, find(selector).innerHTML);
    if (text) find(selector).textContent = text;
    else find(selector).innerHTML = hints.get(selector);
  }

  async function refresh() {
    const turn = ++turns;
    find("#sources-list").ariaBusy = true;
    try {
      const reply = await (searched ? ask("search", searched) : ask("browse", { page }));
      if (turn !== turns) return;
      page = reply.page ?? 0;
      find("#sources-about").innerHTML = reply.about;
      find("#sources-list").innerHTML = reply.listing;
      find("#sources-add").hidden = !reply.may_add;
    } catch (error) {
      if (turn === turns) find("#sources-list").replaceChildren(factify.make("p", { className: "notice error", textContent: error.message }));
    } finally {
      if (turn === turns) find("#sources-list").ariaBusy = false;
    }
  }

  async function search() {
    const claim = field("claim").value;
    searched = claim.trim() || picture ? { claim, picture } : null;
    await refresh();
    factify.reveal(find("#sources-list"));
  }

  async function searchByPicture(file) {
    picture = await factify.upload(file);
    hint("#sources-picture", `With the picture ${file.name}`);
    await search();
  }

  function choose(files) {
    chosen = [...files];
    hint("#sources-chosen", chosen.length > 1 ? `${chosen.length} files are chosen.` : chosen[0]?.name);
  }

  function follow({ active, status }, wasActive = false) {
    clearTimeout(timer);
    find("#sources-status").innerHTML = status;
    find('[data-do="add"]').disabled = active;
    find('[data-do="stop"]').disabled = !active;
    if (active) timer = setTimeout(attempt, POLL_MS, async () => follow(await ask("progress"), true));
    else if (wasActive) refresh();
  }

  const buttons = {
    async add(button) {
      button.disabled = true;
      try {
        const files = {};
        for (const [number, file] of chosen.entries()) {
          find("#sources-status").textContent = `Sending file ${number + 1} of ${chosen.length}…`;
          files[file.webkitRelativePath || file.name] = await factify.upload(file);
        }
        const links = field("links").value.split(/\s+/).filter(Boolean);
        const options = { fact_checks: JSON.parse(field("fact_checks").value), encoding: field("encoding").value };
        follow(await ask("add", { files, links, ...options }), true);
      } catch (error) {
        follow({ active: false, status: "" });
        throw error;
      }
      choose([]);
      field("links").value = "";
    },
    stop: async () => follow(await ask("stop"), true),
    async remove(button) {
      // A second click confirms, since a Space's frame may not open dialogs.
      if (!button.dataset.sure) {
        button.dataset.sure = "yes";
        button.textContent = "Remove for good?";
        return;
      }
      await ask("remove", { id: button.closest("li").dataset.id });
      factify.say("The source is removed.");
      await refresh();
    },
    async open(button) {
      factify.openInCheck((await ask("open", { ...searched, id: button.closest("li")?.dataset.id })).inputs);
    },
    turn(button) {
      page = Number(button.dataset.page);
      return refresh();
    },
    clear() {
      field("claim").value = "";
      picture = undefined;
      hint("#sources-picture");
      return search();
    },
  };

  function wire() {
    root.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-do]");
      if (button) attempt(() => buttons[button.dataset.do](button));
    });
    root.addEventListener("submit", (event) => {
      event.preventDefault();
      search();
    });
    field("claim").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      search();
    });
    const take = (target, [...files]) => {
      if (target.closest("#sources-add")) choose(files);
      else attempt(() => searchByPicture(files[0]));
    };
    root.addEventListener("change", ({ target }) => {
      if (!target.files?.length) return;
      take(target, target.files);
      target.value = "";
    });
    root.addEventListener("drop", ({ target, dataTransfer }) => dataTransfer.files.length && take(target, dataTransfer.files));
    root.addEventListener("paste", ({ target, clipboardData }) => clipboardData.files.length && take(target, clipboardData.files));
  }

  factify.enterSources = async () => {
    const found = await factify.whenPresent("#sources");
    if (found !== root) {
      root = found;
      wire();
    }
    await refresh();
    if (!find("#sources-add").hidden) attempt(async () => follow(await ask("progress")));
  };
})();
