const unzipper = require("unzipper");

app.get("/covers", (req, res) => {
  // flagged: javascript.path
  fs.readFile(path.join(COVERS, req.query.name), done);
  // flagged: javascript.path
  res.sendFile(COVERS + req.query.name);
  // safe: javascript.path
  res.sendFile(req.query.name, { root: COVERS });
  // safe: javascript.path
  fs.readFile(path.join(COVERS, path.basename(req.query.name)), done);
  // flagged: javascript.file-write
  fs.writeFileSync(path.join(COVERS, req.query.name), "");
  // safe: javascript.file-write
  fs.writeFileSync("last.txt", req.query.name);
  // safe: javascript.path
  fs.unlinkSync(req.file.path);
});

multer.diskStorage({
  filename(req, file, done) {
    // flagged: javascript.upload-name
    done(null, file.originalname);
  },
});

multer.diskStorage({
  filename(req, file, done) {
    // safe: javascript.upload-name
    done(null, crypto.randomUUID());
  },
});

archive.on("entry", (entry) => {
  // flagged: javascript.archive-path
  entry.pipe(fs.createWriteStream(path.join(COVERS, entry.path)));
  // safe: javascript.archive-path
  entry.pipe(fs.createWriteStream(path.join(COVERS, path.basename(entry.path))));
});

// flagged: javascript.directory-listing
app.use("/covers", serveIndex("covers"));
// flagged: javascript.source-served
app.use(express.static(__dirname));
// safe: javascript.directory-listing, javascript.source-served
app.use(express.static(path.join(__dirname, "public")));

// flagged: javascript.xml-entities
libxmljs.parseXml(catalog, { noent: true });
// safe: javascript.xml-entities
libxmljs.parseXml(catalog, { noblanks: true });
