// Runs in every frame, before the page's own scripts and out of their sight, and reports what the operator does.
/* global tieoutReport -- the recorder binds it */
(() => {
  if (globalThis.tieoutListening) return;
  globalThis.tieoutListening = true;

  const CONTROLS = "a[href], button, input, select, textarea, label, summary, td, th, [onclick], [draggable=true], " +
    ["button", "link", "checkbox", "radio", "tab", "menuitem", "option", "gridcell", "switch"].map((role) => `[role=${role}]`).join(", ");
  const BUTTONS = ["left", "middle", "right"];
  const FRAME_NOTE = "tieout frame";

  // Where this frame lies on the screen. A frame cannot see into a parent of another origin, so the parent tells it.
  let toldOrigin = null;
  const foreignFrames = new Set();

  function originOf(view) {
    if (view === view.top) return [0, 0];
    if (!view.frameElement) return view === window ? toldOrigin : view.tieoutOrigin?.();
    return contentOrigin(view.frameElement, originOf(view.parent));
  }
  globalThis.tieoutOrigin = () => toldOrigin;

  function contentOrigin(frame, outer) {
    if (!outer) return null;
    const [bounds, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
    return [
      outer[0] + bounds.left + frame.clientLeft + parseFloat(style.paddingLeft),
      outer[1] + bounds.top + frame.clientTop + parseFloat(style.paddingTop),
    ];
  }

  function framesIn(root) {
    const nested = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot).flatMap((host) => framesIn(host.shadowRoot));
    return [...root.querySelectorAll("iframe, frame"), ...nested];
  }

  function tellFrames() {
    for (const frame of foreignFrames) {
      if (frame.isConnected) frame.contentWindow?.postMessage({ [FRAME_NOTE]: contentOrigin(frame, originOf(window)) }, "*");
      else foreignFrames.delete(frame);
    }
  }

  function onMessage(event) {
    const note = event.data?.[FRAME_NOTE];
    if (note === undefined) return;
    event.stopImmediatePropagation();
    if (note === "where") framesIn(document).filter((frame) => frame.contentWindow === event.source).forEach((frame) => foreignFrames.add(frame));
    else if (event.source === parent) toldOrigin = note;
    tellFrames();
  }

  // A field stays secret after a "show password" button has made it a text field.
  const passwordFields = new WeakSet();

  function isSecret(element) {
    const named = /password|one-time-code|cc-csc/.test(element.getAttribute?.("autocomplete") ?? "");
    // A closed custom element may hide a password field.
    const opaque = element.localName?.includes("-") && !element.shadowRoot && !element.isContentEditable;
    if (element.type === "password") passwordFields.add(element);
    return passwordFields.has(element) || named || opaque;
  }

  function labelOf(element) {
    const isField = element.matches("input, textarea, select") || element.isContentEditable;
    const own = isField ? element.labels?.[0]?.innerText || element.placeholder || element.name : element.innerText;
    return (element.getAttribute("aria-label") || own || "").trim().slice(0, 300);
  }

  const held = (event) => ["ctrl", "alt", "shift", "meta"].filter((name) => event[`${name}Key`]);
  let typingSecret = false;

  function report(fields) {
    if (fields.kind !== "move") typingSecret = fields.kind === "secret";
    tieoutReport(JSON.stringify({ time: Date.now() / 1000, ...fields }));
  }

  /** The screen has one pixel to the point, so whatever this ratio adds is the browser's zoom. */
  const onScreen = (places) => places.map((place) => place * devicePixelRatio);

  function pointOf(event) {
    const origin = originOf(window);
    return origin ? onScreen([origin[0] + event.clientX, origin[1] + event.clientY]) : null;
  }

  function reportButton(kind, event) {
    const button = BUTTONS[Math.max(event.button, 0)];
    if (!button) return;
    const control = event.composedPath().find((node) => node.matches?.(CONTROLS));
    const [bounds, origin] = [control?.getBoundingClientRect(), originOf(window)];
    // A box that fills much of the screen would let nearly any click count.
    const box = bounds && origin && bounds.width * bounds.height * devicePixelRatio ** 2 < 200000
      ? onScreen([bounds.left, bounds.top, bounds.right, bounds.bottom].map((edge, side) => edge + origin[side % 2]))
      : null;
    report({ kind, button, point: pointOf(event), box, label: control ? labelOf(control) : "", modifiers: held(event) });
  }

  /** One event stands for a whole password, so that not even its length is kept. */
  function reportTyping(event, fields) {
    const target = event.composedPath()[0];
    const inField = target.matches?.("input, textarea") || Boolean(target.isContentEditable);
    if (!isSecret(target) || ["Enter", "Tab", "Escape"].includes(fields.key)) {
      report({ ...fields, in_field: inField, label: inField ? labelOf(target) : "" });
    } else if (!typingSecret) {
      report({ kind: "secret" });
    }
  }

  function typingFor(field) {
    if (field.localName === "select") return field.size > 1 || field.multiple ? null : `${field.selectedOptions[0]?.label ?? ""}\n`;
    if (field.type === "date" && field.valueAsDate) {
      // The field takes its digits in the order of the browser's language.
      const format = { day: "2-digit", month: "2-digit", year: "numeric", timeZone: "UTC", calendar: "gregory", numberingSystem: "latn" };
      return field.valueAsDate.toLocaleDateString(undefined, format).replace(/\D/g, "");
    }
    return ["datetime-local", "month", "week", "time", "color"].includes(field.type) && field.value ? field.value : null;
  }

  let lastMove = 0;
  let lastKey = { key: null, time: 0 };
  const listeners = {
    pointerdown: (event) => reportButton("mouse_down", event),
    pointerup: (event) => reportButton("mouse_up", event),
    // The browser's own drag and drop ends with one of these in place of a release.
    drop: (event) => reportButton("mouse_up", event),
    dragend: (event) => reportButton("mouse_up", event),
    pointermove(event) {
      if (Date.now() - lastMove < 500) return;
      lastMove = Date.now();
      report({ kind: "move", point: pointOf(event) });
    },
    wheel(event) {
      const scale = [1, 40, 800][event.deltaMode];
      report({ kind: "wheel", delta: [event.deltaX * scale, event.deltaY * scale], point: pointOf(event), modifiers: held(event) });
    },
    keydown(event) {
      if (event.isComposing || !event.key) return;
      lastKey = { key: event.key, time: Date.now() };
      // AltGr, and Option on a Mac, choose a character and make no shortcut.
      const chooses = [...event.key].length === 1 && (event.getModifierState("AltGraph") || (event.altKey && navigator.platform.startsWith("Mac")));
      reportTyping(event, { kind: "key", key: event.key, repeat: event.repeat, modifiers: chooses ? [] : held(event) });
    },
    beforeinput(event) {
      if (event.inputType === "insertText" && event.data && event.data !== lastKey.key) reportTyping(event, { kind: "text", text: event.data });
      lastKey.key = null;
    },
    // A drop-down list and a picker lie outside the page, so a choice in one is kept as the typing that would make it.
    change(event) {
      const field = event.composedPath()[0];
      const text = typingFor(field);
      if (text !== null && Date.now() - lastKey.time >= 200) report({ kind: "text", text, label: labelOf(field) });
    },
  };
  const handle = (event) => event.isTrusted && listeners[event.type](event);
  // Chromium marks this event as untrusted even when a person causes it.
  const onComposed = (event) => event.data && reportTyping(event, { kind: "text", text: event.data });

  function listen() {
    const first = { capture: true, passive: true };
    Object.keys(listeners).forEach((type) => addEventListener(type, handle, first));
    addEventListener("compositionend", onComposed, first);
    addEventListener("message", onMessage, first);
    addEventListener("scroll", tellFrames, first);
  }

  listen();
  // document.open() removes all listeners.
  new MutationObserver(listen).observe(document, { childList: true });
  new MutationObserver((changes) => changes.filter((change) => change.oldValue?.toLowerCase() === "password").forEach((change) => passwordFields.add(change.target)))
    .observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  const keepInTouch = () => {
    if (window !== top && !frameElement && !toldOrigin) parent.postMessage({ [FRAME_NOTE]: "where" }, "*");
    tellFrames();
  };
  keepInTouch();
  setInterval(keepInTouch, 100);
})();
