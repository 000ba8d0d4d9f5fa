"use strict";

// The page is a function of the run and of `state`, which the URL's fragment mirrors. Users' data enters the DOM only
// through `element`, as text; the Content-Security-Policy refuses every way of parsing a string as HTML.

const ROW_HEIGHT = 48; // As `.row` in the style sheet.
const SPARE_ROWS = 8;
const PAGE_SIZE = 200;
const MOST_PATHS = 300;
const LONGEST_VALUE = 160;
const LONGEST_HIGHLIGHTED_SQL = 50_000;

// `rank` is the order of "failures first".
const STATUSES = {
  failed: { label: "Failed", plural: "Failed", rank: 0 },
  error: { label: "Error", plural: "Errors", rank: 1 },
  passed: { label: "Passed", plural: "Passed", rank: 3 },
  skipped: { label: "Skipped", plural: "Skipped", rank: 2 },
};

const ICONS = {
  failed: "M4.5 4.5l7 7m0-7l-7 7",
  error: "M8 2.2l6.4 11.3H1.6zM8 6.8v2.2m0 2.3v.1",
  passed: "M3.5 8.5l3 3 6-7",
  skipped: "M4.5 8h7",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2v12m2-11v10m2-9v8",
};

const byId = (id) => document.getElementById(id);
const narrow = matchMedia("(max-width: 50rem)");

const run = JSON.parse(byId("data").textContent);
const tests = run.tests ?? [];
const errors = run.errors ?? [];
const warnings = run.warnings ?? [];
const coverage = run.coverage ?? [];
const mutation = run.mutation;
const totals = Object.fromEntries(
  Object.keys(STATUSES).map((status) => [status, tests.filter((test) => test.status === status).length]),
);

// Text

const numbers = new Intl.NumberFormat("en");
const number = (value) => numbers.format(value);
const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const placeOf = ({ file, line }, column) => (file ? [file, line, line && column].filter(Boolean).join(":") : "");
const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
const hasWords = (text, words) => words.every((word) => text.includes(word));

