const { exec, execFile, spawn } = require("child_process");
const ldap = require("ldapjs");

app.post("/convert", (req, res) => {
  const { name } = req.body;
  // flagged: javascript.command
  exec(`convert ${name} out.png`, done);
  // flagged: javascript.command
  spawn("convert", [name], { shell: true });
  // flagged: javascript.command
  spawn("sh", ["-c", "convert " + name]);
  // safe: javascript.command
  execFile("convert", [name, "out.png"], done);
  // safe: javascript.command
  /^\w+$/.exec(name);
  // flagged: javascript.code
  vm.runInNewContext(req.body.formula, {});
  // flagged: javascript.code
  mathjs.evaluate(req.body.formula);
  // safe: javascript.code
  vm.runInNewContext("a + b", { a: req.body.a, b: 1 });
  // flagged: javascript.module
  require("./formats/" + req.body.format);
  // safe: javascript.module
  require(FORMATS[req.body.format]);
  // flagged: javascript.template
  ejs.render("<h1>" + name + "</h1>");
  // safe: javascript.template
  ejs.render("<h1><%= name %></h1>", { name });
  // flagged: javascript.deserialization
  serialize.unserialize(req.cookies.cart);
  // safe: javascript.deserialization
  yaml.load(req.body.settings);
  // flagged: javascript.xpath
  xpath.select(`//album[title='${name}']`, catalog);
  // safe: javascript.xpath
  xpath.select("//album", parse(req.body.catalog));
  // flagged: javascript.ldap
  client.search(BASE, { filter: `(uid=${name})` }, done);
  // safe: javascript.ldap
  client.search(BASE, { filter: `(uid=${escapeFilter(name)})` }, done);
  // flagged: javascript.regex
  new RegExp(req.body.pattern);
  // safe: javascript.regex
  new RegExp(escapeRegExp(req.body.pattern));
});

app.post("/albums", async (req, res) => {
  // flagged: javascript.nosql
  await Album.findOne({ code: req.body.code });
  // flagged: javascript.nosql
  await albums.find(req.body.filter);
  // flagged: javascript.nosql-operator
  await Album.findOne({ title: req.body.title });
  // safe: javascript.nosql, javascript.nosql-operator
  await Album.findOne({ code: String(req.body.code) });
  // safe: javascript.nosql
  await Album.findOne({ slug: req.params.slug });
  // safe: javascript.nosql
  await Album.findOne({ where: { code: req.body.code } });
  // safe: javascript.nosql
  albums.find((album) => album.code === req.body.code);
  // flagged: javascript.nosql-code
  await Album.find({ $where: `this.year > ${req.body.year}` });
  // safe: javascript.nosql-code
  await Album.find({ $where: `this.year > ${parseInt(req.body.year)}` });
});

// flagged: javascript.nested-quantifier
const WORDS = /^(\w+\s?)*$/;
// safe: javascript.nested-quantifier
const LABELS = /^(\w+\.)*$/;
