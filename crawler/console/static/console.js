// Keyboard shortcuts, author and site autocompletion, and polling of the overview.

const ACTIVE_POLL_INTERVAL_MS = 1500;
const IDLE_POLL_INTERVAL_MS = 5000;

/** Return the lowercase key of `event`, or null if it has a modifier or targets a text field. */
export function getShortcutKey(event) {
  const isTextField = event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  return isTextField || event.ctrlKey || event.metaKey || event.altKey ? null : event.key.toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur();
  const key = getShortcutKey(event);
  const target = key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  // Ignore auto-repeat, which would confirm successive pages without review.
  if (!target || event.repeat) return;
  event.preventDefault();
  target.focus();
  if (target.matches("a, button, [type=radio]")) target.click();
  else target.select();
});

let debounceTimer;
document.addEventListener("input", ({ target }) => {
  const endpoint = target.matches("[data-authors]") ? "authors" : target.matches("[data-sites]") ? "sites" : null;
  if (!endpoint || !target.value.trim()) return;
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(async () => {
    const response = await fetch(`/api/${endpoint}?${new URLSearchParams({ q: target.value, limit: 8 })}`);
    const { items = [] } = await response.json();
    target.list.replaceChildren(...items.map(({ name }) => new Option(name)));
  }, 200);
});

// After Back, browsers restore what was typed last, which may not be the query of the displayed results.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  setTimeout(() => document.querySelectorAll("form[role=search]").forEach((form) => form.reset()));
});

// A region is replaced only if its version changes. One with form fields declares a version, to keep what was typed.
const getVersion = (region) => region.dataset.version ?? region.outerHTML;
const versionByRegionId = new Map(
  [...document.querySelectorAll("[data-live]")].map((region) => [region.id, getVersion(region)]),
);

function replaceRegion(oldRegion, newRegion) {
  const getControls = (region) => [...region.querySelectorAll("a, button")];
  const focusedIndex = getControls(oldRegion).indexOf(document.activeElement);
  oldRegion.replaceWith(newRegion);
  getControls(newRegion)[focusedIndex]?.focus({ preventScroll: true });
}

async function refreshRegions() {
  const response = await fetch(`/${location.search}`).catch(() => null);
  document.getElementById("offline").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const [id, version] of versionByRegionId) {
    const newRegion = page.getElementById(id);
    if (getVersion(newRegion) === version) continue;
    versionByRegionId.set(id, getVersion(newRegion));
    replaceRegion(document.getElementById(id), newRegion);
  }
}

async function pollOverview() {
  // The first interval is short, because a large database's statistics are refreshed only after a request.
  let intervalMs = ACTIVE_POLL_INTERVAL_MS;
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
    if (!document.hidden) await refreshRegions().catch(console.error);
    intervalMs = document.querySelector("[data-active=true]") ? ACTIVE_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS;
  }
}

if (versionByRegionId.size) pollOverview();
