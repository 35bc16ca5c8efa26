// The table and the drawer of pages/explore.py, as changes of address.
(() => {
  const lens = window.syntaxlens;

  // The grid is slow to start, and should not hold up the first sight of the page.
  lens.Later = ({ children }) => {
    const [isDue, setDue] = React.useState(false);
    React.useEffect(() => void requestAnimationFrame(() => setTimeout(setDue, 100, true)), []);
    return isDue ? children : null;
  };

  window.dashAgGridFunctions = {
    ...window.dashAgGridFunctions,
    keepOrder({ api }) {
      const column = api.getColumnState().find((state) => state.sort);
      lens.go({ sort: column ? (column.sort === "desc" ? "-" : "") + column.colId : null });
    },
  };

  window.dash_clientside.explore = {
    close(opened) {
      const names = ["context", "context2", "word", "cypher"];
      if (!opened && names.some(lens.setting)) lens.go(lens.without(names));
    },
  };
})();
