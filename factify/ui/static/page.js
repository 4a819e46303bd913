// The Check tab's conveniences: downloads, dropped files, pasted pictures and Ctrl+Enter.
window.factify = {
  download(address) {
    if (address) Object.assign(document.createElement("a"), { href: factify.url(address), download: "" }).click();
  },
  url: (path) => location.pathname.replace(/\/?$/, "/") + path,
  awaitVerdict: () => document.querySelector("#answer")?.setAttribute("aria-busy", "true"),
  showVerdict() {
    const answer = document.querySelector("#answer");
    answer.removeAttribute("aria-busy");
    const { top } = answer.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) answer.scrollIntoView({ behavior: "smooth" });
  },
};

(() => {
  function handTo(input, file) {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  // A picture goes to its side's picture box, and any other file to the document's reader.
  function take(event, file, side) {
    const isPicture = file.type.startsWith("image/") || /\.hei[cf]$/i.test(file.name);
    const box = side.querySelector("#claim-image, #document-image");
    const input = isPicture ? box.querySelector("input[type=file]") : side.querySelector("#source")?.previousElementSibling;
    if (!input) return;
    event.preventDefault();
    event.stopPropagation();
    handTo(input, file);
  }

  let pointedAt = null;
  document.addEventListener("pointerover", (event) => (pointedAt = event.target.closest?.(".side")));
  document.addEventListener("dragover", (event) => {
    if (event.target.closest?.(".side") && event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    const [side, file] = [event.target.closest?.(".side"), event.dataTransfer.files[0]];
    if (side && file) take(event, file, side);
  }, true);
  document.addEventListener("paste", (event) => {
    const [side, file] = [event.target.closest?.(".side") ?? pointedAt, event.clipboardData.files[0]];
    // A word processor puts a picture of the copied text beside the text itself.
    if (side && file && !event.clipboardData.types.includes("text/rtf")) take(event, file, side);
  }, true);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.closest?.("#inputs")) {
      document.querySelector("#check").click();
    }
  });
})();
