// The browser's half of address.py and routing.py. Every control changes the address, and the server answers with
// the properties that must change on screen. `syntaxlens.settings` is the table in settings.py.
(() => {
  const lens = window.syntaxlens;
  const RETRY_MS = 2000;
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const here = () => location.pathname + location.search;
  const { promise: started, resolve: start } = Promise.withResolvers();
  let shown = [];
  let asked = 0;
  let timer;

  // Resolves to null if the app does not answer.
  lens.post = (path, data) =>
    fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(data) })
      .then((response) => response.json())
      .catch(() => null);

  async function ask() {
    clearTimeout(timer);
    document.body.dataset.state = "waiting";
    const number = ++asked;
    const answer = await lens.post("/_show", { url: here(), screen: [innerWidth, innerHeight], shown });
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

  const sourceOf = (url) => url.searchParams.get("source") || decodeURIComponent(/^\/feature\/(.*)\//.exec(url.pathname)?.[1] ?? "");

  // The same as `Address.changed` in Python.
  lens.changed = ({ fresh, ...changes }, before = new URL(location)) => {
    const url = new URL(fresh ? before.pathname : before, before);
    for (const [name, value] of Object.entries(changes)) {
      if (name === "path") url.pathname = value;
      else if (["", lens.settings[name]?.default].includes(String(value ?? ""))) url.searchParams.delete(name);
      else url.searchParams.set(name, value);
    }
    const causes = Object.keys(changes).filter((name) => name !== "source");
    if (sourceOf(url) !== sourceOf(before)) causes.push("source");
    for (const name of causes.flatMap((cause) => lens.settings[cause]?.resets ?? [])) {
      if (!(name in changes)) url.searchParams.delete(name);
    }
    return url.href;
  };

  lens.go = (changes) => {
    const url = lens.changed(changes);
    if (url === location.href) return;
    history.pushState(null, "", url);
    ask();
  };

  window.dash_clientside.address = {
    start: () => void start(),
    search: (_, text) => lens.go({ q: text.trim(), first: text.trim() && 1 }),
    set(value, id) {
      lens.go({ [id.setting]: value === true ? 1 : value || null });
      return window.dash_clientside.no_update;
    },
  };

  ask(); // now, so that the server works while the other scripts load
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
