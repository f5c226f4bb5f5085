class ItemsController < ApplicationController
  def index
    # flagged: ruby.sql
    Item.where("name = '#{params[:name]}'").first
    # flagged: ruby.sql
    Item.where("name = '" + params[:name] + "'")
    # flagged: ruby.sql
    Item.where(["name = '#{params[:name]}' AND shop = ?", 1])
    # safe: ruby.sql
    Item.where("name = ?", params[:name])
    # safe: ruby.sql
    Item.where(["name = ?", params[:name]])
    # safe: ruby.sql
    Item.where(name: params[:name])
    # safe: ruby.sql
    Item.where("items.name" => params[:name])
    # safe: ruby.sql
    Item.where("id = #{params[:id].to_i}")
    # flagged: ruby.sql
    Item.group(params[:by])
    # flagged: ruby.sql
    Item.order(Arel.sql(params[:sort]))
    # safe: ruby.sql
    Item.order(Arel.sql(ORDERS.fetch(params[:sort])))
    # safe: ruby.sql
    Item.find_by_sql(["SELECT * FROM items WHERE name = ?", params[:name]])
    # safe: ruby.sql
    Item.where("name = #{Item.connection.quote(params[:name])}")
  end

  def report
    sql = <<~SQL
      SELECT * FROM items WHERE shop = '#{cookies[:shop]}'
    SQL
    # flagged: ruby.sql
    ActiveRecord::Base.connection.execute(sql)
    shop = Shop.find(params[:shop])
    # safe: ruby.sql
    Item.find_by_sql("SELECT * FROM #{shop.schema}.items")
  end

  def sorted
    column = params[:sort]
    return unless SORTABLE.include?(column)

    # safe: ruby.sql
    Item.group("#{column}, id")
    direction = %w[asc desc].include?(params[:direction]) ? params[:direction] : "asc"
    # safe: ruby.sql
    Item.order(Arel.sql("name #{direction}"))
  end
end

get "/items" do
  # flagged: ruby.sql
  DB["SELECT * FROM items WHERE name = '#{params['name']}'"].all
  # safe: ruby.sql
  DB["SELECT * FROM items WHERE name = ?", params["name"]].all
end
