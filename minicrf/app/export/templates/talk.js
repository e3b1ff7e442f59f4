// The page of tagged talk: filters that live in the address, a row in its context, and links to replies.
const FILTERS = ["search", "conversation", "speaker", "kind", "reply", "act", "confidence"].filter($); // not every model has kinds and links
const NEAR = 50; // shown rows on each side of the reader's place, which are laid out at once
const AT_ONCE = 2000; // rows to hide or show between two drawings of the page
const AROUND = 4; // neighbours on each side of a row, at first

// The filters read these objects, which is far quicker than asking the elements.
const sections = all(".conversation");
const lists = [];
const rows = [];
sections.forEach((section, conversation) => {
  for (const element of all("ol", section)) {
    const list = { element, conversation, shown: element.children.length, stale: new Set() };
    lists.push(list);
    for (const item of element.children) {
      const { speaker, act, group, confidence, reply } = item.dataset;
      const kinds = item.dataset.kinds?.split(" ") ?? (act ? ["none"] : []);
      const text = fold(item.children[1].textContent);
      item.at = rows.length;
      const isSpoken = item.children.length > 2; // a row with no text has no act and no button
      rows.push({ item, list, conversation, speaker, kinds, reply, act, group, confidence: +confidence, text, isSpoken, isShown: true });
    }
  }
});
const total = rows.filter((row) => row.isSpoken).length;
let shown = rows;

function filter() {
  const chosen = Object.fromEntries(FILTERS.map((id) => [id, $(id).value.trim()]));
  const { search, conversation, speaker, kind, reply, act, confidence } = chosen;
  const words = search && new RegExp(fold(search).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ +/g, " +"));
  const [field, name] = act.split(/:(.*)/s); // "act" or "group"
  const before = lists.map((list) => list.shown);
  for (const list of lists) list.shown = 0;
  shown = [];
  for (const row of rows) {
    const passes =
      (!conversation || row.conversation === +conversation) &&
      (!speaker || row.speaker === speaker) &&
      (!kind || row.kinds.includes(kind)) &&
      (!reply || row.reply === reply) &&
      (!act || row[field] === name) &&
      (!confidence || row.confidence < +confidence) &&
      (!words || words.test(row.text));
    if (passes !== row.isShown) row.list.stale.add(row);
    row.isShown = passes;
    if (passes) shown.push(row), row.list.shown++;
  }
  const used = new Set();
  lists.forEach((list, at) => {
    if (list.shown) used.add(list.conversation);
    if (list.shown === before[at]) return;
    list.element.hidden = !list.shown;
    list.element.style.setProperty("--rows", list.shown);
  });
  sections.forEach((section, at) => (section.hidden = !used.has(at)));
  describe();
  highlight(words);
}

// Hiding a row is slow. So the rows near the reader change first, and the others follow in turns.
let nextTurn;
function catchUp(most = AT_ONCE) {
  clearTimeout(nextTurn);
  const waiting = lists.filter((list) => list.shown && list.stale.size);
  for (const { element, stale } of waiting) {
    if (most <= 0 && !element.classList.contains("near")) continue;
    for (const row of stale) row.item.hidden = !row.isShown;
    most -= stale.size;
    stale.clear();
  }
  if (waiting.length) nextTurn = setTimeout(catchUp, 50);
}

// The counts of what is shown, and the filter in words, for paper.
function describe() {
  const counts = new Map();
  for (const { group, item } of shown) {
    if (group === undefined) continue;
    if (!counts.has(group)) counts.set(group, { group, count: 0, colour: item.className });
    counts.get(group).count++;
  }
  const groups = [...counts.values()].sort((a, b) => b.count - a.count);
  const size = shown.filter((row) => row.isSpoken).length;
  const active = FILTERS.map($).filter((field) => field.value.trim());
  const inWords = (field) => `${field.id} “${field.selectedOptions?.[0].text ?? field.value}”`;
  $("shown").textContent = `Showing ${number(size)} of ${number(total)}`;
  $("tally").replaceChildren(
    ...groups.slice(0, 10).map((each) => make("span", { className: `key ${each.colour}` }, `${each.group} ${number(each.count)}`)),
  );
  $("printed-filter").textContent = `Filtered by ${active.map(inWords).join(", ")}. ${$("shown").textContent} utterances.`;
  $("clear").hidden = $("printed-filter").hidden = !active.length;
  $("nothing").hidden = shown.length > 0;
}

