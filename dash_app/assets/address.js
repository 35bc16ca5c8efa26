// The address is the state: every control changes it, and the server answers with what must change on screen.
window.syntaxlens = window.syntaxlens || {};
window.dash_clientside = window.dash_clientside || {};

(() => {
  const RETRY_MS = 2000;
  // A branch is named by its place in one picture, and a region by its place on one map.
  const BRANCHES = ["pick", "open", "pick2", "open2"];
  const OUTDATES = {
    by: BRANCHES, align: BRANCHES, weak: BRANCHES, map: ["zoom", "lasso"], colour: ["only"],
    source: ["features", "shared", "family", "split", "run"], with: ["split", "zoom"],
  };
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const here = () => location.pathname + location.search;
  const { promise: started, resolve: start } = Promise.withResolvers();
  let shown = [];
  let asked = 0;
  let timer;

  // Null if the app does not answer.
  const post = (path, data) =>
    fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(data) })
      .then((response) => response.json())
      .catch(() => null);

  async function ask() {
    clearTimeout(timer);
    document.body.dataset.state = "waiting";
    const number = ++asked;
    const answer = await post("/_show", { url: here(), screen: [innerWidth, innerHeight], shown });
    await started;
    if (number !== asked) return;
    if (answer) show(answer);
    if (!answer || answer.retry) askIn(RETRY_MS);
    requestAnimationFrame(() => {
      if (number === asked) document.body.dataset.state = answer ? "shown" : "unanswered";
    });
  }

  function show(answer) {
    shown = answer.shown;
    if (answer.url && answer.url !== here()) history.replaceState(null, "", answer.url);
    document.title = answer.title;
    setProps("address", { data: here() });
    for (const [id, props] of Object.entries(answer.props)) setProps(id, props);
  }

  function askIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(ask, milliseconds);
  }

  function visit(url) {
    if (url.href === location.href) return;
    history.pushState(null, "", url);
    ask();
  }

  function go({ path, fresh, ...settings }) {
    const url = new URL(location);
    if (fresh) url.search = "";
    if (path) url.pathname = path;
    if ("view" in settings) {
      for (const name of BRANCHES) if (/^[LCR]/.test(url.searchParams.get(name))) url.searchParams.delete(name);
    }
    for (const [name, value] of Object.entries(settings)) {
      if (value === null || value === "") url.searchParams.delete(name);
      else url.searchParams.set(name, value);
    }
    visit(url);
  }

  const without = (names) => Object.fromEntries(names.map((name) => [name, null]));
  const setting = (name) => new URLSearchParams(location.search).get(name);
  Object.assign(window.syntaxlens, { go, post, setting, without });

  window.dash_clientside.address = {
    start: () => void start(),
    search(_, text) {
      go({ q: text.trim(), first: text.trim() && 1, ...without(["zoom", "lasso", "only", "features", "shared", "like"]) });
    },
    set(value, id) {
      go({ ...without(OUTDATES[id.setting] ?? []), [id.setting]: value === true ? 1 : value || null });
      return window.dash_clientside.no_update;
    },
  };

  ask(); // the server can work while the other scripts load
  addEventListener("popstate", ask);
  addEventListener("resize", () => askIn(200));
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest("input:not([type=radio], [type=checkbox]), textarea, [contenteditable]")) return;
    if (event.key === "/") {
      event.preventDefault();
      document.getElementById("search").select();
    }
    document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
  });
})();
