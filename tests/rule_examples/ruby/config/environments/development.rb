Rails.application.configure do
  # safe: ruby.debug
  config.consider_all_requests_local = true
  # safe: ruby.no-tls
  config.force_ssl = false
  # safe: ruby.cookie-not-secure
  config.session_store :cookie_store, key: "_shop", secure: false
  # safe: ruby.marshal-cookies
  config.action_dispatch.cookies_serializer = :json
  # safe: ruby.json-unescaped
  config.active_support.escape_html_entities_in_json = true
end