function highlight(words) {
  const ranges = [];
  for (const row of words ? shown.slice(0, 300) : []) {
    const node = row.item.children[1].firstChild;
    const { index, 0: found } = words.exec(row.text);
    const span = { startContainer: node, endContainer: node, startOffset: index, endOffset: index + found.length };
    if (node?.length === row.text.length) ranges.push(new StaticRange(span));
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}

// Lays out the shown rows round row `at`, and returns the first of them from there on.
function near(at) {
  const next = shown.findIndex((row) => row.item.at >= at);
  const middle = next < 0 ? shown.length - 1 : next;
  const wanted = new Set(shown.slice(Math.max(middle - NEAR, 0), middle + NEAR).map((row) => row.list));
  for (const list of lists) list.element.classList.toggle("near", wanted.has(list));
  catchUp();
  return shown[middle]?.item;
}

const underBar = () => $("status").getBoundingClientRect().bottom;

// The row that the reader is at: the marked one if it is on the screen, or else the top one.
function place() {
  const top = underBar();
  const marked = document.querySelector("#talk [aria-current]:not([hidden])");
  const box = marked?.getBoundingClientRect();
  if (box?.height && box.bottom > top && box.top < innerHeight) return marked;
  if ($("talk").getBoundingClientRect().top > top) return null; // not yet scrolled into the talk
  const below = [4, 20, 60, 120].map((gap) => document.elementFromPoint(innerWidth / 2, top + gap)?.closest("li"));
  return below.find(Boolean);
}

function mark(item) {
  for (const old of all("#talk [aria-current]")) old.removeAttribute("aria-current");
  item?.setAttribute("aria-current", "true");
}

// Marks a row, and brings it to the middle of the screen with the focus on it.
function goToRow(item) {
  mark(item);
  item.scrollIntoView({ block: "center" });
  item.querySelector(".context")?.focus({ preventScroll: true });
}

// The reader's place goes in the history, for a reload. It is a row, since far rows' heights are only guessed.
function rememberPlace() {
  if (dialog.open) return;
  const item = labeller.open ? rows[current].item : place();
  const where = labeller.open ? { row: item.at } : { row: item?.at, top: item?.getBoundingClientRect().top, scrollY };
  history.replaceState({ ...history.state, where }, "");
}

function address(item) {
  const state = FILTERS.map((id) => [id, $(id).value]).filter(([, value]) => value);
  return `#${new URLSearchParams(item ? [...state, ["row", item.at + 1]] : state)}`;
}

function filterAndKeepPlace() {
  const item = place();
  const top = item?.getBoundingClientRect().top;
  filter();
  const next = near(item?.at ?? 0);
  if (item && next) scrollBy(0, next.getBoundingClientRect().top - top);
  $("back").hidden = true;
  history.replaceState(null, "", address());
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of FILTERS.map($)) {
    field.value = state.get(field.id) ?? "";
    if (field.selectedIndex < 0) field.value = ""; // a link to another version of the page
  }
  filter();
  const { row, top, scrollY } = history.state?.where ?? (state.has("row") ? { row: state.get("row") - 1 || 0 } : {});
  const item = near(row ?? 0);
  $("back").hidden = !history.state?.isFromFilter;
  if (row === undefined || !item) scrollTo(0, scrollY ?? window.scrollY);
  else if (top === undefined) goToRow(item);
  else scrollBy(0, item.getBoundingClientRect().top - top);
}

// Copies of the rows round row `at`, whatever the filters, as far as its conversation goes.
function copiesAround(at, before, after) {
  const around = rows.slice(Math.max(at - before, 0), at + after + 1).filter((row) => row.conversation === rows[at].conversation);
  const copies = around.map((row) => Object.assign(row.item.cloneNode(true), { hidden: false }));
  for (const copy of copies) copy.removeAttribute("id");
  return copies;
}

// Goes to the row at `hash` in the whole talk. The browser's Back returns to `item`, with the filters.
function leaveFor(hash, item) {
  dialog.close();
  history.replaceState(null, "", address(item));
  history.pushState({ isFromFilter: !$("clear").hidden }, "", hash);
  followAddress();
}

function showContext(item, opener) {
  const { conversation } = rows[item.at];
  const list = make("ol", { className: "talk" });
  let reach = 0;
  const widen = () => {
    reach += AROUND;
    list.replaceChildren(...copiesAround(item.at, reach, reach));
  };
  const readOn = () => leaveFor(`#row=${item.at + 1}`, item);
  mark(item);
  widen();
  const buttons = [make("button", { onclick: widen }, "More context"), make("button", { onclick: readOn }, "Read on from here")];
  if (hasCodes(item.at)) buttons.push(make("button", { onclick: () => (dialog.close(), labelFrom(item)) }, "Label this row"));
  openDialog(sections[conversation].firstElementChild.textContent, opener, list, make("p", {}, ...buttons));
}

$("filters").addEventListener("input", filterAndKeepPlace);
$("filters").addEventListener("change", () => address() === (location.hash || "#") || filterAndKeepPlace());
$("filters").addEventListener("submit", (event) => event.preventDefault());
$("clear").addEventListener("click", () => {
  $("filters").reset();
  filterAndKeepPlace();
  (place()?.querySelector(".context") ?? $("search")).focus({ preventScroll: true }); // the button has gone
});
$("back").addEventListener("click", () => history.back());
$("talk").addEventListener("click", ({ target }) => target.matches(".context") && showContext(target.closest("li"), target));
document.addEventListener("click", (event) => {
  const link = event.target.closest(".reply a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leaveFor(link.hash, link.closest("#talk li") ?? document.querySelector("#talk [aria-current]"));
});
addEventListener("popstate", followAddress);
addEventListener("beforeprint", () => catchUp(Infinity));
addEventListener("beforeunload", rememberPlace);
let settling;
addEventListener("scroll", () => (clearTimeout(settling), (settling = setTimeout(rememberPlace, 400))));

// A browser takes what lies under the sticky bar to be in sight, and would leave the focus there.
$("talk").addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible")) return;
  const hidden = () => underBar() + 4 - (target.closest("li") ?? target).getBoundingClientRect().top;
  if (hidden() > 0) scrollBy(0, -hidden());
  if (target.getBoundingClientRect().bottom > innerHeight) target.scrollIntoView({ block: "nearest" });
});

// The arrow keys go from row to row, and "/" goes to the search.
addEventListener("keydown", (event) => {
  const item = event.target.closest("#talk li");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (item && step) {
    const spoken = shown.filter((row) => row.isSpoken);
    spoken[spoken.indexOf(rows[item.at]) + step]?.item.querySelector(".context").focus();
    event.preventDefault();
  } else if (event.key === "/" && !document.querySelector("dialog[open]") && !event.target.closest("#filters")) {
    $("search").focus();
    event.preventDefault();
  }
});

{% include "talk-labelling.js" %}

for (const each of all("#bar, .needs-script")) each.hidden = false;
history.scrollRestoration = "manual";
followAddress();
