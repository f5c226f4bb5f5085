function greet() {
  const options = new URLSearchParams(window.location.search);
  // flagged: javascript.dom-xss
  banner.innerHTML = "Hello " + options.get("name");
  // safe: javascript.dom-xss
  banner.textContent = options.get("name");
  // flagged: javascript.dom-redirect
  window.location.href = options.get("next");
  // safe: javascript.dom-redirect
  window.location.href = "/albums?q=" + options.get("q");
}

window.addEventListener("message", (event) => {
  // flagged: javascript.dom-xss
  $("#status").html(event.data);
});

function Review({ review }) {
  // flagged: javascript.raw-html
  return <p dangerouslySetInnerHTML={{ __html: review.text }} />;
}

function CleanReview({ review }) {
  // safe: javascript.raw-html
  return <p dangerouslySetInnerHTML={{ __html: sanitizeHtml(review.text) }} />;
}

// flagged: javascript.secret-to-any-window
opener.postMessage({ token }, "*");
// safe: javascript.secret-to-any-window
opener.postMessage({ token }, location.origin);
// flagged: javascript.autoescape-off
nunjucks.configure("views", { autoescape: false });
// safe: javascript.autoescape-off
nunjucks.configure("views", { autoescape: true });
// flagged: javascript.electron-node
new BrowserWindow({ webPreferences: { nodeIntegration: true } });
// safe: javascript.electron-node
new BrowserWindow({ webPreferences: { preload } });
