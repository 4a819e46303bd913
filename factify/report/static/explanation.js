// Links between words, jumps to passages, and the slider between two pictures.
// Listeners sit on the document, since the views are replaced whole.
(() => {
  function scrollTo(passage) {
    passage.closest(".passages").scrollTop = passage.offsetTop - 24;
  }

  function light(event) {
    for (const word of document.querySelectorAll(".why .linked")) word.classList.remove("linked");
    document.querySelector(".why.linking")?.classList.remove("linking");
    const source = event.target.closest?.(".why [data-links]");
    if (!source) return;
    const view = source.closest(".why");
    const box = view.querySelector(".document-words");
    view.classList.add("linking");
    source.dataset.links.split(" ").forEach((link, place) => {
      const [number, share] = link.split(":");
      const word = box.querySelector(`[data-word="${number}"]`);
      if (!word) return;
      word.classList.add("linked");
      word.style.setProperty("--share", share);
      const offset = word.offsetTop - box.scrollTop;
      if (place === 0 && (offset < 0 || offset > box.clientHeight - 24)) box.scrollTop = word.offsetTop - 60;
    });
  }
  document.addEventListener("pointerover", light);
  document.addEventListener("focusin", light);
  document.addEventListener("click", (event) => {
    const jump = event.target.closest?.(".why [data-jump]");
    if (jump) scrollTo(jump.closest(".why").querySelector(`[data-rank="${jump.dataset.jump}"]`));
  });
  document.addEventListener("input", ({ target }) => {
    target.closest(".compared")?.style.setProperty("--split", `${target.value}%`);
  });

  // A view opens at its best passage, unless that would hide an earlier one that fits too.
  const placed = new WeakSet();
  function place() {
    for (const box of document.querySelectorAll(".passages")) {
      const first = box.querySelector("[data-rank]");
      if (!first || placed.has(first) || !box.clientHeight) continue;
      placed.add(first);
      const best = box.querySelector(".decides") ?? box.querySelector('[data-rank="1"]') ?? first;
      const fits = best.offsetTop + best.offsetHeight - first.offsetTop < box.clientHeight - 24;
      if (!best.closest("table")) scrollTo(fits ? first : best);
    }
  }
  new MutationObserver(place).observe(document.documentElement, { childList: true, subtree: true });
  place();
})();
