class ToolsController < ApplicationController
  def queries
    # flagged: ruby.sql-column
    Item.order("#{params[:sort]} DESC")
    # safe: ruby.sql-column
    Item.order(name: params[:direction])
    # flagged: ruby.sql-quoted-value
    Item.where("name = '#{current_shop.name}'")
    # safe: ruby.sql-quoted-value
    Item.where("#{Item.table_name}.name = ?", current_shop.name)
    # flagged: ruby.nosql
    Note.where("$where" => "this.title == '#{params[:title]}'")
    # safe: ruby.nosql
    Note.where(title: params[:title].to_s)
  end

  def ping
    host = params.require(:host).strip
    # flagged: ruby.command
    system("ping -c 1 #{host}")
    # flagged: ruby.command
    reply = `ping -c 1 #{host}`
    # flagged: ruby.command
    reply = %x(ping -c 1 #{host})
    # flagged: ruby.command
    Open3.capture2 "ping -c 1 " + host
    # safe: ruby.command
    system("ping", "-c", "1", host)
    # safe: ruby.command
    system("ping -c 1 #{host.shellescape}")
    # safe: ruby.command
    system("ping -c 1 #{Shellwords.escape(host)}")
    params[:hosts].each do |each_host|
      # flagged: ruby.command
      system("ping -c 1 #{each_host}")
    end
  end

  def run
    # flagged: ruby.code
    eval(params[:formula])
    # safe: ruby.code
    eval("1 + #{params[:count].to_i}")
    # flagged: ruby.reflection
    params[:kind].classify.constantize.new
    # flagged: ruby.reflection
    @item.send(params[:action_name])
    # safe: ruby.reflection
    @item.public_send("sort_by_#{params[:sort]}")
    # safe: ruby.reflection
    @item.send(:rename, params[:name])
    # flagged: ruby.template
    render inline: "<p>#{params[:text]}</p>"
    # safe: ruby.template
    render inline: "<p><%= text %></p>", locals: { text: params[:text] }
    # flagged: ruby.deserialization
    Marshal.load(Base64.decode64(cookies[:cart]))
    # safe: ruby.deserialization
    YAML.safe_load(request.body.read)
    # safe: ruby.deserialization
    Marshal.load(cookies.signed[:cart])
  end

  def chosen
    case params[:kind]
    when "Item", "Shop"
      # safe: ruby.reflection
      params[:kind].constantize
    end
  end

  def checked
    return head(:bad_request) unless KINDS.include?(params[:kind])

    # safe: ruby.reflection
    params[:kind].constantize
  end

  def search
    name = params[:name]
    # flagged: ruby.ldap
    Net::LDAP::Filter.construct("(uid=#{name})")
    # safe: ruby.ldap
    ldap.search(filter: Net::LDAP::Filter.equals("uid", name))
    # flagged: ruby.xpath
    staff.xpath("//person[@name='#{name}']")
    # safe: ruby.xpath
    staff.xpath("//person[@name=$name]", nil, name: name)
    # flagged: ruby.regex
    Regexp.new(name)
    # safe: ruby.regex
    Regexp.new(Regexp.escape(name))
  end

  def update
    # flagged: ruby.mass-assignment
    @user.update(params.require(:user).permit!)
    # flagged: ruby.privileged-field
    @user.update(params.require(:user).permit(:name, :admin))
    # safe: ruby.mass-assignment, ruby.privileged-field
    @user.update(params.require(:user).permit(:name))
  end

  def user_params
    # flagged: ruby.mass-assignment
    params.require(:user).permit!
  end
end
