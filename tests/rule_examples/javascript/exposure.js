app.use((error, req, res, next) => {
  // flagged: javascript.error-in-reply
  res.status(500).json({ error: error.message });
  // flagged: javascript.error-in-reply
  res.status(400).send(error.stack);
  // flagged: javascript.error-in-reply
  res.render("failure", { error });
  // safe: javascript.error-in-reply
  res.status(500).json({ error: "Something went wrong" });
  // safe: javascript.error-in-reply
  res.status(422).json({ error: error.message });
});

// flagged: javascript.graphql-debug
new ApolloServer({ schema, includeStacktraceInErrorResponses: true });
// safe: javascript.graphql-debug
new ApolloServer({ schema });

// flagged: javascript.error-handler
app.use(errorhandler());
if (isDevelopment) {
  // safe: javascript.error-handler
  app.use(errorhandler());
}

app.get("/status", async (req, res) => {
  // flagged: javascript.environment-in-reply
  res.json({ settings: process.env });
  // safe: javascript.environment-in-reply
  res.json({ version: process.env.VERSION });
  const users = await User.find({});
  // flagged: javascript.user-in-reply
  res.json({ users });
  const names = await User.find({}).select("name");
  // safe: javascript.user-in-reply
  res.json(names);
  const member = await User.findOne({ name: "Ada" });
  // flagged: javascript.password-in-reply
  res.json({ name: member.name, password: member.password });
  // safe: javascript.password-in-reply, javascript.user-in-reply
  res.json({ name: member.name });
});

function remember(name, password) {
  // flagged: javascript.secret-in-log
  console.log(`Signing in ${name} with ${password}`);
  // safe: javascript.secret-in-log
  console.log("Wrong name, password, or code for", name);
}
