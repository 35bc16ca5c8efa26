// The browser's half of elements.py: turns tags into React elements.
(() => {
  const lens = window.syntaxlens;
  lens.h = (...given) => React.createElement(...given);

  lens.draw = (node) => {
    if (!node?.tag) return node;
    const { changes, save, ...props } = node.with;
    if (save) props.onClick = () => download(save).catch((error) => alert(`Nothing was saved. ${error.message}`));
    if (changes) {
      props.onClick = (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        lens.go(changes);
      };
      // The address may have changed since the server wrote this link, and a new tab should get the present one.
      props.onPointerEnter = props.onFocus = (event) => event.currentTarget.setAttribute("href", lens.changed(changes));
    }
    if (node.tag === "form") {
      props.onSubmit = (event) => {
        event.preventDefault();
        lens.go(Object.fromEntries(new FormData(event.target)));
      };
      props.onKeyDown = (event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      };
    }
    return lens.h(/^[A-Z]/.test(node.tag) ? lens[node.tag] : node.tag, props, ...node.in.map(lens.draw));
  };

  // An element that can be saved has a method `file`, which returns its content in a format.
  async function download({ selector, format, filename }) {
    const href = URL.createObjectURL(await document.querySelector(selector).file(format));
    const name = `${filename.replace(/[^\p{L}\p{N}.]+/gu, "-")}.${format}`;
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  lens.Markup = ({ tags }) => lens.h(React.Fragment, null, ...tags.map(lens.draw));
})();
