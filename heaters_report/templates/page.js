// What the page does: maths, the theme, previews, enlarged pictures, and signs on whatever scrolls.

const SMALLEST_FORMULA = 0.6; // of its natural size; a wider one scrolls
const SMALLEST_TABLE = 0.8;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

window.MathJax = {
  svg: { fontCache: "global" },
  options: { enableMenu: false }, // it offers renderers that it would have to download
  tex: { packages: { "[-]": ["noundefined", "noerrors"] } },
  startup: {
    elements: [".math"], // backslashes anywhere else are text
    pageReady: () => MathJax.startup.defaultPageReady().then(() => {
      for (const error of all("[data-mml-node=merror]")) {
        const maths = error.closest(".math");
        maths.replaceChildren(maths.nextElementSibling.content.cloneNode(true));
      }
      for (const formula of all(".math.display mjx-container > svg[width$=ex]")) {
        formula.style.minWidth = `${SMALLEST_FORMULA * parseFloat(formula.getAttribute("width"))}ex`;
      }
      for (const maths of all(".math.inline")) { // no line starts with the comma after a formula
        const text = maths.nextElementSibling?.nextSibling;
        if (/^[.,;:)]/.test(text?.data)) {
          text.splitText(1);
          maths.append(text);
        }
      }
      markWhatScrolls();
    }),
  },
};

function markWhatScrolls() {
  for (const sign of all(".more")) sign.remove();
  for (const table of all("main .scrolls > table")) {
    table.style.zoom = 1;
    const fitting = (table.parentNode.clientWidth - 4) / table.offsetWidth;
    if (fitting >= SMALLEST_TABLE && table.offsetWidth > table.parentNode.clientWidth) table.style.zoom = fitting;
  }
  const wide = all("main :is(.scrolls, .math.display, pre)").filter(box => box.scrollWidth > box.clientWidth + 2);
  for (const box of wide) {
    box.tabIndex = 0;
    box.insertAdjacentHTML("beforebegin", '<span class="more">Scroll sideways for the rest →</span>');
  }
}

// The reader's own choice lasts for the visit, and otherwise the system's holds.
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const setTheme = dark => { document.documentElement.dataset.theme = dark ? "dark" : "light"; };
darkSystem.addEventListener("change", () => setTheme(darkSystem.matches));
setTheme(darkSystem.matches);

const targetOf = link => document.getElementById(decodeURIComponent(link.hash.slice(1)));

function offerPreviews(box) {
  let closing;
  const close = () => { closing = setTimeout(() => { box.hidden = true; }, 150); };
  function open(link, target) {
    clearTimeout(closing);
    const copy = target.cloneNode(true);
    for (const part of [copy, ...all("[id]", copy)]) part.removeAttribute("id");
    box.replaceChildren(copy);
    box.hidden = false;
    const { top, bottom, left } = link.getClientRects()[0];
    const below = innerHeight - bottom > top;
    Object.assign(box.style, {
      left: `${Math.max(16, Math.min(left - 80, innerWidth - box.offsetWidth - 24))}px`,
      top: below ? `${bottom + 8}px` : "auto",
      bottom: below ? "auto" : `${innerHeight - top + 8}px`,
      maxHeight: `${(below ? innerHeight - bottom : top) - 24}px`,
    });
  }
  for (const link of all("main a[href^='#']")) {
    const target = targetOf(link);
    if (!target?.matches("figure, .table, .equation, .csl-entry")) continue;
    link.addEventListener("pointerenter", event => event.pointerType !== "touch" && open(link, target));
    link.addEventListener("focus", () => link.matches(":focus-visible") && open(link, target));
    for (const ending of ["pointerleave", "blur", "click"]) link.addEventListener(ending, close);
  }
  box.addEventListener("pointerenter", () => clearTimeout(closing));
  box.addEventListener("pointerleave", close);
  addEventListener("keydown", event => event.key === "Escape" && close());
}

function offerEnlargements(dialog) {
  for (const picture of all("main img:not(a img)")) {
    const enlarge = () => {
      const copy = Object.assign(new Image(), { src: picture.src, alt: picture.alt });
      copy.style.filter = getComputedStyle(picture).filter;
      copy.style.setProperty("--aspect", picture.naturalWidth / picture.naturalHeight);
      dialog.lastElementChild.replaceChildren(copy);
      dialog.showModal();
    };
    picture.tabIndex = 0;
    picture.addEventListener("click", enlarge);
    picture.addEventListener("keydown", event => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same key would press the dialog's button
      enlarge();
    });
  }
  dialog.addEventListener("click", () => dialog.close());
}

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  for (const link of all("main a[href^='#code-']")) {
    link.addEventListener("click", () => targetOf(link).closest("details")?.setAttribute("open", ""));
  }
  for (const line of all("code.sourceCode > span")) { // what wraps stays inside its block of Python
    line.style.setProperty("--hanging", `${line.textContent.match(/^ */)[0].length + 2}ch`);
  }
  offerPreviews(document.getElementById("preview"));
  offerEnlargements(document.getElementById("enlarged"));
  document.addEventListener("toggle", markWhatScrolls, true);
  addEventListener("resize", markWhatScrolls);
});
