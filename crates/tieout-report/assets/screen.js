// A screenshot with actions drawn on it.

const REFERENCE_TONE = "#007a5a";
const TONES = ["#0072b2", "#c25400", "#a8508a", "#6b5bd2", "#8a6d00", "#2b8299", "#555555", "#a02040"];

/** `layers` are {actions, tone, sign, tolerance, boxes}, with points on the 1000x1000 grid. */
function screenView(image, [width, height], layers) {
  const x = (value) => (value * width) / 1000;
  const y = (value) => (value * height) / 1000;
  const size = width / (innerWidth < 800 ? 42 : 85);
  const outlined = (tag, attributes, kind = "") => [h(`${tag}.shape.halo`, attributes), h(`${tag}.shape.${kind}`, attributes)];
  const arrow = (x1, y1, x2, y2) => {
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const barb = (turn) => `M${x2},${y2}l${-size * Math.cos(angle + turn)},${-size * Math.sin(angle + turn)}`;
    return outlined("path", { d: `M${x1},${y1}L${x2},${y2}${barb(0.5)}${barb(-0.5)}` });
  };
  const zone = ([left, top, right, bottom]) => outlined("rect", { x: x(left), y: y(top), width: x(right - left), height: y(bottom - top) }, "zone");
  const ring = (point, tolerance) => outlined("ellipse", { cx: x(point.x), cy: y(point.y), rx: x(tolerance), ry: y(tolerance) }, "ring");
  // Each layer's label stands off in its own direction, so that equal points do not hide each other.
  const pin = (point, sign, position) => {
    const [cx, cy] = [x(point.x), y(point.y)];
    const angle = -2.2 + (position * 2 * Math.PI) / Math.max(layers.length, 5);
    const inside = (value, most) => Math.min(Math.max(value, size), most - size);
    const [lx, ly] = [inside(cx + 3 * size * Math.cos(angle), width), inside(cy + 3 * size * Math.sin(angle), height)];
    return [
      outlined("path", { d: `M${cx},${cy}L${lx},${ly}` }),
      h("circle.pin", { cx, cy, r: size / 2.6 }),
      h("circle.pin", { cx: lx, cy: ly, r: size }),
      h("text", { x: lx, y: ly, vars: { "font-size": `${size * 1.2}px` } }, sign),
    ];
  };
  const draw = (action, layer, position) => {
    const points = [action.from, action.at ?? action.to].filter(Boolean);
    if (!points.length) return null;
    const [first, last] = [points[0], points.at(-1)];
    const way = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] }[action.direction];
    return [
      "tolerance" in layer && points.map((point) => (point.boxes ?? []).map(zone)),
      !way && layer.tolerance > 0 && points.map((point) => ring(point, layer.tolerance)),
      points.length > 1 && arrow(x(first.x), y(first.y), x(last.x), y(last.y)),
      way && arrow(x(first.x), y(first.y), x(first.x) + 5 * size * way[0], y(first.y) + 5 * size * way[1]),
      pin(first, layer.sign, position),
    ];
  };
  return h("svg.screen", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The screenshot, with the actions drawn on it" },
    image && h("image", { href: image, width, height, preserveAspectRatio: "none" }),
    layers.map((layer, position) => h("g", { vars: { "--tone": layer.tone } }, (layer.boxes ?? []).map(zone),
      layer.actions.map((action) => draw(action, layer, position)))));
}

const pinKey = (sign, tone) => h("span.pin-key", { vars: { "--tone": tone } }, sign);

