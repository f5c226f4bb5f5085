Rails.application.configure do
  # flagged: ruby.debug
  config.consider_all_requests_local = true
  # flagged: ruby.no-tls
  config.force_ssl = false
  # flagged: ruby.cookie-not-secure
  config.session_store :cookie_store, key: "_shop", secure: false
  # flagged: ruby.marshal-cookies
  config.action_dispatch.cookies_serializer = :marshal
  # flagged: ruby.json-unescaped
  config.active_support.escape_html_entities_in_json = false
  # flagged: ruby.hardcoded-key
  config.secret_key_base = "shop-signing-key"
end
