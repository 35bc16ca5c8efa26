// The browser's half of panels/feature_map.py. It is a plain canvas because Plotly takes as long to start as the whole
// page may, and needs WebGL for this many points.
(() => {
  const lens = window.syntaxlens;
  const { h } = lens;
  const joined = (numbers) => numbers.map((number) => +number.toFixed(3)).join("_");
  const TOOLS = { zoom: "Zoom", pan: "Move", lasso: "Lasso" };
  // In pixels: how near a point a click must be, and how far the pointer must move to drag. Then a lasso's corners.
  const [REACH, LEAST_DRAG, MOST_CORNERS] = [14, 6, 40];
  const DOUBLE_CLICK_MS = 300;
  let placeRing = () => {};
  lens.marked = {}; // Marker's properties

  function rangeOf(groups) {
    return ["x", "y"].flatMap((axis) => {
      let [low, high] = [Infinity, -Infinity];
      for (const group of groups) for (const value of group[axis]) [low, high] = [Math.min(low, value), Math.max(high, value)];
      const margin = 0.04 * (high - low) || 1;
      return [low - margin, high + margin];
    });
  }

  function scales([left, right, bottom, top], width, height) {
    const [across, down] = [width / (right - left), height / (bottom - top)];
    return {
      x: (value) => (value - left) * across,
      y: (value) => (value - top) * down,
      back: ([x, y]) => [left + x / across, top + y / down],
    };
  }

  function paint(canvas, groups, range) {
    const { clientWidth: width, clientHeight: height } = canvas;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const [pen, to] = [canvas.getContext("2d"), scales(range, width, height)];
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const { x, y, colour, size } of groups) {
      pen.fillStyle = colour;
      for (let n = 0; n < x.length; n++) {
        const [across, down] = [to.x(x[n]), to.y(y[n])];
        if (across < -size || down < -size || across > width + size || down > height + size) continue;
        // A square is far quicker to draw than a circle, and looks the same when it is this small.
        if (size <= 3) pen.fillRect(across - size / 2, down - size / 2, size, size);
        else {
          pen.beginPath();
          pen.arc(across, down, size / 2, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    }
    return to;
  }

  function nearest(groups, to, [across, down]) {
    let [found, least] = [null, REACH ** 2];
    for (const { x, y, index, text, inert } of groups) {
      for (let n = 0; n < x.length; n++) {
        const distance = (to.x(x[n]) - across) ** 2 + (to.y(y[n]) - down) ** 2;
        if (distance <= least) [found, least] = [{ index: inert ? null : index[n], text: text[n] }, distance];
      }
    }
    return found;
  }

  function asSvg(groups, range, colouredBy) {
    const make = (name, attributes, ...children) => {
      const element = document.createElementNS("http://www.w3.org/2000/svg", name);
      for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
      element.append(...children);
      return element;
    };
    const dots = (d, stroke, size) => make("path", { d, stroke, "stroke-width": size, "stroke-linecap": "round" });
    const to = scales(range, 600, 600);
    const points = groups.map(({ x, y, colour, size }) =>
      dots(x.map((_, n) => `M${to.x(x[n]).toFixed(1)} ${to.y(y[n]).toFixed(1)}h0`).join(""), colour, size),
    );
    const label = (x, y, said, weight) =>
      make("text", { x, y, "font-family": "Helvetica, Arial, sans-serif", "font-size": 14, "font-weight": weight }, said);
    const ring = (cx, cy) => make("circle", { cx, cy, r: 7, fill: "none", stroke: "#1a1b25", "stroke-width": 2 });
    const named = groups.filter(({ name }) => name);
    const legend = named.flatMap(({ name, colour }, n) => [dots(`M625 ${52 + 22 * n}h0`, colour, 10), label(638, 57 + 22 * n, name, 400)]);
    legend.push(label(618, 33, colouredBy, 700));
    const { x, y, index } = lens.marked;
    if (x != null) {
      points.push(ring(to.x(x), to.y(y)));
      legend.push(ring(625, 60 + 22 * named.length), label(638, 65 + 22 * named.length, `feature ${index}`, 400));
    }
    const parts = [make("rect", { width: 800, height: 600, fill: "white" }), make("svg", { width: 600, height: 600 }, ...points)];
    const text = new XMLSerializer().serializeToString(make("svg", { width: 800, height: 600 }, ...parts, ...legend));
    return new Blob([text], { type: "image/svg+xml" });
  }

  async function asPng(svg) {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    return canvas.convertToBlob();
  }

  function choose(index) {
    const { setting, base } = lens.marked;
    if (index != null) lens.go(setting ? { [setting]: index } : { path: base + index, source: null });
  }

  const box = (path) => {
    const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
  };
  const isDrag = (path) => path?.some(([x, y]) => Math.hypot(x - path[0][0], y - path[0][1]) > LEAST_DRAG);

  lens.Scatter = ({ groups, zoom, hasLasso, colouredBy }) => {
    const [canvas, ring, to, click] = [React.useRef(), React.useRef(), React.useRef(), React.useRef()];
    const [path, setPath] = React.useState(null); // where the pointer has been since its button went down
    const [hover, setHover] = React.useState(null);
    const [tool, setTool] = React.useState("zoom");
    const range = React.useMemo(() => zoom ?? rangeOf(groups), [groups, zoom]);
    const moved = () => {
      const [from, until] = [path[0], path.at(-1)].map(to.current.back);
      return range.map((edge, n) => edge + (n < 2 ? from[0] - until[0] : from[1] - until[1]));
    };

    React.useLayoutEffect(() => {
      const element = canvas.current;
      placeRing = () => {
        if (!ring.current || !to.current) return;
        const [x, y] = [to.current.x(lens.marked.x), to.current.y(lens.marked.y)];
        ring.current.hidden = lens.marked.x == null || !(x >= 0 && x <= element.clientWidth && y >= 0 && y <= element.clientHeight);
        ring.current.style.translate = `${x}px ${y}px`;
      };
      const observer = new ResizeObserver(() => {
        to.current = paint(element, groups, range);
        placeRing();
        element.map = { groups, range, to: to.current, choose };
      });
      observer.observe(element);
      element.file = (format) => {
        const svg = asSvg(groups, range, colouredBy);
        return format === "svg" ? svg : asPng(svg);
      };
      return () => observer.disconnect();
    }, [groups, range]);

    // While the map is zoomed, a click may be the start of a double click, so it waits.
    function pick(index) {
      if (zoom) click.current = setTimeout(choose, DOUBLE_CLICK_MS, index);
      else choose(index);
    }

    function zoomOut() {
      clearTimeout(click.current);
      lens.go({ zoom: null });
    }

    const at = ({ nativeEvent }) => [nativeEvent.offsetX, nativeEvent.offsetY];
    const events = {
      onPointerDown(event) {
        if (event.button) return;
        clearTimeout(click.current);
        event.target.setPointerCapture(event.pointerId);
        setPath([at(event)]);
      },
      onPointerMove(event) {
        const place = at(event);
        setHover(path || !to.current ? null : { place, ...nearest(groups, to.current, place) });
        if (path) setPath((before) => before && [...before, place]);
        if (tool === "pan" && isDrag(path)) paint(canvas.current, groups, moved());
      },
      onPointerUp(event) {
        setPath(null);
        if (!path) return;
        if (!isDrag(path)) return pick(nearest(groups, to.current, at(event))?.index);
        if (tool === "pan") return lens.go({ zoom: joined(moved()) });
        const corners = [...path, at(event)].map(to.current.back);
        const step = Math.ceil(corners.length / MOST_CORNERS);
        if (tool === "lasso") return lens.go({ lasso: joined(corners.filter((_, n) => n % step === 0).flat()) });
        const edges = [0, 1].flatMap((axis) => [corners[0][axis], corners.at(-1)[axis]].sort((a, b) => a - b));
        if (edges[1] - edges[0] > 0.002 && edges[3] - edges[2] > 0.002) lens.go({ zoom: joined(edges) });
      },
      onPointerCancel: () => setPath(null),
      onPointerLeave: () => setHover(null),
      onDoubleClick: zoomOut,
    };
    const buttons = Object.entries(TOOLS).map(([name, title]) =>
      h("button", { key: name, "aria-pressed": name === tool, onClick: () => setTool(name) }, title),
    );
    const outline = isDrag(path) && tool !== "pan" && (tool === "zoom" ? box(path) : path);
    return h(
      React.Fragment,
      null,
      h(
        "div",
        { className: "actions" },
        hasLasso && h("button", { onClick: () => lens.go({ lasso: null }) }, "Deselect"),
        zoom && h("button", { onClick: zoomOut }, "Zoom out"),
        buttons,
      ),
      h(
        "div",
        { className: "plot" },
        h("canvas", { ref: canvas, role: "img", "aria-label": "The map of features", ...events }),
        h("div", { ref: ring, className: "ring", hidden: true }),
        outline && h("svg", null, h("polygon", { points: outline.join(" ") })),
        !groups.length && h("p", { className: "quiet" }, "This source has no map yet."),
        hover?.text &&
          h(
            "div",
            { className: "tip", style: { translate: `${hover.place[0] + 12}px ${hover.place[1] + 12}px` } },
            h("b", null, hover.text),
            hover.index != null && h("div", null, `feature ${hover.index}`),
          ),
      ),
    );
  };

  // The chosen feature's ring. It is a component of its own, so that a new choice does not draw all the points again.
  lens.Marker = (props) => {
    lens.marked = props;
    React.useEffect(() => placeRing());
    React.useEffect(() => void lens.showRow?.(props.row), [props.index, props.row]);
    return h("style", null, `#table [row-id="${Number(props.index)}"] { background: var(--chosen-soft) }`);
  };
})();
