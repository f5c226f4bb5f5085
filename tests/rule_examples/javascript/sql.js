const store = require("./store");

app.get("/albums", async (req, res) => {
  const { genre, sort = "title" } = req.query;
  // flagged: javascript.sql
  await pool.query(`SELECT * FROM albums WHERE genre = '${genre}'`);
  // flagged: javascript.sql
  await knex("albums").orderByRaw(sort);
  // flagged: javascript.sql
  db.all("SELECT * FROM albums WHERE year = " + req.query.year, show);
  // flagged: javascript.sql
  await prisma.$queryRawUnsafe(`SELECT * FROM albums WHERE genre = '${genre}'`);
  // flagged: javascript.sql
  await albums.createQueryBuilder().where(`genre = '${genre}'`).getMany();
  // safe: javascript.sql
  await pool.query("SELECT * FROM albums WHERE genre = $1", [genre]);
  // safe: javascript.sql
  await pool.query({ text: "SELECT * FROM albums WHERE genre = $1", values: [genre] });
  // safe: javascript.sql
  await pool.query(sql`SELECT * FROM albums WHERE genre = ${genre}`);
  // safe: javascript.sql
  await pool.query(`SELECT * FROM albums LIMIT ${Number(req.query.limit)}`);
  // safe: javascript.sql
  await pool.query(`SELECT * FROM albums ORDER BY ${COLUMNS[sort]}`);
  await store.albumsByArtist(req.query.artist);
  await store.albumsByLabel(req.query.label);
});

app.get("/sorted", async (req, res) => {
  const column = req.query.column;
  if (!COLUMNS.includes(column)) return res.sendStatus(400);
  // safe: javascript.sql
  await pool.query(`SELECT * FROM albums ORDER BY ${column}`);
  const album = await Album.findByPk(req.params.slug);
  // safe: javascript.sql
  await pool.query(`SELECT * FROM tracks WHERE album = ${album.id}`);
});

function tracksOf(album) {
  // flagged: javascript.sql-quoted-value
  return pool.query("SELECT * FROM tracks WHERE album = '" + album.title + "'");
}

function tracksIn(table) {
  // safe: javascript.sql-quoted-value
  return pool.query(`SELECT * FROM ${table} WHERE kind = 'track'`);
}
