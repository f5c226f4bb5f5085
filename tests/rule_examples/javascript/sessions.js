// flagged: javascript.no-csrf-protection, javascript.session-not-secure
app.use(session({ secret: process.env.SESSION_SECRET }));

const sessions = session({
  // flagged: javascript.session-not-httponly, javascript.session-not-secure
  cookie: { httpOnly: false, secure: false },
});

// flagged: javascript.csrf-off
new ApolloServer({ csrfPrevention: false });
// flagged: javascript.cors-any-origin
app.use(cors({ origin: true, credentials: true }));
// flagged: javascript.cors-wildcard
app.use(cors());

// flagged: javascript.sign-in-not-limited
app.post("/login", async (req, res) => {
  const member = await members.named(req.body.name);
  // flagged: javascript.user-enumeration
  if (!member) return res.status(401).send("Unknown user");
  if (!(await member.accepts(req.body.password))) return res.status(401).send("Wrong password");
  // flagged: javascript.session-fixation
  req.session.userId = member.id;
  req.session.username = member.name;
  // flagged: javascript.token-without-expiry
  const token = jwt.sign({ sub: member.id }, KEY);
  // flagged: javascript.session-not-httponly, javascript.session-not-secure
  res.cookie("token", token);
});

function identify(req) {
  // flagged: javascript.jwt-unverified
  return jwt.decode(req.cookies.token);
}

// flagged: javascript.jwt-none-listed
const accepted = { algorithms: ["HS256", "none"] };
// flagged: javascript.password-in-storage
localStorage.setItem("password", typed);
