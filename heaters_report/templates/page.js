// What the page does: the theme, the way back, previews, enlarged pictures, and signs on whatever scrolls.

const SMALLEST_TABLE = 0.8; // of its natural size; a wider one scrolls
const PAPER_WIDTH = 740; // pixels of the screen's table that fit on paper, whose type is smaller
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function markWhatScrolls() {
  for (const sign of all(".more")) sign.remove();
  for (const table of all("main .scrolls > table")) {
    table.style.zoom = 1;
    table.style.setProperty("--on-paper", Math.min(1, PAPER_WIDTH / table.offsetWidth));
    const fitting = (table.parentNode.clientWidth - 4) / table.offsetWidth;
    if (fitting >= SMALLEST_TABLE && table.offsetWidth > table.parentNode.clientWidth) table.style.zoom = fitting;
  }
  const wide = all("main :is(.scrolls, .math.display, pre)").filter(box => box.scrollWidth > box.clientWidth + 2);
  for (const box of wide) {
    box.tabIndex = 0;
    box.insertAdjacentHTML("beforebegin", '<span class="more">Scroll sideways for the rest →</span>');
  }
}

// The reader's own choice lasts, and until there is one the system's holds.
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
let chosenTheme;

function showTheme(choice) {
  chosenTheme = choice ?? chosenTheme;
  try {
    if (choice) localStorage.setItem("heaters-theme", choice);
    chosenTheme = localStorage.getItem("heaters-theme");
  } catch {} // where storage is forbidden, the choice lasts for the visit
  document.documentElement.dataset.theme = chosenTheme ?? (darkSystem.matches ? "dark" : "light");
  // Firefox gives each file a storage of its own, so a link to another paper carries the choice.
  for (const link of all("a[href*='.html']:not([download])")) {
    if (chosenTheme && link.protocol === "file:") link.search = `theme=${chosenTheme}`;
  }
}

const carriedTheme = location.search.match(/^\?theme=(dark|light)$/)?.[1];
if (carriedTheme) history.replaceState(null, "", location.href.replace(location.search, ""));
showTheme(carriedTheme);
darkSystem.addEventListener("change", () => showTheme());
for (const event of ["pageshow", "storage"]) addEventListener(event, () => showTheme());
addEventListener("click", event => { // also while a long page still loads
  if (event.target.id === "theme") showTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
});

// The browser goes back to a number of pixels, which is another place once a fold above it has opened.
function offerTheWayBack() {
  const landmarks = all("main :is(a, p, figure, summary, h1, h2, .table):not(details *)");
  const notePlace = event => {
    const link = event.target.closest("a[href]:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const inView = part => part.getBoundingClientRect().top >= 0;
    const index = landmarks.includes(link) ? landmarks.indexOf(link) : landmarks.findIndex(inView);
    const place = index < 0 ? null : { index, top: landmarks[index].getBoundingClientRect().top };
    // A link to the present address would leave no step to go back to.
    history.replaceState({ place }, "", link.href === location.href ? link.href.split("#")[0] : location.href);
  };
  addEventListener("click", notePlace, true); // before the link opens a fold
  function goBack() {
    const place = history.state?.place;
    if (!place) return;
    history.replaceState(null, "");
    // After the browser's own scrolling.
    requestAnimationFrame(() => scrollBy(0, landmarks[place.index].getBoundingClientRect().top - place.top));
  }
  for (const event of ["popstate", "pageshow"]) addEventListener(event, goBack);
}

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
    if (!target?.matches("figure, .table, .equation, .csl-entry, .footnotes li")) continue;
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
      history.pushState({ enlarged: true }, ""); // so that Back closes it, and goes no further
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
  dialog.addEventListener("close", () => history.state?.enlarged && history.back());
  addEventListener("popstate", () => dialog.close());
}

addEventListener("DOMContentLoaded", () => {
  for (const link of all("nav a")) link.addEventListener("click", () => link.closest(":popover-open")?.hidePopover());
  offerTheWayBack();
  for (const link of all("main a[href^='#code-']")) {
    link.addEventListener("click", () => targetOf(link).closest("details")?.setAttribute("open", ""));
  }
  for (const line of all("code.sourceCode > span")) { // what wraps stays inside its block of Python
    line.style.setProperty("--hanging", `${line.textContent.match(/^ */)[0].length + 2}ch`);
  }
  offerPreviews(document.getElementById("preview"));
  offerEnlargements(document.getElementById("enlarged"));
  document.addEventListener("toggle", markWhatScrolls, true);
  for (const event of ["load", "resize"]) addEventListener(event, markWhatScrolls);
});
