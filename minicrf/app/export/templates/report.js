// The report: each count leads to its utterances. `talk.columns` has a list for each thing known of them.
// A copy that was saved without the talk has none, and none of the marks that lead to it.
const talk = JSON.parse($("utterances")?.textContent ?? "{}");
const { columns } = talk;
const AT_ONCE = 20;

// A query such as "group=1,2&condition=!0" asks for either of two groups, in any condition but one.
function matching(query) {
  let found = columns.text.map((_, at) => at);
  for (const [name, values] of new URLSearchParams(query)) {
    const codes = new Set(values.replace("!", "").split(",").map(Number));
    const isWanted = !values.startsWith("!");
    found = found.filter((at) => codes.has(columns[name][at]) === isWanted);
  }
  return found;
}

function row(at, isFound) {
  const act = talk.acts[columns.act[at]];
  const confidence = columns.confidence[at];
  const isDoubtful = columns.doubtful[at];
  const name = act.hasMeaning ? make("button", { className: "term", ariaExpanded: false }, act.name) : act.name;
  const label = talk.codes[columns.label?.[at]];
  const notes = [talk.kinds[columns.kinds[at]], label ? `people: ${label}` : isDoubtful && "doubtful"];
  const note = notes.filter(Boolean).join("; ");
  const item = make(
    "li",
    { className: `c${act.colour}`, ariaCurrent: isFound ? "true" : null },
    make("span", { className: "who" }, make("b", { dir: "auto" }, talk.speakers[columns.speaker[at]])),
    make("p", { dir: "auto" }, columns.text[at]),
    make("span", { className: "act" }, name, note && make("small", {}, note)),
    make("span", { className: isDoubtful ? "confidence unsure" : "confidence" }, confidence < 0 ? "" : `${confidence}%`),
  );
  item.dataset.act = act.label;
  return item;
}

// Whether the page holds all the talk from one utterance to another. A large study's page holds only some.
const isBeside = (at, other) =>
  columns.conversation[other] === columns.conversation[at] && columns.position[other] - columns.position[at] === other - at;

// Some marked utterances of one conversation, each among its neighbours. What lies between them is shown if it is short.
function passage(marked, firstReach) {
  const [at, list] = [marked[0], make("ol", { className: "talk" })];
  const show = (reach) => {
    const shown = new Set();
    marked.forEach((own, n) => {
      const until = marked[n + 1] - own <= 12 ? marked[n + 1] : own;
      for (let other = own - reach; other <= Math.max(own + reach, until); other++) if (isBeside(own, other)) shown.add(other);
    });
    const rows = [...shown].sort((a, b) => a - b);
    list.replaceChildren(...rows.map((each) => row(each, marked.includes(each))));
    rows.forEach((each, n) => list.children[n].classList.toggle("after-gap", n > 0 && columns.position[each] - columns.position[rows[n - 1]] > 1));
    more.onclick = () => show(reach + 4);
  };
  const more = make("button", { className: "link" }, "More context");
  show(firstReach);
  const where = `${talk.conversations[columns.conversation[at]]}, utterance ${number(columns.position[at] + 1)}`;
  return make("div", {}, make("h3", {}, make("span", { dir: "auto" }, where), more), list);
}

function withAnswer(at) {
  const answer = at + columns.to_answer[at];
  return answer !== at && isBeside(at, answer) ? [at, answer] : [at];
}

// The utterances of one query, a few at a time. A corrected `count` is an estimate, and need not be their number.
function listing(find, count) {
  const found = matching(find);
  const passages = make("div", { className: "passages" });
  const more = make("button", {}, "Show more");
  more.onclick = () => {
    const added = found.slice(passages.children.length).slice(0, AT_ONCE).map((at) => passage(find.includes("answerer") ? withAnswer(at) : [at], 1));
    passages.append(...added);
    more.hidden = passages.children.length === found.length;
    if (dialog.open) added[0].querySelector("button").focus();
  };
  more.onclick();
  const doubtful = found.filter((at) => columns.doubtful[at]).length;
  let note = plural(count, "utterance");
  if (find.includes("code")) note = `About ${note}, by the check. Here are ${number(found.length)} that people or the model coded so`;
  else if (found.length < count) note = `This page holds ${number(found.length)} of the ${note}`;
  note += doubtful ? `, ${number(doubtful)} of them doubtful.` : ".";
  return [make("p", { className: "found faint" }, note), passages, make("p", {}, more)];
}

// A difference has two sides, which stand apart, each under its name.
function showUtterances(opener) {
  const { find, count, about, sides } = opener.dataset;
  if (!sides) return openDialog(about, opener, ...listing(find, +count));
  const side = ([name, find, count]) =>
    make("details", { className: "side", open: true }, make("summary", { dir: "auto" }, name), ...listing(find, count));
  openDialog(about, opener, make("div", { className: "sides" }, ...JSON.parse(sides).map(side)));
}

// A quoted question or action gives the numbers of its utterances in the whole talk.
function showExchange(opener) {
  const marked = opener.dataset.exchange.split(",").map((at) => (talk.held ? talk.held.indexOf(+at) : +at));
  openDialog("The exchange", opener, passage(marked.filter((at) => at >= 0), 2));
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-find], [data-exchange]");
  if (opener) (opener.dataset.exchange ? showExchange : showUtterances)(opener);
});

// The mark that lies next in a direction: the nearest of those in line with this one, if any is.
function neighbour(mark, marks, [across, down]) {
  const from = mark.getBoundingClientRect();
  const distance = (other) => {
    const to = other.getBoundingClientRect();
    const [x, y] = [to.x + to.width / 2 - from.x - from.width / 2, to.y + to.height / 2 - from.y - from.height / 2];
    const isInRow = Math.abs(y) < Math.min(from.height, to.height) / 2;
    if (across) return isInRow && x * across > 0 ? Math.abs(x) : Infinity;
    return !isInRow && y * down > 0 ? 20 * Math.abs(y) + Math.abs(x) : Infinity;
  };
  const distances = marks.map(distance);
  return Number.isFinite(Math.min(...distances)) ? marks[distances.indexOf(Math.min(...distances))] : null;
}

// A chart is one stop for the Tab key, and the arrow keys move within it.
for (const chart of all(".chart")) {
  const marks = all("[data-find]", chart);
  for (const each of marks.slice(1)) each.tabIndex = -1;
  chart.addEventListener("keydown", (event) => {
    const direction = { ArrowRight: [1, 0], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowUp: [0, -1] }[event.key];
    if (direction) neighbour(event.target, marks, direction)?.focus();
    else if (event.key === "Enter" || event.key === " ") showUtterances(event.target);
    else return;
    event.preventDefault();
  });
}

// A warning may quote the talk, so the copy keeps only the words around its quotations.
function removeTalk(root) {
  for (const each of all(".has-talk", root)) each.remove();
  for (const each of all("#warnings li", root)) each.textContent = each.textContent.replace(/".*"/gs, '"…"');
  for (const each of all("button[data-find]", root)) each.replaceWith(each.textContent);
  for (const each of all("[data-find]", root)) {
    for (const name of ["tabindex", "data-find", "data-sides"]) each.removeAttribute(name);
    each.setAttribute("role", "img");
  }
  root.querySelector("#privacy").textContent = "This copy holds none of the talk. It still names the speakers and conditions.";
}

$("without-talk")?.addEventListener("click", () => saveCopy("report-without-talk.html", removeTalk));
for (const each of all(".needs-script")) each.hidden = false;
