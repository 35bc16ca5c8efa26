// The map, and the table and the drawer of pages/explore.py, as changes of address.
(() => {
  const lens = window.syntaxlens;
  const plot = () => document.querySelector("#map .js-plotly-plot");
  const joined = (numbers) => numbers.map((number) => +number.toFixed(3)).join("_");
  const MOST_CORNERS = 40;
  const firstMap = Promise.withResolvers();
  let marked = {};

  // The ring lies over the map, because moving a point of the plot would draw all its thousands again.
  function placeRing() {
    const ring = document.querySelector(".ring");
    const { xaxis, yaxis } = plot()?._fullLayout ?? {};
    if (!ring || !xaxis?.l2p) return;
    const [x, y] = [xaxis.l2p(marked.x), yaxis.l2p(marked.y)];
    ring.hidden = marked.x == null || !(x >= 0 && x <= xaxis._length && y >= 0 && y <= yaxis._length);
    ring.style.translate = `${xaxis._offset + x}px ${yaxis._offset + y}px`;
  }

  lens.Marker = (props) => {
    marked = props;
    React.useEffect(placeRing);
    return React.createElement(
      "div",
      { className: "ring", hidden: true },
      React.createElement("style", null, `#table [row-id="${Number(props.index)}"] { background: var(--chosen-soft) }`),
    );
  };

  // The grid is slow to start, and should not hold up the first sight of the map.
  lens.AfterMap = ({ children }) => {
    const [isDue, setDue] = React.useState(false);
    React.useEffect(() => void firstMap.promise.then(() => setDue(true)), []);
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
    choose(click) {
      const index = click?.points[0].customdata;
      if (index === undefined) return;
      if (marked.setting) return lens.go({ [marked.setting]: index });
      const left = lens.without(["pick", "open", "context", "word", "source", "like", "marks"]);
      lens.go({ path: marked.base + index, ...left });
    },
    zoom(change) {
      const graph = plot();
      if (!graph || !change) return;
      graph.removeListener("plotly_afterplot", placeRing);
      graph.on("plotly_afterplot", placeRing);
      placeRing();
      setTimeout(firstMap.resolve, 100);
      const { xaxis, yaxis } = graph._fullLayout;
      if (change["xaxis.autorange"]) lens.go({ zoom: null });
      else if (Object.keys(change).some((key) => key.includes("axis.range"))) {
        lens.go({ zoom: joined([...xaxis.range, ...yaxis.range]) });
      }
    },
    lasso(selection) {
      if (!selection?.lassoPoints) return;
      const { x, y } = selection.lassoPoints;
      const step = Math.ceil(x.length / MOST_CORNERS);
      lens.go({ lasso: joined(x.flatMap((_, n) => (n % step ? [] : [x[n], y[n]]))) });
    },
    close(opened) {
      const names = ["context", "context2", "word", "cypher"];
      if (!opened && names.some(lens.setting)) lens.go(lens.without(names));
    },
  };
})();
