class PagesController < ApplicationController
  # flagged: ruby.csrf
  skip_before_action :verify_authenticity_token
  # safe: ruby.csrf
  skip_before_action :verify_authenticity_token, only: :payment_received

  def proxy
    # flagged: ruby.ssrf
    Net::HTTP.get(URI(params[:target]))
    # flagged: ruby.ssrf
    HTTParty.get("https://#{params[:host]}/status")
    # safe: ruby.ssrf
    HTTParty.get("https://api.example.com/items/#{params[:id]}")
  end

  def after_sign_in
    # flagged: ruby.redirect
    redirect_to params[:next] || root_path, allow_other_host: true
    # safe: ruby.redirect
    redirect_to item_path(params[:id]), notice: "Saved #{params[:name]}"
    # safe: ruby.redirect
    redirect_to url_from(params[:next]) || root_path
    # safe: ruby.redirect
    redirect_to action: "show", id: params[:id]
    # safe: ruby.redirect
    redirect_to "/items/#{params[:id]}"
  end

  def greet
    # flagged: ruby.xss
    render html: "<h1>#{params[:name]}</h1>".html_safe
    # safe: ruby.xss
    render html: "<h1>#{ERB::Util.html_escape(params[:name])}</h1>".html_safe
    # flagged: ruby.unescaped-html
    @badge = "<b>#{@item.name}</b>".html_safe
    # safe: ruby.unescaped-html
    @badge = "<b>#{h(@item.name)}</b>".html_safe
  end

  def headers_and_cookies
    # flagged: ruby.cors
    response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
    # safe: ruby.cors
    response.headers["Access-Control-Allow-Origin"] = request.origin if ORIGINS.include?(request.origin)
    # flagged: ruby.cookie-not-httponly
    cookies.permanent[:remember_token] = @user.remember_token
    # safe: ruby.cookie-not-httponly
    cookies.permanent[:remember_token] = { value: @user.remember_token, httponly: true }
  end

  def failed(error)
    # flagged: ruby.stack-trace
    render json: { trace: error.backtrace }, status: 500
    # safe: ruby.stack-trace
    logger.error(error.backtrace)
  end
end

class Shop < ApplicationRecord
  # flagged: ruby.line-anchors
  validates :slug, format: { with: /^[a-z]+$/, multiline: true }
  # safe: ruby.line-anchors
  validates :slug, format: { with: /\A[a-z]+\z/ }
end

get "/hello" do
  # flagged: ruby.xss
  "<h1>Hello #{params['name']}</h1>"
end

get "/preview" do
  # flagged: ruby.template
  erb "<p>#{params['text']}</p>"
end
