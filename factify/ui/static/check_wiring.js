// Ties the Check tab's buttons, keys, drops and pastes to its form and its result.
(() => {
  const { form, result } = factify;
  const DRAFT = "factify-draft";
  const sideOf = (element) => element?.closest?.("[data-side]")?.dataset.side;

  async function attempt(work) {
    try {
      await work();
    } catch (error) {
      factify.say(error.message, true);
    }
  }

  function take(side, files) {
    factify.say("");
    attempt(() => form.take(side, [...files]));
  }

  async function loadExample(title, signal) {
    const inputs = await factify.ask("check_inputs", "example", { title }, signal);
    signal.throwIfAborted();
    form.fill(inputs);
  }

  const buttons = {
    check: () => result.check(),
    example: ({ value }) => result.check((signal) => loadExample(value, signal)),
    clear: () => (result.clear(), form.fill({})),
    readPicture: (button) => form.readPicture(sideOf(button)),
    removePicture: (button) => form.removePicture(sideOf(button)),
    chooseFiles: () => document.querySelector("#source-files").click(),
    open: ({ dataset }) => result.open(dataset.source ? Number(dataset.source) : null),
    save: ({ dataset }) => result.save(dataset.kind),
    send: () => result.send(),
  };

  // Another tab hands over a claim and its source.
  factify.openInCheck = (inputs) => {
    document.querySelector('[role="tab"][data-tab-id="check"]').click();
    result.check(() => form.fill(JSON.parse(inputs)));
  };

  function wire(root) {
    root.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-do]");
      if (button) attempt(() => buttons[button.dataset.do](button));
    });
    root.addEventListener("input", ({ target }) => target.closest("#inputs") && result.markIfOutOfDate());
    root.addEventListener("change", ({ target }) => {
      if (target.closest(".pickers")) result.pick(target);
      if (target.type !== "file") return;
      take(sideOf(target), target.files);
      target.value = "";
    });
    root.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(() => result.publish(event.submitter.value, Object.fromEntries(new FormData(event.target))));
    });
    root.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !event.target.closest("#inputs")) return;
      event.preventDefault();
      result.check();
    });
    root.addEventListener("drop", ({ target, dataTransfer: { files } }) => {
      if (!files.length) return;
      if (sideOf(target)) take(sideOf(target), files);
      else factify.say("Drop the file on the claim side or on the document side.", true);
    });

    let pointedAt;
    document.addEventListener("pointerover", ({ target }) => (pointedAt = sideOf(target)));
    document.addEventListener("paste", (event) => {
      const [side, { files, types }] = [sideOf(event.target) ?? pointedAt, event.clipboardData];
      // A word processor puts a picture of the copied text beside the text itself.
      if (!side || !files.length || types.includes("text/rtf")) return;
      event.preventDefault();
      take(side, files);
    });
  }

  // Signing in again loads the page anew, and so does Gradio when another tab loses its connection.
  function keepThroughForcedReloads() {
    const draft = sessionStorage.getItem(DRAFT);
    sessionStorage.removeItem(DRAFT);
    if (draft) form.restore(JSON.parse(draft));
    addEventListener("pagehide", () => {
      const forced = document.querySelector("#message a, .toast-body.error");
      if (forced) attempt(() => sessionStorage.setItem(DRAFT, JSON.stringify(form.snapshot())));
    });
  }

  factify.whenPresent("#checking").then((root) => {
    wire(root);
    // A frame on another site may be denied storage.
    try {
      keepThroughForcedReloads();
    } catch {}
  });
})();
