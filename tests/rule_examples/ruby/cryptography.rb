class Account
  # flagged: ruby.hardcoded-password
  http_basic_authenticate_with name: "admin", password: "shop-admin-password"
  # safe: ruby.hardcoded-password
  http_basic_authenticate_with name: "admin", password: ENV.fetch("ADMIN_PASSWORD")

  def connect(http)
    # flagged: ruby.tls-unverified
    http.verify_mode = OpenSSL::SSL::VERIFY_NONE
    # safe: ruby.tls-unverified
    http.verify_mode = OpenSSL::SSL::VERIFY_NONE if settings.self_signed?
  end

  def claims(token)
    # flagged: ruby.jwt-unverified
    JWT.decode(token, nil, false)
  end

  def checked_claims(token)
    # safe: ruby.jwt-unverified
    header = JWT.decode(token, nil, false).last
    JWT.decode(token, keys[header["kid"]], true, algorithm: "RS256")
  end

  def sign(claims)
    # flagged: ruby.hardcoded-key
    JWT.encode(claims, "shop-signing-key", "HS256")
    # safe: ruby.hardcoded-key
    JWT.encode(claims, ENV.fetch("JWT_KEY"), "HS256")
    # safe: ruby.hardcoded-key
    JWT.encode(claims, "#{prefix}-#{secret}", "HS256")
  end

  def digests(password)
    # flagged: ruby.weak-password-hash
    self.digest = Digest::MD5.hexdigest(password)
    # safe: ruby.weak-password-hash
    self.avatar = Digest::MD5.hexdigest(email)
    # flagged: ruby.weak-cipher
    OpenSSL::Cipher.new("aes-128-ecb")
    # safe: ruby.weak-cipher
    OpenSSL::Cipher.new("aes-256-gcm")
    # flagged: ruby.weak-random
    self.reset_token = rand(10**8).to_s
    # safe: ruby.weak-random
    self.reset_token = SecureRandom.hex
  end
end
