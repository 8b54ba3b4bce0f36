"use strict";
// What every page shares. Text only ever enters the page as text nodes, so nothing in the data can become markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const SVG_TAGS = new Set(["svg", "g", "line", "circle", "ellipse", "rect", "path", "text", "image"]);

/** Builds an element: h("a.button", {href}, "text", child, [more]). `vars` sets CSS properties. */
function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const part of content.flat(Infinity)) {
    if (part === null || part === undefined || part === false || part === "") continue;
    if (part instanceof Node || typeof part !== "object") {
      element.append(part);
      continue;
    }
    for (const [name, value] of Object.entries(part)) {
      if (name === "vars") Object.entries(value).forEach(([key, each]) => element.style.setProperty(key, each));
      else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
    }
  }
  return element;
}

/** A header is its text, or [selector, content]. */
function table(selector, headers, rows) {
  const cell = (header) => (Array.isArray(header) ? h(`th.${header[0]}`, header[1]) : h("th", header));
  return h("div.scroll", h(selector, h("thead", h("tr", headers.filter((each) => each !== false).map(cell))), h("tbody", rows)));
}

const percent = (rate, digits = 1) => (rate === null ? "–" : `${(100 * rate).toFixed(digits)}%`);
const words = (name) => name.replaceAll("_", " ");
/** A long name, with places to break after its slashes and underscores. */
const breakable = (name) => name.split(/(?<=[/_])/).map((part) => [part, h("wbr")]);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;
const withQuery = (href, query) => `${href}?${new URLSearchParams(query)}`.replace(/\?$/, "");

const loading = new Map();
const arrivals = new Map();

/** Called by each data file. */
function receive(name, value) {
  arrivals.get(name)(value);
}

function load(name) {
  if (!loading.has(name)) {
    loading.set(name, new Promise((resolve, reject) => {
      arrivals.set(name, resolve);
      const src = `${document.body.dataset.files}/${name}.js`;
      document.head.append(h("script", { src, onerror: () => reject(new Error(`${src} is missing. Copy the whole folder.`)) }));
    }));
  }
  return loading.get(name);
}

/** Browsers may refuse storage to a page on disk. Then values last until the page closes. */
const storage = {
  kept: new Map(),
  works: true,
  get(key) {
    try {
      return JSON.parse(localStorage.getItem(`tieout:${key}`)) ?? this.kept.get(key);
    } catch {
      return this.kept.get(key);
    }
  },
  set(key, value) {
    this.kept.set(key, value);
    try {
      localStorage.setItem(`tieout:${key}`, JSON.stringify(value));
    } catch {
      this.works = false;
    }
  },
};

/** Saves text as a file in the browser's downloads. */
function download(name, type, text) {
  h("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

/** A click handler for an action that moves on, where the second half of a double click would hit the next item. */
const onSingleClick = (action) => (event) => event.detail <= 1 && action();

/** Links to the items before and after this one, which the arrow keys also follow. Both always take their room. */
function pager(keys, before, after) {
  const link = (target, text, ...names) => {
    if (!target) return h("span.button", { "aria-disabled": "true" }, text);
    names.forEach((name) => (keys[name] = () => (location.hash = target)));
    return h("a.button", { href: target }, text);
  };
  return h("span.pager", link(before, "← Previous", "ArrowLeft", "k"), link(after, "Next →", "ArrowRight", "j"));
}

/** Only these keys act again while they are held down. */
const REPEATING_KEYS = new Set(["ArrowLeft", "ArrowRight", "j", "k"]);

/** How far each address was scrolled. It outlasts a reload where the browser allows. */
const scrolls = {
  address: null,
  kept: new Map(),
  key: (hash) => `tieout:${location.pathname}${hash}`,
  remember() {
    this.kept.set(this.address, scrollY);
    try {
      sessionStorage.setItem(this.key(this.address), scrollY);
    } catch {
      // The map still has it.
    }
  },
  recall(hash) {
    try {
      return this.kept.get(hash) ?? Number(sessionStorage.getItem(this.key(hash)));
    } catch {
      return 0;
    }
  },
};

/** Gives the page that is shown another address, without a step for Back. */
function readdress(hash) {
  history.replaceState(history.state, "", hash);
  if (scrolls.address !== null) scrolls.address = location.hash;
}

/** Shows the current address again, where it is scrolled to. */
const refresh = () => dispatchEvent(new Event("hashchange"));

/** Shows what `route(parts, query, keys)` gives for each address. A page adds its shortcuts to `keys`. */
function start(links, route) {
  const main = document.querySelector("main");
  let keys = {};
  let latest = 0;
  async function show() {
    const turn = ++latest;
    if (scrolls.address !== null) scrolls.remember();
    scrolls.address = null;
    const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
    const ownKeys = (keys = {});
    let content;
    try {
      content = await route(path.split("/").filter(Boolean).map(decodeURIComponent), new URLSearchParams(query), ownKeys);
    } catch (error) {
      content = h("section.card.warnings", h("h1", "This page cannot be shown"), h("p", error.message));
    }
    const page = h("div", content);
    // A list is always found as it was left. Any other page is, after Back or a reload.
    const top = history.state?.seen || page.querySelector("table.items") ? scrolls.recall(location.hash) : 0;
    // Pictures have no height until they are decoded.
    if (top > 0) await Promise.allSettled([...page.querySelectorAll("img")].map((image) => image.decode()));
    if (turn !== latest) return;
    const current = links.findLast(([href]) => `#/${path}/`.startsWith(`${href}/`)) ?? links[0];
    document.querySelector("nav").replaceChildren(...links.map((link) => h("a", { href: link[0], "aria-current": link === current && "page" }, link[1])));
    main.replaceChildren(...page.childNodes);
    main.dataset.shown = path;
    main.focus({ preventScroll: true });
    scrollTo(0, top);
    history.replaceState({ seen: true }, "");
    scrolls.address = location.hash;
  }
  history.scrollRestoration = "manual";
  addEventListener("hashchange", show);
  addEventListener("pagehide", () => scrolls.address !== null && scrolls.remember());
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches?.("input, select") || !keys[event.key]) return;
    event.preventDefault();
    if (!event.repeat || REPEATING_KEYS.has(event.key)) keys[event.key]();
  });
  const root = document.documentElement;
  root.dataset.theme = storage.get("theme") ?? "";
  document.getElementById("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    storage.set("theme", (root.dataset.theme = dark ? "light" : "dark"));
  });
  show();
}

