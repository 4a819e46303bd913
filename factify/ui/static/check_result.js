// The Check tab's answer. It belongs to the inputs that made it, and only the latest request may change it.
factify.result = (() => {
  const EFFECT = { raw: false, layer: 0, head: 0 };

  // The server keeps the check under `token`. `source` is the number of the source that is open, if one is.
  let shown = null;
  let request = new AbortController();
  let welcome, rated;
  const find = (selector) => document.querySelector(`#checking ${selector}`);
  const notice = (textContent, kind = "") => factify.make("p", { textContent, className: `notice ${kind}`, role: kind ? "alert" : "status" });

  function supersede() {
    request.abort();
    request = new AbortController();
    return request.signal;
  }

  async function ask(action, values, signal) {
    const reply = await factify.ask("check_answers", action, values, signal);
    signal?.throwIfAborted();
    return reply;
  }

  function equal(one, other) {
    if (typeof one !== "object") return one === other;
    const names = Object.keys(one);
    return names.length === Object.keys(other).length && names.every((name) => equal(one[name], other[name]));
  }

  function markIfOutOfDate() {
    const outOfDate = Boolean(shown) && !equal(shown.inputs, factify.form.values());
    document.querySelector("#checking").classList.toggle("out-of-date", outOfDate);
    find("#out-of-date").hidden = !outOfDate;
    find("#keep").disabled = outOfDate || find("#answer").hasAttribute("aria-busy");
  }

  function show(content) {
    welcome ??= find("#verdict").innerHTML;
    if (typeof content === "string") find("#verdict").innerHTML = content;
    else find("#verdict").replaceChildren(content);
    find("#explanation").replaceChildren();
    find("#answer").removeAttribute("aria-busy");
    find("#keep").hidden = !shown?.token;
    find("#send").hidden = shown?.source === null;
    markIfOutOfDate();
  }

  function present(reply) {
    Object.assign(shown, { source: reply.source, html: reply.verdict, heat: EFFECT });
    show(reply.verdict);
    factify.reveal(find("#answer"));
    if (reply.source === null) return;
    find("#explanation").replaceChildren(notice("Working out the explanation…"));
    explain(EFFECT);
  }

  // `fillIn` may first load the inputs, such as an example's.
  async function check(fillIn) {
    const signal = supersede();
    find("#answer").setAttribute("aria-busy", "true");
    markIfOutOfDate();
    factify.say("");
    try {
      await fillIn?.(signal);
      await factify.form.prepare();
      signal.throwIfAborted();
      const inputs = factify.form.values();
      const reply = await ask("check", inputs, signal);
      // A rating written for one claim must not go out with another.
      if (rated !== inputs.claim) for (const name of ["rating", "note", "url"]) find("#publish form").elements[name].value = "";
      rated = inputs.claim;
      shown = { inputs, token: reply.token };
      present(reply);
    } catch (error) {
      if (signal.aborted) return;
      shown = null;
      show(notice(error.message, "error"));
      factify.reveal(find("#answer"));
    }
  }

  async function open(source) {
    if (find("#answer").hasAttribute("aria-busy")) return;
    const signal = supersede();
    try {
      present(await ask("open", { token: shown.token, source }, signal));
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  // A redraw leaves the pickers alone, since one of them may be open.
  function redraw(html) {
    const fresh = factify.make("div", { innerHTML: html });
    if (!find(".why")) return find("#explanation").replaceChildren(...fresh.children);
    for (const part of fresh.querySelectorAll("[data-redrawn]")) find(`[data-redrawn="${part.dataset.redrawn}"]`).replaceWith(part);
  }

  async function explain(heat) {
    if (find("#answer").hasAttribute("aria-busy")) return;
    const signal = supersede();
    find(".why")?.setAttribute("aria-busy", "true");
    try {
      const reply = await ask("explain", { token: shown.token, source: shown.source, heat }, signal);
      // Only the explanation tells whether a photo was changed.
      if (reply.verdict !== shown.html) find("#verdict").innerHTML = shown.html = reply.verdict;
      shown.heat = heat;
      redraw(reply.explanation);
    } catch (error) {
      if (signal.aborted) return;
      if (!find(".why")) find("#explanation").replaceChildren(notice(error.message, "error"));
      factify.say(error.message, true);
    }
    find(".why")?.removeAttribute("aria-busy");
    showPicked(shown.heat);
  }

  const picker = (name) => find(`.pickers [name="${name}"]`);

  function showPicked({ raw, layer, head }) {
    if (picker("heat")) [picker("heat").value, picker("layer").value, picker("head").value] = [raw ? "raw" : "effect", layer, head];
  }

  function pick(changed) {
    const raw = changed.name !== "heat" || changed.value === "raw";
    const heat = raw ? { raw, layer: Number(picker("layer").value), head: Number(picker("head").value) } : EFFECT;
    showPicked(heat);
    return explain(heat);
  }

  async function keep(action, values) {
    const reply = await ask(action, { token: shown.token, ...values });
    factify.download(reply.download);
    if (reply.message) factify.say(reply.message);
  }

  function clear() {
    supersede();
    shown = null;
    show(welcome ?? find("#verdict").innerHTML);
  }

  return {
    check,
    open,
    pick,
    clear,
    markIfOutOfDate,
    save: (kind) => keep("save", { kind, source: shown.source, heat: shown.heat }),
    send: () => keep("send", { source: shown.source }),
    publish: (kind, ruling) => keep("publish", { kind, ruling }),
  };
})();
