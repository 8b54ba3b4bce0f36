// What the browser knows of a page's controls. Each is marked with its kind in `data-kind`.

const CONTROLS = [...document.querySelectorAll("[data-kind]")];

/** The number of the control that a click at this point would reach, or -1. */
function controlAt([x, y]) {
  return CONTROLS.indexOf(document.elementFromPoint(x, y)?.closest("[data-kind]"));
}

function corners({ left, top, right, bottom }) {
  return [left, top, right, bottom];
}

/** The box of a control's text or icon. An empty control has none. */
function contentOf(control) {
  const range = document.createRange();
  range.selectNodeContents(control);
  const bounds = range.getBoundingClientRect();
  return bounds.width > 0 ? corners(bounds) : null;
}

/** The controls that are wholly on the screen, on one line, and not under a menu. */
function visibleControls() {
  return CONTROLS.flatMap((control, number) => {
    const [left, top, right, bottom] = corners(control.getBoundingClientRect());
    const middle = (top + bottom) / 2;
    const isShown = [left + 3, (left + right) / 2, right - 3].every((x) => controlAt([x, middle]) === number);
    const isWhole = top >= 0 && bottom <= innerHeight && control.getClientRects().length === 1;
    return isShown && isWhole ? [{ number, kind: control.dataset.kind, box: [left, top, right, bottom], content: contentOf(control) }] : [];
  });
}
