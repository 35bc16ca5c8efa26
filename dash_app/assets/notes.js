// The browser's half of panels/notes.py and pages/notes.py: the editor of a note, and saving a search under a name.
(() => {
  const lens = window.syntaxlens;
  const { h } = lens;
  // By feature: the typed `text` that the server does not have yet, and the stored text that is its `base`.
  // They are kept here, so that they outlast their editor and a save that fails.
  const drafts = new Map();
  const editors = new Set(); // each is a function that takes a feature and news of it
  let queue = Promise.resolve(); // one change at a time, so that each starts from the result of the last

  async function write(path, data) {
    const answer = await lens.post(path, data);
    if (answer.problem) throw new Error(answer.problem);
    return answer;
  }

  // Sends the feature's draft, if it has one, with the changes that `wanted` returns when their turn comes.
  function save(feature, wanted = () => null) {
    const tell = (news) => {
      for (const editor of editors) editor(feature, news);
    };
    queue = queue.then(async () => {
      const [sent, changes] = [drafts.get(feature), wanted()];
      if (!sent && !changes) return;
      try {
        const { note } = await write("/_note", { feature, ...sent, ...changes });
        const isMerged = sent?.text.trim() ? note.text !== sent.text : sent && note.text !== "";
        if (drafts.get(feature) === sent) drafts.delete(feature);
        else if (sent && !isMerged) drafts.get(feature).base = note.text;
        tell({ note, remark: isMerged ? "This note was changed elsewhere too. Both texts are kept." : "" });
        lens.refresh(); // it also drops an answer that is on its way, which could have the older text
      } catch (error) {
        tell({ remark: `Not saved. ${error.message}` });
      }
    });
  }

  function saveAll() {
    for (const feature of drafts.keys()) save(feature);
  }

  for (const type of ["leave", "popstate", "visibilitychange"]) addEventListener(type, saveAll);
  addEventListener("beforeunload", (event) => {
    if (drafts.size) event.preventDefault();
    saveAll();
  });

  // A report or an export must have what was just typed.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[download]");
    if (!link || !drafts.size || !event.isTrusted) return;
    event.preventDefault();
    saveAll();
    queue.then(() => Object.assign(document.createElement("a"), { href: link.href, download: "" }).click());
  });

  lens.Note = ({ note: given, star, knownTags, hasKey }) => {
    const { feature } = given;
    const latest = React.useRef(given); // what the server last said of the note
    const [remark, setRemark] = React.useState("");
    const redraw = React.useReducer((n) => n + 1, 0)[1];
    const listId = React.useId();
    React.useMemo(() => Object.assign(latest, { current: given }), [given]);
    React.useEffect(() => {
      function editor(about, news) {
        if (about !== feature) return;
        latest.current = news.note ?? latest.current;
        setRemark(news.remark);
        redraw();
      }
      editors.add(editor);
      return () => editors.delete(editor);
    }, [feature]);

    const note = latest.current;
    const text = drafts.get(feature)?.text ?? note.text;
    const isStarred = note.tags.includes(star);
    const button = (label, changes, props) => h("button", { type: "button", onClick: () => save(feature, changes), ...props }, label);
    const toggleStar = () => (latest.current.tags.includes(star) ? { untag: star } : { tag: star });
    const chip = (name) =>
      h("span", { key: name, className: "chip" }, h("bdi", null, name), button("×", () => ({ untag: name }), { "aria-label": `Remove the tag ${name}` }));

    function type(event) {
      drafts.set(feature, { text: event.target.value, base: drafts.get(feature)?.base ?? note.text });
      redraw();
    }

    function addTag({ target }) {
      const tag = target.value.trim();
      target.value = "";
      if (tag) save(feature, () => ({ tag }));
    }

    return h(
      "div",
      { className: "note", "data-saved": !drafts.has(feature) },
      button(isStarred ? "★" : "☆", toggleStar, {
        className: "star",
        "aria-label": "Star",
        "aria-pressed": isStarred,
        ...(hasKey && { "aria-keyshortcuts": "s", title: "Key: s" }),
      }),
      h("textarea", {
        value: text,
        rows: Math.min(text.split("\n").length, 6),
        placeholder: "Write a note",
        "aria-label": `Note on ${feature}`,
        onChange: type,
        onBlur: () => save(feature),
        onKeyDown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.blur(),
      }),
      note.tags.filter((name) => name !== star).map(chip),
      h("input", {
        list: listId,
        maxLength: 100,
        placeholder: "Add a tag",
        "aria-label": "Add a tag",
        onBlur: addTag,
        onKeyDown: (event) => event.key === "Enter" && addTag(event),
      }),
      h("datalist", { id: listId }, knownTags.map((value) => h("option", { key: value, value }))),
      note.isStale &&
        h("p", { className: "doubt" }, "The feature's contexts have changed since this note was written. ", button("It still holds", () => ({ reviewed: true }))),
      remark && h("p", { className: "doubt", role: "alert" }, remark),
    );
  };

  // `settings` are those that the pattern or the query has in an address, or a function that returns them.
  lens.SaveAs = ({ kind, settings, ...props }) => {
    const [label, setLabel] = React.useState("Save as…");
    async function ask() {
      const name = prompt(`A name for this ${kind}. The Notes page will list it.`);
      const asked = { name, kind, settings: typeof settings === "function" ? settings() : settings };
      if (!asked.name) return;
      if ((await write("/_save", asked)).isTaken) {
        if (!confirm(`Replace what is saved as “${asked.name}”?`)) return;
        await write("/_save", { ...asked, replace: true });
      }
      setLabel("Saved");
      setTimeout(setLabel, 2000, "Save as…");
    }
    return h("button", { type: "button", onClick: () => ask().catch((error) => alert(`Not saved. ${error.message}`)), ...props }, label);
  };

  lens.Forget = ({ name }) => {
    async function forget() {
      if (!confirm(`Delete the saved search “${name}”?`)) return;
      await write("/_save", { name, delete: true });
      lens.amend({}); // so that every part is drawn again
      lens.refresh();
    }
    return h("span", { className: "actions" }, h("button", { type: "button", onClick: () => forget().catch((error) => alert(error.message)) }, "Delete"));
  };
})();
