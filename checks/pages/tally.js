// Paints a band whose shade counts the inputs that this tab has had, so a screenshot shows when it was taken.
let inputs = 0;
const band = document.createElement("div");
band.style = "position: fixed; right: 0; top: 0; width: 300px; height: 100px; background: black";
function count() {
  if (window !== top) return top.postMessage("input", "*");
  band.style.background = `rgb(${8 * ++inputs} ${8 * inputs} ${8 * inputs})`;
}
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, count, true);
addEventListener("message", (event) => event.data === "input" && count());
addEventListener("DOMContentLoaded", () => window === top && document.body.append(band));
