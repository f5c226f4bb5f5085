const request = require("./request");

app.post("/rooms", signedIn, async (req, res) => {
  // safe: javascript.sql
  await site.data.directory.query(req.body.handle);
  // safe: javascript.file-write
  await rooms.rename(room, req.body.name);
  // safe: javascript.mass-assignment
  await api.rooms.create(req, req.body);
  // safe: javascript.ssrf
  await request.get(req.body.icon);
  // safe: javascript.redirect
  res.redirect(`${config.get("base")}/rooms/${req.body.name}`);
});

function protect(password) {
  // safe: javascript.fast-password-hash
  password = crypto.createHash("sha512").update(password).digest("hex");
  return bcrypt.hash(password, 12);
}

app.get("/folders", (req, res) => {
  const folder = path.join(ROOT, req.query.name);
  if (!isPathInside(ROOT, folder)) return res.sendStatus(400);
  // safe: javascript.path
  fs.readdirSync(folder);
});
