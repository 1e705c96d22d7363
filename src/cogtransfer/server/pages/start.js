// Start the study, or say why not. This file alone must run in any browser, so it is in ES5.
// The rest may use whatever Chrome 90, Firefox 89 and Safari 15 all have.

(function () {
  function say(name) {
    var notice = document.createElement("p");
    notice.className = "sheet";
    notice.dir = "auto";
    notice.textContent = document.body.getAttribute("data-" + name);
    document.getElementById("stage").appendChild(notice);
  }

  // Between them, these two came in just those versions.
  var takesSignal = false;
  addEventListener("trial", null, { get signal() { takesSignal = true; } });
  if (!takesSignal || !CSS.supports("aspect-ratio", "1")) return say("old-browser");

  var script = document.createElement("script");
  script.type = "module";
  script.src = "static/main.js";
  script.onerror = function () { say("lost"); };
  document.head.appendChild(script);
})();
