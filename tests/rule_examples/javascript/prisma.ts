// No other call in this file speaks of a database.
app.get("/tracks", async (req, res) => {
  // flagged: javascript.sql
  await prisma.$executeRawUnsafe(`UPDATE tracks SET plays = plays + 1 WHERE title = '${req.query.title}'`);
  // safe: javascript.sql
  await prisma.$executeRaw`UPDATE tracks SET plays = plays + 1 WHERE title = ${req.query.title}`;
});
