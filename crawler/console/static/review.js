// The review form: block relabelling and author rows.

import { getShortcutKey } from "./console.js";

const LABELS = ["main", "byline", "comment", "boilerplate"];
const INDEX_DELTA_BY_KEY = { j: 1, k: -1, arrowdown: 1, arrowup: -1 };

const form = document.getElementById("review-form");
const blockList = document.getElementById("blocks");
const authors = document.getElementById("authors");
const blocks = [...blockList.querySelectorAll("button")];
let currentIndex = Math.max(0, blocks.findIndex((block) => block.dataset.label !== "boilerplate"));
// A form that the server rejected is redisplayed with its unsaved values.
let hasUnsavedChanges = "unsaved" in form.dataset;

// Roving tabindex: only one block is in the tab order, so that Tab reaches the form without visiting every block.
function focusBlock(index) {
  if (!blocks[index]) return;
  blocks[currentIndex].tabIndex = -1;
  currentIndex = index;
  blocks[currentIndex].tabIndex = 0;
  blocks[currentIndex].focus();
}

function setBlockLabels(selectedBlocks, label) {
  for (const block of selectedBlocks) {
    block.dataset.label = label;
    block.classList.toggle("changed", label !== block.dataset.originalLabel);
  }
  const changedBlocks = blocks.filter(({ dataset }) => dataset.label !== dataset.originalLabel);
  form.elements.blocks.value = changedBlocks.map(({ dataset }) => `${dataset.label} ${dataset.xpath}`).join("\n");
  hasUnsavedChanges = true;
}

blockList.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
blockList.addEventListener("click", (event) => {
  const index = blocks.indexOf(event.target.closest("button"));
  if (index < 0) return;
  if (event.shiftKey) {
    const range = blocks.slice(Math.min(currentIndex, index), Math.max(currentIndex, index) + 1);
    setBlockLabels(range, blocks[currentIndex].dataset.label);
  } else if (!event.detail || getSelection().isCollapsed || event.detail > 1) {
    // A drag that selects text does not count as a click.
    setBlockLabels([blocks[index]], LABELS[(LABELS.indexOf(blocks[index].dataset.label) + 1) % LABELS.length]);
    getSelection().removeAllRanges();
  }
  focusBlock(index);
});

document.addEventListener("keydown", (event) => {
  const key = getShortcutKey(event);
  const isInBlockList = blockList.contains(event.target);
  if (Object.hasOwn(INDEX_DELTA_BY_KEY, key) && (isInBlockList || !key.startsWith("arrow"))) {
    event.preventDefault();
    focusBlock(currentIndex + (isInBlockList ? INDEX_DELTA_BY_KEY[key] : 0));
  } else if (isInBlockList && LABELS[key - 1] && blocks[currentIndex]) {
    setBlockLabels([blocks[currentIndex]], LABELS[key - 1]);
  }
});

form.elements.title.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("input", () => {
  hasUnsavedChanges = true;
  const lastRow = authors.lastElementChild;
  if (!lastRow.firstElementChild.value) return;
  const row = lastRow.cloneNode(true);
  row.firstElementChild.value = "";
  authors.append(row);
});
document.addEventListener("submit", () => (hasUnsavedChanges = false));
addEventListener("beforeunload", (event) => hasUnsavedChanges && event.preventDefault());

authors.querySelector("input").dataset.key = "a";
if (blocks.length) {
  blocks[currentIndex].tabIndex = 0;
  // Scroll to the first content block, because navigation blocks can fill several screens.
  blockList.scrollTop = blocks[currentIndex].offsetTop - blockList.clientHeight / 4;
}
