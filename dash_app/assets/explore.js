// The browser's half of the table and the drawer in pages/explore.py.
(() => {
  const lens = window.syntaxlens;

  // The grid is slow to start, and should not hold up the first sight of the page.
  lens.Later = ({ children }) => {
    const [isDue, setDue] = React.useState(false);
    React.useEffect(() => void requestAnimationFrame(() => setTimeout(setDue, 100, true)), []);
    return isDue ? children : null;
  };

  window.dashAgGridComponentFunctions = { Markup: ({ value }) => lens.draw(value) ?? null };
  window.dashAgGridFunctions = {
    followChosen({ api }) {
      lens.showRow = (row) => row != null && !api.isDestroyed() && api.ensureIndexVisible(row);
      lens.showRow(lens.marked.row);
    },
    keepOrder({ api }) {
      const column = api.getColumnState().find((state) => state.sort);
      lens.go({ sort: column?.sort === "desc" ? `-${column.colId}` : column?.colId });
    },
  };

  window.dash_clientside.explore = {
    close(opened) {
      const isInAddress = /[?&](context2?|cypher)=/.test(location.search);
      if (!opened && isInAddress) lens.go({ context: null, context2: null, cypher: null });
    },
  };
})();
