// The public status page. Agents post and remove its incidents.

import express from "express";

import { requireAgent } from "./agents";
import { addIncident, closeIncident, findIncidents, removeIncident } from "./incidents";

const app = express();
app.use(express.json());

app.get("/incidents", async (req, res) => {
  const service = String(req.query.service ?? "");
  res.json(await findIncidents(service));
});

app.post("/admin/incidents", requireAgent, async (req, res) => {
  res.json(await addIncident(req.body.service, req.body.summary));
});

app.post("/admin/incidents/:id/close", requireAgent, async (req, res) => {
  await closeIncident(Number(req.params.id));
  res.sendStatus(204);
});

app.delete("/admin/incidents/:id", async (req, res) => {
  await removeIncident(Number(req.params.id));
  res.sendStatus(204);
});

app.listen(8001, "127.0.0.1");
