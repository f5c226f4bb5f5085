app.get("/preview", async (req, res) => {
  // flagged: javascript.ssrf
  await fetch(req.query.address);
  // flagged: javascript.ssrf
  await axios({ url: `https://${req.query.host}/feed` });
  // safe: javascript.ssrf
  await axios.get(`https://covers.example.com/albums/${req.query.album}`);
  // safe: javascript.ssrf
  await fetch(COVERS_URL + "/albums/" + req.query.album);
  // safe: javascript.ssrf
  await axios.post(WEBHOOK, req.body);
  // flagged: javascript.redirect
  res.redirect(req.query.next || "/");
  // safe: javascript.redirect
  res.redirect("/albums/" + req.query.album);
  // safe: javascript.redirect
  res.redirect(`/albums?q=${req.query.q}`);
});

app.get("/search", async (req, res) => {
  // flagged: javascript.xss
  res.status(404).send(`<p>Nothing matches ${req.query.q}</p>`);
  // safe: javascript.xss
  res.send(`<p>Nothing matches ${escapeHtml(req.query.q)}</p>`);
  // safe: javascript.xss
  res.send({ query: req.query.q });
  const reply = { query: req.query.q };
  // safe: javascript.xss
  res.send(reply);
  const review = await Review.findByPk(1);
  // flagged: javascript.stored-xss
  res.send(`<p>${review.text}</p>`);
  // safe: javascript.stored-xss
  res.send(`<p>${escapeHtml(review.text)} has ${review.stars} stars</p>`);
});
