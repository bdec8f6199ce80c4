// Everything here refines pages that work without it. The server renders all HTML; this script
// fetches a page and swaps part of it in.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

const form = $("#search");
const box = $("#q");

const announce = (text) => ($("#announcer").textContent = text);

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("main")) throw new Error(`Not one of our pages: ${response.status}`);
  return page;
}

// Results as you type

const TYPING_PAUSE_MS = 70;
let pause;
let request;
let shownUrl = location.pathname + location.search;
let typing = false; // One run of typing makes one entry in the history.

function searchUrl() {
  const fields = [...new FormData(form)].filter(([, value]) => value.trim());
  return fields.length ? `/search?${new URLSearchParams(fields)}` : "/search";
}

async function search() {
  request?.abort();
  request = new AbortController();
  const url = searchUrl();
  let page;
  try {
    page = await fetchPage(url, request.signal);
  } catch (error) {
    if (error.name !== "AbortError") $("#unreachable").hidden = false;
    return;
  }
  // The address changes first, so that the entry we leave keeps its title.
  history[typing ? "replaceState" : "pushState"](null, "", url);
  typing = true;
  shownUrl = url;
  document.title = page.title;
  document.body.className = page.body.className;
  $("main").replaceWith(page.querySelector("main"));
  $("#unreachable").hidden = true;
  $("nav [aria-current=page]")?.removeAttribute("aria-current");
  announce($("#summary")?.textContent ?? "");
}

function searchSoon(event) {
  clearTimeout(pause);
  if (!event?.isComposing) pause = setTimeout(search, TYPING_PAUSE_MS);
}

box?.addEventListener("input", searchSoon);
box?.addEventListener("compositionend", searchSoon);
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(pause);
  request?.abort();
  location[typing ? "replace" : "assign"](searchUrl());
});
addEventListener("popstate", () => {
  if (location.pathname + location.search !== shownUrl) location.reload();
});
addEventListener("pageshow", () => {
  // Going back, the browser restores what was last typed, which may not be this page's query.
  if (box && performance.getEntriesByType("navigation")[0]?.type !== "navigate" && !typing) {
    setTimeout(() => typing || (box.value = box.defaultValue));
  }
});

// The preview

function goToMatch(link) {
  const number = Number(new URL(link.href).searchParams.get("match"));
  const mark = $(`mark[data-match="${number}"]`);
  if (!mark) return false; // It is in another part of the document.
  $("#match")?.removeAttribute("id");
  mark.id = "match";
  mark.scrollIntoView({ block: "center" });
  history.replaceState(null, "", link.href);
  shownUrl = location.pathname + location.search;
  const total = Number($("#matches").dataset.total);
  $("#match-number").textContent = number.toLocaleString("en");
  for (const step of $$("[data-step]")) {
    const url = new URL(step.href);
    url.searchParams.set("match", ((number - 1 + Number(step.dataset.step) + total) % total) + 1);
    step.href = url;
  }
  return true;
}

for (const link of $$("[data-step]")) {
  link.addEventListener("click", (event) => goToMatch(link) && event.preventDefault());
}

// The keyboard

function moveAmongHits(step) {
  const stops = [box, ...$$(".hit h2 a")];
  const next = stops[Math.max(stops.indexOf(document.activeElement), 0) + step];
  next?.focus();
  return Boolean(next);
}

function acceptCompletion() {
  const first = $(".completions a");
  if (!first || box.selectionStart < box.value.length) return false;
  if (!first.textContent.startsWith(box.value.toLowerCase())) return false;
  box.value = first.textContent;
  searchSoon();
  return true;
}

function focusBox() {
  box?.focus();
  box?.select();
  return Boolean(box);
}

function press(selector) {
  const control = $(selector);
  control?.click();
  return Boolean(control);
}

const inHit = () => Boolean(document.activeElement.closest(".hit"));

// Each returns whether it used the key.
const boxKeys = { ArrowDown: () => moveAmongHits(1), ArrowRight: acceptCompletion };
const pageKeys = {
  "/": focusBox,
  Escape: () => inHit() && focusBox(),
  ArrowDown: () => inHit() && moveAmongHits(1),
  ArrowUp: () => inHit() && moveAmongHits(-1),
  j: () => moveAmongHits(1),
  k: () => moveAmongHits(-1),
  n: () => press('[data-step="1"]') || press("a[rel=next]"),
  p: () => press('[data-step="-1"]') || press("a[rel=prev]"),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const keys = event.target === box ? boxKeys : event.target.matches("input") ? {} : pageKeys;
  if (keys[event.key]?.()) event.preventDefault();
});

// Sources

const POLL_MS = { busy: 500, idle: 3000 };

async function followProgress() {
  try {
    const fresh = document.hidden ? null : (await fetchPage("/sources")).querySelector("#sources");
    const shown = $("#sources");
    if (fresh && fresh.outerHTML !== shown?.outerHTML && !shown?.matches(":active")) {
      const focused = document.activeElement.id;
      if (shown?.dataset.pace === "busy" && fresh.dataset.pace === "idle") announce("Finished.");
      shown?.replaceWith(fresh);
      document.getElementById(focused)?.focus({ preventScroll: true });
    }
    $("#unreachable").hidden = true;
  } catch {
    $("#unreachable").hidden = false;
  }
  if ($("#sources")) setTimeout(followProgress, POLL_MS[$("#sources").dataset.pace]);
}

if ($("#sources")) setTimeout(followProgress, POLL_MS.busy);

const address = $("#address");
address?.addEventListener("input", () => {
  address.setCustomValidity(address.validity.patternMismatch ? address.title : "");
});

// On a phone the filters start folded away.

const narrow = matchMedia("(max-width: 52rem)");
const foldFilters = () => $(".filters")?.toggleAttribute("open", !narrow.matches);
narrow.addEventListener("change", foldFilters);
new MutationObserver(foldFilters).observe(document.body, { childList: true });
foldFilters();
