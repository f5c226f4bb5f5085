const resolvers = {
  // flagged: javascript.sql
  album: (obj, args, context) => database.query("SELECT * FROM albums WHERE id = " + args.id),
};

io.on("connection", (visitor) => {
  // flagged: javascript.code
  visitor.on("sum", (formula) => eval(formula));
});

app.get("/albums", async (req: Request, res: Response) => {
  // flagged: javascript.sql
  await pool.query<Album[]>("SELECT * FROM albums ORDER BY " + req.query.order);
  // flagged: javascript.sql
  await albums.createQueryBuilder("album").orderBy(req.query.order).getMany();
  // flagged: javascript.module
  await import(req.query.format);
  // flagged: javascript.template-options
  res.render("albums", { title, ...req.query });
  // safe: javascript.template-options
  res.render("albums", { query: req.query });
  // flagged: javascript.unbounded-size
  Buffer.alloc(Number(req.query.size));
  // safe: javascript.unbounded-size
  Buffer.alloc(Math.min(Number(req.query.size), 100));
  // flagged: javascript.link-from-host-header
  mail(`https://${req.headers.host}/reset/${code}`);
  // safe: javascript.link-from-host-header
  mail(`https://${config.host}/reset/${code}`);
  // flagged: javascript.session-cross-site
  res.cookie("session", id, { sameSite: "none", secure: true, httpOnly: true });
  // safe: javascript.session-cross-site
  res.cookie("session", id, { sameSite: "lax", secure: true, httpOnly: true });
  // safe: javascript.session-not-secure, javascript.session-not-httponly
  res.cookie("loginRedirect", "/albums");
});

app.get("/covers/:name", (req, res) => {
  const name = req.params.name;
  if (!isUuid(name)) throw new NotFound();
  // safe: javascript.path
  fs.readFileSync("covers/" + name);
});

app.get("/back", (req, res) => {
  const next = req.query.next;
  const isOurs = next && next.startsWith("/") && !next.startsWith("//");
  // safe: javascript.redirect
  if (isOurs) res.redirect(next);
});

app.get("/found", (req, res) => {
  const results = "<h1>" + req.query.term;
  // flagged: javascript.xss
  res.send(results);
});

fastify.get("/hello", async (request, reply) => {
  reply.type("text/html");
  // flagged: javascript.xss
  return `<h1>${request.query.name}</h1>`;
});

class AlbumsController {
  change(@Param("id") id: string, @Body() fields: any) {
    // flagged: javascript.untyped-body
    return this.repository.update(id, fields);
  }

  @Post()
  add(@Body() fields: NewAlbum) {
    // safe: javascript.untyped-body
    return this.repository.save(fields);
  }

  fail(error) {
    // flagged: javascript.error-in-exception
    if (error.stack) throw new InternalServerErrorException(error.message);
    // safe: javascript.error-in-exception
    throw new InternalServerErrorException("Try again later");
  }
}

// flagged: javascript.graphql-explorer
graphqlHTTP({ schema, graphiql: true });
// safe: javascript.graphql-explorer
graphqlHTTP({ schema, graphiql: isDevelopment });

// flagged: javascript.hardcoded-key
const PHRASE = "long walks at night";
const issue = (claims) => jwt.sign(claims, PHRASE, { expiresIn: "1h" });

// safe: javascript.nested-quantifier
const rest = /^title:([\w\W]*)*/;

// flagged: javascript.nested-quantifier
const names = /^(([a-z])+.)+$/;
// safe: javascript.nested-quantifier
const labels = /^([a-z]+\.)+$/;

app.get("/preview", (req, res) => {
  const client = req.query.url.startsWith("https") ? https : http;
  // flagged: javascript.ssrf
  client.get(req.query.url, show);
  const sandbox = new VM();
  // flagged: javascript.code
  sandbox.run(req.query.formula);
  // flagged: javascript.identity-from-cookie
  const visitor = JSON.parse(req.cookies.user);
  // safe: javascript.identity-from-cookie
  const member = JSON.parse(req.signedCookies.user);
  const role = req.get("X-Role");
  // flagged: javascript.role-from-request
  if (role === "admin") showAll();
});
