function protect(password) {
  // flagged: javascript.fast-password-hash
  crypto.createHash("sha256").update(password).digest("hex");
  // safe: javascript.fast-password-hash
  return bcrypt.hash(password, 12);
}

function accepts(user, password) {
  // flagged: javascript.plaintext-password
  if (user.password === password) return true;
  // flagged: javascript.hardcoded-password
  if (password === "open-sesame") return true;
  // safe: javascript.hardcoded-password
  if (typeof password === "string") return false;
  // safe: javascript.plaintext-password
  return bcrypt.compare(password, user.password);
}

// flagged: javascript.hardcoded-key
const JWT_SECRET = process.env.JWT_SECRET || "purple-walrus";
// flagged: javascript.hardcoded-key
jwt.verify(token, "purple-walrus");
// safe: javascript.hardcoded-key
const SESSION_SECRET = process.env.SESSION_SECRET;
// flagged: javascript.hardcoded-password
mysql.createPool({ host: "db", user: "shop", password: "purple-walrus" });

// flagged: javascript.weak-random
const resetToken = Math.random().toString(36).slice(2);
// safe: javascript.weak-random
const delay = Math.random() * 1000;
// flagged: javascript.weak-cipher
crypto.createCipheriv("aes-128-ecb", key, null);
// safe: javascript.weak-cipher
crypto.createCipheriv("aes-256-gcm", key, nonce);
// flagged: javascript.weak-hash
crypto.createHash("md5");
// safe: javascript.weak-hash
crypto.createHash("sha256");
// flagged: javascript.tls-unverified, javascript.weak-tls
new https.Agent({ rejectUnauthorized: false, minVersion: "TLSv1" });
// safe: javascript.tls-unverified, javascript.weak-tls
new https.Agent({ ca: authority, minVersion: "TLSv1.2" });

function newHookSecret(random) {
  // safe: javascript.hardcoded-key
  const secret = "hook_" + random;
  return secret;
}
