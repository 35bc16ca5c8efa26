// The browser's half of pages/query.py: the editor, Run and Cancel, and this browser's history.
(() => {
  const lens = window.syntaxlens;
  const { h } = lens;
  const show = (children) => window.dash_clientside.set_props("answer", { children });
  const KEPT = 30;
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

  lens.Console = ({ cypher, words, children }) => {
    const [form, frame, running] = [React.useRef(), React.useRef(), React.useRef()];
    const latest = React.useRef(); // the last query that was run, even after it has ended
    const [editor, setEditor] = React.useState();
    const [isRunning, setRunning] = React.useState(false);

    function cancel() {
      const cancelled = running.current && lens.post("/_cancel", { ticket: running.current.ticket });
      running.current = null;
      setRunning(false);
      return cancelled;
    }

    async function run(event) {
      event.preventDefault();
      cancel();
      const settings = { ...Object.fromEntries(new FormData(form.current)), cypher: editor.getValue() };
      const asked = { settings, ticket: crypto.getRandomValues(new Uint32Array(4)).join("-") };
      running.current = asked;
      latest.current = asked;
      remember(settings);
      lens.go(settings);
      setRunning(true);
      show(null);
      const answer = await lens.post("/_run", asked);
      if (running.current !== asked) return;
      running.current = null;
      setRunning(false);
      show(answer?.children ?? "The app did not answer.");
      editor.session.setAnnotations(answer?.line ? [{ row: answer.line - 1, type: "error", text: "See below" }] : []);
      if (answer?.line) {
        editor.gotoLine(+answer.line, answer.column - 1);
        editor.focus();
      }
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

    // When the address brings another query, the rows on screen and any running query no longer belong to the editor.
    React.useEffect(() => {
      if (!editor || editor.getValue() === cypher || running.current?.settings.cypher === cypher) return;
      editor.setValue(cypher, -1);
      cancel();
      show(null);
    }, [editor, cypher]);

    async function stop() {
      const asked = latest.current;
      show("Cancelling…");
      const answer = await cancel();
      if (latest.current === asked) show(answer ? answer.remark || "Cancelled." : "The app did not answer.");
    }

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
      ),
      h(History),
    );
  };
})();
