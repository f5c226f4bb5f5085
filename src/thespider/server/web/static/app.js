// What every page loads.
import "./chrome.js";
import "./dialogs.js";
import "./forms.js";
import "./palette.js";
import "./rows.js";
