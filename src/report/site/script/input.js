// Controls and keys, and the start of the page.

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
