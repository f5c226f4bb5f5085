class Label < ApplicationRecord
  # flagged: ruby.sql-in-scope
  scope :named, ->(name) { where("name = #{name}") }
  # safe: ruby.sql-in-scope
  scope :titled, ->(title) { where("title = ?", title) }
end

class HelpController < ApplicationController
  def show
    # flagged: ruby.chosen-view
    render params[:page]
  end

  def listed
    return head :not_found unless PAGES.include?(params[:page])
    # safe: ruby.chosen-view
    render params[:page]
  end

  def text
    # flagged: ruby.path
    Rails.root.join("help", params[:name]).read
  end

  def back
    address = URI.parse(params[:back])
    if address.host == request.host
      # safe: ruby.redirect
      redirect_to address.to_s
    end
  end
end

get "/files/*" do |name|
  # flagged: ruby.path
  File.read("files/#{name}")
end

post "/preview" do
  address = params[:url]
  halt 400 unless safe_url?(address)
  # safe: ruby.ssrf
  Faraday.get(address)
end

def checked_second
  column = params[:column]
  return if column.blank? || !COLUMNS.include?(column)
  # safe: ruby.sql
  Label.where("#{column} IS NULL")
end

def leave
  wanted = params[:back]
  target = case wanted
           when /\A\/notes\//
             wanted
           end
  # safe: ruby.redirect
  redirect_to target
end
