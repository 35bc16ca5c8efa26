// The browser's half of address.py and routing.py. Every control changes the address, and the server answers with
// the properties that must change on screen. `syntaxlens.settings` is the table in settings.py.
(() => {
  const lens = window.syntaxlens;
  const WATCH_MS = 2000;
  const NO_ANSWER = "The app is not answering. Is syntaxlens serve still running?";
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const here = () => location.pathname + location.search;
  const searchBox = () => document.getElementById("search");
  const { promise: started, resolve: start } = Promise.withResolvers();
  let last = { shown: [] }; // the answer that is on screen
  let asked = 0;
  let timer, resizing;

  // Fails with a message for the reader. The error has a `status` if the app did answer.
  lens.send = async (path, data) => {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(data) };
    const response = await fetch(path, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
    if (response.ok) return response;
    const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
    const said = isOurs ? await response.text() : `The app failed (${response.status}). Its terminal says why.`;
    throw Object.assign(new Error(said), { status: response.status });
  };
  lens.post = async (path, data) => (await lens.send(path, data)).json();

  // Runs `then` with the answer, unless something else has been asked meanwhile.
  async function request(path, data, then) {
    clearTimeout(timer);
    const number = ++asked;
    const answer = await lens.post(path, data).catch((error) => error);
    await started;
    if (number !== asked) return;
    if (!(answer instanceof Error)) return then(answer, () => number === asked);
    last.state = null;
    document.body.dataset.state = answer.status ? "refused" : "unanswered";
    setProps("trouble", { children: answer.status ? answer.message : `${NO_ANSWER} This page keeps trying.` });
    if (!answer.status) watchSoon(); // a refusal would only be repeated
  }

  function ask() {
    document.body.dataset.state = "waiting";
    return request("/_show", { url: here(), screen: [innerWidth, innerHeight], shown: last.shown }, (answer, isLatest) => {
      show(answer);
      watchSoon();
      requestAnimationFrame(() => {
        if (isLatest()) document.body.dataset.state = "shown";
      });
    });
  }

  // Sources come, change and go while a page is open, and so does the database.
  function watch() {
    if (document.hidden) watchSoon();
    else request("/_state", {}, ({ state }) => (state === last.state ? watchSoon() : ask()));
  }

  function show(answer) {
    if (answer.url && answer.url !== here()) history.replaceState(null, "", answer.url);
    const [path, query] = [location.pathname, new URLSearchParams(location.search).get("q") ?? ""];
    document.title = answer.title;
    setProps("address", { data: here() });
    if (query !== last.query || document.activeElement !== searchBox()) searchBox().value = query;
    for (const [id, props] of Object.entries(answer.props)) setProps(id, props);
    if (path !== last.path) for (const element of document.querySelectorAll(".from-top")) element.scrollTop = 0;
    last = { shown: answer.shown, state: answer.state, path, query };
  }

  function watchSoon() {
    timer = setTimeout(watch, WATCH_MS);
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

  // Draws every part of the page again, but not its frame.
  lens.redraw = () => {
    last.shown = last.shown.slice(0, 1);
    return ask();
  };

  lens.go = (changes) => {
    dispatchEvent(new Event("leave"));
    const url = lens.changed(changes);
    if (url === location.href) return;
    history.pushState(null, "", url);
    ask();
  };

  // Records in the present address what is already on screen. The server does not know of it, so it must draw all
  // the parts next time.
  lens.amend = (changes) => {
    history.replaceState(null, "", lens.changed(changes));
    last.shown = last.shown.slice(0, 1);
  };

  lens.refresh = ask; // after a change of the notes

  window.dash_clientside.address = {
    start: () => void start(),
    set(value, id) {
      lens.go({ [id.setting]: value === true ? 1 : value || null });
      return window.dash_clientside.no_update;
    },
  };

  ask(); // now, so that the server works while the other scripts load
  addEventListener("popstate", ask);
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(ask, 200);
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // A menu is a read-only input. Nothing is typed into it, so the keys work while it has the focus.
    if (event.target.closest("input:not([type=radio], [type=checkbox], [readonly]), textarea, [contenteditable]")) {
      const isSearch = event.key === "Enter" && event.target === searchBox() && !event.isComposing;
      if (isSearch || event.key === "Escape") event.target.blur(); // so that the keys step through the table again
      const query = searchBox().value.trim();
      if (isSearch) lens.go({ q: query, first: query && 1 });
      return;
    }
    if (event.key === "/") {
      event.preventDefault();
      searchBox().select();
    }
    document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
  });
})();
