// safe: javascript.no-csrf-protection, javascript.session-not-secure, javascript.session-not-httponly
app.use(session({ secret: KEY, cookie: { secure: true, sameSite: "lax" } }));
// safe: javascript.csrf-off
new ApolloServer({ csrfPrevention: true });
// safe: javascript.cors-any-origin, javascript.cors-wildcard
app.use(cors({ origin: ORIGINS, credentials: true }));

// safe: javascript.sign-in-not-limited
app.post("/login", rateLimit({ limit: 5 }), async (req, res) => {
  const member = await members.signIn(req.body.name, req.body.password);
  // safe: javascript.user-enumeration
  if (!member) return res.status(401).send("Wrong user or password");
  req.session.regenerate(() => {
    // safe: javascript.session-fixation
    req.session.userId = member.id;
  });
  // safe: javascript.token-without-expiry
  const token = jwt.sign({ sub: member.id }, KEY, { expiresIn: "1h" });
  // safe: javascript.session-not-httponly, javascript.session-not-secure
  res.cookie("token", token, { httpOnly: true, secure: true });
});

function identify(req) {
  // safe: javascript.jwt-unverified, javascript.jwt-none-listed
  return jwt.verify(req.cookies.token, KEY, { algorithms: ["HS256"] });
}

// safe: javascript.password-in-storage
localStorage.setItem("theme", theme);
