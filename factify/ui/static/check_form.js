// The Check tab's inputs: two boxes of text, two pictures, and the files that were opened.
factify.form = (() => {
  const SIDES = ["claim", "document"];
  const ONLY_LINKS = /^https?:\/\/\S+(\s+https?:\/\/\S+)*$/;
  const SAMPLE = 30;

  // What is on its way to the server. A newer request for a place replaces the older one.
  const pending = new Map();
  const find = (selector) => document.querySelector(`#checking ${selector}`);
  const box = (side) => find(`#${side} textarea`);
  const ask = (action, values) => factify.ask("check_inputs", action, values);
  const nameOf = (source) => source?.title || source?.url;
  const blank = () => ({ pictures: {}, read: { claim: "", document: "" }, leftOut: [], whole: "", opened: null, others: [] });
  // Each picture is {path, preview}. `opened` is the source in the document box, and `others` are the rest.
  let state = blank();

  function chip(text, label, onclick) {
    return factify.make("button", { type: "button", textContent: text, ariaLabel: label, onclick });
  }

  function drawPicture(side) {
    const [holder, picture] = [find(`#${side}-image`), state.pictures[side]];
    holder.querySelector("img")?.remove();
    if (picture) holder.querySelector("label").append(factify.make("img", { src: picture.preview, alt: `The ${side}'s picture` }));
    holder.querySelector(".remove").hidden = !picture;
  }

  function drawChips(selector, title, chips) {
    find(selector).replaceChildren(title, ...chips);
    find(selector).hidden = !chips.length;
  }

  function draw() {
    SIDES.forEach(drawPicture);
    const leftOut = state.leftOut.map((text, place) => chip(`+ ${text}`, `Put back: ${text}`, () => putBack(place)));
    if (leftOut.length > 1) leftOut.unshift(chip("Put all back", null, putAllBack));
    drawChips("#left-out", "Left out of the post:", leftOut);
    const sources = [state.opened, ...state.others].filter(nameOf);
    const names = sources.map((source) => chip(`${nameOf(source)} ×`, `Remove ${nameOf(source)}`, () => removeSource(source)));
    const besidesText = !nameOf(state.opened) && box("document").value.trim();
    drawChips("#source-names", besidesText ? "Besides this text:" : sources.length > 1 ? "Sources:" : "Source:", names);
    find("#inputs").dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Runs `work`, and gives its result to `use` unless something newer was asked for in the same place.
  async function latest(place, work, use) {
    const side = find(`[data-side="${place.split(" ")[0]}"]`);
    const done = work.then((result) => pending.get(place) === done && use(result));
    pending.set(place, done);
    side.setAttribute("aria-busy", "true");
    try {
      await done;
    } finally {
      if (pending.get(place) === done) pending.delete(place);
      if (![...pending.keys()].some((other) => other.startsWith(side.dataset.side))) side.removeAttribute("aria-busy");
      draw();
    }
  }

  // Takes the last picture's text out of the box, also where it was corrected since. Other text stays.
  function dropReadText(side) {
    const [typed, read] = [box(side).value, state.read[side]];
    const [typedWords, readWords] = [typed, read].map((text) => text.split(/\s+/));
    const shared = typedWords.filter((word) => readWords.includes(word)).length;
    state.read[side] = "";
    if (side === "claim") state.leftOut = [];
    if (read && typed.includes(read)) box(side).value = typed.replace(read, "").trim();
    else if (read && shared > Math.max(typedWords.length, readWords.length) / 2) box(side).value = "";
    return box(side).value !== typed;
  }

  function addReadText(side, text) {
    dropReadText(side);
    if (!box(side).value.includes(text)) box(side).value = `${box(side).value.trim()}\n${text}`.trim();
    state.read[side] = text;
  }

  function putBack(place) {
    const [text] = state.leftOut.splice(place, 1);
    const { read } = state;
    const longer = `${read.claim}\n${text}`;
    box("claim").value = box("claim").value.includes(read.claim) ? box("claim").value.replace(read.claim, () => longer) : `${box("claim").value}\n${text}`;
    read.claim = longer;
    draw();
  }

  function putAllBack() {
    addReadText("claim", state.whole);
    draw();
  }

  async function readPicture(side) {
    const picture = state.pictures[side];
    return latest(`${side} text`, ask("read_picture", { side, path: picture?.path ?? "" }), (reply) => {
      if (picture !== state.pictures[side]) return;
      addReadText(side, reply.text);
      if (side === "claim") Object.assign(state, { leftOut: reply.left_out, whole: reply.whole });
    });
  }

  async function setPicture(side, file) {
    let hadText = false;
    const sent = factify.upload(file).then((path) => ask("preview", { side, path }));
    await latest(`${side} picture`, sent, (picture) => {
      state.pictures[side] = picture;
      hadText = dropReadText(side);
    });
    if (hadText) await readPicture(side);
  }

  function removePicture(side) {
    delete state.pictures[side];
    pending.delete(`${side} picture`);
    draw();
  }

  function putInBox(source) {
    // The picture that came with the last source goes with it. One that the user added stays.
    if (state.opened?.picture?.path === state.pictures.document?.path) state.pictures.document = source?.picture;
    box("document").value = source?.document ?? "";
    box("document").scrollTop = 0;
    state.opened = source && { ...source, document: box("document").value };
  }

  // One source goes into the box, where it can be read and cut down. Several are listed under it.
  function addSources({ sources, notes }) {
    if (sources.length === 1 && !state.others.length) putInBox(sources[0]);
    else state.others = [...state.others.filter((old) => !sources.some(({ document }) => document === old.document)), ...sources];
    if (notes.length) factify.say(notes.join(" "), true);
  }

  function removeSource(source) {
    if (source === state.opened) putInBox(null);
    state.others = state.others.filter((other) => other !== source);
    draw();
  }

  function openFiles(files) {
    const sent = Promise.all(files.map(factify.upload)).then((paths) => ask("open_files", { paths }));
    return latest("document files", sent, addSources);
  }

  async function take(side, files) {
    const isPicture = (file) => file.type.startsWith("image/") || /\.(hei[cf]|tiff?|avif)$/i.test(file.name);
    const [pictures, sources] = [files.filter(isPicture), files.filter((file) => !isPicture(file))];
    if (sources.length && side === "claim") {
      throw new Error(`The claim side takes a picture, and "${sources[0].name}" is not one. If it is the source, drop it on the document side.`);
    }
    if (pictures.length > 1) throw new Error(`The ${side} side takes one picture; add one at a time.`);
    await Promise.all([pictures.length && setPicture(side, pictures[0]), sources.length && openFiles(sources)]);
  }

  // Finishes what was started, then fetches links and reads a screenshot that stands for the claim.
  async function prepare() {
    while (pending.size) await Promise.all(pending.values());
    const typed = box("document").value;
    if (ONLY_LINKS.test(typed.trim())) {
      await latest("document files", ask("open_links", { links: typed.trim().split(/\s+/) }), (reply) => {
        if (box("document").value !== typed) return;
        box("document").value = "";
        addSources(reply);
      });
    }
    if (box("claim").value.trim() || !state.pictures.claim) return;
    // With no source, a picture that has no words is still looked for in the library.
    await readPicture("claim").catch((error) => {
      if (!error.isRefusal || values().sources.length) throw error;
    });
  }

  function values() {
    const { opened, others, pictures } = state;
    const sent = (source) => ({ ...source, picture: source.picture?.path ?? "" });
    const typed = { ...opened, id: opened?.id || "the document", document: box("document").value, picture: pictures.document };
    if (nameOf(opened) && typed.document !== opened.document) typed.title = `${nameOf(opened)} (edited)`;
    const sources = typed.document.trim() || typed.picture ? [typed, ...others] : others;
    return { claim: box("claim").value, picture: pictures.claim?.path ?? "", sources: sources.map(sent) };
  }

  function fill({ claim = "", picture, source }) {
    pending.clear();
    state = blank();
    box("claim").value = claim;
    state.pictures.claim = picture;
    putInBox(source);
    draw();
  }

  // Text that has replaced all of a file's text no longer comes from that file.
  document.addEventListener("input", ({ target }) => {
    if (!state.opened || target !== box("document")) return;
    const samples = [0, 0.4, 0.8].map((share) => target.value.substr(target.value.length * share, SAMPLE));
    if (samples.some((sample) => sample.length > 3 && state.opened.document.includes(sample))) return;
    state.opened = null;
    draw();
  });

  const snapshot = () => ({ state, texts: SIDES.map((side) => box(side).value) });

  function restore(saved) {
    state = saved.state;
    SIDES.forEach((side, place) => (box(side).value = saved.texts[place]));
    draw();
  }

  return { take, readPicture, removePicture, prepare, values, fill, snapshot, restore };
})();
