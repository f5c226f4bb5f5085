// What the ledger adds to every page.
import "./ledger-entry.js";
import "./ledger-live.js";
import "./ledger-panes.js";
import "./ledger-reading.js";
