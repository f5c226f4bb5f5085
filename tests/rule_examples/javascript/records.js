app.post("/albums", signedIn, async (req, res) => {
  // flagged: javascript.mass-assignment
  await Album.create(req.body);
  // flagged: javascript.mass-assignment
  await Album.updateOne({ slug: "first" }, { $set: { ...req.body } });
  // safe: javascript.mass-assignment
  await Album.create({ title: req.body.title });
  const { title } = req.body;
  // safe: javascript.mass-assignment
  await Album.create({ title });
  const changes = req.body;
  // flagged: javascript.mass-assignment
  Object.assign(album, changes);
  // flagged: javascript.prototype-pollution
  _.merge(settings, req.body);
  // flagged: javascript.prototype-pollution
  settings[req.body.section][req.body.name] = req.body.value;
  // safe: javascript.prototype-pollution
  settings.theme.color = req.body.value;
});

app.get("/invoices/:id", signedIn, async (req, res) => {
  // flagged: javascript.idor
  res.json(await Invoice.findById(req.params.id));
});

app.delete("/invoices/:id", signedIn, async (req, res) => {
  const { id } = req.params;
  // flagged: javascript.idor
  await pool.query("DELETE FROM invoices WHERE id = $1", [id]);
});

app.get("/own-invoices/:id", signedIn, async (req, res) => {
  // safe: javascript.idor
  res.json(await Invoice.findOne({ _id: req.params.id, owner: req.user.id }));
});

app.get("/all-invoices/:id", requireAdmin, async (req, res) => {
  // safe: javascript.idor
  res.json(await Invoice.findById(req.params.id));
});

app.put("/albums", signedIn, (req, res) => {
  // flagged: javascript.copied-fields
  for (const field in req.body) album[field] = req.body[field];
  // safe: javascript.copied-fields
  album.title = req.body.title;
});

app.post("/register", async (req, res) => {
  // flagged: javascript.role-at-sign-up
  const { name, password, role } = req.body;
  await members.create({ name, role, hash: await protect(password) });
});

app.post("/members", requireAdmin, async (req, res) => {
  // safe: javascript.role-at-sign-up
  const { name, password, role } = req.body;
  await members.create({ name, role, hash: await protect(password) });
});

app.patch("/orders/:id", signedIn, async (req, res) => {
  // flagged: javascript.idor
  const order = await Order.findById(req.params.id);
  if (!order) return res.sendStatus(404);
  // safe: javascript.idor
  await Order.updateOne({ _id: req.params.id }, { paid: true });
});

function guard(req, res, next) {
  // flagged: javascript.role-from-request
  if (req.cookies.role === "admin") next();
  // safe: javascript.role-from-request
  if (req.session.role === "admin") next();
}
