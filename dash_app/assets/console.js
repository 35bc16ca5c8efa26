// The browser's half of pages/query.py: the editor, Run and Cancel, and this browser's history.
(() => {
  const lens = window.syntaxlens;
  const { h } = lens;
  const show = (children) => window.dash_clientside.set_props("answer", { children });
  const [KEPT, ANSWERS_KEPT] = [30, 10];
  const KEYWORDS = `MATCH OPTIONAL WHERE RETURN WITH UNWIND ORDER BY ASC DESC SKIP LIMIT DISTINCT AS AND OR XOR NOT IN IS
    NULL TRUE FALSE CASE WHEN THEN ELSE END CALL YIELD UNION ALL EXISTS COUNT COLLECT CONTAINS STARTS ENDS`.split(/\s+/);
  const RULES = [
    { token: "comment", regex: /\/\/.*$/ },
    { token: "string", regex: /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?/ },
    { token: "variable", regex: /\$\w+/ },
    { token: "support.type", regex: /:[A-Z]\w*/ },
    { token: "constant.numeric", regex: /\b\d+(?:\.\d+)?\b/ },
    { token: (word) => (KEYWORDS.includes(word.toUpperCase()) ? "keyword" : "text"), regex: /\.?\w+/ },
  ];
  const answers = new Map(); // this tab's latest, by `queryInAddress`, for Back and Forward
  let loading;

  const load = (name) =>
    new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src: `/_ace/${name}.js`, onload })));

  async function createEditor(element, words) {
    loading ??= load("ace").then(() => load("ext-language_tools"));
    await loading;
    const mode = new (ace.require("ace/mode/text").Mode)();
    mode.lineCommentStart = "//";
    mode.HighlightRules = class extends ace.require("ace/mode/text_highlight_rules").TextHighlightRules {
      constructor() {
        super();
        this.$rules = { start: RULES };
      }
    };
    const known = [...KEYWORDS.map((word) => [word, "keyword"]), ...Object.entries(words)];
    const completer = { getCompletions: (...asked) => asked.at(-1)(null, known.map(([value, meta]) => ({ value, meta }))) };
    const editor = ace.edit(element, {
      mode,
      minLines: 6,
      maxLines: 24,
      fontSize: 13,
      tabSize: 2,
      wrap: true,
      showPrintMargin: false,
      highlightActiveLine: false,
      enableBasicAutocompletion: [completer],
    });
    editor.textInput.getElement().ariaLabel = "Cypher";
    editor.commands.removeCommands(["indent", "outdent"]); // so that Tab leaves the editor
    return editor;
  }

  const recall = () => JSON.parse(localStorage.getItem("queries") ?? "[]");

  function remember(settings) {
    const others = recall().filter((past) => JSON.stringify(past) !== JSON.stringify(settings));
    localStorage.setItem("queries", JSON.stringify([settings, ...others].slice(0, KEPT)));
  }

  function History() {
    const entry = (settings, key) =>
      lens.draw({
        tag: "a",
        with: { key, className: "pattern", href: `/query?${new URLSearchParams(settings)}`, changes: { fresh: 1, ...settings } },
        in: [h("code", null, settings.cypher)],
      });
    const past = recall();
    return past.length ? h("details", { className: "history" }, h("summary", null, "History"), past.map(entry)) : null;
  }

  // The query and its parameters, as the address has them.
  function queryInAddress() {
    const isOwn = ([name]) => /^(question|cypher|parameters|\$.*)$/.test(name);
    return JSON.stringify([...new URLSearchParams(location.search)].filter(isOwn).sort());
  }

  // `state` changes whenever a source does.
  lens.Console = ({ cypher, words, state, children }) => {
    const [form, frame, running] = [React.useRef(), React.useRef(), React.useRef()];
    const loaded = React.useRef({}); // the `query` of the address that is on screen, and the editor's `text` for it
    const [editor, setEditor] = React.useState();
    const [isRunning, setRunning] = React.useState(false);
    const [answer, setAnswer] = React.useState();
    const typed = () => ({ ...Object.fromEntries(new FormData(form.current)), cypher: editor.getValue() });

    function display(given) {
      setAnswer(given);
      show(given?.children ?? null);
      editor.session.setAnnotations(given?.line ? [{ row: given.line - 1, type: "error", text: "See below" }] : []);
    }

    function cancel() {
      const ticket = running.current;
      running.current = null;
      setRunning(false);
      return ticket && lens.post("/_cancel", { ticket }).catch((error) => ({ remark: error.message }));
    }

    async function run(event) {
      event.preventDefault();
      cancel();
      const [settings, ticket] = [typed(), crypto.getRandomValues(new Uint32Array(4)).join("-")];
      remember(settings);
      loaded.current.text = settings.cypher;
      lens.go(settings);
      const query = queryInAddress();
      loaded.current = { query, text: settings.cypher };
      running.current = ticket;
      setRunning(true);
      display(null);
      const given = await lens.post("/_run", { settings, ticket }).catch((error) => ({ children: error.message }));
      if (running.current !== ticket) return;
      running.current = null;
      setRunning(false);
      answers.delete(query);
      answers.set(query, { ...given, settings, state });
      if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value);
      display(answers.get(query));
      if (given.line) {
        editor.gotoLine(+given.line, given.column - 1);
        editor.focus();
      }
    }

    async function stop() {
      const before = loaded.current;
      show("Cancelling…");
      const { remark } = await cancel();
      if (loaded.current === before) show(remark || "Cancelled.");
    }

    React.useEffect(() => {
      const created = createEditor(frame.current, words);
      created.then((made) => {
        made.commands.addCommand({ name: "run", bindKey: "Ctrl-Enter|Cmd-Enter", exec: () => form.current.requestSubmit() });
        setEditor(made);
      });
      show(null);
      return () => {
        cancel();
        created.then((made) => made.destroy());
      };
    }, []);

    // When the address brings another query, the editor, the fields and the rows all become that query's.
    // `words` is new each time that the server draws the console.
    React.useEffect(() => {
      const query = queryInAddress();
      if (!editor || query === loaded.current.query) return;
      loaded.current = { query, text: cypher };
      editor.setValue(cypher, -1);
      form.current.reset();
      cancel();
      display(answers.get(query));
    }, [editor, words]);

    // A draft that is left goes into the history. Left by a link, it also goes into its address, where Back finds it.
    React.useEffect(() => {
      function keepDraft(event) {
        if (!editor || editor.getValue() === loaded.current.text) return;
        remember(typed());
        if (event.type !== "leave") return;
        lens.amend(typed());
        loaded.current = { query: queryInAddress(), text: editor.getValue() };
      }
      const listening = new AbortController();
      for (const type of ["leave", "popstate", "pagehide"]) addEventListener(type, keepDraft, { signal: listening.signal });
      // The CSV has all the rows, so the query runs again without the limit of the screen.
      form.current.file = async () => (await lens.send("/_rows.csv", { settings: answer.settings })).blob();
      return () => listening.abort();
    });

    return h(
      "form",
      { ref: form, onSubmit: run },
      h("div", { ref: frame, id: "editor" }),
      h(
        "div",
        { className: "fields" },
        children,
        h("button", { className: "primary", disabled: !editor || isRunning }, isRunning ? "Running…" : "Run"),
        h("button", { type: "button", className: "primary plain", disabled: !isRunning, onClick: stop }, "Cancel"),
        h(lens.SaveAs, { kind: "query", settings: typed, className: "primary plain", disabled: !editor }),
      ),
      h(History),
      answer && answer.state !== state && h("p", { className: "doubt" }, "The graph may have changed since this query ran. Run it again."),
    );
  };
})();