function duration(milliseconds) {
  if (milliseconds == null) return "";
  if (milliseconds < 9.95) return `${milliseconds.toFixed(1)} ms`;
  if (milliseconds < 999.5) return `${milliseconds.toFixed(0)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(2)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const timeOf = (test) => (test.status === "skipped" ? "" : duration(test.duration_ms));

/** Spells out the characters that would hide a difference or reorder their neighbours. */
function visible(text) {
  return text.replace(
    /[\0-\x08\x0b-\x1f\x7f-\xa0\xad\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

// Elements

const isPresent = (value) => value != null && value !== false && value !== "";
const present = (children) => children.flat(Infinity).filter(isPresent);

/** `element("td.number", {title}, ...children)`. Attributes are optional; absent ones and absent children are dropped. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (isPresent(value)) node.setAttribute(name, name === "class" ? present([value]).join(" ") : value);
  }
  node.classList.add(...classes);
  for (const child of present(children)) node.append(child);
  return node;
}

const fill = (node, ...children) => node.replaceChildren(...present(children));
const action = (label, onclick) => element("button.link", { type: "button", onclick }, label);
const block = (title, ...children) => element("section.block", element("h3", title), children);
const fact = (name, value) => isPresent(value) && element("div", element("dt", name), element("dd", value));
const badge = (status, label) => element("span.badge", { class: status }, icon(status), label);
const headings = (...names) =>
  element(
    "thead",
    element(
      "tr",
      names.map((name) => element("th", { scope: "col" }, name)),
    ),
  );

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** A message, with what it has in backticks as code. */
const prose = (text) =>
  (text ?? "").split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element("code", part) : part));

function scroller(label, table) {
  table.setAttribute("aria-label", label);
  return element("div.scroller", { role: "group", "aria-label": label, tabindex: 0 }, table);
}

/** Appends the items to `parent` a page at a time, and returns the line that asks for the next. */
function paged(parent, items, draw) {
  let drawn = 0;
  const more = action("", () => {
    const first = addPage();
    first.tabIndex = -1;
    first.focus();
  });
  const line = element("p.under", more);
  function addPage() {
    const nodes = items.slice(drawn, drawn + PAGE_SIZE).map(draw);
    parent.append(...nodes);
    drawn += nodes.length;
    more.textContent = `Show more (${number(items.length - drawn)} left)`;
    line.hidden = drawn === items.length;
    return nodes[0];
  }
  addPage();
  return line;
}

function copyButton(label, text) {
  const button = action(label, async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      prompt("This browser keeps the page from the clipboard. Copy from here:", text);
    }
    setTimeout(() => (button.textContent = label), 1500);
  });
  button.setAttribute("aria-live", "polite");
  return button;
}

// Rows that differ

/** Where `text` stops agreeing with `other` and where it agrees again, never inside a surrogate pair. */
function differingSpan(text, other) {
  const shortest = Math.min(text.length, other.length);
  let start = 0;
  while (start < shortest && text[start] === other[start]) ++start;
  let tail = 0;
  while (tail < shortest - start && text.at(-1 - tail) === other.at(-1 - tail)) ++tail;
  const isInsidePair = (index) => /[\udc00-\udfff]/.test(text[index] ?? "");
  const end = text.length - tail;
  return [isInsidePair(start) ? start - 1 : start, isInsidePair(end) ? end + 1 : end];
}

const isNumber = (text) => /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text);

/** A cell's text, marked where it differs from `other`. A long one is cut to its first difference until asked for. */
function value(text, other) {
  const node = element("div.value", { class: text === "NULL" && "null" });
  const isWhole = other != null && [text, other].some((side) => isNumber(side) || side === "NULL");
  const [start, end] = other == null ? [0, 0] : isWhole ? [0, text.length] : differingSpan(text, other);
  const excerpt = (from, to) => {
    const part = (first, last) => visible(text.slice(Math.max(first, from), Math.min(last, to)));
    const marked = part(start, end);
    return [from > 0 && "…", part(0, start), marked && element("mark", marked), part(end, to), to < text.length && "…"];
  };
  if (text.length <= LONGEST_VALUE) {
    fill(node, excerpt(0, text.length));
    return node;
  }
  const from = Math.max(0, start - LONGEST_VALUE / 4);
  const expand = () => {
    fill(node, excerpt(0, text.length));
    node.tabIndex = -1;
    node.focus();
  };
  fill(node, excerpt(from, from + LONGEST_VALUE), " ", action("Show all", expand));
  return node;
}

/** The columns that differ and the first few, which tend to name the row. Each run of the others is `{folded}`. */
function foldColumns(columns) {
  const [room, leading] = narrow.matches ? [3, 1] : [8, 3];
  if (columns.length <= room || !columns.some((column) => column.differs)) return columns;
  const kept = [];
  for (const column of columns) {
    if (column.differs || column.index < leading) kept.push(column);
    else if (kept.at(-1).folded) ++kept.at(-1).folded;
    else kept.push({ folded: 1 });
  }
  return kept;
}

function differenceCells(row, { index, differs, folded, align }) {
  if (folded) return element("td.fold.filled");
  const [expected, actual] = [row.expected?.[index], row.actual?.[index]];
  if (!differs) {
    const title = expected != null && actual != null && expected !== actual && `Counts as equal to ${expected}`;
    return element("td.filled", { class: align, title }, value(actual ?? expected ?? ""));
  }
  const isChanged = row.cells?.includes(index);
  const side = (name, text, other) =>
    element(
      "td",
      { class: [name, align, text != null && "filled", isChanged && "differs"] },
      text != null && value(text, isChanged ? other : null),
    );
  return [side("expected", expected, actual), side("actual", actual, expected)];
}

/** The fields of a row that hold its two sides. A failure's `sides` gives their labels. */
const SIDES = ["expected", "actual"];

/** One line for each row. A column that differs anywhere is split in two, one half for each side. */
function differenceTable(failure, columns) {
  const labels = failure.sides ?? SIDES;
  const kinds = labels[0] === SIDES[0] ? {} : { missing: `only ${labels[0]}`, unexpected: `only ${labels[1]}` };
  const isSplit = columns.some((column) => column.differs);
  const hasPlaces = failure.rows.some((row) => row.line);
  const whole = { scope: "col", rowspan: isSplit && 2 };
  const names = columns.map(({ name, differs, folded, align }) => {
    if (folded) return element("th.fold", { ...whole, title: `${countOf(folded, "column")} not shown` }, `+${folded}`);
    return differs ? element("th.split", { colspan: 2 }, name) : element("th", { ...whole, class: align }, name);
  });
  const sides = ({ differs, align }) =>
    differs && SIDES.map((side, index) => element("th.side", { scope: "col", class: [side, align] }, labels[index]));
  const line = (row) =>
    element(
      "tr",
      { class: row.kind },
      element("th.kind", { scope: "row" }, kinds[row.kind] ?? row.kind),
      columns.map((column) => differenceCells(row, column)),
      hasPlaces &&
        element("td.origin.place", { title: placeOf(row) }, row.file === failure.file ? row.line : placeOf(row)),
    );
  return element(
    "table.diff",
    element(
      "thead",
      element("tr", element("th.kind", whole, "Row"), names, hasPlaces && element("th.origin", whole, "Line")),
      isSplit && element("tr", columns.map(sides)),
    ),
    element("tbody", failure.rows.map(line)),
  );
}

function differences(failure) {
  const columns = (failure.columns ?? []).map((name, index) => {
    const cells = present(failure.rows.map((row) => [row.expected?.[index], row.actual?.[index]]));
    return {
      name,
      index,
      differs: failure.rows.some((row) => row.cells?.includes(index)),
      align: cells.some(isNumber) && cells.every((cell) => cell === "NULL" || isNumber(cell)) && "number",
    };
  });
  const fewer = foldColumns(columns);
  const holder = element("div");
  let isFolded = fewer.some((column) => column.folded);
  const toggle =
    isFolded &&
    action("", () => {
      isFolded = !isFolded;
      draw();
    });
  function draw() {
    fill(
      holder,
      scroller(`Rows of ${failure.subject} that differ`, differenceTable(failure, isFolded ? fewer : columns)),
    );
    if (toggle) toggle.textContent = isFolded ? `Show all ${columns.length} columns` : "Show fewer columns";
  }
  draw();
  const omitted = failure.omitted > 0 && element("span", `${countOf(failure.omitted, "more row")} not shown`);
  return [holder, element("p.under", toggle, omitted)];
}

// One test

const labelled = (label, text) => element("p.prose", element("span.dim", `${label}: `), prose(text));

function failureBlock(failure) {
  return element(
    "section.block",
    element("div.heading", element("h3", failure.subject || "Failure"), element("p.place", placeOf(failure))),
    element("p.prose", prose(failure.summary)),
    failure.rows?.length > 0 && differences(failure),
    failure.notes?.map((note) => labelled("Note", note)),
  );
}

/** Marks `original` where it starts, or else the word there. */
function sourceLine({ excerpt, line, column, original }) {
  const characters = [...excerpt];
  const start = column > 0 ? column - 1 : characters.length;
  const tail = characters.slice(start).join("");
  const word = tail.slice(0, (original?.split("\n")[0] ?? /^(.[\w.-]*)?/su.exec(tail)[0]).length);
  return element(
    "pre.prose",
    line && element("span.gutter", line),
    characters.slice(0, start).join(""),
    word && element("mark", word),
    tail.slice(word.length),
  );
}

function diagnosticBlock(diagnostic, kind) {
  const label = element("strong.toned", kind === "error" ? "Error: " : "Warning: ");
  return element(
    "div.block.diagnostic",
    { class: kind },
    element("p.prose", label, prose(diagnostic.message)),
    diagnostic.file && element("p.place", placeOf(diagnostic, diagnostic.column)),
    diagnostic.excerpt && sourceLine(diagnostic),
    diagnostic.detail && element("pre", { tabindex: 0 }, diagnostic.detail),
    diagnostic.hint && labelled("Hint", diagnostic.hint),
  );
}

function loadBlock(load) {
  const figures = ["Read", "Accepted", "Rejected", "Filtered"].map((name) =>
    fact(name, number(load[name.toLowerCase()] ?? 0)),
  );
  return block("Rows loaded", element("dl.figures", figures));
}

function rejectionsBlock({ rejections, load }) {
  const body = element("tbody");
  const more = paged(body, rejections, (rejection) =>
    element(
      "tr",
      element("th.place", { scope: "row", title: rejection.file }, placeOf(rejection).split("/").at(-1)),
      element("td", rejection.column),
      element("td", rejection.value === "" ? element("span.null", "empty") : value(rejection.value ?? "NULL")),
      element("td.reason", element("p", prose(rejection.reason))),
    ),
  );
  // A row can be rejected for several of its columns.
  const rows = new Set(rejections.map((rejection, index) => (rejection.line ? placeOf(rejection) : index))).size;
  return block(
    "Rejected rows",
    scroller("Rejected rows", element("table.rejections", headings("Line", "Column", "Value", "Reason"), body)),
    more,
    load?.rejected > rows &&
      element("p.under", `A sample: ${number(rows)} of ${countOf(load.rejected, "rejected row")}`),
  );
}

const SQL_KEYWORDS =
  `all and anti as asc between by case cast create cross delete desc distinct else end except exists false
  filter from full group having ilike in inner insert intersect interval into is join lateral left like limit merge not
  null nulls offset on or order outer over partition qualify recursive replace right select semi set table then true
  try_cast union update using values view when where window with`.split(/\s+/);
const SQL_TOKEN = /(--.*|\/\*[^]*?\*\/|'[^']*'|"[^"]*"|\w+)/;

function highlighted(sql) {
  if (sql.length > LONGEST_HIGHLIGHTED_SQL) return sql;
  return sql.split(SQL_TOKEN).map((token) => {
    if (/^(--|\/\*)/.test(token)) return element("span.comment", token);
    if (/^('|\d+$)/.test(token)) return element("span.literal", token);
    return SQL_KEYWORDS.includes(token.toLowerCase()) ? element("span.keyword", token) : token;
  });
}

/** Text under a label that folds it away. It is laid out when it is first opened. */
function listing(label, text, isOpen, decorate = (plain) => plain) {
  const node = element("details.listing", { open: isOpen && "open" }, element("summary", label));
  const draw = () => {
    if (!node.open || node.children.length > 1) return;
    node.append(copyButton("Copy", text), element("pre", { tabindex: 0 }, decorate(text.trimEnd())));
  };
  node.ontoggle = draw;
  draw();
  return node;
}

function attachmentLink({ name, path }) {
  const href = `./${path.split("/").map(encodeURIComponent).join("/")}`;
  return element("li", element("a", { href }, name || path));
}

function testHeader(test) {
  const address = location.href.split("#")[0] + fragmentOf({ test: test.id });
  const filter = (changes, text) => element("a", { href: fragmentOf(changes), title: "List its tests" }, text);
  return element(
    "header",
    element(
      "div.title",
      badge(test.status, STATUSES[test.status].label),
      element("h2", test.name),
      copyButton("Copy link", address),
    ),
    test.description && element("p.prose", test.description.trim()),
    element(
      "dl.facts",
      fact("Subject", test.subject && filter({ subject: test.subject }, test.subject)),
      fact("File", test.file && filter({ path: test.file }, placeOf(test))),
      fact("Took", timeOf(test)),
    ),
  );
}

function testBlocks(test) {
  const failures = test.failures ?? [];
  const notes = test.notes ?? [];
  const statements = test.sql?.map(({ label, text }, index) => listing(label || "Query", text, index < 3, highlighted));
  return [
    testHeader(test),
    !test.error && failures.length === 0 && test.message && element("p.prose", prose(test.message)),
    test.error && diagnosticBlock(test.error, "error"),
    failures.map(failureBlock),
    test.warnings?.map((warning) => diagnosticBlock(warning, "warning")),
    notes.length > 0 &&
      element(
        "div.block",
        notes.map((note) => labelled("Note", note)),
      ),
    test.load && loadBlock(test.load),
    test.rejections?.length > 0 && rejectionsBlock(test),
    test.output && listing("Python printed", test.output, true),
    statements?.length > 0 && block("SQL that ran", statements),
    test.attachments?.length > 0 && block("Files", element("ul.files", test.attachments.map(attachmentLink))),
  ];
}

// State

const NO_FILTERS = { q: "", status: "", path: "", subject: "" };
const BLANK_STATE = { view: "", test: "", model: "", sort: "", ...NO_FILTERS };
const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  "": (a, b) => STATUSES[a.status].rank - STATUSES[b.status].rank,
  slowest: (a, b) => (b.duration_ms ?? 0) - (a.duration_ms ?? 0),
  fastest: (a, b) => (a.duration_ms ?? 0) - (b.duration_ms ?? 0),
  file: () => 0,
  name: (a, b) => collator.compare(a.name, b.name),
};

let state = BLANK_STATE;
/** The tests that pass the filters, in order, and the position among them of the one in the detail pane, or -1. */
let listed = [];
let position = -1;

function fragmentOf(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, text]) => text));
  return `#${query}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

function readFragment() {
  const query = new URLSearchParams(location.hash.slice(1));
  const read = Object.fromEntries(Object.keys(BLANK_STATE).map((key) => [key, query.get(key) ?? ""]));
  if (!Object.hasOwn(STATUSES, read.status)) read.status = "";
  if (!Object.hasOwn(ORDERS, read.sort)) read.sort = "";
  if (!Object.hasOwn(VIEWS, read.view) || (read.view === "mutants" && !mutation)) read.view = "";
  return read;
}

function remember(changes, isNewEntry = false) {
  state = { ...state, ...changes };
  try {
    history[isNewEntry ? "pushState" : "replaceState"](null, "", fragmentOf(state));
  } catch {
    // Browsers limit how often the address may change, and a held arrow key gets there.
  }
}

function searchText(test) {
  const summaries = test.failures?.map((failure) => [failure.subject, failure.summary]);
  test.searchText ??= present([test.id, test.name, test.subject, test.description, test.message, summaries])
    .join("\n")
    .toLowerCase();
  return test.searchText;
}

function matchingTests() {
  const { status, path, subject } = state;
  const words = wordsOf(state.q);
  const matches = (test) =>
    (!status || test.status === status) &&
    (!path || (path.endsWith("/") ? test.file?.startsWith(path) : test.file === path)) &&
    (!subject || test.subject?.toLowerCase() === subject.toLowerCase()) &&
    (words.length === 0 || hasWords(searchText(test), words));
  return tests.filter(matches).sort(ORDERS[state.sort]);
}

// The list. Only the rows in sight, and the selected one, are in the DOM.

const list = byId("list");
const detail = byId("detail");
const slowest = tests.reduce((longest, test) => Math.max(longest, test.duration_ms ?? 0), 0);
const drawnRows = new Map();

function listRow(index) {
  const test = listed[index];
  const gist =
    (test.status !== "passed" && test.message?.replaceAll("`", "")) || present([test.subject, test.file]).join(" · ");
  const row = element(
    "div.row",
    {
      id: `row-${index}`,
      class: test.status,
      role: "option",
      title: test.id,
      "aria-posinset": index + 1,
      "aria-setsize": listed.length,
      onclick: () => openTest(index),
    },
    icon(test.status),
    element("span.unseen", `${STATUSES[test.status].label}: `),
    element("span.name", test.name),
    element("span.time", timeOf(test)),
    element("span.gist", gist),
  );
  row.style.top = `${index * ROW_HEIGHT}px`;
  if (state.sort === "slowest" || state.sort === "fastest") {
    row.appendChild(element("span.share")).style.width = `${(100 * test.duration_ms) / slowest}%`;
  }
  return row;
}

function drawRows() {
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(listed.length, Math.ceil((list.scrollTop + list.clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
  const wanted = new Set(position < 0 ? [] : [position]);
  for (let index = first; index < end; ++index) wanted.add(index);
  for (const [index, row] of drawnRows) {
    if (wanted.has(index)) continue;
    row.remove();
    drawnRows.delete(index);
  }
  let next = null;
  for (const index of [...wanted].sort((a, b) => b - a)) {
    if (!drawnRows.has(index)) drawnRows.set(index, byId("rows").insertBefore(listRow(index), next));
    next = drawnRows.get(index);
    next.setAttribute("aria-selected", index === position);
  }
  if (position < 0) list.removeAttribute("aria-activedescendant");
  else list.setAttribute("aria-activedescendant", `row-${position}`);
}

function drawSelection() {
  byId("tests").classList.toggle("reading", state.test !== "");
  const top = Math.max(position, 0) * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  drawRows();
  const back = element("button.link.back", { type: "button", onclick: closeTest }, "← All tests");
  const test = listed[position] ?? tests.find(({ id }) => id === state.test);
  const absent = state.test && element("p.empty", `This run has no test ${state.test}.`);
  fill(detail, narrow.matches && back, test ? testBlocks(test) : absent);
  detail.scrollTop = 0;
}

/** On a narrow screen, moving through the list does not leave it. */
function select(index) {
  if (listed.length === 0) return;
  position = Math.min(Math.max(index, 0), listed.length - 1);
  if (!narrow.matches || state.test) remember({ test: listed[position].id });
  const hadFocus = detail.contains(document.activeElement);
  drawSelection();
  if (hadFocus) detail.focus();
}

function openTest(index) {
  position = index;
  remember({ test: listed[index].id }, state.test !== listed[index].id);
  drawSelection();
  if (narrow.matches) detail.focus();
}

function closeTest() {
  if (narrow.matches) {
    remember({ test: "" });
    drawSelection();
  }
  list.focus();
}

/** Every folder and file that has tests; where those are too many, the shallowest. */
const paths = (() => {
  const found = new Set();
  for (const file of new Set(present(tests.map((test) => test.file)))) {
    for (const slash of file.matchAll(/\//g)) found.add(file.slice(0, slash.index + 1));
    found.add(file);
  }
  const depth = (path) => path.split("/").length - (path.endsWith("/") ? 1.5 : 0);
  return [...found]
    .sort((a, b) => depth(a) - depth(b))
    .slice(0, MOST_PATHS)
    .sort();
})();

function drawControls() {
  for (const button of byId("statuses").children) button.setAttribute("aria-pressed", button.value === state.status);
  if (byId("search").value !== state.q) byId("search").value = state.q;
  const menu = byId("path");
  if (![...menu.options].some((option) => option.value === state.path)) menu.add(new Option(state.path, state.path));
  menu.value = state.path;
  byId("sort").value = state.sort;

  const isFiltered = Object.keys(NO_FILTERS).some((key) => state[key]);
  const shown = `${isFiltered ? `${number(listed.length)} of ` : ""}${countOf(tests.length, "test")}`;
  byId("shown").textContent = state.subject ? `${shown}, for ${state.subject}` : shown;
  byId("clear").hidden = !isFiltered;
  byId("no-match").textContent = tests.length > 0 ? "No test matches." : "No test ran.";
  byId("no-match").hidden = listed.length > 0;
  list.hidden = listed.length === 0;
}

function drawTests() {
  listed = matchingTests();
  position = state.test ? listed.findIndex((test) => test.id === state.test) : Math.min(0, listed.length - 1);
  drawnRows.clear();
  fill(byId("rows"));
  byId("rows").style.height = `${listed.length * ROW_HEIGHT}px`;
  drawControls();
  drawSelection();
}

function refine(changes) {
  remember({ ...changes, test: "" });
  drawTests();
}

// The other views

const untested = coverage.filter((entry) => !entry.tests).length;

/** The project's warnings and the tests', each once. */
const allWarnings = [
  ...new Map(
    [...warnings, ...tests.flatMap((test) => test.warnings ?? [])].map((each) => [JSON.stringify(each), each]),
  ).values(),
];

function drawCoverage() {
  const words = wordsOf(byId("coverage-search").value);
  const entries = coverage
    .filter(({ name, file }) => hasWords(`${name}\n${file ?? ""}`.toLowerCase(), words))
    .sort((a, b) => Boolean(a.tests) - Boolean(b.tests) || collator.compare(a.name, b.name));
  const subjects = new Set(tests.map((test) => test.subject?.toLowerCase()));
  const tally = ({ name, tests: count }) => {
    if (!count) return element("strong.warning.toned", "No test");
    const text = countOf(count, "test");
    return subjects.has(name.toLowerCase()) ? element("a", { href: fragmentOf({ subject: name }) }, text) : text;
  };
  const body = element("tbody");
  const more = paged(body, entries, (entry) =>
    element(
      "tr",
      element("th", { scope: "row" }, entry.name),
      element("td.place", entry.file),
      element("td", tally(entry)),
    ),
  );
  const table = scroller("Models and tables", element("table", headings("Name", "File", "Tests"), body));
  fill(
    byId("coverage-table"),
    entries.length > 0 ? element("div.block", table, more) : element("p.empty", "Nothing matches."),
  );
  byId("coverage-summary").textContent =
    untested > 0
      ? `${number(untested)} of ${number(coverage.length)} models and tables ${untested === 1 ? "has" : "have"} no test.`
      : "Every model and table has a test.";
}

function drawProblems() {
  const group = (title, diagnostics, kind) => {
    const holder = element("div.block");
    const more = paged(holder, diagnostics, (diagnostic) => diagnosticBlock(diagnostic, kind));
    return diagnostics.length > 0 && element("section.block", element("h2", title), holder, more);
  };
  fill(
    byId("problems"),
    group("Project errors", errors, "error"),
    group("Warnings", allWarnings, "warning"),
    errors.length + allWarnings.length === 0 && element("p.empty", "The project has no errors and no warnings."),
  );
}

function survivorBlock(survivor) {
  return element(
    "div.block.diagnostic.warning",
    element("p.prose", element("strong.toned", "Survived: "), prose(survivor.change)),
    element("p.place", placeOf(survivor, survivor.column)),
    survivor.excerpt && sourceLine(survivor),
    labelled("Hint", `test ${survivor.advice}`),
  );
}

function scoreRow({ name, file, score, caught, survived, unscored }) {
  const label = survived > 0 ? element("a", { href: fragmentOf({ view: "mutants", model: name }) }, name) : name;
  const figures = [
    element("td", element("strong.toned", { class: survived > 0 ? "warning" : "passed" }, `${score}%`)),
    element("td", `${number(caught)} of ${number(caught + survived)}`),
  ];
  const reason = element("td.dim", { colspan: 2 }, element("p", prose(`Not scored, as ${unscored}`)));
  return element("tr", element("th", { scope: "row" }, label), element("td.place", file), unscored ? reason : figures);
}

/** The weakest models first. One model's survivors, if it is chosen, and else all. */
function drawMutants() {
  const chosen = mutation.models.filter((model) => !state.model || model.name === state.model);
  const models = chosen.sort((a, b) => (a.score ?? 101) - (b.score ?? 101) || collator.compare(a.name, b.name));
  const survivors = models.flatMap((model) => model.survivors);
  const body = element("tbody");
  const moreModels = paged(body, models, scoreRow);
  const holder = element("div.block");
  const moreSurvivors = paged(holder, survivors, survivorBlock);
  const figures = ["Caught", "Survived", "Invalid"].map((name) => fact(name, number(mutation[name.toLowerCase()])));
  fill(
    byId("mutants"),
    element("h2", "Would the tests notice a bug?"),
    state.model ? element("p", element("a", { href: "#view=mutants" }, "← All models")) : element("dl.figures", figures),
    scroller("Scores", element("table", headings("Model", "File", "Score", "Caught"), body)),
    moreModels,
    survivors.length > 0 && element("section.block", element("h2", "Survivors"), holder, moreSurvivors),
  );
  byId("mutants").scrollTop = 0;
}

const VIEWS = { mutants: drawMutants, tests: drawTests, coverage: drawCoverage, problems: drawProblems };

function currentView() {
  if (state.view) return state.view;
  if (mutation?.models.length > 0 && !state.test && !state.subject && !state.path) return "mutants";
  return tests.length === 0 && errors.length > 0 ? "problems" : "tests";
}

function drawBanner() {
  const unfinished = present([
    run.interrupted && "The run was interrupted. ",
    run.not_run > 0 && `${countOf(run.not_run, "test")} did not run. `,
  ]);
  const showsErrors = errors.length > 0 && currentView() !== "problems";
  const link = element("a", { href: "#view=problems" }, countOf(errors.length, "project error"));
  const banner = byId("banner");
  fill(banner, unfinished, showsErrors && [link, ": tests may be missing from this report."]);
  banner.className = `banner ${showsErrors ? "error" : "warning"}`;
  banner.hidden = !banner.hasChildNodes();
}

function route() {
  const left = { view: currentView(), state };
  state = readFragment();
  const view = currentView();
  // The way back from another view leads to the list as it was left.
  if (left.view === "tests") byId("to-tests").href = fragmentOf({ ...left.state, view: "tests" });
  if (view === "tests") byId("to-tests").href = fragmentOf({ view });
  for (const name of Object.keys(VIEWS)) {
    byId(name).hidden = name !== view;
    if (name === view) byId(`to-${name}`).setAttribute("aria-current", "page");
    else byId(`to-${name}`).removeAttribute("aria-current");
  }
  drawBanner();
  VIEWS[view]();
}

// The header

/** Green only where the command would have exited with 0. */
function verdict() {
  const score = mutation?.score != null && `Score ${mutation.score}%`;
  const parts = present([
    mutation?.is_under_minimum && `${score}, under ${mutation.min_score}%`,
    totals.failed > 0 && `${number(totals.failed)} failed`,
    totals.error > 0 && countOf(totals.error, "error"),
    errors.length > 0 && countOf(errors.length, "project error"),
  ]);
  if (parts.length > 0) return ["failed", parts.join(", ")];
  if (run.interrupted) return ["skipped", "Interrupted"];
  if (score) return [mutation.survived > 0 ? "skipped" : "passed", score];
  if (totals.passed === 0) return ["skipped", "Nothing was checked"];
  return ["passed", totals.passed === tests.length ? "All passed" : `${number(totals.passed)} passed`];
}

function drawHeader() {
  const [tone, outcome] = verdict();
  const project = run.project || "Tests";
  document.title = `${project}: ${outcome} · Veritable`;
  byId("project").textContent = project;
  fill(byId("verdict"), badge(tone, outcome));

  const started = new Date(run.started ?? NaN);
  const format = {
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  };
  fill(
    byId("when"),
    !isNaN(started) && [element("time", { datetime: run.started }, started.toLocaleString("en-GB", format)), " · "],
    duration(run.duration_ms),
  );

  const shares = mutation
    ? { passed: mutation.caught, warning: mutation.survived }
    : { ...totals, "not-run": run.not_run };
  for (const [status, count] of Object.entries(shares)) {
    if (count > 0) byId("proportions").appendChild(element("span", { class: status })).style.flexGrow = count;
  }

  const tally = (view, text, kind) => {
    const node = byId(`to-${view}`).querySelector(".count");
    node.textContent = text;
    if (kind) node.classList.add(kind);
  };
  const problems = errors.length + allWarnings.length;
  tally("tests", number(tests.length));
  tally("coverage", `${number(coverage.length - untested)}/${number(coverage.length)}`, untested > 0 && "warning");
  tally("problems", number(problems), errors.length > 0 ? "error" : problems > 0 && "warning");
  if (mutation) tally("mutants", number(mutation.caught + mutation.survived), mutation.survived > 0 && "warning");
  byId("to-mutants").hidden = !mutation;
  byId("to-coverage").hidden = coverage.length === 0;
}

/** The theme follows the system's until it is switched, and again once it is switched back. */
function setUpTheme() {
  const key = "veritable-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const button = byId("theme");
  let chosen = "";
  const opposite = () => ((chosen ? chosen === "dark" : system.matches) ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = chosen;
    button.title = `Switch to the ${opposite()} theme`;
    button.setAttribute("aria-label", button.title);
  };
  button.onclick = () => {
    chosen = (opposite() === "dark") === system.matches ? "" : opposite();
    apply();
    try {
      localStorage.setItem(key, chosen);
    } catch {
      // Without storage, the choice lasts as long as the page.
    }
  };
  try {
    chosen = localStorage.getItem(key) ?? "";
  } catch {
    // A sandboxed page, as on a CI server, has none.
  }
  system.onchange = apply;
  button.append(icon("theme"));
  apply();
}

// Input

function setUpControls() {
  const total = (status, label, count) =>
    element(
      "button",
      {
        type: "button",
        class: status || "all",
        value: status,
        disabled: status && count === 0 && "disabled",
        onclick: () => refine({ status: state.status === status ? "" : status }),
      },
      element("strong", number(count)),
      ` ${label}`,
    );
  fill(
    byId("statuses"),
    total("", "All", tests.length),
    Object.entries(totals).map(([status, count]) =>
      total(status, STATUSES[status][count === 1 ? "label" : "plural"], count),
    ),
  );
  fill(
    byId("path"),
    new Option("All files", ""),
    paths.map((path) => new Option(path, path)),
  );
  byId("search").oninput = ({ target }) => refine({ q: target.value });
  byId("path").onchange = ({ target }) => refine({ path: target.value });
  byId("sort").onchange = ({ target }) => refine({ sort: target.value });
  byId("clear").onclick = () => {
    refine(NO_FILTERS);
    list.focus();
  };
  byId("coverage-search").oninput = drawCoverage;
}

/** What a key does where the focus is, if anything. */
function commandFor({ key, target }) {
  const isTyping = target.matches("input, select");
  if (key === "/" && !isTyping && currentView() === "coverage") return () => byId("coverage-search").focus();
  if (currentView() !== "tests") return null;
  if (target === byId("search")) return ["ArrowDown", "Enter"].includes(key) && (() => list.focus());
  if (isTyping) return null;
  const moveBy = (step) => () => select(position + step);
  const page = Math.max(1, Math.floor(list.clientHeight / ROW_HEIGHT) - 1);
  const anywhere = {
    j: moveBy(1),
    k: moveBy(-1),
    Escape: closeTest,
    "/": () => {
      closeTest();
      byId("search").focus();
      byId("search").select();
    },
  };
  const inList = {
    ArrowDown: moveBy(1),
    ArrowUp: moveBy(-1),
    PageDown: moveBy(page),
    PageUp: moveBy(-page),
    Home: moveBy(-Infinity),
    End: moveBy(Infinity),
    Enter: () => {
      openTest(Math.max(position, 0));
      detail.focus();
    },
  };
  return anywhere[key] ?? (target === list && inList[key]);
}

document.addEventListener("keydown", (event) => {
  const command = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
});

addEventListener("hashchange", () => {
  route();
  // A link that was followed may be gone or hidden now, and the focus with it.
  if (document.activeElement !== document.body && document.activeElement.offsetParent) return;
  if (currentView() !== "tests") byId(`to-${currentView()}`).focus();
  else (narrow.matches && state.test ? detail : list).focus();
});

list.addEventListener("scroll", drawRows, { passive: true });
new ResizeObserver(drawRows).observe(list);
narrow.onchange = route;

setUpTheme();
drawHeader();
setUpControls();
route();
