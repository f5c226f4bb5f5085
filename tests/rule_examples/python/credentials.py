import hashlib
import random
import secrets
import time

import jwt
from Crypto.Cipher import AES
from flask import request


def read_claims(token, key):
    # flagged: python.jwt-unverified
    jwt.decode(token, options={"verify_signature": False})
    # safe: python.jwt-unverified
    jwt.decode(token, key, algorithms=["HS256"])
    # flagged: python.signing-key
    jwt.decode(token, "notes", algorithms=["HS256"])
    # flagged: python.jwt-no-expiry
    jwt.encode({"sub": "1"}, key)
    # safe: python.jwt-no-expiry
    jwt.encode({"sub": "1", "exp": time.time() + 600}, key)


def encrypt(key):
    # flagged: python.weak-cipher
    AES.new(key, AES.MODE_ECB)
    # safe: python.weak-cipher
    AES.new(key, AES.MODE_GCM)


def invite(email):
    # flagged: python.weak-random
    reset_code = random.randint(0, 999999)
    # safe: python.weak-random
    delay = random.randint(1, 5)
    # flagged: python.guessable-token
    token = hashlib.sha256(email.encode()).hexdigest()
    # safe: python.guessable-token
    token = secrets.token_urlsafe()


def store(password, content):
    # flagged: python.fast-password-hash
    hashlib.sha256(password.encode())
    # safe: python.fast-password-hash
    hashlib.sha256(content)
    # flagged: python.password-logged
    logger.info(f"New password: {password}")
    # safe: python.password-logged
    logger.info("New password")


def add_member(cursor, name, password):
    # flagged: python.plaintext-password
    db.session.add(User(name=name, password=password))
    # flagged: python.plaintext-password
    cursor.execute("INSERT INTO users (name, password) VALUES (?, ?)", (name, password))


def add_member_safely(name, password):
    password = generate_password_hash(password)
    # safe: python.plaintext-password
    db.session.add(User(name=name, password=password))


def is_operator(password):
    # safe: python.password-in-code
    if password == "":
        return False
    # flagged: python.password-in-code
    return password == "open sesame"


@app.post("/login")
# flagged: python.no-rate-limit
def login():
    user = find_user(request.form["name"])
    if not user:
        # flagged: python.user-enumeration
        return "No such user", 401
    if not user.check_password(request.form["password"]):
        return "Wrong password", 401


@app.post("/sign-in")
@limiter.limit("5 per minute")
# safe: python.no-rate-limit
def sign_in():
    if not authenticate(request.form["name"], request.form["password"]):
        # safe: python.user-enumeration
        return "Wrong username or password", 401


def issue(user, key):
    claims = {"sub": user.id}
    # flagged: python.jwt-no-expiry
    return jwt.encode(claims, key)


def make_token(text):
    # flagged: python.broken-hash-for-security
    return hashlib.md5(text).hexdigest()


def cache_name(text):
    # safe: python.broken-hash-for-security
    return hashlib.md5(text).hexdigest()


def seal(secret, message):
    # flagged: python.secret-prefix-hash
    hashlib.sha256((secret + message).encode())
    # safe: python.secret-prefix-hash
    hmac.new(secret, message, "sha256")


def fill(cursor):
    # flagged: python.seeded-account
    cursor.execute("INSERT INTO accounts VALUES (1, 'root', 'open sesame')")
    # safe: python.seeded-account
    cursor.execute("INSERT INTO accounts VALUES (?, ?, ?)", row)


def is_external(user):
    # safe: python.password-in-code
    return user.password == "external"
