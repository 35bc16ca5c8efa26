// The browser's half of pictures/canvas.py. It uses private parts of Cytoscape, so pyproject.toml pins that.
(() => {
  const lens = window.syntaxlens;
  const { h } = lens;
  const graphIn = (element) => element.querySelector(".canvas")._cyreg.cy;

  const scrolled = {}; // each picture's last scroll position, by its name
  const keys = new WeakMap();
  let drawings = 0;

  const ROWS_AHEAD = 150; // pixels below the visible part that are drawn in advance

  // Hands out a tall picture's elements from the top down, so that what is in sight need not wait for the rest.
  class Rows {
    constructor(elements) {
      const places = new Map(elements.map(({ data, position }) => [data.id, position?.y]));
      this.rows = elements.map((element) => [element.position?.y ?? places.get(element.data.target), element]);
      this.reached = -Infinity;
    }

    upTo(y) {
      const from = this.reached;
      this.reached = Math.max(from, y);
      return this.rows.filter(([row]) => from < row && row <= y).map(([, element]) => element);
    }
  }

  // The canvas is only as large as its frame, and pans as the frame scrolls.
  function Frame({ name, scene, description, elements, stylesheet, bounds: [left, top, right, bottom], focus, height, inRows }) {
    const frame = React.useRef();
    const [rows] = React.useState(() => (inRows ? new Rows(elements) : null));
    const [atFirst] = React.useState(() => rows?.upTo(top + height + ROWS_AHEAD) ?? elements);
    const [width, depth] = [right - left, bottom - top];

    React.useLayoutEffect(() => {
      const element = frame.current;
      const cy = graphIn(element);
      // Cytoscape's textures pay off when zooming. Here they only cost time, and blur the text.
      const { lyrTxrCache, eleTxrCache, lblTxrCache, tlbTxrCache } = cy.renderer().data;
      lyrTxrCache.getLayers = () => null;
      for (const cache of [eleTxrCache, lblTxrCache, tlbTxrCache]) cache.getElement = () => null;
      element.reveal = (y = Infinity) => {
        const more = rows?.upTo(y) ?? [];
        if (more.length) cy.add(more);
      };
      element.file = async (format) => (await lens.send("/_draw", { elements, description, format })).blob();
      let timer;
      const fill = () => {
        element.reveal(rows.reached + ROWS_AHEAD);
        if (rows.reached < bottom) timer = setTimeout(fill, 20);
      };
      const pan = () => {
        element.reveal(top + element.scrollTop + height + ROWS_AHEAD);
        const spare = Math.max(element.clientWidth - width, 0) / 2;
        cy.pan({ x: spare - left - element.scrollLeft, y: -top - element.scrollTop });
        scrolled[name] = { scene, at: [element.scrollLeft, element.scrollTop] };
      };
      const centred = [-left - element.clientWidth / 2, focus - top - element.clientHeight / 2];
      element.scrollTo(...(scrolled[name]?.scene === scene ? scrolled[name].at : centred));
      pan();
      element.onscroll = pan;
      element.onpointerenter = () => cy.resize(); // Cytoscape must measure its position again if the page has moved it
      cy.on("resize", pan);
      cy.on("tap", "node[changes]", (event) => lens.go(event.target.data("changes")));
      cy.on("mouseover mouseout", "node[tip]", (event) => {
        element.title = event.type === "mouseover" ? event.target.data("tip") : "";
      });
      cy.one("render", () => {
        element.dataset.drawn = scene;
        if (rows) timer = setTimeout(fill, 100);
      });
      return () => clearTimeout(timer);
    }, []);

    const canvas = h(window.dash_cytoscape.Cytoscape, {
      className: "canvas",
      style: {},
      elements: atFirst,
      stylesheet,
      layout: { name: "preset", fit: false },
      autoRefreshLayout: false,
      userZoomingEnabled: false,
      userPanningEnabled: false,
      autoungrabify: true,
      autounselectify: true,
      setProps: () => {},
    });
    const style = { height: Math.min(depth + 12, height) };
    return h(
      "div",
      { id: name, ref: frame, className: "picture", style, tabIndex: 0, role: "img", "aria-label": description },
      h("div", { style: { width, height: depth } }, canvas),
    );
  }

  // Cytoscape does not move nodes that keep their ids, so new elements get a new canvas.
  lens.Picture = (props) => {
    if (!keys.has(props.elements)) keys.set(props.elements, ++drawings);
    return h(Frame, { ...props, key: keys.get(props.elements) });
  };
})();
